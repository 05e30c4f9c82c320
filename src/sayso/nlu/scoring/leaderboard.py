"""A submission's scores as the leaderboard computes them, and the strict figures beside them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sayso.datasets.parsing import read_json
from sayso.errors import InputError, SaysoError, quoted
from sayso.nlu.data import multiwoz, sources
from sayso.nlu.data.benchmark import load_split
from sayso.nlu.data.own import reading
from sayso.nlu.scoring import measures, state
from sayso.nlu.scoring.pieces import WordPieces
from sayso.nlu.scoring.submissions import Runs, check_entry, runs_by_task
from sayso.nlu.scoring.tally import Tally, figures, share
from sayso.nlu.state.schema import Schema
from sayso.nlu.state.wording import NONE, spaced
from sayso.nlu.tasks import TASKS, Task
from sayso.notices import counted, notice
from sayso.stats.bounds import mean_of_independent
from sayso.stats.resampling import Estimate, Resampling

Row = dict[str, Any]
Outcomes = list[tuple[state.SubmittedTurn, bool]]
AVERAGE = "average"
_OFFICIAL = ("accuracy", "slot_f1", "exact_match", "joint_goal_accuracy", "mean")
_STRICT_JOINT_GOAL = "strict_joint_goal_accuracy"


@dataclass
class _Scorer:
    name: str
    resampling: Resampling

    @cached_property
    def _gold(self) -> dict[str, list[Any]]:
        return dict(read_json(*sources.obtain("DialoGLUE's gold", sources.LEADERBOARD_GOLD)))

    def _placed(self, task: Task, runs: Runs) -> Iterator[tuple[str, list[Any]]]:
        for number, run in enumerate(runs, 1):
            yield task.name + (f", run {number}" if len(runs) > 1 else ""), run

    def _row(self, task: Task, statistic: str, runs: Sequence[Tally], n: int) -> Row:
        found = Tally.mean_of(runs).estimate(self.resampling)
        each = {"runs": [run.value for run in runs]} if len(runs) > 1 else {}
        return _row(task.name, statistic, found, n) | each

    def _checked_gold(self, task: Task, runs: Runs) -> list[Any]:
        gold = self._gold[task.name]
        for place, run in self._placed(task, runs):
            if len(run) != len(gold):
                raise InputError(
                    f"{self.name}, {place}: {counted(len(run), 'prediction')} for "
                    f"{len(gold):,} test rows. Give one for each row, in the test file's order."
                )
            for number, entry in enumerate(run, 1):
                try:
                    check_entry(task, entry)
                except ValueError as error:
                    raise InputError(f"{self.name}, {place}, entry {number}: {error}.") from None
        return gold

    def intent(self, task: Task, runs: Runs) -> Iterator[Row]:
        gold = self._checked_gold(task, runs)
        if unknown := sorted(set().union(*runs) - set(gold)):
            notice(f"{task.name} has no intent {quoted(unknown, 3)}. They count as wrong.")
        yield self._row(task, "accuracy", [measures.matches(run, gold) for run in runs], len(gold))

    def top(self, task: Task, runs: Runs) -> Iterator[Row]:
        gold = self._checked_gold(task, runs)
        pairs = (pair for run in runs for pair in zip(run, gold, strict=True))
        if uneven := sum(len(found[1]) != len(wanted[1]) for found, wanted in pairs):
            notice(
                f"top: the number of tags is not that of bert-base-uncased's WordPieces in "
                f"{counted(uneven, 'prediction')}. They count as wrong."
            )
        tallies = [measures.matches(run, gold) for run in runs]
        yield self._row(task, "exact_match", tallies, len(gold))

    def slot(self, task: Task, runs: Runs) -> Iterator[Row]:
        gold = self._checked_gold(task, runs)
        tallies = [measures.leaderboard_slot_tally(run, gold) for run in runs]
        yield self._row(task, "slot_f1", tallies, len(gold))
        try:
            pieces, test = WordPieces(), load_split(task.name, "test")
        except SaysoError as error:
            yield _unavailable(task, "span_f1", error)
            return
        true = [example.trimmed_spans for example in test]
        predicted = [list(map(pieces.character_spans, test, run)) for run in runs]
        of_gold = measures.span_f1(list(map(pieces.character_spans, test, gold)), true)
        slots = sorted({span.slot for run in (true, *predicted) for row in run for span in row})
        tallies = [measures.span_tally(run, true, slots) for run in predicted]
        yield self._row(task, "span_f1", tallies, len(gold)) | {"leaderboard_gold": of_gold}

    def _turns(self, place: str, run: Sequence[Any], schema: Schema) -> list[state.SubmittedTurn]:
        if not run:
            raise InputError(f"{self.name}, {place}: there are no turns.")
        turns = []
        for number, record in enumerate(run, 1):
            with reading(self.name, f"{place}, entry {number}"):
                turns.append(state.read_turn(record, schema.slots))
        fields = (f"{name}_{slot}" for slot in schema.slots for name in state.UNSCORED_FIELDS)
        if lacking := [name for name in fields if name not in run[0]]:
            notice(f"multiwoz: the leaderboard also requires the fields {quoted(lacking, 3)}.")
        return turns

    def _joint_goal(self, task: Task, statistic: str, runs: Sequence[Outcomes]) -> Row:
        """Resample whole dialogues, since an error stays in the state for the turns after it."""
        names = dict.fromkeys(turn.dialogue for run in runs for turn, _ in run)
        tallies = []
        for run in runs:
            by_dialogue: dict[str, list[bool]] = {name: [] for name in names}
            for turn, right in run:
                by_dialogue[turn.dialogue].append(right)
            tallies.append(share(list(by_dialogue.values())))
        return self._row(task, statistic, tallies, round(_mean_length(runs)))

    def state(self, task: Task, runs: Runs) -> Iterator[Row]:
        config = multiwoz.config()
        schema = Schema(config["slots"], config["label_maps"])
        turns = [self._turns(place, run, schema) for place, run in self._placed(task, runs)]
        claimed = [state.leaderboard_outcomes(run, schema) for run in turns]
        yield self._joint_goal(task, "joint_goal_accuracy", claimed)
        try:
            test = load_split(task.name, "test")
        except SaysoError as error:
            yield _unavailable(task, _STRICT_JOINT_GOAL, error)
            return
        named = {turn.dialogue for run in turns for turn in run}
        covered = [dialogue for dialogue in test if dialogue.id in named]
        gold, annotated = state.derived_gold(covered, schema), state.annotated_gold(covered, schema)
        judged = [state.strict_outcomes(run, gold, schema) for run in turns]
        total = sum(len(dialogue.exchanges) for dialogue in test)
        _note_what_is_hidden(turns, judged, gold, total)
        if all(judged):
            yield self._joint_goal(task, _STRICT_JOINT_GOAL, judged)
            outcomes = [state.strict_outcomes(run, annotated, schema) for run in turns]
            yield self._joint_goal(task, "annotated_joint_goal_accuracy", outcomes)
        else:
            yield _unavailable(task, _STRICT_JOINT_GOAL, "No turn is in the test set.")
        yield _row(task.name, "coverage", Estimate(_mean_length(judged) / total), total)


def _mean_length(runs: Sequence[Sequence[object]]) -> float:
    return sum(map(len, runs)) / len(runs)


def _note_what_is_hidden(
    turns: Sequence[Sequence[state.SubmittedTurn]],
    judged: Sequence[Outcomes],
    gold: state.Gold,
    total: int,
) -> None:
    if (covered := _mean_length(judged)) < total:
        notice(
            f"multiwoz covers {covered:,.0f} of the {total:,} test turns. The leaderboard scores "
            "only those, so its figure does not compare with published ones."
        )
    if extra := sum(map(len, turns)) - sum(map(len, judged)):
        notice(
            f"multiwoz: the strict figure leaves out {counted(extra, 'turn')}, repeated or not "
            "in the test set."
        )
    differing = sum(
        any(
            claim != (true := gold[turn.dialogue, turn.number].get(slot, NONE))
            and spaced(claim) != spaced(true)
            for slot, claim in turn.claimed_gold.items()
        )
        for run in judged
        for turn, _ in run
    )
    if differing:
        notice(
            f"multiwoz: in {counted(differing, 'turn')}, the gold that the submission carries is "
            "not the data set's. The leaderboard trusts it."
        )


def _row(dataset: str, statistic: str, found: Estimate, n: int) -> Row:
    named = {"dataset": dataset, "statistic": statistic}
    return named | figures(found) | {"n": n, "leaderboard": statistic in _OFFICIAL}


def _unavailable(task: Task, statistic: str, reason: object) -> Row:
    notice(f"No {statistic}: {reason}")
    row = _row(task.name, statistic, Estimate(math.nan), 0)
    return row | {"reason": str(reason)}


def score_submission(
    name: str, submission: Mapping[str, Any], resampling: Resampling, *, few: bool
) -> list[Row]:
    scorer = _Scorer(name, resampling)
    rows = [
        row
        for task, runs in runs_by_task(name, submission, few=few).items()
        for row in getattr(scorer, task.kind)(task, runs)
    ]
    official = [
        Estimate(row["value"], row["low"], row["high"]) for row in rows if row["leaderboard"]
    ]
    if len(official) < len(TASKS):
        return rows
    return [*rows, _row(AVERAGE, "mean", mean_of_independent(official), len(official))]


def as_leaderboard(rows: Sequence[Row]) -> dict[str, Any]:
    """Give the leaderboard's own two keys. In its list, what was not submitted is None."""
    scores = {row["dataset"]: 100 * row["value"] for row in rows if row["leaderboard"]}
    headings = {name: task.heading for name, task in TASKS.items()} | {AVERAGE: "Average"}
    return {
        "result": [{"test_split": {headings[name]: score for name, score in scores.items()}}],
        "submission_result": [scores.get(name) for name in (AVERAGE, *TASKS)],
    }
