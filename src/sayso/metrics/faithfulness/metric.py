"""Whether the source supports each claim of the response."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from sayso.errors import InputError
from sayso.metrics.base import Score
from sayso.metrics.consistency.checker import Checker, checker_for, is_published_checker
from sayso.metrics.consistency.nli_metric import NliMetric
from sayso.metrics.faithfulness.presets import CALIBRATION_SETS, PRESETS
from sayso.metrics.options import ModelPath
from sayso.models.locate import ModelFiles, locate
from sayso.models.runtime import Runtime
from sayso.models.weights import Weights, fingerprint
from sayso.records import Record

if TYPE_CHECKING:
    from sayso.metrics.faithfulness.pipeline import Pipeline

SHIPPED = Path(__file__).parent / "weights"
_TUNED = ("encoder_model", "verifier_model")


class Faithfulness(NliMetric):
    name = "faithfulness"
    version = 5
    description = "Whether the source supports each claim of the response."
    uses = ("context", "instructions", "tool_calls")
    range = (0.0, 1.0)
    flag_threshold = 0.5
    harmless_reasons = ("no checkable claim",)
    typical = (
        "At or under 0.5, the response probably has an unsupported claim. Small talk and refusals "
        "are left unscored."
    )
    parts = ("weakest", "supported")
    citation = "NLI models: Laurer et al., Less Annotating, More Classifying, 2022"
    fidelity_note = "A tagger and a verifier of our training, and an NLI model for doubtful claims."
    licence = (
        "Models: MIT and Apache-2.0; ANLI, in their training data, is CC BY-NC 4.0. The tagger saw "
        "text whose terms may limit commercial use: see NOTICE"
    )
    fitted_on = CALIBRATION_SETS
    explains = True
    scores_without_source = True
    least_batch_characters = 40_000

    preset: Annotated[
        Literal["fast", "default", "best", "multilingual"],
        "fast: small models only. best: a large model rechecks doubts. multilingual: "
        "for text that is not English.",
    ] = "default"
    model: Annotated[
        ModelPath, "A three-way NLI classifier in place of the preset's, or a published checker."
    ] = ""
    second_model: Annotated[
        ModelPath | None, "For fast and best: the model that rechecks doubts."
    ] = None
    encoder_model: Annotated[
        ModelPath, "The encoder under the tagger. Another needs new weights."
    ] = ""
    verifier_model: Annotated[
        ModelPath | None, "The NLI model under the verifier. Another needs new weights."
    ] = None
    weights: Annotated[
        ModelPath | None, "A folder written by `sayso train`. By default, the packaged weights."
    ] = None

    def configure(self, fields: object) -> None:
        preset = PRESETS[self.preset]
        if self.second_model and self.preset not in ("fast", "best"):
            raise InputError("faithfulness: second_model needs preset=fast or preset=best.")
        trained = self.stored.card["options"] if self.weights else {}
        own = trained if trained.get("preset") == self.preset else {}
        self.labels = self.labels or (None if self.model else own.get("labels"))
        self.model = self.model or own.get("model") or preset.model
        self.second_model = self.second_model or own.get("second_model") or preset.second_model
        self.encoder_model = (
            self.encoder_model or trained.get("encoder_model") or preset.encoder_model
        )
        self.verifier_model = (
            self.verifier_model or trained.get("verifier_model") or preset.verifier_model
        )

    @property
    def packaged_folder(self) -> Path:
        return SHIPPED / ("english" if PRESETS[self.preset].english else "multilingual")

    @cached_property
    def stored(self) -> Weights:
        stored = Weights.open(Path(self.weights or self.packaged_folder).expanduser())
        if stored.card["metric"] != Faithfulness.name:
            raise InputError(
                f"{stored.folder} holds weights for {stored.card['metric']}, not faithfulness."
            )
        if self.preset not in (fitted := stored.constants.get("calibration", {})):
            raise InputError(
                f"{stored.folder} was not fitted for preset={self.preset}. Give "
                f"{' or '.join(f'preset={name}' for name in fitted) or 'other weights'}."
            )
        return stored

    def tuned_models(self) -> dict[str, ModelFiles]:
        """Locate the models that training builds on, by option."""
        return {name: locate(given) for name in _TUNED if (given := getattr(self, name))}

    def fitting(self, weights: Weights) -> dict[str, ModelFiles]:
        """Locate those that these weights were built on. Not all weights have a verifier."""
        trained = weights.card["models"]
        models = {name: locate(getattr(self, name)) for name in _TUNED if name in trained}
        for name, files in models.items():
            if fingerprint(files) != trained[name]:
                raise InputError(
                    f"faithfulness: its weights were trained on another {name}, and would give "
                    f"meaningless scores with {getattr(self, name)}. Train others with `sayso "
                    "train` and --corpus synthetic, and give them as weights=DIR."
                )
        return models

    @cached_property
    def second_files(self) -> ModelFiles | None:
        return locate(self.second_model) if self.second_model else None

    @cached_property
    def _published(self) -> Checker | None:
        is_checker = not self.labels and is_published_checker(self.files)
        return checker_for(self.files, self.hardware) if is_checker else None

    def signature_details(self) -> Mapping[str, object]:
        if self._published:
            return {**self._published.signature_details(), **dict.fromkeys(_TUNED)}
        return {
            **super().signature_details(),
            **Runtime().signature,
            "second_model": self.second_files and self.second_files.identity,
            **dict.fromkeys(_TUNED),
            **{name: files.identity for name, files in self.fitting(self.stored).items()},
            "weights": self.stored.identity,
        }

    @cached_property
    def _pipeline(self) -> "Pipeline":
        from sayso.metrics.faithfulness.pipeline import Pipeline
        from sayso.metrics.faithfulness.reading import Reader
        from sayso.models.heads.tagger import ClaimDetector, Tagger
        from sayso.models.nli import NliModel
        from sayso.models.verifier import stored_verifier
        from sayso.models.word_states import WordEncoder

        preset, models = PRESETS[self.preset], self.fitting(self.stored)
        encoder = WordEncoder(models["encoder_model"], self.hardware)
        detector = ClaimDetector.from_tensors(self.stored.tensors("detector"))
        verifier = models.get("verifier_model")
        return Pipeline(
            preset,
            Reader(encoder, detector, english=preset.english),
            Tagger.from_tensors(self.stored.tensors("tagger")),
            self.stored.constants["calibration"][self.preset],
            stored_verifier(verifier, self.hardware, self.stored).verify if verifier else None,
            self.nli.judge,
            NliModel(self.second_files, self.hardware).judge if self.second_files else None,
        )

    def score(self, records: Sequence[Record]) -> list[Score]:
        if not self._published:
            return self._pipeline.score(records)
        scores = iter(self._published.score([record for record in records if record.source]))
        return [
            next(scores) if record.source else Score(None, reason="no source") for record in records
        ]
