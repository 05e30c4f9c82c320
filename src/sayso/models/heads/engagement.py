"""Predictive engagement's classifier, on the mean of a query's and a reply's vectors."""

from torch import Tensor, nn

from sayso.models.heads.layers import Sphere, perceptron


class EngagementHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.sphere = Sphere(width, radius=7.0)
        self.layers = perceptron([width, 64, 32, 8, 2], nn.Tanh, dropout=0.8)

    def forward(self, queries: Tensor, replies: Tensor) -> Tensor:
        """Return the logits of dull and engaging."""
        logits: Tensor = self.layers((self.sphere(queries) + self.sphere(replies)) / 2)
        return logits
