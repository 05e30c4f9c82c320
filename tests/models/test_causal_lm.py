import random

import pytest
import torch
import transformers
from support.plain_lm import PlainModel

from sayso.errors import InputError
from sayso.models.causal_lm import CausalModel, Continuation, newest
from sayso.models.hardware import Hardware
from sayso.models.locate import locate


def loaded(folder, **hardware):
    return CausalModel.load(locate(str(folder)), Hardware(**hardware))


def other_architecture(kind, tiny, folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.causal_lm)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer) + 5, initializer_range=0.4, **sizes, **heads
    )
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("kind", ["gpt2", "llama", "qwen2"])
def test_likelihoods_equal_those_of_one_text_at_a_time(kind, tiny, tmp_path):
    folder = tiny.causal_lm if kind == "gpt2" else other_architecture(kind, tiny, tmp_path / kind)
    drawer = random.Random(0)

    def drawn(least, most):  # From three tokens, so that texts often begin alike.
        return tuple(drawer.choices((5, 6, 7), k=drawer.randint(least, most)))

    prefixes = [drawn(1, 60) for _ in range(12)]
    asked = [Continuation(drawer.choice(prefixes), drawn(0, 30)) for _ in range(40)]
    asked += [asked[0], Continuation((5,), (6, 7)), Continuation((5, 6), (7,))]
    plain = PlainModel(folder)
    for one, found in zip(asked, loaded(folder).log_likelihoods(asked), strict=True):
        assert found == pytest.approx(plain.log_probabilities(one.prefix, one.tokens), abs=1e-4)


def test_a_prefix_is_read_once_and_only_scored_positions_are_projected(tiny):
    model, seen = loaded(tiny.causal_lm), []
    network = model.checkpoint.model
    hooks = [
        layer.register_forward_hook(lambda _, __, out: seen.append(out.shape[:-1].numel()))
        for layer in (network.get_input_embeddings(), network.get_output_embeddings())
    ]
    model.log_likelihoods([Continuation((5,) * 100, (6, token, 7)) for token in range(10, 20)])
    for hook in hooks:
        hook.remove()
    assert seen == [100 + 1 + 10, 1 + 1 + 10]


def test_a_turns_state_is_the_mean_of_its_tokens(tiny):
    conversations = [[(5, 6), (7, 8, 9), (6,)], [(5, 6), (7, 9)], [(5,), (6, 7, 9)]]
    plain = PlainModel(tiny.causal_lm)
    for turns, found in zip(
        conversations, loaded(tiny.causal_lm).states(conversations), strict=True
    ):
        start = tuple(plain.ids("[SEP]"))
        expected = [plain.mean_state(sum(turns[:at], start), one) for at, one in enumerate(turns)]
        assert torch.allclose(found, torch.stack(expected), atol=1e-4)


@pytest.mark.parametrize(
    ("room", "kept", "cut"),
    [
        (6, [(1,), (2, 3), (4, 5, 6)], False),
        (5, [(2, 3), (4, 5, 6)], True),
        (4, [(4, 5, 6)], True),
        (2, [(5, 6)], True),
        (0, [], True),
    ],
)
def test_the_newest_turns_are_kept(room, kept, cut):
    assert newest([(1,), (2, 3), (4, 5, 6)], room) == (kept, cut)


def test_a_long_continuation_leaves_room_for_the_end_of_the_context(tiny):
    model = loaded(tiny.causal_lm)
    fitted = model.after([(5,) * 200 + (6,)], (7,) + (8,) * 200)
    assert len(fitted.prefix + fitted.tokens) == model.max_tokens
    assert (fitted.prefix[-1], fitted.tokens[0], fitted.cut) == (6, 7, True)


def test_the_name_of_a_special_token_stays_text(tiny):
    model = loaded(tiny.causal_lm)
    assert model.end not in model.tokens("the [SEP] cat")


def test_a_model_that_might_ignore_the_tree_is_refused(tiny):
    with pytest.raises(InputError, match=r"is a bert model.*gpt2, llama"):
        loaded(tiny.masked_lm)
