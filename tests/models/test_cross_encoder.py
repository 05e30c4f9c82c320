import pytest
import torch
import transformers

from sayso import SaysoError
from sayso.models.cross_encoder import HANDICAP, CrossEncoder
from sayso.models.hardware import Hardware
from sayso.models.heads.pairs import PairHead, Role, UtteranceHead
from sayso.models.locate import locate
from sayso.training.adapters import add_adapter
from sayso.training.contrasts import tensors_of


def built(folder, head=PairHead):
    return CrossEncoder(locate(str(folder)), Hardware("cpu"), head)


def spelled(model, reading):
    decode = model.checkpoint.tokenizer.convert_ids_to_tokens
    return [" ".join(decode(list(segment[1:-1]))) for segment in reading.segments]


@pytest.fixture(scope="module")
def model(tiny):
    return built(tiny.encoder).requires_grad_(False)


def test_the_newest_turns_and_the_start_of_the_reply_are_kept(model):
    turns, limits = ["rain fell", "the shop is open", "yes it is"], {"context_tokens": 5}
    reading = model.read(turns, "the cat sat", fact="six days", reply_tokens=2, **limits)
    assert spelled(model, reading) == ["six days", "is open", "yes it is", "the cat"]


@pytest.mark.parametrize(
    ("turns", "reply", "fact", "cut"),
    [
        (["the cat", "", "sat"], "the dog sat", "a dog sat", False),
        (["rain", "the cat", "sat"], "yes", "", True),
        (["yes"], "the dog sat on", "", True),
        (["yes"], "no", "the dog sat on", True),
    ],
)
def test_cut_says_whether_any_token_was_left_unread(model, turns, reply, fact, cut):
    assert model.read(turns, reply, fact=fact, context_tokens=3, reply_tokens=3).cut == cut


def test_a_typed_marker_stays_text(model):
    [segment] = model.read([], "yes [SEP] no").segments
    assert segment.count(model.checkpoint.tokenizer.sep_token_id) == 1


def test_turns_see_each_other_through_a_handicap(model, tiny):
    plain = transformers.AutoModel.from_pretrained(tiny.encoder, attn_implementation="eager")
    reading = model.read(["rain", "yes"], "no")
    turn = torch.arange(9) // 3
    expected = plain(
        input_ids=torch.tensor([[token for one in reading.segments for token in one]]),
        position_ids=torch.arange(9)[None] % 3,
        attention_mask=torch.where(turn[:, None] == turn, 0, -HANDICAP)[None, None],
    ).last_hidden_state[0]
    states, roles = model.states([reading, model.read(["the cat sat on the mat"], "the dog sat")])
    assert torch.allclose(states[0, :9], expected, atol=1e-4)
    in_order = Role.EARLIER, Role.LATEST, Role.REPLY, Role.PADDING
    assert roles[0, :12].tolist() == [role for role in in_order for _ in range(3)]
    other, _ = model.states([model.read(["rain", "six"], "no")])
    assert not torch.allclose(other[0, 6:], expected[6:], atol=1e-3)


@pytest.mark.parametrize("kind", ["roberta", "distilbert"])
def test_other_families_number_their_positions_rightly(kind, tiny, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.encoder)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), **sizes)
    plain = transformers.AutoModel.from_config(config).eval()
    for saved in (plain, tokenizer):
        saved.save_pretrained(tmp_path)
    model = built(tmp_path)
    states, _ = model.states([model.read([], "the cat sat")])
    ids = tokenizer("the cat sat", return_tensors="pt")["input_ids"]
    assert torch.allclose(states, plain(ids).last_hidden_state, atol=1e-5)


@pytest.mark.parametrize("kind", ["nli", "causal_lm", "text_to_text"])
def test_a_model_that_cannot_take_the_mask_is_refused(kind, tiny):
    with pytest.raises(SaysoError, match="cannot be read turn by turn"):
        built(getattr(tiny, kind))


@pytest.mark.parametrize("head", [PairHead, UtteranceHead])
def test_stored_tensors_score_as_the_trained_model_did(head, tiny):
    trained = built(tiny.encoder, head)
    readings = [trained.read(["rain fell", "yes"], reply) for reply in ("no", "the cat sat on it")]
    before = trained.logits(readings)
    add_adapter(trained.encoder, rank=2)
    for parameter in trained.parameters():
        if parameter.requires_grad:
            parameter.data += 0.2 * torch.randn_like(parameter)
    loaded = CrossEncoder.load(locate(tiny.encoder), Hardware("cpu"), head, tensors_of(trained))
    one_by_one = torch.cat([loaded.logits([one]) for one in readings])
    assert torch.allclose(one_by_one, trained.logits(readings), atol=1e-4)
    assert not torch.allclose(one_by_one, before, atol=1e-2)
