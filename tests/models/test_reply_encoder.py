import pytest
import torch
import transformers

from sayso.models.cross_encoder import CrossEncoder
from sayso.models.hardware import Hardware
from sayso.models.heads.reply_head import ReplyHead
from sayso.models.heads.reply_judge import FEATURES, ReplyJudge, ReplyKind, log_odds
from sayso.models.locate import locate
from sayso.models.reply_encoder import ReplyEncoder, clipped


@pytest.fixture
def model(tiny):
    torch.manual_seed(0)
    return ReplyEncoder(CrossEncoder(locate(tiny.encoder), Hardware("cpu"), ReplyJudge)).eval()


def test_turns_that_share_a_row_are_encoded_as_if_alone(model, tiny):
    plain = transformers.AutoModel.from_pretrained(tiny.encoder)
    turns = [model.marked(tuple(range(7, 7 + size))) for size in (1, 2, 3, 9, 20, 22, 3)]
    found = model.states(turns)
    for turn in turns:
        expected = plain(torch.tensor([turn])).last_hidden_state[0]
        torch.testing.assert_close(found[turn], expected, atol=1e-4, rtol=1e-4)


def test_a_pair_is_judged_alike_in_any_company(model):
    pair = ["the shop is shut"], "no"
    others = [(["rain", "yes", "the cat sat on the mat " * 3], "six days " * n) for n in range(40)]
    alone, among = model.read([pair]), model.read([*others, pair])
    torch.testing.assert_close(among.logits[-1], alone.logits[0], atol=1e-4, rtol=1e-4)
    assert among.unreadable[:2] == ["response", None]


def test_a_long_turn_keeps_both_ends_and_a_long_context_three_turns(model):
    assert clipped(tuple(range(10)), 5) == (0, 1, 7, 8, 9)
    turns = ["rain", "yes", "no"]
    found = model.read([(turns, "cat"), (["dog", *turns], "cat"), (turns, "cat " * 200)])
    assert found.cut == [False, True, True]
    torch.testing.assert_close(found.logits[0], found.logits[1])


def test_odds_are_of_the_real_kind_against_the_others():
    logits = torch.tensor([[0.5, 0.1, 0.1, 0.1, 0.05, 0.05, 0.1]]).log()
    assert log_odds(logits).item() == pytest.approx(0, abs=1e-6)
    assert log_odds(logits, ReplyKind.ECHO).exp().item() == pytest.approx(10)


def test_no_head_can_learn_to_like_an_echo_but_a_fact_may_be_repeated():
    head, logits = ReplyHead(FEATURES), torch.zeros(2, len(ReplyKind))
    head.line.data[1], logits[:, ReplyKind.ECHO] = 50, 5
    of_context, of_fact = head(torch.zeros(2, FEATURES), logits, torch.tensor([False, True]))
    assert of_context.item() == pytest.approx(-5)
    assert of_fact > 40
