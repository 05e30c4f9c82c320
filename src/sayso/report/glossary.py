"""The terms that reports use. The page explains them from here, and so does docs/glossary.md."""

import re

TERMS = {
    "95% interval": "The range that probably holds the figure for all rows like these. Unless "
    "labels correct it, it ignores a metric's mistakes.",
    "Balanced accuracy": "Accuracy with good and bad rows weighted equally. Guessing gives 0.5.",
    "Baseline": "What a metric must beat to be useful, usually the response's length.",
    "Claim": "One statement in a response.",
    "Corpus": "A score of all rows together, like BLEU, and not their mean.",
    "Cut": "Rows too long for the metric, which read only a part.",
    "F1": "One figure for precision and recall, high only if both are.",
    "Fidelity": "How closely a metric follows its paper: exact, retrained (our weights), adapted "
    "(another model or signal), stand-in (the key signal is missing) or original.",
    "Flagged": "Scored at the metric's threshold or worse. An unscored row is never flagged.",
    "Holm p": "A p-value made stricter because several tests were run.",
    "Item": "One question or conversation. Its rows count together, as one piece of evidence.",
    "Kappa": "Agreement beyond chance: 0 is none, and 1 is complete.",
    "Kendall": "How much more often two rankings agree on a pair than disagree, from -1 to 1.",
    "Labels only": "The estimate without the metric's help.",
    "Labels saved": "About how many more labels would match the metric's help.",
    "p": "The chance of a result this strong if there were nothing to find. Under 0.05 "
    "counts as clear.",
    "Pearson": "How closely two sets of numbers follow a straight line, from -1 to 1.",
    "Precision": "Of the rows put in a class, the share that belong there.",
    "Recall": "Of the rows that belong in a class, the share that were put there.",
    "ROC AUC": "The chance that a good row scores better than a bad one. Guessing gives 0.5, and "
    "1 is perfect.",
    "Signature": "Every setting that changes a score. Compare scores only if their signatures "
    "match.",
    "Slice": "The rows that share one value of a column, such as a language.",
    "Spearman": "How alike two rankings are: 1 is the same order, 0 unrelated, -1 reversed.",
    "System": "One bot, model or prompt.",
    "Uncorrected": "The metric's own figure, without labels.",
    "Unscored": "Rows that the metric could not judge, such as refusals. Averages skip them.",
}
_BY_SPELLING = {term.lower(): term for term in TERMS}
_STATISTICS = re.compile(
    r"\b(ROC AUC|Spearman|Pearson|Kendall|[Kk]appa|[Bb]alanced accuracy|Holm p)\b"
)


def term_of(header: str) -> str | None:
    return _BY_SPELLING.get(header.lower())


def statistics_in(text: str) -> list[str]:
    """Find the terms that a sentence cannot be read without."""
    return list(dict.fromkeys(_BY_SPELLING[term.lower()] for term in _STATISTICS.findall(text)))
