"""An intent classifier: on a frozen encoder by default, or fine-tuned, or driven by examples."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import torch
from torch.nn.functional import cross_entropy, dropout

from sayso.errors import InputError
from sayso.nlu.data.own import note_lookalikes
from sayso.nlu.data.splits import k_shot
from sayso.nlu.examples import IntentExample, SlotExample
from sayso.nlu.models.base import Model
from sayso.nlu.models.encoder import TrainableEncoder
from sayso.nlu.models.intent_heads import CosineHead, ExampleHead, draw_examples, shares
from sayso.nlu.models.kernel_head import KernelHead
from sayso.nlu.models.options import NluOptions
from sayso.nlu.models.run import Run
from sayso.nlu.models.scope import ScopeCheck
from sayso.nlu.models.utterances import Pooler
from sayso.notices import counted, inform, notice
from sayso.training.trainer import Step
from sayso.training.vector_cache import corpus_vectors

_FOR_FROZEN = {"model_name_or_path", "max_seq_length", "do_lowercase", "seed"}
_QUERIES_AT_ONCE = 2000
_EXAMPLES_IN_A_MEAN = 20
_FEW_HELD_OUT = 20
# On held-out rows, whitening gains a point at 3 examples an intent, nothing at 20, and then loses.
_MOST_SHOTS_TO_WHITEN = 15


class IntentPrediction(NamedTuple):
    intent: str
    confidence: float
    out_of_scope: bool | None
    """None from a model that has no threshold."""


def name_as_text(intent: str) -> str:
    """Spell `cardArrival` and `card_arrival` as `card arrival`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", intent))).lower()


def _with_names(examples: Iterable[IntentExample]) -> list[IntentExample]:
    """Drop repeats, and add each intent's name as one more example, if it is made of words."""
    distinct = dict.fromkeys(examples)
    names = {example.intent: name_as_text(example.intent) for example in distinct}
    named = [IntentExample(name, intent) for intent, name in names.items()]
    return list(
        distinct
        | dict.fromkeys(example for example in named if re.search(r"[^\W\d]", example.text))
    )


class IntentClassifier(Model[IntentExample]):
    kind = "intent"

    def __init__(
        self, encoder: TrainableEncoder, options: NluOptions, labels: Mapping[str, Any]
    ) -> None:
        super().__init__(encoder, options, labels)
        self.intents: list[str] = list(labels["intents"])
        self._frozen = options.top_layers == 0
        self.pooler = Pooler(encoder, options, middle=self._frozen and not options.example)
        self.head: CosineHead | ExampleHead
        if options.example:
            self.head = ExampleHead(labels["examples"], self.pooler.width)
        elif self._frozen:
            shape = labels["examples"], self.pooler.width, len(self.intents)
            self.head = KernelHead(*shape, whitened=labels.get("whitened", False))
        else:
            self.head = CosineHead(len(self.intents), self.pooler.width)
        self.scope = self._new_scope() if labels.get("held_out") else None
        rows = labels["examples"]
        self._name_rows = list(range(rows - labels.get("names", 0), rows))

    @classmethod
    def recipe(cls, examples: Sequence[IntentExample], given: Mapping[str, Any]) -> NluOptions:
        """The encoder stays frozen, unless an option only makes sense for fine-tuning."""
        defaults: dict[str, Any] = {
            "model_name_or_path": "sentence-transformers/all-mpnet-base-v2",
            "num_epochs": min(20, max(3, round(math.sqrt(20_000 / len(examples))))),
            "learning_rate": 6e-5,
            "top_layers": 0 if given.keys() <= _FOR_FROZEN else None,
        }
        options = NluOptions(**defaults | dict(given))
        tuning = sorted(given.keys() - _FOR_FROZEN - {"top_layers", "example", "use_observers"})
        if options.top_layers == 0 and tuning:
            notice(f"--{tuning[0]} has no effect with --top_layers 0, where no gradient is taken.")
        elif options.top_layers is None and options.num_epochs:
            inform("These options fine-tune the encoder, which the default recipe leaves frozen.")
        return options

    @classmethod
    def labels_of(cls, examples: Sequence[IntentExample]) -> dict[str, Any]:
        intents = sorted({example.intent for example in examples})
        if len(intents) < 2:
            raise InputError(f"Every example has the intent {intents[0]!r}. Give two or more.")
        rows, distinct = len(_with_names(examples)), len(set(examples))
        is_few = distinct <= _MOST_SHOTS_TO_WHITEN * len(intents)
        return {"intents": intents, "examples": rows, "names": rows - distinct, "whitened": is_few}

    def _vectors(self, texts: Sequence[str], *, keep: bool) -> torch.Tensor:
        """A frozen encoder's vectors may be kept on disk, for a resumed run and for the next."""
        if keep and self._frozen:
            tidied = [self.pooler.splitter.tidy(text) for text in texts]
            return corpus_vectors(self.pooler, tidied).to(self.encoder.device)
        return torch.from_numpy(self.pooler.encode(texts)).to(self.encoder.device)

    def _encoded(
        self, examples: Sequence[IntentExample], *, keep: bool = True
    ) -> tuple[torch.Tensor, torch.Tensor]:
        number = {intent: index for index, intent in enumerate(self.intents)}
        vectors = self._vectors([example.text for example in examples], keep=keep)
        return vectors, torch.tensor(
            [number[example.intent] for example in examples], device=vectors.device
        )

    def _take_in(self, examples: Sequence[IntentExample]) -> None:
        if isinstance(self.head, ExampleHead):
            self.head.remember(*self._encoded(examples))
        else:
            self.head.start_at(*self._encoded(k_shot(examples, 11)))

    def learn(
        self, examples: Sequence[IntentExample], validation: Sequence[IntentExample], run: Run
    ) -> None:
        self.pooler.note_cuts([example.text for example in examples])
        examples = _with_names(examples)
        if not self._frozen:
            self._fine_tune(examples, validation, run)
        if isinstance(self.head, ExampleHead):
            self._take_in(examples)
        self.eval()
        if isinstance(self.head, KernelHead):
            self._fit_scope_on_left_out(self.head)
        else:
            self._fit_scope_on_validation(examples, validation)
        if (count := self.labels.get("held_out", 0)) and count < _FEW_HELD_OUT:
            notice(
                f"With only {counted(count, 'example')} to check on, confidence and out_of_scope "
                "are rough. Give about ten examples of each intent."
            )

    def _new_scope(self) -> ScopeCheck:
        signals = 2 if isinstance(self.head, KernelHead) else 1
        return ScopeCheck(len(self.intents), self.encoder.width, signals)

    def _familiarity(self, similarity: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        """Similarity catches another topic. A regression's values also catch a nearby request."""
        if isinstance(self.head, KernelHead):
            return torch.stack([similarity, similarity + logits.amax(1)], 1)
        return similarity[:, None]

    def _fit_scope_on_left_out(self, head: KernelHead) -> None:
        rows, logits = head.left_out
        # A name is unlike what users say, and an intent's only example cannot be left out.
        is_name = torch.isin(rows, rows.new_tensor(self._name_rows))
        usable = ~is_name & (head.numbers.bincount()[head.numbers[rows]] > 1)
        rows, logits = rows[usable], logits[usable]
        if len(rows) < 2:
            notice("With one example an intent, this model cannot say what is out of scope.")
            return
        self.scope, numbers = self._new_scope(), head.numbers[rows]
        self.scope.remember(head.vectors, head.numbers)
        similarity = self.scope.similarity(head.vectors[rows], own=numbers)
        self.scope.fit(logits, self._familiarity(similarity, logits), numbers)
        self.labels["held_out"] = len(rows)

    @torch.no_grad()
    def _fit_scope_on_validation(
        self, examples: Sequence[IntentExample], validation: Sequence[IntentExample]
    ) -> None:
        """A tuned encoder has drawn its training examples together, so those cannot serve."""
        known = set(self.intents)
        usable = [example for example in validation if example.intent in known]
        if len(usable) < 2:
            notice(
                "With these options, out_of_scope and calibrated confidences need validation "
                "examples. Give some with --val_data_path."
            )
            return
        self.scope = self._new_scope()
        if isinstance(self.head, ExampleHead):
            self.scope.remember(self.head.vectors, self.head.numbers)
        else:
            self.scope.remember(*self._encoded(k_shot(examples, _EXAMPLES_IN_A_MEAN)))
        vectors, numbers = self._encoded(usable)
        logits = torch.cat([self.head.logits(some) for some in vectors.split(_QUERIES_AT_ONCE)])
        self.scope.fit(logits, self._familiarity(self.scope.similarity(vectors), logits), numbers)
        self.labels["held_out"] = len(usable)

    def _fine_tune(
        self, examples: Sequence[IntentExample], validation: Sequence[IntentExample], run: Run
    ) -> None:
        head, rows = self.head, [self.pooler.ids(example.text) for example in examples]
        numbers = [self.intents.index(example.intent) for example in examples]
        rows_of: list[list[int]] = [[] for _ in self.intents]
        for row, number in enumerate(numbers):
            rows_of[number].append(row)
        targets = torch.tensor(numbers, device=self.encoder.device)

        def loss(batch: list[int], step: Step) -> torch.Tensor:
            queries = dropout(self.pooler([rows[index] for index in batch]), self.options.dropout)
            if isinstance(head, CosineHead):
                return cross_entropy(head.logits(queries), targets[batch], label_smoothing=0.1)
            drawn = draw_examples(batch, numbers, rows_of, step.random)
            # Drawn examples differ in length, and two batches waste less on padding than one.
            drawn.sort(key=lambda index: len(rows[index]))
            cut = len(drawn) * 3 // 4
            parts = filter(None, (drawn[:cut], drawn[cut:]))
            vectors = torch.cat([self.pooler([rows[index] for index in part]) for part in parts])
            right = shares(queries, vectors, targets[drawn]).gather(1, targets[batch, None])
            return -(right + 1e-6).log().mean()

        def validate() -> float:
            if isinstance(head, ExampleHead):
                self._take_in(examples)
            return self.figure(validation)[1]

        run.fit(
            self,
            range(len(examples)),
            loss,
            texts=[example.text for example in examples],
            length=lambda index: len(rows[index]),
            validate=validate if validation else None,
            rates={"head.": 1e-3},
            prepare=(lambda: self._take_in(examples)) if isinstance(head, CosineHead) else None,
        )

    def add(self, examples: Sequence[IntentExample]) -> None:
        """Go by these examples too, of new intents or of old. The encoder is not trained."""
        if not isinstance(self.head, ExampleHead):
            raise InputError(
                "This model was fine-tuned for a fixed set of intents. For one that takes more, "
                "add --example when training, or leave out --num_epochs and such options."
            )
        known = set(self.intents)
        note_lookalikes(known.union(example.intent for example in examples))
        self.pooler.note_cuts([example.text for example in examples])
        written = dict.fromkeys(example for example in examples if example.intent not in known)
        new = _with_names(written)
        self.intents += sorted({example.intent for example in new})
        old = dict.fromkeys(example for example in examples if example.intent in known)
        vectors, numbers = self._encoded([*old, *new], keep=False)
        self.head.remember(
            torch.cat([self.head.vectors, vectors]), torch.cat([self.head.numbers, numbers])
        )
        rows = len(self.head.numbers)
        self._name_rows += range(rows - len(new) + len(written), rows)
        if self.scope and isinstance(self.head, KernelHead):
            self._fit_scope_on_left_out(self.head)
        elif self.scope:
            self.scope.remember(self.head.vectors, self.head.numbers)

    def _predict(self, vectors: torch.Tensor) -> Iterator[IntentPrediction]:
        outside: list[bool | None] = [None] * len(vectors)
        if self.scope:
            logits = self.head.logits(vectors)
            familiarity = self._familiarity(self.scope.similarity(vectors), logits)
            confidences, marks = self.scope(logits, familiarity)
            numbers, outside = logits.argmax(1), marks.tolist()
        else:
            confidences, numbers = self.head(vectors).clamp(max=1).max(1)
        intents = (self.intents[number] for number in numbers.tolist())
        return map(IntentPrediction, intents, confidences.tolist(), outside)

    @torch.no_grad()
    def predict(self, texts: Sequence[str], *, keep: bool = False) -> list[IntentPrediction]:
        groups = self._vectors(texts, keep=keep).split(_QUERIES_AT_ONCE) if texts else ()
        return [prediction for vectors in groups for prediction in self._predict(vectors)]

    def submission(self, examples: Sequence[IntentExample]) -> list[Any]:
        texts = [example.text for example in examples]
        self.pooler.note_cuts(texts)
        return [prediction.intent for prediction in self.predict(texts, keep=True)]

    def figure(self, examples: Sequence[IntentExample]) -> tuple[str, float]:
        pairs = zip(self.submission(examples), examples, strict=True)
        return "accuracy", fmean(intent == prediction.intent for intent, prediction in pairs)

    def columns(self, utterances: Sequence[SlotExample]) -> dict[str, list[Any]]:
        texts = [utterance.text.strip() for utterance in utterances]
        found = iter(self.predict(list(filter(None, texts))))
        rows = [next(found)._asdict() if text else {} for text in texts]
        names = IntentPrediction._fields[: None if self.scope else -1]
        return {name: [row.get(name) for row in rows] for name in names}
