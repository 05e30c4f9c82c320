import pytest
import torch
from sklearn.metrics.pairwise import cosine_similarity
from support.nlu_tasks import trained

from sayso.nlu.examples import IntentExample
from sayso.nlu.models.scope import ScopeCheck


def test_a_left_out_similarity_is_to_means_without_that_example():
    vectors = torch.randn(12, 5, generator=torch.Generator().manual_seed(0))
    numbers, check = torch.arange(12) % 3, ScopeCheck(3, 5, 1)
    check.remember(vectors, numbers)
    units = vectors / vectors.norm(dim=1, keepdim=True)
    for row, found in enumerate(check.similarity(vectors, own=numbers)):
        means = [units[(numbers == n) & (torch.arange(12) != row)].mean(0) for n in range(3)]
        assert found == pytest.approx(cosine_similarity(vectors[[row]], means).max(), abs=1e-5)


def test_one_new_text_in_twenty_is_rejected_and_overconfidence_is_undone():
    torch.manual_seed(0)
    true_logits, familiarity = 2 * torch.randn(2, 8000, 4), torch.randn(2, 8000, 1)
    numbers = torch.distributions.Categorical(logits=true_logits).sample()
    check = ScopeCheck(4, 1, 1)
    check.fit(5 * true_logits[0], familiarity[0], numbers[0])
    confidence, outside = check(5 * true_logits[1], familiarity[1])
    accuracy = (true_logits[1].argmax(1) == numbers[1]).float().mean()
    assert outside.numpy().mean() == pytest.approx(0.05, abs=0.01)
    assert float(confidence.mean()) == pytest.approx(float(accuracy), abs=0.02)
    assert check(torch.tensor([[50.0, 0, 0, 0]]), torch.tensor([[-5.0]]))[0] < 0.05


def test_lone_examples_set_no_threshold(tiny, caplog):
    model = trained("intent", [IntentExample("cat", "1"), IntentExample("rain", "2")], tiny.encoder)
    assert model.predict(["cat"])[0].out_of_scope is None
    assert "cannot say what is out of scope" in caplog.text


@pytest.mark.real_models
def test_a_text_that_only_sounds_like_an_intent_is_out_of_scope():
    texts = {
        "track_order": "where is my parcel|has it shipped yet|track my delivery|my order is late|"
        "what is the status of my order",
        "cancel_order": "please stop my order|I don't want it any more|cancel my purchase|"
        "do not send it|I ordered this by mistake",
    }
    examples = [IntentExample(text, name) for name in texts for text in texts[name].split("|")]
    model = trained("intent", examples, "sentence-transformers/all-mpnet-base-v2")
    parcel, cat = model.predict(["when will the package arrive", "where is my cat"])
    assert (parcel.intent, parcel.out_of_scope, cat.out_of_scope) == ("track_order", False, True)
    assert cat.confidence < parcel.confidence
