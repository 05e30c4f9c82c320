"""Stand-ins for the question models, which say what a test tells them to."""

from types import SimpleNamespace

from sayso.metrics.consistency.q2 import Q2
from sayso.metrics.consistency.questions import QuestionMetric
from sayso.models.question_answering import QaAnswer
from sayso.models.text_to_text import Generated

_CHANCES = {"entailment": (0.5, 0.2), "neutral": (0.3, 0.3), "contradiction": (0.2, 0.5)}


class Script:
    """`questions` by candidate; `answers` and `likely` ones by question; `labels` by hypothesis."""

    def __init__(self, monkeypatch, tiny):
        self.questions, self.answers, self.likely, self.labels = {}, {}, {}, {}
        self.prompts, self.asked, self.judged = [], [], []
        self._tiny = tiny
        monkeypatch.setattr(QuestionMetric, "generator", self)
        monkeypatch.setattr(QuestionMetric, "answerer", self)
        monkeypatch.setattr(Q2, "_nli", self)

    def spec(self, name, options=""):
        """Name a metric. The folders only give its signature something to describe."""
        models = ("qg_model", "qa_model", "nli_model")[: 3 if name == "q2" else 2]
        prompt = "" if "prompt=" in options else ":prompt={answer} @ {response}"
        return name + "".join(f":{model}={self._tiny.nli}" for model in models) + prompt + options

    def as_text(self, text):
        return text

    def can_read(self, text):
        return text.isascii()

    def generate(self, prompts, method, *, seed):
        self.prompts += prompts
        written = (self.questions.get(prompt.partition(" @ ")[0], [""]) for prompt in prompts)
        return [Generated(texts[: 1 if method == "greedy" else 5], False) for texts in written]

    def answer(self, pairs):
        self.asked += pairs
        return [self._answer(*pair) for pair in pairs]

    def _answer(self, question, text):
        likely = self.likely.get(question, ())
        for said in self.answers.get(question, ()):
            if (start := text.find(said)) >= 0:
                return QaAnswer(said, (start, start + len(said)), 0.8, False, likely)
        return QaAnswer(None, None, 0.1, False, likely)

    def judge(self, pairs):
        self.judged += pairs
        chances = (_CHANCES[self.labels.get(hypothesis, "neutral")] for _, hypothesis in pairs)
        return [SimpleNamespace(entailment=e, contradiction=c, cut=False) for e, c in chances]


def museum(script):
    """Script one row, whose three phrases the source confirms, answers in part, and lacks."""
    script.questions |= {
        "The museum": ["What opened?"],
        "March 1990": ["When did it open?"],
        "Oslo": ["Where did it open?"],
    }
    script.answers |= {
        "What opened?": ["museum"],
        "When did it open?": ["March 1990", "1990"],
        "Where did it open?": ["Oslo"],
    }
    return {
        "response": "The museum opened in March 1990 in Oslo.",
        "source": "A museum opened in 1990.",
    }
