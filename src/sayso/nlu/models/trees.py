"""A joint tagger for TOP: the root intent, and each word's path in the tree."""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import torch
from torch.nn.functional import cross_entropy

from sayso.nlu.data.benchmark import load_splits, top_labels
from sayso.nlu.examples import SlotExample, TopExample
from sayso.nlu.models.encoder import TrainableEncoder
from sayso.nlu.models.options import NluOptions
from sayso.nlu.models.run import Run
from sayso.nlu.models.tagging import OUTSIDE, SequenceTagger, TokenisedWords, tagging_recipe
from sayso.nlu.scoring.pieces import WordPieces
from sayso.training.trainer import Step

_NEXT_NODE = re.compile("_(?=SL_|IN_)")
# From this size on a slot tagger takes under five epochs, too few for a tree's rare, deep paths.
_LARGE_SET = 3000
_FOR_LARGE_SETS = {"num_epochs": 5, "dropout": 0.1}


class TreeTagger(SequenceTagger[TopExample]):
    kind = "top"

    def __init__(
        self, encoder: TrainableEncoder, options: NluOptions, labels: Mapping[str, Any]
    ) -> None:
        super().__init__(encoder, options, labels)
        self.intents: list[str] = labels["intents"]
        self.root = torch.nn.Linear(encoder.width, len(self.intents))

    @classmethod
    def recipe(cls, examples: Sequence[TopExample], given: Mapping[str, Any]) -> NluOptions:
        large = _FOR_LARGE_SETS if len(examples) >= _LARGE_SET else {}
        return tagging_recipe(len(examples), {**large, **given})

    @classmethod
    def labels_of(cls, examples: Sequence[TopExample]) -> dict[str, Any]:
        tags = {tag for example in examples for tag in example.tags} - {OUTSIDE}
        intents = {example.intent for example in examples}
        return {"intents": sorted(intents), "tags": [OUTSIDE, *sorted(tags)]}

    @staticmethod
    def parts(tag: str) -> list[str]:
        nodes = _NEXT_NODE.split(tag[2:])
        placed = [f"{depth} {node}" for depth, node in enumerate(nodes)]
        return [tag[:2], f"path {tag[2:]}", f"leaf {nodes[-1]}", f"depth {len(nodes)}", *placed]

    @staticmethod
    def continues(before: str, inside: str) -> bool:
        # A word that opens nothing lies in the node of the word before, or in an ancestor.
        return f"{before}_".startswith(f"{inside}_")

    def _sentence(self, words: Sequence[str]) -> TokenisedWords:
        return TokenisedWords(tuple(self.word(word, self.splitter.ids(word)) for word in words))

    def learn(
        self, examples: Sequence[TopExample], validation: Sequence[TopExample], run: Run
    ) -> None:
        def loss(batch: list[tuple[TokenisedWords, TopExample]], _: Step) -> torch.Tensor:
            logits, vectors = self.read([sentence for sentence, _ in batch])
            roots = [self.intents.index(example.intent) for _, example in batch]
            root_loss = cross_entropy(self.root(vectors), torch.tensor(roots, device=logits.device))
            return root_loss + self.tag_loss(logits, [example.tags for _, example in batch])

        run.fit(
            self,
            [(self._sentence(example.words), example) for example in examples if example.words],
            loss,
            texts=[example.text for example in examples],
            length=lambda item: item[0].size(),
            validate=(lambda: self.figure(validation)[1]) if validation else None,
            rates=dict.fromkeys(("head.", "root."), self.head_rate),
        )

    @torch.no_grad()
    def parse(self, sentences: Sequence[Sequence[str]]) -> list[tuple[TopExample, float]]:
        """Return each parse, and the probability of its root."""
        decoded = self.decode([self._sentence(words or [""]) for words in sentences])
        parses = []
        for words, (tags, vector) in zip(sentences, decoded, strict=True):
            probability, index = self.root(vector).softmax(0).max(0)
            parse = TopExample(tuple(words), tuple(tags[: len(words)]), self.intents[index])
            parses.append((parse, float(probability)))
        return parses

    def figure(self, examples: Sequence[TopExample]) -> tuple[str, float]:
        pairs = zip(self.parse([example.words for example in examples]), examples, strict=True)
        return "exact_match", fmean(parse == example for (parse, _), example in pairs)

    def submission(self, examples: Sequence[TopExample]) -> list[Any]:
        pieces, tag_set = WordPieces(), set(top_labels(load_splits("top"))[1])
        parses = self.parse([example.words for example in examples])
        return [pieces.top_entry(parse, tag_set) for parse, _ in parses]

    def columns(self, utterances: Sequence[SlotExample]) -> dict[str, list[Any]]:
        parses = self.parse([utterance.text.split() for utterance in utterances])
        return {
            "intent": [parse.intent if parse.words else None for parse, _ in parses],
            "confidence": [probability if parse.words else None for parse, probability in parses],
            "tags": [list(parse.tags) for parse, _ in parses],
        }
