import pytest
from transformers import AutoTokenizer

from sayso.nlu.state.pieces import Pieces
from sayso.nlu.state.turns import ObservedTurn

TURNS = [
    ObservedTurn(["rain"], [], {}),
    ObservedTurn(["yes"], ["what"], {}),
    ObservedTurn(["six", "xyz", "days"], [None, "is", "12345"], {}),
]


@pytest.mark.parametrize(
    ("limit", "history", "tokens", "starts"),
    [
        (50, 0, "six x ##y ##z days [SEP] [UNK] is 1 ##2", [1, 2, 5]),
        (50, 1, "six x ##y ##z days [SEP] [UNK] is 1 ##2 [SEP] yes what", [1, 2, 5]),
        (50, 9, "six x ##y ##z days [SEP] [UNK] is 1 ##2 [SEP] yes what rain", [1, 2, 5]),
        (14, 9, "six x ##y ##z days [SEP] [UNK] is 1 ##2 [SEP] yes", [1, 2, 5]),
        (9, 9, "six x ##y [SEP] [UNK] is 1", [1, 2]),
    ],
)
def test_history_is_cut_first_and_then_the_longer_turn(tiny, limit, history, tokens, starts):
    tokenizer = AutoTokenizer.from_pretrained(tiny.encoder)
    row = Pieces(tokenizer, limit=limit, history=history).rows(TURNS)[-1]
    assert tokenizer.convert_ids_to_tokens(row.ids) == ["[CLS]", *tokens.split(), "[SEP]"]
    assert row.starts == starts
    assert row.is_cut == (len(starts) < 3)
