import numpy as np
import pytest
import transformers

import sayso
from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.models.text_pairs import PairEncoder
from sayso.stats.frechet import frechet_distance

ITEMS = [
    (["the cat", "what cat?"], "the shop cat", "no"),
    (["is it open?"], "it opens at nine", "rain fell"),
    (["the train left"], "at six?", "yes it is"),
]


def rows(system, items, column):
    return [
        {"system": system, "context": one[0], "reference": one[1], "response": one[column]}
        for one in items
    ]


def test_each_system_is_compared_with_its_own_references(tiny):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.encoder)
    encoder = transformers.AutoModel.from_pretrained(tiny.encoder).requires_grad_(False)

    def vectors(column):
        pairs = (tokenizer(" ".join(one[0]), one[column], return_tensors="pt") for one in ITEMS)
        return np.array([encoder(**pair)[0][0, 0].numpy() for pair in pairs])

    data = rows("bot", ITEMS, 2) + rows("copy", ITEMS[:2], 1) + rows("lone", ITEMS[:1], 2)
    found = {one["system"]: one for one in sayso.score(data, f"fbd:model={tiny.encoder}").results}
    assert found["bot"]["value"] == pytest.approx(
        frechet_distance(vectors(2), vectors(1)), rel=1e-4
    )
    assert found["copy"]["value"] == pytest.approx(0, abs=1e-4)
    assert found["lone"]["value"] is None


@pytest.mark.parametrize(("context", "reply"), [(200, 3), (3, 200), (200, 200)])
def test_a_long_pair_keeps_the_text_around_the_join(context, reply, tiny):
    pair = PairEncoder(locate(tiny.encoder), Hardware()).pair(
        "cat " * context + "six", "nine " + "dog " * reply
    )
    text = transformers.AutoTokenizer.from_pretrained(tiny.encoder).decode(list(pair.ids))
    assert (len(pair.ids), len(pair.segments), pair.cut) == (128, 128, True)
    assert text.startswith("[CLS] cat cat cat")
    assert "six [SEP] nine" in text
    assert text.endswith("dog dog dog [SEP]")


def test_a_cut_is_reported(tiny):
    data = rows("bot", [*ITEMS, (["cat " * 200], "yes", "no")], 2)
    assert sayso.score(data, f"fbd:model={tiny.encoder}").results[0]["cut"] == 1
