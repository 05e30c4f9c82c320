"""Checkpoints that come with their own head for a pair of texts, read as their authors did."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sayso.errors import InputError
from sayso.models.cross_encoder import text_ids
from sayso.models.hardware import Hardware
from sayso.models.inference import InferenceModel
from sayso.models.locate import ModelFiles
from sayso.models.text_pairs import Pair, read_pair


class PairClassifier(InferenceModel):
    """An encoder with `outputs` logits for "[CLS] first [SEP] second [SEP]"."""

    def __init__(
        self,
        files: ModelFiles,
        hardware: Hardware,
        *,
        outputs: int,
        auto_class: str = "AutoModelForSequenceClassification",
    ) -> None:
        super().__init__(files, auto_class, hardware)
        if (own := self._model.config.num_labels) != outputs:
            raise InputError(
                f"The head of {files.name} has {own} outputs, where this metric's has {outputs}. "
                "Give one of the metric's own checkpoints."
            )

    def read(self, first: str, second: str, *, tokens: int, keep_newest: bool = False) -> Pair:
        return read_pair(self._checkpoint, first, second, tokens=tokens, keep_newest=keep_newest)

    def _run(self, batch: list[Pair]) -> Tensor:
        logits: Tensor = self._forward(batch).logits
        return logits

    def logits(self, pairs: Sequence[Pair]) -> Tensor:
        return torch.stack(self._map(self._run, pairs)).cpu().double()


class Ranker(PairClassifier):
    """GPT-2 with a bias-free linear map, named `score`, of its last token's state."""

    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        super().__init__(files, hardware, outputs=1)
        if self._model.config.model_type != "gpt2":
            raise InputError(f"{files.name} is no GPT-2 ranker. Give one of DialogRPT's five.")

    def read_turns(self, turns: Sequence[str], reply: str) -> Pair:
        checkpoint, limit = self._checkpoint, self.max_tokens
        end, said = checkpoint.tokenizer.eos_token_id, text_ids(checkpoint, reply)
        context = [token for turn in turns for token in (*text_ids(checkpoint, turn), end)]
        kept = said[: limit - min(len(context), limit // 4)]
        return Pair((*context, *kept)[-limit:], (), len(context) + len(said) > limit)

    def _run(self, batch: list[Pair]) -> Tensor:
        # transformers finds the last token by the padding token, which here also ends each turn.
        model, inputs = self._model, self._checkpoint.inputs([reading.ids for reading in batch])
        states = model.base_model(**inputs, use_cache=False).last_hidden_state
        logits: Tensor = model.score(states[range(len(batch)), [len(p.ids) - 1 for p in batch]])
        return logits
