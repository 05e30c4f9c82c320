"""A BIO slot tagger, which learns and predicts character spans."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from sayso.errors import InputError
from sayso.nlu.examples import SlotExample, SlotSpan
from sayso.nlu.models.options import NluOptions
from sayso.nlu.models.run import Run
from sayso.nlu.models.tagging import OUTSIDE, SequenceTagger, TokenisedWords, tagging_recipe
from sayso.nlu.models.tokens import Ids
from sayso.nlu.scoring.measures import span_f1
from sayso.nlu.scoring.pieces import WordPieces
from sayso.notices import counted, notice
from sayso.training.trainer import Step

Extent = tuple[int, int]


def _is_one_word(pair: str) -> bool:
    """A span may end inside `7pm`, and anywhere in a script without case, but not in `Vegas`."""
    return len(pair) == 2 and (pair.isdigit() or all(c.lower() != c.upper() for c in pair))


def tags_of(spans: Sequence[SlotSpan], extents: Sequence[Extent]) -> tuple[list[str], int]:
    """Tag words, and count lost spans. Of overlapping ones, the longest and last wins."""
    tags, lost = [OUTSIDE] * len(extents), 0
    for span in sorted(dict.fromkeys(spans[::-1]), key=lambda span: span.start - span.end):
        inside = [index for index, (a, b) in enumerate(extents) if a < span.end and b > span.start]
        if not inside or any(tags[index] != OUTSIDE for index in inside):
            lost += 1
            continue
        for index in inside:
            tags[index] = f"{'B' if index == inside[0] else 'I'}-{span.slot}"
    return tags, lost


def spans_of(tags: Sequence[str], extents: Sequence[Extent]) -> tuple[SlotSpan, ...]:
    spans: list[SlotSpan] = []
    for tag, (start, end) in zip(tags, extents, strict=True):
        if tag.startswith("B-"):
            spans.append(SlotSpan(tag[2:], start, end))
        elif tag != OUTSIDE:
            spans[-1] = spans[-1]._replace(end=end)
    return tuple(spans)


class SlotTagger(SequenceTagger[SlotExample]):
    kind = "slot"

    @classmethod
    def recipe(cls, examples: Sequence[SlotExample], given: Mapping[str, Any]) -> NluOptions:
        return tagging_recipe(len(examples), given)

    @classmethod
    def labels_of(cls, examples: Sequence[SlotExample]) -> dict[str, Any]:
        slots = sorted({span.slot for example in examples for span in example.spans})
        if not slots:
            raise InputError("No training example has a slot, so there is nothing to learn.")
        return {"tags": [OUTSIDE, *(f"{place}-{slot}" for slot in slots for place in "BI")]}

    @staticmethod
    def parts(tag: str) -> list[str]:
        return [tag[:2], f" {tag[2:]}"]

    @staticmethod
    def continues(before: str, inside: str) -> bool:
        return before == inside

    def _split(self, example: SlotExample) -> tuple[TokenisedWords, list[Extent]]:
        text = example.text
        words: list[tuple[Ids, int, int]] = []
        for number, start, end in self.splitter.tokens(text):
            start = end - len(text[start:end].lstrip())
            if words and (start < words[-1][2] or _is_one_word(text[start - 1 : start + 1])):
                words[-1] = ((*words[-1][0], number), words[-1][1], end)
            elif start < end:
                words.append(((number,), start, end))
        asked = self.splitter.ids(example.prefix.replace("_", " "))
        sentence = TokenisedWords(
            tuple(self.word(text[start:end], ids) for ids, start, end in words),
            (*asked, *self.splitter.closing) if asked else (),
        )
        return sentence, [(start, end) for _, start, end in words]

    def learn(
        self, examples: Sequence[SlotExample], validation: Sequence[SlotExample], run: Run
    ) -> None:
        items, lost = [], 0
        for example in examples:
            sentence, extents = self._split(example)
            tags, dropped = tags_of(example.spans, extents)
            items += [(sentence, tags)] if tags else []
            lost += dropped
        if lost:
            notice(f"Left out {counted(lost, 'span')} overlapping another, or covering no word.")

        def loss(batch: list[tuple[TokenisedWords, list[str]]], _: Step) -> torch.Tensor:
            logits, _vectors = self.read([sentence for sentence, _ in batch])
            return self.tag_loss(logits, [tags for _, tags in batch])

        can_validate = any(example.spans for example in validation)
        run.fit(
            self,
            items,
            loss,
            texts=[example.prefix + example.text for example in examples],
            length=lambda item: item[0].size(),
            validate=(lambda: self.figure(validation)[1]) if can_validate else None,
            rates={"head.": self.head_rate},
        )

    def spans(self, examples: Sequence[SlotExample]) -> list[tuple[SlotSpan, ...]]:
        split = [self._split(example) for example in examples]
        decoded = iter(self.decode([sentence for sentence, extents in split if extents]))
        return [spans_of(next(decoded)[0], extents) if extents else () for _, extents in split]

    def figure(self, examples: Sequence[SlotExample]) -> tuple[str, float]:
        return "span_f1", span_f1(self.spans(examples), [example.spans for example in examples])

    def submission(self, examples: Sequence[SlotExample]) -> list[Any]:
        pieces, found = WordPieces(), zip(examples, self.spans(examples), strict=True)
        return [pieces.slot_entry(replace(example, spans=spans)) for example, spans in found]

    def columns(self, utterances: Sequence[SlotExample]) -> dict[str, list[Any]]:
        found = zip(utterances, self.spans(utterances), strict=True)
        return {
            "slots": [
                [{**span._asdict(), "text": example.text[span.start : span.end]} for span in spans]
                for example, spans in found
            ]
        }
