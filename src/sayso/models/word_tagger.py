"""A token classifier that reads a prompt and a response, as LettuceDetect's checkpoints do."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sayso.models.hardware import Hardware
from sayso.models.inference import InferenceModel
from sayso.models.locate import ModelFiles
from sayso.models.windows import count_tokens, packed, sentence_pieces, texts_of
from sayso.text.sentences import Span

_TRAINED_TOKENS = 4096

Prompting = Callable[[Sequence[str], str], str]
"""Writes the prompt for some passages and a question, which may be empty."""


class Tagged(NamedTuple):
    support: dict[Span, float]
    """For each token of the response, in order, the probability that it is supported."""
    cut: bool


class _Input(NamedTuple):
    ids: tuple[int, ...]
    tokens: tuple[tuple[int, Span], ...]
    """Each response token's position in `ids`, and its place in the whole response."""
    cut: bool


class WordTagger(InferenceModel):
    def __init__(
        self, files: ModelFiles, hardware: Hardware, prompt: Prompting, *, supported: int
    ) -> None:
        super().__init__(files, "AutoModelForTokenClassification", hardware)
        self._prompt, self._supported = prompt, supported
        self._limit = min(self.max_tokens, _TRAINED_TOKENS)

    def tag(self, rows: Sequence[tuple[Sequence[str], str, str]]) -> list[Tagged]:
        """Take passages, a question and a response. A token gets its best window's verdict."""
        inputs = [self._inputs(*row) for row in rows]
        flat = [window for own in inputs for window in own]
        found = self._map(self._run, flat)
        verdicts, tagged = dict(zip(flat, found, strict=True)), []
        for own in inputs:
            support: dict[Span, float] = {}
            for window in own:
                for span, value in verdicts[window].items():
                    support[span] = max(value, support.get(span, 0.0))
            tagged.append(Tagged(dict(sorted(support.items())), any(window.cut for window in own)))
        return tagged

    def _inputs(self, passages: Sequence[str], question: str, response: str) -> list[_Input]:
        whole = self._encode(self._prompt(passages, question), response, Span(0, len(response)))
        if not whole.cut:
            return [whole]
        tokenizer = self._tokenizer
        room = self._limit - tokenizer.num_special_tokens_to_add(pair=True)
        asked = packed(sentence_pieces(tokenizer, [question], room // 8), room // 8)
        question = texts_of(asked[-1], [question])[0] if asked else ""
        one, two = (count_tokens(tokenizer, self._prompt([""] * n, question)) for n in (1, 2))
        heading = two - one + 1
        room = max(room - one - heading, 4)
        inputs = []
        for part in packed(sentence_pieces(tokenizer, [response], room // 2), room // 2):
            span = Span(part[0].span.start, part[-1].span.end)
            left = max(room - count_tokens(tokenizer, span.of(response)), 1)
            pieces = sentence_pieces(tokenizer, passages, left)
            for window in packed(pieces, left + heading, heading=heading):
                prompt = self._prompt(texts_of(window, passages), question)
                inputs.append(self._encode(prompt, response, span))
        return [window._replace(cut=window.cut or len(asked) > 1) for window in inputs]

    def _encode(self, prompt: str, response: str, span: Span) -> _Input:
        texts = prompt, span.of(response)
        options = {"split_special_tokens": True, "return_offsets_mapping": True, "verbose": False}
        encoded = self._tokenizer(*texts, **options)
        if cut := len(encoded["input_ids"]) > self._limit:
            encoded = self._tokenizer(*texts, **options, truncation=True, max_length=self._limit)
        places = zip(encoded.sequence_ids(), encoded["offset_mapping"], strict=True)
        tokens = [
            (index, Span(span.start + start, span.start + end))
            for index, (side, (start, end)) in enumerate(places)
            if side == 1 and start < end
        ]
        return _Input(tuple(encoded["input_ids"]), tuple(tokens), cut)

    def _run(self, batch: list[_Input]) -> list[dict[Span, float]]:
        # With no segment ids, which these models were not trained with.
        inputs = self._checkpoint.inputs([window.ids for window in batch])
        rows = self._model(**inputs).logits.softmax(-1)[..., self._supported].tolist()
        found: list[dict[Span, float]] = [{} for _ in batch]
        for window, row, support in zip(batch, rows, found, strict=True):
            for index, span in window.tokens:  # The bytes of one character share a span.
                support[span] = min(row[index], support.get(span, 1.0))
        return found
