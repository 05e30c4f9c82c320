"""RUBER's two halves, over the fixed word vectors of a model's input layer."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence

from sayso.models.checkpoint import load
from sayso.models.hardware import Hardware
from sayso.models.heads.bilinear import Bilinear
from sayso.models.heads.layers import Components, padded, perceptron
from sayso.models.locate import ModelFiles

MAX_TOKENS = 128
_SIZE = 100


class WordVectors:
    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        self._checkpoint = load(files, "AutoModel", hardware.torch_device())
        self.table: Tensor = self._checkpoint.model.get_input_embeddings().weight.detach()
        self.width = self.table.shape[1]

    def tokens(self, texts: Sequence[str]) -> list[Tensor]:
        """A text with no token that the model knows gets the unknown one."""
        tokenizer = self._checkpoint.tokenizer
        encoded = tokenizer(
            list(texts), add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        return [torch.tensor(ids or [tokenizer.unk_token_id or 0]) for ids in encoded["input_ids"]]

    def extremes(self, texts: Sequence[Tensor]) -> Tensor:
        """For each text, every dimension's highest value, and then its lowest."""
        ranges = (self.table[tokens.unique()].aminmax(dim=0) for tokens in texts)
        return torch.stack([torch.cat([extremes.max, extremes.min]) for extremes in ranges]).cpu()


class RuberNetwork(nn.Module):
    def __init__(self, words: WordVectors) -> None:
        super().__init__()
        self._words = words
        self.embedding = Components(words.width, _SIZE).requires_grad_(False)
        self.query = nn.GRU(_SIZE, _SIZE, bidirectional=True)
        self.reply = nn.GRU(_SIZE, _SIZE, bidirectional=True)
        with torch.no_grad():
            for name, parameter in self.query.named_parameters():
                # Update gates that start nearly shut let early words reach the final state.
                if name.startswith("bias_ih"):
                    parameter.chunk(3)[1].add_(2.0)
        # Encoders that start alike give a word the same trace in a query as in a reply.
        self.reply.load_state_dict(self.query.state_dict())
        self.bilinear = Bilinear(_SIZE, perceptron([2 * _SIZE + 1, _SIZE, 1], nn.Tanh, dropout=0.5))
        self.bilinear.favour_match(0.2)

    def read(self, encoder: nn.GRU, texts: Sequence[Tensor]) -> Tensor:
        """Add the final states of both directions. A long text keeps its end."""
        ids, lengths = padded([tokens[-MAX_TOKENS:] for tokens in texts])
        ids = ids.to(self._words.table.device)
        packed = pack_padded_sequence(ids, lengths, batch_first=True, enforce_sorted=False)
        vectors = packed._replace(data=self.embedding(self._words.table[packed.data]))
        states: Tensor = encoder(vectors)[1]
        return states.sum(0)

    def forward(self, queries: Sequence[Tensor], replies: Sequence[Tensor]) -> Tensor:
        pair = self.read(self.query, queries), self.read(self.reply, replies)
        logits: Tensor = self.bilinear(*pair)
        return logits
