"""Which earlier turns came from the speaker of the response."""

from collections.abc import Sequence

from sayso.io.chat import without_replies
from sayso.records import speaker_of


def own_turns(context: Sequence[str]) -> list[int]:
    """Return their positions: the assistant's turns, or else those of whoever did not speak last.

    Where no speakers are named, two are taken to alternate.
    """
    speakers = [speaker_of(turn) for turn in context]
    if not all(speakers):
        return list(range(len(context) % 2, len(context), 2))
    replies = [at for at, turn in enumerate(context) if not without_replies([turn])]
    return replies or [at for at, speaker in enumerate(speakers) if speaker != speakers[-1]]
