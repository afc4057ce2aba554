"""Tiny language models with random weights, and a toy language in which each function has its own collocates.

Building a model skips the calling test if the extra [lm] is not installed.
"""

import random
import string
from itertools import chain

import pytest

COLLOCATES = {
    "Magn": ["heavy", "strong", "deep"],
    "AntiMagn": ["faint", "slight", "weak"],
    "Oper1": ["take", "make", "have"],
    "LiquFunc0": ["lift", "end", "break"],
}
NOUNS = "rain wind smell doubt hope fear walk plan ban rule law promise voice light pain debt risk sleep talk war"
NOUNS = NOUNS.split()
FILLERS = ["they", "we", "saw", "the", "a", "today", "again", "there", "."]
BERT_SIZES = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 3, "num_attention_heads": 2}


def import_extra(name):
    """Import a module of the extra [lm], or skip the calling test or module."""
    return pytest.importorskip(name, reason="needs the extra [lm]")


def make_bert(directory):
    """Save a masked language model whose vocabulary has the toy language's words, and return `directory`."""
    transformers = import_extra("transformers")
    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    special_tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    vocabulary = _index_tokens(chain(special_tokens, NOUNS, FILLERS, *COLLOCATES.values(), letters))
    config = transformers.BertConfig(
        vocab_size=len(vocabulary), max_position_embeddings=66, initializer_range=0.15, **BERT_SIZES
    )
    return _save_model(directory, transformers.BertTokenizer(vocabulary), transformers.BertForMaskedLM, config)


def make_roberta(directory):
    """Save a model with a token for each byte, so that a non-Latin character has several."""
    transformers = import_extra("transformers")
    vocabulary = _index_tokens(["<s>", "<pad>", "</s>", "<unk>", "<mask>", *_get_byte_tokens()])
    config = transformers.RobertaConfig(vocab_size=len(vocabulary), max_position_embeddings=66, **BERT_SIZES)
    tokenizer = transformers.RobertaTokenizer(vocabulary, [])
    return _save_model(directory, tokenizer, transformers.RobertaForMaskedLM, config)


def make_gpt2(directory):
    """Save a model without a padding token."""
    transformers = import_extra("transformers")
    vocabulary = _index_tokens(["<|endoftext|>", *_get_byte_tokens()])
    config = transformers.GPT2Config(
        vocab_size=len(vocabulary), n_positions=66, n_embd=32, n_layer=3, n_head=2, bos_token_id=0, eos_token_id=0
    )
    return _save_model(directory, transformers.GPT2Tokenizer(vocabulary, []), transformers.GPT2LMHeadModel, config)


def make_xlnet(directory):
    """Save a model that declares a maximum length of -1, and pads on the left."""
    transformers = import_extra("transformers")
    special_tokens = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "<eod>", "<eop>"]
    vocabulary = [(token, -1.0) for token in [*special_tokens, "▁", ".", *string.ascii_lowercase]]
    config = transformers.XLNetConfig(vocab_size=len(vocabulary), d_model=32, n_layer=3, n_head=2, d_inner=64)
    return _save_model(directory, transformers.XLNetTokenizer(vocabulary), transformers.XLNetLMHeadModel, config)


def make_byt5(directory):
    """Save an encoder-decoder model whose tokenizer gives no character offsets."""
    transformers = import_extra("transformers")
    config = transformers.T5Config(
        vocab_size=384, d_model=32, d_kv=16, d_ff=64, num_layers=3, num_heads=2, decoder_start_token_id=0
    )
    return _save_model(directory, transformers.ByT5Tokenizer(), transformers.T5ForConditionalGeneration, config)


MODEL_BUILDERS = (make_bert, make_roberta, make_gpt2, make_xlnet, make_byt5)


def make_rows(nouns, repeat_count=3):
    """Return shuffled rows of sentence, collocation and function."""
    rng = random.Random(0)
    rows = []
    for noun in nouns:
        for function, collocates in COLLOCATES.items():
            for collocate in rng.sample(collocates, 2):
                collocation = f"{collocate} {noun}" if "Magn" in function else f"{collocate} the {noun}"
                for _ in range(repeat_count):
                    sentence = f"{rng.choice(FILLERS[:3])} {collocation} {rng.choice(FILLERS[5:8])} ."
                    rows.append((sentence, collocation, function))
    rng.shuffle(rows)
    return rows


def write_tsv(path, rows):
    """Write `rows` without a header, and return `path`."""
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return path


def _index_tokens(tokens):
    return {token: token_id for token_id, token in enumerate(dict.fromkeys(tokens))}


def _get_byte_tokens():
    return sorted(import_extra("tokenizers").pre_tokenizers.ByteLevel.alphabet())


def _save_model(directory, tokenizer, model_class, config):
    import_extra("torch").manual_seed(0)
    tokenizer.save_pretrained(directory)
    model_class(config).save_pretrained(directory)
    return directory
