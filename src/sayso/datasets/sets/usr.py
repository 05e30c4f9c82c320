"""The two USR sets. The original human reply is the reference, and is not itself scored."""

from collections.abc import Sequence
from pathlib import Path

from sayso.datasets.base import Dataset, Rows
from sayso.datasets.parsing import rating_columns, read_json
from sayso.datasets.pinned import Pinned

_COPY = Pinned(
    "SmartDataAnalytics/proxy_indicators", "5017317f0d03cdbc64a3a52c09fc0a6bf5c492b3", "data", "usr"
)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _load(paths: Sequence[Path]) -> Rows:
    for number, entry in enumerate(read_json(paths[0])):
        replies = {reply.pop("model"): reply for reply in entry["responses"]}
        reference = replies.pop("Original Ground Truth")["response"].strip()
        facts = _lines(entry["fact"].replace("your persona: ", ""))
        for system, reply in replies.items():
            yield {
                "item": str(number),
                "system": system,
                "context": _lines(entry["context"]),
                "source": [fact for fact in facts if fact != "_nofact"],
                "references": [reference],
                "response": reply.pop("response").strip(),
                **rating_columns(reply),
            }


DATASETS = [
    Dataset(
        name=f"usr-{corpus.lower().replace('-', '')}",
        description=f"{size} {corpus} replies, each rated by three people on six qualities.",
        files=[_COPY.file(name, remote_name=remote_name)],
        load=_load,
        human="overall",
        citation="Mehri and Eskenazi, USR, ACL 2020",
    )
    for corpus, size, name, remote_name in (
        ("Topical-Chat", 300, "tc_usr_data.json", "usr_topical_chat.json"),
        ("PersonaChat", 240, "pc_usr_data.json", "usr_percona_chat.json"),
    )
]
