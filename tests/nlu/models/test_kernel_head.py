import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import normalize

from sayso.nlu.models import kernel_head
from sayso.nlu.models.kernel_head import KernelHead, left_out_scores, within_class_whitening


def clusters(rows, seed):
    generator, numbers = torch.Generator().manual_seed(seed), torch.arange(rows) % 3
    return torch.randn(rows, 12, generator=generator) + torch.eye(3).repeat(1, 4)[numbers], numbers


def fitted(vectors, numbers, *, whitened=True):
    head = KernelHead(*vectors.shape, int(numbers.max()) + 1, whitened=whitened)
    head.remember(vectors, numbers)
    return head


def shrunk_covariance(points, numbers):
    """With a prior of 30 rows, which weighs as much as the 30 examples."""
    analysis = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5).fit(points, numbers)
    return 2 * analysis.covariance_ / analysis.covariance_.diagonal().mean()


def test_whitened_distances_are_mahalanobis_distances_within_an_intent(monkeypatch):
    monkeypatch.setattr(kernel_head, "_PRIOR_ROWS", 30)
    vectors, numbers = clusters(30, 0)
    halves = vectors.unflatten(1, (2, -1))
    for half, matrix in zip(halves.unbind(1), within_class_whitening(halves, numbers), strict=True):
        inverse = np.linalg.inv(shrunk_covariance(half.numpy(), numbers.numpy()))
        expected = cdist(half, half, "mahalanobis", VI=inverse)
        assert cdist(half @ matrix, half @ matrix) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("whitened", "scale", "ridge"), [(False, 1, 0.1), (True, 3, 0.3)])
def test_the_head_is_scikit_learns_kernel_ridge(monkeypatch, whitened, scale, ridge):
    monkeypatch.setattr(kernel_head, "_PRIOR_ROWS", 30)
    (vectors, numbers), (queries, _) = clusters(30, 0), clusters(5, 1)
    head, halves = fitted(vectors, numbers, whitened=whitened), []
    for half in ((torch.cat([vectors, queries]) - vectors.mean(0)) / vectors.std(0)).split(6, 1):
        units = normalize(half.numpy())
        inverse = np.linalg.inv(shrunk_covariance(units[:30], numbers.numpy()))
        halves.append(normalize(units @ np.linalg.cholesky(inverse)) if whitened else units)
    points = np.hstack(halves)
    # Two unit halves lie 4 - 4 * cosine apart, squared.
    oracle = KernelRidge(alpha=ridge, kernel="rbf", gamma=scale / 4)
    scores = oracle.fit(points[:30], np.eye(3)[numbers]).predict(points[30:])
    expected = (head.sharpness * torch.tensor(scores)).softmax(1)
    assert head(queries).numpy() == pytest.approx(expected.numpy(), abs=1e-3)


def test_left_out_scores_equal_refitting_without_the_row():
    vectors, numbers = clusters(12, 0)
    points, targets = vectors.double(), torch.eye(3).double()[numbers]
    kernel = points @ points.T + torch.eye(12)
    found = left_out_scores(torch.linalg.cholesky(kernel), kernel.inverse() @ targets, targets, 3)
    for scores, row in zip(found, (9, 10, 11), strict=True):
        rest = torch.arange(12) != row
        refitted = KernelRidge(alpha=1).fit(points[rest].numpy(), targets[rest].numpy())
        assert scores.numpy() == pytest.approx(refitted.predict(points[[row]].numpy())[0])


def test_left_out_scores_cannot_tell_random_intents_apart(monkeypatch):
    """Whitening that had seen a row would put it on its intent's mean."""
    monkeypatch.setattr(kernel_head, "_PRIOR_ROWS", 1)
    noise = torch.randn(120, 400, generator=torch.Generator().manual_seed(0))
    numbers = torch.arange(120) % 3
    rows, scores = fitted(noise, numbers).left_out
    assert len(set(rows.tolist())) == 120
    assert (scores.argmax(1) == numbers[rows]).float().mean() < 0.5


def test_lone_examples_have_no_variance_to_whiten():
    vectors, numbers = clusters(3, 0)
    assert fitted(vectors, numbers)(vectors).argmax(1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("whitened", [False, True])
def test_shards_agree_with_one_solution_and_confidence_is_near_accuracy(monkeypatch, whitened):
    training, (queries, truth) = clusters(900, 0), clusters(900, 1)
    confidence, found = fitted(*training, whitened=whitened)(queries).max(1)
    monkeypatch.setattr(kernel_head, "_SHARD_ROWS", 400)
    sharded = fitted(*training, whitened=whitened)
    assert (sharded(queries).argmax(1) == found).float().mean() > 0.95
    assert abs(confidence.mean() - (found == truth).float().mean()) < 0.04


class OnAppleGpu(torch.Tensor):
    """Lacks the solvers until it is moved to the CPU. What is sent to its device goes to meta."""

    device = torch.device("meta")

    def cpu(self):
        return self.as_subclass(torch.Tensor)

    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        assert "cholesky" not in function.__name__
        assert "eigh" not in function.__name__
        return super().__torch_function__(function, types, args, kwargs)


def test_the_kernel_is_solved_on_the_cpu_and_sent_back():
    head = KernelHead(6, 4, 3, whitened=True)
    vectors, numbers = torch.randn(6, 4), torch.arange(6) % 3
    head.remember(vectors.as_subclass(OnAppleGpu), numbers.as_subclass(OnAppleGpu))
    assert all(tensor.is_meta for tensor in (head.weights, head.sharpness, head.whitening))
