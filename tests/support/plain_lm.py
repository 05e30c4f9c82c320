"""A language model run the plain way: one text at a time, with nothing shared."""

import torch
import transformers


class PlainModel:
    def __init__(self, folder):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self.model = transformers.AutoModelForCausalLM.from_pretrained(folder).eval()

    def ids(self, text):
        """Special tokens' names become those tokens."""
        return self.tokenizer(text, add_special_tokens=False)["input_ids"]

    @torch.no_grad()
    def log_probabilities(self, prefix, continuation):
        table = self.model(torch.tensor([[*prefix, *continuation]])).logits[0].log_softmax(-1)
        return [
            float(table[index, token]) for index, token in enumerate(continuation, len(prefix) - 1)
        ]

    def after(self, prefix, text):
        return self.log_probabilities(self.ids(prefix), self.ids(text))

    @torch.no_grad()
    def mean_state(self, before, turn):
        return self.model.base_model(torch.tensor([[*before, *turn]]))[0][0, len(before) :].mean(0)
