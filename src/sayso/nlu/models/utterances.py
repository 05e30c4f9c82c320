"""One vector for an utterance: the mean of its tokens' states, or of its observers'."""

import inspect
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from sayso.errors import InputError
from sayso.models.batching import map_in_batches
from sayso.nlu.models.encoder import TrainableEncoder
from sayso.nlu.models.options import NluOptions
from sayso.nlu.models.tokens import Ids, Splitter
from sayso.notices import counted, notice

OBSERVERS = 20
_VERSION = 1


class Pooler:
    """With `middle`, the mean over the middle layers follows the last layer's vector.

    Those layers know a text's wording and form, which a sentence encoder's last one plays down.
    """

    def __init__(self, encoder: TrainableEncoder, options: NluOptions, *, middle: bool) -> None:
        self._encoder, self._middle = encoder, middle
        self._observers = OBSERVERS if options.use_observers else 0
        self.splitter = Splitter(encoder, lowercase=options.do_lowercase)
        self._room = self.splitter.room - self._observers
        if self._room < 1:
            raise InputError(
                f"--max_seq_length leaves no room for text beside {OBSERVERS} observers."
            )
        self.width = encoder.width * (1 + middle)
        settings = (_VERSION, encoder.max_tokens, self._observers, middle)
        self.identity = f"{encoder.files.identity}|utterance|{settings}"

    def ids(self, text: str) -> Ids:
        return self.splitter.wrapped(self.splitter.ids(text)[: self._room])

    def note_cuts(self, texts: Sequence[str]) -> None:
        if cut := sum(len(self.splitter.ids(text)) > self._room for text in texts):
            notice(
                f"Cut {cut:,} of {counted(len(texts), 'text')} to the first {self._room} tokens. "
                "Train with a higher --max_seq_length to read more."
            )

    def _with_observers(self, rows: Sequence[Ids]) -> tuple[dict[str, torch.Tensor], torch.Tensor]:
        """Observers are padding: they read the text, and nothing reads them.

        They take the last positions of `max_seq_length`. The padding before them is left out.
        """
        encoder, model = self._encoder, self._encoder.model
        pads = (encoder.tokenizer.pad_token_id or 0,) * OBSERVERS
        inputs = encoder.inputs([row + pads for row in rows])
        inputs["attention_mask"] = encoder.padded(
            [[1] * len(row) + [0] * OBSERVERS for row in rows]
        )
        if "position_ids" in inspect.signature(model.forward).parameters:
            table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
            padding = getattr(table, "padding_idx", None)
            last = range(encoder.max_tokens - OBSERVERS, encoder.max_tokens)
            positions = encoder.padded([[*range(len(row)), *last] for row in rows])
            # RoBERTa's family numbers its positions from after the padding index.
            inputs["position_ids"] = positions + (0 if padding is None else padding + 1)
        return inputs, encoder.padded([[0] * len(row) + [1] * OBSERVERS for row in rows])

    def __call__(self, rows: Sequence[Ids]) -> torch.Tensor:
        if self._observers:
            inputs, pooled = self._with_observers(rows)
        else:
            inputs = self._encoder.inputs(rows)
            pooled = inputs["attention_mask"]
        outputs = self._encoder.model(**inputs, output_hidden_states=self._middle)
        states = outputs.last_hidden_state
        if self._middle:
            depth = len(outputs.hidden_states) - 1
            middle = outputs.hidden_states[depth // 3 : depth * 5 // 6 + 1]
            states = torch.cat([states, torch.stack(middle).mean(0)], dim=-1)
        vectors: torch.Tensor = (states * pooled[..., None]).sum(1) / pooled.sum(1, keepdim=True)
        return vectors

    @torch.no_grad()
    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = map_in_batches(
            lambda batch: self(batch).cpu().numpy(),
            [self.ids(text) for text in texts],
            length=lambda row: len(row) + self._observers,
            budget=self._encoder.token_budget,
            less_padding=True,
        )
        return np.array(vectors, np.float32).reshape(len(texts), self.width)
