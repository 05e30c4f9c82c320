"""Models with a few thousand random weights. Each property is a model folder's path, as text."""

import string
from functools import cached_property

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

NLI_LABELS = ("entailment", "neutral", "contradiction")
MAX_TOKENS = 128

_SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
_WORDS = """the a an and of to in on at is are was it we you cat dog sat mat shop shops open opens
    close shut rain fell six nine five days train left yes no not what question answer"""
_CHARACTERS = string.ascii_lowercase + string.digits + "абвгдежзиклмнопрстуфхцчшыьэюя"
_VOCABULARY = list(
    dict.fromkeys(
        [*_SPECIAL, *_WORDS.split(), *_CHARACTERS, *string.punctuation]
        + [f"##{character}" for character in _CHARACTERS]
    )
)
_STAND_INS = {
    "nli": "nli",
    "lettuce": "word_tagger",
    "squad": "question_answering",
    "t5": "text_to_text",
    "bart": "text_to_text",
    "gpt": "causal_lm",
    "smollm": "causal_lm",
    "minilm": "encoder",
    "mpnet": "encoder",
    "bert": "masked_lm",
}
_SIZES = {
    "vocab_size": len(_VOCABULARY),
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "max_position_embeddings": MAX_TOKENS,
    # Wide enough for the outputs to depend visibly on the input.
    "initializer_range": 0.4,
}


def _tokenizer(*, text_to_text=False, **settings):
    ids = {token: number for number, token in enumerate(_VOCABULARY)}
    core = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    core.normalizer = normalizers.BertNormalizer()
    core.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    core.decoder = decoders.WordPiece()
    start = "" if text_to_text else "[CLS] "
    core.post_processor = processors.TemplateProcessing(
        single=f"{start}$A [SEP]",
        pair=f"{start}$A [SEP] $B:1 [SEP]:1",
        special_tokens=[(token, ids[token]) for token in ("[CLS]", "[SEP]")],
    )
    roles = {f"{token[1:-1].lower()}_token": token for token in _SPECIAL}
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="[SEP]", **roles, **settings
    )


class TinyModels:
    def __init__(self, folder):
        self._folder = folder

    def _save(self, name, model_class, config, tokenizer, *, seed=0):
        torch.manual_seed(seed)
        model_class(config).save_pretrained(self._folder / name)
        tokenizer.save_pretrained(self._folder / name)
        return str(self._folder / name)

    @cached_property
    def encoder(self):
        ids = {token: number for number, token in enumerate(_VOCABULARY)}
        tokenizer = transformers.BertTokenizer(vocab=ids, model_max_length=MAX_TOKENS)
        config = transformers.BertConfig(**_SIZES)
        return self._save("encoder", transformers.BertModel, config, tokenizer)

    @cached_property
    def masked_lm(self):
        """A BERT with both its heads: masked words, and next sentence."""
        tokenizer = transformers.AutoTokenizer.from_pretrained(self.encoder)
        config = transformers.BertConfig(**_SIZES)
        return self._save("masked-lm", transformers.BertForPreTraining, config, tokenizer, seed=2)

    @cached_property
    def causal_lm(self):
        end = _VOCABULARY.index("[SEP]")
        config = transformers.GPT2Config(
            vocab_size=len(_VOCABULARY),
            n_embd=16,
            n_layer=2,
            n_head=2,
            n_positions=MAX_TOKENS,
            initializer_range=0.4,
            bos_token_id=end,
            eos_token_id=end,
        )
        tokenizer = _tokenizer(text_to_text=True, model_max_length=MAX_TOKENS, bos_token="[SEP]")
        return self._save("causal-lm", transformers.GPT2LMHeadModel, config, tokenizer)

    def standing_in(self, default):
        """The tiny model that takes the place of a default one, by a piece of its name."""
        kind = next(kind for piece, kind in _STAND_INS.items() if piece in default.lower())
        return getattr(self, kind)

    def classifier(self, labels, *, seed=0):
        """A DeBERTa-v3 whose tokenizer, like the real one's, declares no length limit."""
        config = transformers.DebertaV2Config(
            **_SIZES,
            pooler_hidden_size=_SIZES["hidden_size"],
            relative_attention=True,
            position_buckets=16,
            share_att_key=True,
            pos_att_type=["p2c", "c2p"],
            norm_rel_ebd="layer_norm",
            position_biased_input=False,
            id2label=dict(enumerate(labels)),
        )
        name = "-".join([*labels, str(seed)])
        model_class = transformers.DebertaV2ForSequenceClassification
        return self._save(name, model_class, config, _tokenizer(), seed=seed)

    @cached_property
    def nli(self):
        return self.classifier(NLI_LABELS)

    @cached_property
    def second_nli(self):
        return self.classifier(NLI_LABELS, seed=1)

    @cached_property
    def word_tagger(self):
        """A ModernBERT in LettuceDetect's format, with room for that one's prompt."""
        ends = {"cls": "[CLS]", "bos": "[CLS]", "sep": "[SEP]", "eos": "[SEP]", "pad": "[PAD]"}
        config = transformers.ModernBertConfig(
            **_SIZES | {"max_position_embeddings": 512},
            **{f"{role}_token_id": _VOCABULARY.index(token) for role, token in ends.items()},
        )
        model_class = transformers.ModernBertForTokenClassification
        return self._save("word-tagger", model_class, config, _tokenizer())

    @cached_property
    def question_answering(self):
        config = transformers.BertConfig(**_SIZES)
        tokenizer = _tokenizer(model_max_length=MAX_TOKENS)
        return self._save("qa", transformers.BertForQuestionAnswering, config, tokenizer)

    @cached_property
    def text_to_text(self):
        config = transformers.T5Config(
            vocab_size=len(_VOCABULARY),
            d_model=16,
            d_kv=8,
            d_ff=32,
            num_layers=1,
            num_heads=2,
            pad_token_id=0,
            decoder_start_token_id=0,
            eos_token_id=_VOCABULARY.index("[SEP]"),
        )
        tokenizer = _tokenizer(text_to_text=True, model_max_length=MAX_TOKENS)
        return self._save("t5", transformers.T5ForConditionalGeneration, config, tokenizer)
