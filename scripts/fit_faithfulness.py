"""Fit the weights of `faithfulness`, on TRUE rows outside `sayso bench true --sample 200`.

    python scripts/fit_faithfulness.py

The models' judgements are kept in the cache folder, so a stopped run resumes.
"""

import json
import shelve
from contextlib import closing
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score

import sayso
from sayso.io.folders import cache_folder
from sayso.metrics.consistency import support
from sayso.metrics.consistency.checking import checks_of, verdicts
from sayso.metrics.consistency.faithfulness import FITTED_SETS, PRESETS
from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.models.nli import NliModel

REPORTED_ROWS = 200
FITTED_ROWS = {"paws": 100, "frank": 110, "summeval": 130}
MOST_FITTED_ROWS = 160
PENALTY = 0.001
TARGET = Path(support.__file__).with_name(support.WEIGHTS_FILE)


def fitting_rows():
    for name in FITTED_SETS:
        rows = sayso.load_dataset(f"true-{name}")
        rest = np.random.RandomState(0).permutation(len(rows))[REPORTED_ROWS:]
        for at in rest[: FITTED_ROWS.get(name, MOST_FITTED_ROWS)]:
            record = sayso.Record(rows[at]["response"].strip(), source=rows[at]["source"].strip())
            yield name, checks_of(record), rows[at]["label"]


def remembering(model):
    def judge(pairs):
        files = locate(model)
        cache_folder().mkdir(parents=True, exist_ok=True)
        with closing(shelve.open(cache_folder() / "fitting")) as known:
            key = {pair: json.dumps([files.identity, *pair]) for pair in pairs}
            new = sorted((p for p in key if key[p] not in known), key=lambda p: len(key[p]))
            for start in range(0, len(new), 64):
                some = new[start : start + 64]
                judged = NliModel(files, Hardware()).judge(some)
                known.update(zip(map(key.get, some), judged, strict=True))
                known.sync()
            return [known[key[pair]] for pair in pairs]

    return judge


class Problem:
    """Logistic regression on responses' labels, through the rule that combines their claims."""

    def __init__(self, rows):
        self.sets = np.array([name for name, _, _ in rows])
        self.labels = np.array([label for _, _, label in rows])
        self.checks = [check for _, checks, _ in rows for check in checks]
        sizes = np.array([len(checks) for _, checks, _ in rows])
        self.scored = sizes > 0
        self.claims = np.split(np.arange(sizes.sum()), sizes.cumsum()[:-1])
        # Between counting each row alike and each set alike.
        self.importance = self.scored / np.sqrt([(self.sets == name).sum() for name in self.sets])

    def responses(self, claims):
        """A response without claims gets the worst score, as in bench."""
        rule = support.response_log_odds
        return np.array([rule(claims[own].tolist()) if len(own) else -99 for own in self.claims])

    def fit(self, signals, fixed, rows):
        """`signals` has an entry for each claim, or None where `fixed` gives its log odds."""
        free = np.array([one is not None for one in signals])
        names = list(next(filter(None, signals)))
        table = np.array([[one[name] for name in names] for one in filter(None, signals)])
        importance = self.importance * rows / (self.importance * rows).sum()

        def claims(weights):
            result = fixed.copy()
            result[free] = table @ weights
            return result

        def loss(weights):
            margins = (2 * self.labels - 1) * self.responses(claims(weights))
            penalty = PENALTY * ((weights * table.std(axis=0)) ** 2).sum()
            return importance @ np.logaddexp(0, -margins) + penalty

        # The loss has kinks, which stop gradient methods early.
        search = {"method": "Powell", "options": {"xtol": 1e-5, "ftol": 1e-9}}
        weights = minimize(loss, np.zeros(len(names)), **search).x.round(3)
        return dict(zip(names, weights.tolist(), strict=True)), claims(weights)

    def held_out_auc(self, signals, fixed):
        """Judge each set by weights fitted on the others."""
        figures = {}
        for name in FITTED_SETS:
            own = self.sets == name
            scores = self.responses(self.fit(signals, fixed, ~own)[1])
            figures[name] = round(roc_auc_score(self.labels[own], scores[own]), 3)
        return {**figures, "mean": round(sum(figures.values()) / len(figures), 3)}


def fit_preset(preset, problem):
    checks, everything = problem.checks, np.ones(len(problem.labels))
    judged = verdicts(checks, remembering(preset.model), views=preset.views)
    signals, nothing = list(map(support.signals_of, checks, judged)), np.zeros(len(checks))
    weights, first = problem.fit(signals, nothing, everything)
    if not preset.second_model:
        print("Held-out ROC AUC:", problem.held_out_auc(signals, nothing))
        return {"first": weights}
    doubtful = [at for at, log_odds in enumerate(first) if preset.doubts(log_odds)]
    pairs = [(judged[at].premise, checks[at].text) for at in doubtful]
    signals = [None] * len(checks)
    for at, second in zip(doubtful, remembering(preset.second_model)(pairs), strict=True):
        signals[at] = support.signals_of(checks[at], judged[at], checks[at].oriented(second))
    return {"first": weights, "second": problem.fit(signals, first, everything)[0]}


def main():
    problem = Problem(list(fitting_rows()))
    weights = {name: fit_preset(preset, problem) for name, preset in PRESETS.items()}
    content = json.dumps({"rows": len(problem.labels), "weights": weights}, indent=2)
    print(content)
    TARGET.write_text(content + "\n")


if __name__ == "__main__":
    main()
