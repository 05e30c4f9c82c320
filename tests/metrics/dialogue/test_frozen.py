import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from scipy.spatial.distance import cosine
from support.scoring import scored, values

from sayso import SaysoError
from sayso.metrics.dialogue.frozen import MAX_TURNS
from sayso.models.weights import Weights, save_weights

ROW = {"context": ["rain fell", "is the shop open"], "response": "the shop is shut"}
ROW["references"] = ["the cat sat"]
WITH_REFERENCES = ["ruber", "bert-ruber", "pone", "adem"]
ALL = [*WITH_REFERENCES, "maude", "dynaeval", "predictive-engage"]


def folder_of(spec):
    return Path(spec.partition("weights=")[2])


@pytest.mark.parametrize("name", ["ruber", "bert-ruber"])
def test_the_referenced_part_is_a_cosine_on_the_stored_scale(name, trained, tiny):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.encoder)
    model = transformers.AutoModel.from_pretrained(tiny.encoder).requires_grad_(False)

    def vector(text):
        if name == "bert-ruber":
            return model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0)
        words = model.get_input_embeddings().weight[tokenizer.convert_tokens_to_ids(text.split())]
        return np.concatenate([words.amax(0), words.amin(0)])

    floor = Weights.open(folder_of(trained(name))).constants["lowest_cosine"]
    likeness = 1 - cosine(vector("the shop is shut"), vector("the shop is open"))
    [found] = scored(trained(name), [{**ROW, "references": ["the shop is open"]}])
    assert likeness > floor
    assert found["m.referenced"] == pytest.approx((likeness - floor) / (1 - floor), abs=1e-4)
    assert found["m"] == min(found["m.referenced"], found["m.unreferenced"])


@pytest.mark.parametrize("name", WITH_REFERENCES)
def test_the_best_reference_counts(name, trained):
    references = ["the shop is shut", "nine days"]
    rows = [{**ROW, "references": some} for some in (references, references[:1], references[1:])]
    both, *each = (row.get("m.referenced", row["m"]) for row in scored(trained(name), rows))
    assert each[0] != each[1]
    assert both == pytest.approx(max(each), abs=1e-5)


@pytest.mark.parametrize("name", ALL)
def test_a_long_conversation_keeps_its_newest_turns(name, trained):
    middle = ["the cat sat"] * MAX_TURNS
    contexts = [["rain", *middle, "yes"], ["nine dog", *middle, "yes"], [*middle, "six days left"]]
    rows = scored(trained(name), [{**ROW, "context": context} for context in contexts])
    first, other_start, other_end = (row.get("m.unreferenced", row["m"]) for row in rows)
    assert all(row["m.cut"] for row in rows)
    assert first == pytest.approx(other_start, abs=1e-6)
    assert first != pytest.approx(other_end, abs=1e-6)


@pytest.mark.parametrize("name", ["maude", "dynaeval"])
def test_what_one_speaker_says_in_a_row_is_one_turn(name, trained):
    def log(*said):
        turns = [{"role": "user", "content": one} for one in said]
        return {"messages": [*turns, {"role": "assistant", "content": "no"}]}

    apart, together = values(
        trained(name), [log("rain fell", "is it open"), log("rain fell is it open")]
    )
    assert apart == pytest.approx(together, abs=1e-6)


def test_a_response_with_no_token_is_still_scored(trained):
    [found] = values(trained("ruber"), [{**ROW, "response": "\u0301"}])
    assert 0 <= found <= 1


def test_weights_of_another_shape_are_refused(trained, tmp_path):
    folder = shutil.copytree(folder_of(trained("maude")), tmp_path / "old")
    save_weights(folder, Weights.open(folder).card, {"head": {"summary": torch.eye(2)}})
    with pytest.raises(SaysoError, match="do not fit this version of maude"):
        values(f"maude:weights={folder}", [ROW])
