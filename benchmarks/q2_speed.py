"""Time `q2` against the same steps run one question at a time with plain transformers.

    python benchmarks/q2_speed.py [ROWS]

Both use the default models and filters on a sample of true-q2, with greedy decoding and then with
five beams. Times are by the clock, without loading the models, so the cores must be idle. Both run
on every core, as they do by default, and then on one thread. The slower the cores, the less sayso
gains: it saves its work every five seconds, which caps the size of a batch.
"""

import json
import sys
import time
from statistics import fmean

import torch
import transformers
from loky import cpu_count
from measuring import save

import sayso
from sayso.io.cells import as_text
from sayso.metrics.consistency.cloze import cloze_questions
from sayso.metrics.consistency.q2 import IGNORED_WORDS, Q2
from sayso.metrics.consistency.questions import answer_f1, answer_words
from sayso.models.locate import locate
from sayso.scoring.rows import sample_of
from sayso.text.english import detokenised
from sayso.text.sentences import Span

ROWS = 20
BEAMS = {"num_beams": 5, "num_return_sequences": 5, "no_repeat_ngram_size": 3}
METHODS = {"greedy": {}, "beam": BEAMS | {"early_stopping": True}}
THREADS = {"every_core": cpu_count(), "one_thread": 1}


def loaded(name, auto_class):
    folder = locate(name).folder
    model = auto_class.from_pretrained(folder, dtype=torch.float32)
    return transformers.AutoTokenizer.from_pretrained(folder), model


class OneAtATime:
    """Shares with sayso only the rules that run no model: phrases, clozes, filters and F1."""

    def __init__(self, method):
        self.rules, self.decoding = Q2(), METHODS[method]
        self.qg = loaded(Q2.qg_model, transformers.AutoModelForSeq2SeqLM)
        self.qa = loaded(Q2.qa_model, transformers.AutoModelForQuestionAnswering)
        self.nli = loaded(Q2.nli_model, transformers.AutoModelForSequenceClassification)

    def questions(self, phrase):
        tokenizer, model = self.qg
        prompt = f"{phrase.context}\n\nAnswer: {phrase.text}\n\nWhat is the question?"
        inputs = tokenizer(prompt, return_tensors="pt")
        written = model.generate(**inputs, **self.decoding, max_new_tokens=64)
        return tokenizer.batch_decode(written, skip_special_tokens=True)

    def answers(self, question, text):
        """Return the best answer, and the 20 likeliest spans with their probabilities."""
        tokenizer, model = self.qa
        inputs = tokenizer(question, text, return_tensors="pt")
        output = model(**inputs)
        starts, ends = output.start_logits[0].tolist(), output.end_logits[0].tolist()
        places = [at for at, side in enumerate(inputs.sequence_ids()) if side == 1]
        spans = [(0, 0), *((a, b) for a in places for b in places if 0 <= b - a < 40)]
        logits = torch.tensor([starts[a] + ends[b] for a, b in spans], dtype=torch.float64)
        chances = logits.softmax(0).tolist()
        order = sorted(range(1, len(spans)), key=chances.__getitem__, reverse=True)[:20]
        offsets = inputs.encodings[0].offsets
        likely = [
            (text[offsets[spans[at][0]][0] : offsets[spans[at][1]][1]].strip(), chances[at])
            for at in order
        ]
        return likely[0][0] if likely[0][1] > chances[0] else "", likely

    def label(self, premise, hypothesis):
        tokenizer, model = self.nli
        logits = model(**tokenizer(premise, hypothesis, return_tensors="pt")).logits
        return model.config.id2label[int(logits.argmax())]

    def is_valid(self, question, phrase):
        if not question or self.rules.parser.is_personal(question):
            return False
        said = answer_words(self.answers(question, phrase.context)[0], IGNORED_WORDS)
        return said and said == answer_words(phrase.text, IGNORED_WORDS)

    def check(self, question, phrase, source):
        answer, likely = self.answers(question, source)
        if answer_f1(phrase.text, answer, IGNORED_WORDS) == 1:
            return 1
        f1 = sum(chance * answer_f1(phrase.text, text, IGNORED_WORDS) for text, chance in likely)
        if not answer:
            return f1
        label = self.label(f"{question} {answer}.", f"{question} {phrase.text}.")
        return {"entailment": 1, "neutral": f1, "contradiction": 0}[label]

    @torch.inference_mode()
    def score(self, response, source):
        phrases = self.rules.candidates_in(response, Span(0, len(response)))
        clozes = cloze_questions(response, [phrase.span for phrase in phrases])
        if scores := [
            self.check(question, phrase, source)
            for phrase, cloze in zip(phrases, clozes, strict=True)
            for question in (*self.questions(phrase), cloze)
            if self.is_valid(question, phrase)
        ]:
            return fmean(scores)
        label = self.label(detokenised(source.lower()), detokenised(response.lower()))
        return {"entailment": 1, "neutral": 0.5, "contradiction": 0}[label]


def timed(score, rows):
    score([{"response": "It opened in Oslo.", "source": "It opened in a city."}])
    started = time.perf_counter()
    scores = score(rows)
    return time.perf_counter() - started, scores


def measure(method, rows):
    peer, metric = OneAtATime(method), Q2(gen_method=method)
    # A run copies its metric. One that has scored hands its loaded models to the copy.
    metric.score([sayso.Record("It opened in Oslo.", source="It opened in a city.")])
    ours, scores = timed(
        lambda some: [row["q2"] for row in sayso.score(some, metric, cache=False).rows], rows
    )
    theirs, expected = timed(lambda some: [peer.score(**row) for row in some], rows)
    return {
        "seconds_per_row": {"sayso": ours / len(rows), "one_at_a_time": theirs / len(rows)},
        "times_faster": theirs / ours,
        "rows_with_the_same_score": sum(
            abs(one - other) < 1e-4 for one, other in zip(scores, expected, strict=True)
        ),
    }


def main(count):
    whole = sayso.load_dataset("true-q2")
    rows = [
        {field: as_text(whole[at][field]) for field in ("response", "source")}
        for at in sample_of(len(whole), count)
    ]
    result = {"design": f"{count} rows of true-q2"}
    for method in METHODS:
        result[method] = {}
        for name, threads in THREADS.items():
            torch.set_num_threads(threads)
            result[method][name] = measure(method, rows)
        print(method, json.dumps(result[method], indent=2), flush=True)
    if count == ROWS:
        save("q2_speed", result)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else ROWS)
