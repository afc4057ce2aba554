"""Cut sentences into keyword-in-context lines, and align them for a terminal."""

import numpy as np
import polars as pl

from collodrift._arrays import IntArray, expand_ranges
from collodrift._matrix import compute_starts
from collodrift.concordance.config import LineConfig
from collodrift.concordance.query import Matches
from collodrift.corpus.reader import RenderedSentence, read_sentences
from collodrift.io.terminal import escape_controls, measure_width

TAB = ord("\t")
SOURCE_WIDTH = 20
MIN_CONTEXT_WIDTH = 20


def cut_lines(matches: Matches, tokens: pl.DataFrame, config: LineConfig) -> pl.DataFrame:
    """Return `left`, `match`, `right` and `sentence_id` for some rows of `matches.tokens`."""
    index = matches.scanned.sentence_index
    sentence, text = index.find_sentences(tokens["address"].to_numpy())
    first_sentence = np.maximum(sentence - config.context_sentences, index.text_starts[text])
    stop_sentence = np.minimum(sentence + config.context_sentences + 1, index.text_starts[text + 1])
    used_sentences = np.unique(expand_ranges(first_sentence, stop_sentence)[1])
    rendered = _get_rendered_sentences(matches, index.addresses[used_sentences])
    data, word_offsets, word_starts = _concatenate_sentences(rendered)

    def find_first_words(sentences: IntArray) -> IntArray:
        return word_starts[np.searchsorted(used_sentences, sentences)]

    positions = tokens.select("base_position", "collocate_position").to_numpy()
    match_start = find_first_words(sentence) + positions.min(axis=1)
    match_stop = find_first_words(sentence) + positions.max(axis=1) + 1
    # The later words of a multiword token are empty, and a match starts at its first word.
    word_indices = np.arange(len(word_offsets) - 1)
    match_start = np.maximum.accumulate(np.where(np.diff(word_offsets) > 0, word_indices, 0))[match_start]
    context = len(word_offsets) if config.context is None else config.context
    left_start = np.maximum(find_first_words(first_sentence), match_start - context)
    right_stop = np.minimum(find_first_words(stop_sentence), match_stop + context)

    def cut(starts: IntArray, stops: IntArray) -> pl.Series:
        bounds = zip(word_offsets[starts].tolist(), word_offsets[stops].tolist(), strict=True)
        strings = pl.Series([data[start:stop].decode(errors="replace") for start, stop in bounds], dtype=pl.String)
        return strings.str.strip_chars(" ").str.normalize("NFC")

    sentence_ids = pl.Series([RenderedSentence(sentence).id for sentence in rendered], dtype=pl.String)
    return pl.DataFrame(
        {
            "left": cut(left_start, match_start),
            "match": cut(match_start, match_stop),
            "right": cut(match_stop, right_stop),
            "sentence_id": sentence_ids.gather(np.searchsorted(used_sentences, sentence)),
        }
    )


def format_lines(table: pl.DataFrame, width: int) -> str:
    """Align the matches of a concordance in lines of `width` terminal cells. `*` marks an uncounted pair."""

    def fit(text: str, size: int, *, keeps_end: bool = False) -> str:
        text = escape_controls(text).replace("\n", " ")
        text = text[-2 * size :] if keeps_end else text[: 2 * size]
        while measure_width(text) > size:
            text = text[1:] if keeps_end else text[:-1]
        padding = " " * (size - measure_width(text))
        return padding + text if keeps_end else text + padding

    context_width = width - SOURCE_WIDTH - 5
    left_width = max(2 * context_width // 5, MIN_CONTEXT_WIDTH)
    right_width = max(context_width - left_width, MIN_CONTEXT_WIDTH)
    lines = []
    for row in table.iter_rows(named=True):
        date = row["period"] if row["year"] is None else str(row["year"])
        mark = " " if row.get("is_counted", True) else "*"
        source = fit(f"{date} {row['text']}", SOURCE_WIDTH)
        left = fit(row["left"], left_width, keeps_end=True)
        right = fit(f"[{row['match']}] {row['right']}", right_width)
        lines.append(f"{source} {mark} {left} {right}".rstrip())
    return "\n".join(lines)


def _get_rendered_sentences(matches: Matches, addresses: IntArray) -> list[bytes]:
    sentences = dict(matches.sentences)
    if missing_addresses := [address for address in addresses.tolist() if address not in sentences]:
        sources = matches.scanned.corpus.sources
        neighbors = read_sentences(sources, np.array(missing_addresses), matches.counts.read_config)
        sentences.update(zip(missing_addresses, (neighbor.rendered.data for neighbor in neighbors), strict=True))
    return [sentences[address] for address in addresses.tolist()]


def _concatenate_sentences(rendered: list[bytes]) -> tuple[bytes, IntArray, IntArray]:
    """Return the running text, the byte offset of each word, and the index of each sentence's first word.

    Both arrays end with their total.
    """
    cells = [sentence[sentence.index(TAB) :] for sentence in rendered]
    data = b"".join(map(_end_with_space, cells))
    tab_offsets = np.flatnonzero(np.frombuffer(data + b"\t", np.uint8) == TAB)
    word_counts = np.array([sentence.count(TAB) for sentence in cells], np.int64)
    return data.replace(b"\t", b""), tab_offsets - np.arange(len(tab_offsets)), compute_starts(word_counts)


def _end_with_space(cells: bytes) -> bytes:
    written_cells = cells.rstrip(b"\t")
    return written_cells.removesuffix(b" ") + b" " + cells[len(written_cells) :]
