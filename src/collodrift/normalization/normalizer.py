"""Normalize a set of texts, and the public function `normalize_spelling`."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from collodrift._arrays import Int32Array, factorize, make_slices
from collodrift._options import document_options
from collodrift._parallel import limit_threads
from collodrift._typing import TableLike, WordList
from collodrift.config import TableConfig, ThreadConfig
from collodrift.exceptions import OptionError
from collodrift.normalization.config import NormalizationConfig
from collodrift.normalization.decoder import Decoding, decode_tokens
from collodrift.normalization.languages import load_language
from collodrift.normalization.lexicon import build_lexicon
from collodrift.normalization.tokens import TokenizedTexts, compile_token_pattern, get_forms
from collodrift.normalization.user_tables import UserTables

Replacement = tuple[int, str]  # the index of a token within its piece, and its modern spelling

MAX_TRAINING_PHRASE_COUNT = 200
TOKENS_PER_PIECE = 10_000
LINE_BREAK_SUBSTITUTE = "\x1e"  # white space, like the line breaks that separate the tokens of a list


class Span(NamedTuple):
    """The offsets of a token in its piece, and its modern spelling."""

    start: int
    stop: int
    modern: str


@dataclass(frozen=True)
class Normalization:
    """The modern spelling of every token of some texts."""

    pattern: re.Pattern[str]  # of a token
    texts: TokenizedTexts
    decisions: pl.DataFrame  # `historical`, `modern`, `confidence`, `count` and `source`
    decision_indices: Int32Array  # of all tokens

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[Iterable[str]],
        language_code: str,
        tables: UserTables,
        is_exempt: Callable[[int], bool] = lambda _: False,
    ) -> Self:
        """Normalize texts in NFC, each of which is given in pieces that end at token boundaries.

        `is_exempt` is called with the index of each text after all are read. Only the user's spelling table applies
        to a text for which it is true.
        """
        language = load_language(language_code)
        pairs = tables.training_pairs
        pattern = compile_token_pattern(language, [*tables.spellings, *_select_training_phrases(pairs)])
        tokenized = TokenizedTexts.from_texts(texts, pattern)
        text_indices = [index for index in range(len(tokenized.first_pieces) - 1) if not is_exempt(index)]
        blocks = [block for index in text_indices for block in tokenized.split_text(index)]
        if blocks:
            lexicon = build_lexicon(language, tables.word_list, pairs["modern"] if len(pairs) else None)
            decoding = decode_tokens(tokenized, blocks, pairs, lexicon, language)
        else:
            rows = np.full(len(tokenized.type_indices), -1, np.int32)
            decoding = Decoding(pl.Series([""]), np.zeros(1, bool), rows, np.zeros(len(rows), np.float16))
        decisions, decision_indices = _collect_decisions(tokenized, decoding)
        return cls(pattern, tokenized, _apply_spelling_table(decisions, tables.spellings), decision_indices)

    def count_pieces(self, text_index: int) -> int:
        """Return the number of pieces in which a text was given."""
        return int(self.texts.first_pieces[text_index + 1] - self.texts.first_pieces[text_index])

    def count_changes(self) -> list[int]:
        """Return the number of changed tokens in each text."""
        is_changed = (self.decisions["historical"] != self.decisions["modern"]).to_numpy()[self.decision_indices]
        return [int(is_changed[start:stop].sum()) for start, stop in pairwise(self.texts.text_starts)]

    def iter_replacements(self, text_index: int) -> Iterator[list[Replacement]]:
        """Yield the changes to each piece of a text."""
        first_piece, stop_piece = self.texts.first_pieces[text_index : text_index + 2]
        piece_starts = self.texts.piece_starts[first_piece : stop_piece + 1]
        decision_indices = self.decision_indices[piece_starts[0] : piece_starts[-1]]
        decisions = self.decisions.select("historical", "modern")[decision_indices]
        offsets = np.flatnonzero((decisions["historical"] != decisions["modern"]).to_numpy())
        moderns = decisions["modern"].gather(offsets).to_list()
        offsets += piece_starts[0]
        token_indices = offsets - piece_starts[np.searchsorted(piece_starts, offsets, "right") - 1]
        replacements = list(zip(token_indices.tolist(), moderns, strict=True))
        for start, stop in pairwise(np.searchsorted(offsets, piece_starts).tolist()):
            yield replacements[start:stop]

    def apply_replacements(self, piece: str, replacements: Sequence[Replacement]) -> str:
        """Return a piece in modern spelling."""
        parts: list[str] = []
        offset = 0
        for start, stop, modern in locate_replacements(piece, self.pattern, replacements):
            parts += (piece[offset:start], modern)
            offset = stop
        return "".join(parts) + piece[offset:]

    def tabulate_decisions(self) -> pl.DataFrame:
        """Return a row for each spelling of the forms that were changed anywhere or are unknown, commonest first."""
        is_changed = pl.col("historical") != pl.col("modern")
        is_unknown = (pl.col("source") == "unknown") & pl.col("historical").str.contains(r"^\p{L}[\p{L}\p{M}]")
        return (
            self.decisions.with_columns(get_forms(pl.col("historical", "modern")))
            .filter((is_changed | is_unknown).any().over("historical"))
            .sort("count", "source", descending=True)
            .group_by("historical", "modern")
            .agg(
                confidence=((pl.col("confidence") * pl.col("count")).sum() / pl.col("count").sum()).round(2),
                count=pl.col("count").sum(),
                source=pl.col("source").first(),
            )
            .sort(-pl.col("count").sum().over("historical"), "historical", -pl.col("count"), "modern")
        )


@document_options(NormalizationConfig, TableConfig, ThreadConfig)
def normalize_spelling(
    tokens: Iterable[str],
    *,
    language: str,
    train: TableLike | None = None,
    word_list: WordList | None = None,
    spelling_table: TableLike | None = None,
    table_encoding: str = "cp1252",
    threads: int | None = None,
) -> list[str]:
    """Return the modern spelling of each token of a historical text.

    The spelling habits are learnt from the tokens themselves, so a long text in its own order gives the best result.
    Names, punctuation, uncertain words and modern text are returned as they are.

    Parameters
    ----------
    tokens
        The words and punctuation of the text.
    language
        The ISO 639 code of the language, such as "es".
    {options}

    Returns
    -------
    list of str
        A spelling for each token, with the token's capitalization. It has a space if the token is several words.

    Examples
    --------
    >>> collodrift.normalize_spelling(["Dixo", "que", "auia", "mucho", "miedo"], language="es")
    ['Dijo', 'que', 'había', 'mucho', 'miedo']
    """
    arguments = locals()
    config = NormalizationConfig.from_arguments(arguments)
    tables = UserTables.from_config(config, TableConfig.from_arguments(arguments).table_encoding)
    if isinstance(tokens, str):
        raise OptionError(f"tokens must be a list of strings; got the string {tokens[:40]!r}. Split it first")
    tokens = list(tokens)
    pieces = [_join_tokens(tokens, rows) for rows in make_slices(len(tokens), TOKENS_PER_PIECE)]
    with limit_threads(ThreadConfig.from_arguments(arguments).threads):
        normalization = Normalization.from_texts([pieces], language, tables)
    moderns = []
    for index, (piece, replacements) in enumerate(zip(pieces, normalization.iter_replacements(0), strict=True)):
        originals = tokens[index * TOKENS_PER_PIECE : (index + 1) * TOKENS_PER_PIECE]
        lines = normalization.apply_replacements(piece, replacements).split("\n")
        moderns += [
            original if line == input_line else line.replace(LINE_BREAK_SUBSTITUTE, "\n")
            for original, input_line, line in zip(originals, piece.split("\n"), lines, strict=True)
        ]
    return moderns


def locate_replacements(piece: str, pattern: re.Pattern[str], replacements: Sequence[Replacement]) -> list[Span]:
    """Find the replaced tokens in a piece."""
    matches = list(pattern.finditer(piece)) if replacements else []
    return [Span(*matches[index].span(), modern) for index, modern in replacements]


def _select_training_phrases(pairs: pl.DataFrame) -> pl.Series:
    """Return the commonest changed forms that have a space or punctuation. Each one slows the tokenizer."""
    historical = pl.col("historical")
    phrases = pairs.filter(historical != pl.col("modern"), historical.str.contains(r"[^\p{L}\p{M}\d]"))
    counts = phrases.group_by(historical).len().sort("len", historical, descending=True)
    return counts["historical"].head(MAX_TRAINING_PHRASE_COUNT)


def _join_tokens(tokens: Sequence[str], rows: slice) -> str:
    try:
        piece = "\n".join(tokens[rows])
    except TypeError:
        index = next(index for index, token in enumerate(tokens) if not isinstance(token, str))
        raise OptionError(f"tokens must be strings; got tokens[{index}]={tokens[index]!r}") from None
    if piece.count("\n") >= rows.stop - rows.start:
        piece = "\n".join(token.replace("\n", LINE_BREAK_SUBSTITUTE) for token in tokens[rows])
    return unicodedata.normalize("NFC", piece.replace("\0", " "))


def _collect_decisions(texts: TokenizedTexts, decoding: Decoding) -> tuple[pl.DataFrame, Int32Array]:
    """Return a row for each combination of a type and a modern word, and each token's row."""
    first_tokens, decision_indices = factorize(texts.type_indices, decoding.rows + 1)
    rows = decoding.rows[first_tokens]
    counts = np.bincount(decision_indices, minlength=len(rows))
    decisions = pl.DataFrame(
        {
            "historical": texts.types.gather(texts.type_indices[first_tokens]),
            "word": decoding.words.gather(np.maximum(rows, 0)),
            "confidence": np.bincount(decision_indices, decoding.confidences, len(rows)) / counts,
            "count": counts,
            "is_decoded": rows >= 0,
            "is_listed": decoding.is_listed[rows],
        }
    )
    is_changed = pl.col("is_decoded") & (get_forms(pl.col("historical")) != pl.col("word"))
    is_unknown = pl.col("is_decoded") & ~is_changed & ~pl.col("is_listed")
    decisions = decisions.select(
        "historical",
        modern=pl.when(is_changed).then(_copy_case(pl.col("historical"), pl.col("word"))).otherwise("historical"),
        confidence=pl.when("is_decoded").then("confidence").otherwise(1.0),
        count="count",
        source=pl.when(is_unknown).then(pl.lit("unknown")).otherwise(pl.lit("model")),
    )
    return decisions, decision_indices.astype(np.int32)


def _apply_spelling_table(decisions: pl.DataFrame, spellings: Mapping[str, list[str]]) -> pl.DataFrame:
    """An entry in lower case applies in any case. Of an entry's several spellings, the model's choice is kept."""
    if not spellings:
        return decisions
    table = pl.DataFrame({"key": list(spellings), "permitted": list(spellings.values())})
    historical = pl.col("historical")
    key = pl.when(historical.is_in(table["key"].implode())).then(historical).otherwise(get_forms(historical))
    decisions = decisions.with_columns(key=key).join(table, "key", "left", maintain_order="left")
    permitted = pl.col("permitted")
    is_listed = permitted.is_not_null()
    is_chosen = (permitted.list.len() > 1) & permitted.list.contains(pl.col("modern").str.to_lowercase())
    first = permitted.list.first()
    entry = pl.when(pl.col("key") == historical).then(first).otherwise(_copy_case(historical, first))
    entry = pl.when(first == pl.col("key")).then(historical).otherwise(entry)
    return decisions.select(
        historical,
        modern=pl.when(is_listed & ~is_chosen).then(entry).otherwise("modern"),
        confidence=pl.when(is_listed).then(1.0).otherwise("confidence"),
        count="count",
        source=pl.when(is_listed).then(pl.lit("table")).otherwise("source"),
    )


def _copy_case(historical: pl.Expr, word: pl.Expr) -> pl.Expr:
    return (
        pl.when(historical.str.contains(r"^\p{Lu}\P{Ll}*\p{Lu}\P{Ll}*$"))
        .then(word.str.to_uppercase())
        .when(historical.str.contains(r"^\p{Lu}"))
        .then(word.str.head(1).str.to_uppercase() + word.str.slice(1))
        .otherwise(word)
    )
