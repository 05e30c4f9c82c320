"""A small NLI model with an adapter of ours: does the evidence support a claim, word by word?"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from sayso.models.adapted import load_adapted
from sayso.models.batching import map_in_batches
from sayso.models.hardware import Hardware
from sayso.models.heads.tagger import Tags
from sayso.models.locate import ModelFiles
from sayso.models.nli import label_positions
from sayso.models.runtime import Runtime
from sayso.models.weights import Weights
from sayso.text.tokens import word_spans

_MOST_TOKENS = 256
_WORD_HEAD = "word."
_ABSENT = -1e4


class ClaimWithEvidence(NamedTuple):
    ids: tuple[int, ...]
    owners: tuple[int, ...]
    """The claim's word that each token belongs to, or -1."""
    words: tuple[str, ...]
    """In lower case."""
    cut: bool


class Verdict(NamedTuple):
    risk: float
    """The log odds that the claim is unsupported."""
    contradicted: float
    """The chance that the evidence says otherwise, if the claim is unsupported."""
    words: Mapping[str, float]
    """The chance that each word is unsupported, by its lower case."""
    cut: bool = False


class Verifier(nn.Module):
    """It starts from the NLI model's own head, so that training has only to adapt it."""

    def __init__(
        self, files: ModelFiles, hardware: Hardware, adapter: Mapping[str, Tensor] | None = None
    ) -> None:
        super().__init__()
        device, auto_class = hardware.torch_device(), "AutoModelForSequenceClassification"
        self._checkpoint = load_adapted(files, auto_class, device, adapter or {})
        self._budget = hardware.token_budget(device)
        self.nli = self._checkpoint.model
        Runtime(device).prepare(self.nli)
        labels = [name for _, name in sorted(self.nli.config.id2label.items())]
        named = label_positions(files.name, labels)
        self._labels = [*named, *set(range(len(labels))).difference(named)]
        """Where entailment, contradiction and neutral are."""
        self.word = nn.Linear(self.nli.config.hidden_size, 1, device=device)
        nn.init.zeros_(self.word.weight)
        nn.init.constant_(self.word.bias, -2)

    @classmethod
    def load(cls, files: ModelFiles, hardware: Hardware, tensors: Mapping[str, Tensor]) -> Self:
        verifier = cls(files, hardware, tensors)
        verifier.word.load_state_dict(
            {key: tensors[_WORD_HEAD + key] for key in ("weight", "bias")}
        )
        return verifier.eval()

    def head_tensors(self) -> dict[str, Tensor]:
        return self.word.state_dict(prefix=_WORD_HEAD)

    def read(self, evidence: str, claim: str) -> ClaimWithEvidence:
        limit = min(_MOST_TOKENS, self._checkpoint.max_tokens)
        encoded = self._checkpoint.tokenizer(
            evidence,
            claim,
            return_offsets_mapping=True,
            split_special_tokens=True,
            truncation=True,
            max_length=limit,
        )
        spans = word_spans(claim)
        ends = [end for _, end in encoded["offset_mapping"]]
        owners = np.searchsorted([start for start, _ in spans], ends) - 1
        in_claim = [side == 1 for side in encoded.sequence_ids()]
        return ClaimWithEvidence(
            tuple(encoded["input_ids"]),
            tuple(np.where(in_claim, owners, -1).tolist()),
            tuple(claim[start:end].lower() for start, end in spans),
            len(ends) == limit,
        )

    def forward(self, batch: Sequence[ClaimWithEvidence]) -> Tags:
        """The `words` and their `mask` have a column for each token."""
        inputs = self._checkpoint.inputs([pair.ids for pair in batch])
        outputs = self.nli(**inputs, output_hidden_states=True)
        in_claim = [[owner >= 0 for owner in pair.owners] for pair in batch]
        mask = self._checkpoint.padded(in_claim).bool()
        tokens = self.word(outputs.hidden_states[-1]).squeeze(-1).masked_fill(~mask, _ABSENT)
        entailed, contradicted, neutral = outputs.logits[:, self._labels].unbind(1)
        # An NLI model is far surer of itself than it should be on such claims.
        whole = (torch.logaddexp(neutral, contradicted) - entailed) / 3
        worst = tokens.amax(1).clamp(min=-10)
        return Tags(tokens, whole + worst / 2, (contradicted - neutral) / 2, mask)

    def verify(self, pairs: Sequence[tuple[str, str]]) -> list[Verdict]:
        """Each pair is the evidence, and then the claim."""
        with torch.inference_mode():
            return map_in_batches(
                self._run,
                [self.read(*pair) for pair in pairs],
                length=lambda pair: len(pair.ids),
                budget=self._budget,
                less_padding=True,
            )

    def _run(self, batch: list[ClaimWithEvidence]) -> list[Verdict]:
        tags, verdicts = self(batch), []
        columns = tags.claims, tags.contradicted.sigmoid(), tags.words.sigmoid()
        for pair, risk, kind, tokens in zip(batch, *(c.tolist() for c in columns), strict=True):
            words: dict[str, float] = {}
            for owner, chance in zip(pair.owners, tokens, strict=False):
                if owner >= 0:
                    words[pair.words[owner]] = max(chance, words.get(pair.words[owner], 0))
            verdicts.append(Verdict(risk, kind, words, pair.cut))
        return verdicts


@lru_cache(maxsize=1)
def _shared(files: ModelFiles, hardware: Hardware, folder: Path, identity: str) -> Verifier:
    return Verifier.load(files, hardware, Weights.open(folder).tensors("verifier"))


def stored_verifier(files: ModelFiles, hardware: Hardware, weights: Weights) -> Verifier:
    """Keep the last one, so that further metrics and calls from a notebook do not load it again."""
    return _shared(files, hardware, weights.folder, weights.identity)
