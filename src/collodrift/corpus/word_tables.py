"""Convert tables with a row for each word, such as those of udpipe, Stanza and spacyr, to CoNLL-U."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from collodrift.corpus.columns import CONLLU_COLUMNS, WORD_COLUMNS, find_header_row, is_header_row
from collodrift.corpus.comments import ID_FIELDS, format_header, is_dividing
from collodrift.corpus.fields import PRIMARY_FIELDS
from collodrift.corpus.sources import Source
from collodrift.exceptions import CorpusError
from collodrift.io.cells import LINE_COLUMN, parse_delimited
from collodrift.io.table_reader import FRAME_NAME, Table, apply_header, read_table_with_header
from collodrift.io.text import normalize_name

SENTENCE_COLUMNS = ("sentence_id", "sent_id", "sentence", "sent")
IGNORED_COLUMNS = ("xpos", "deps", "ner", "multi_ner", "start_char", "end_char", "paragraph_id", "term_id")
BATCH_ROW_COUNT = 200_000
# No normalized name has a space, so these cannot be those of a user's columns.
TEXT_INDEX, SENTENCE_INDEX, ROW_INDEX, LINE = "text index", "sentence index", "row index", "conllu line"


class WordRows(NamedTuple):
    """Consecutive rows of one text."""

    header: str  # the comments that start the text
    lines: pl.Series  # each word's line, which follows a blank line and comments if it starts a sentence
    row_indices: pl.Series

    @property
    def text(self) -> str:
        return self.lines.str.join("\n").item() + "\n"


def read_word_table(source: Source, content: bytes | None, columns: Sequence[str]) -> Table:
    """Read the `content` of a delimited file, or else a typed file. `columns` replace the names of its header."""
    if content is None:
        return read_table_with_header(source.path, is_header_row, encoding="utf-8")
    header_line_number = (find_header_row(content, columns) or 0) + 1
    text = content.decode("utf-8-sig")
    cells = parse_delimited(text, str(source), skip_comments=False)
    header_rows = cells.filter(pl.col(LINE_COLUMN) == header_line_number).drop(LINE_COLUMN).rows()
    if not header_rows or not any(header_rows[0]):
        raise CorpusError(f"{source}:{header_line_number}: the header row cannot be read; check its quotation marks")
    table = apply_header(str(source), cells.filter(pl.col(LINE_COLUMN) > header_line_number), header_rows[0])
    if len(columns) != table.cells.width:
        return table
    named_columns = {name: column.alias(name) for name, column in zip(columns, table.cells, strict=True)}
    return replace(table, cells=pl.DataFrame(named_columns))


def convert_table(table: Table) -> Iterator[tuple[str, Sequence[int]]]:
    """Yield batches of CoNLL-U lines, with the line of the table's file that each comes from."""
    previous_header = ""
    for rows in convert_frame(table.cells, {}, table.name):
        text = join_header(rows, previous_header)
        previous_header = rows.header
        line_counts = rows.lines.str.count_matches("\n", literal=True) + 1
        line_numbers = table.line_numbers.gather(rows.row_indices).repeat_by(line_counts).explode().to_list()
        yield text, line_numbers[:1] * (text.count("\n") - len(line_numbers)) + line_numbers


def join_header(rows: WordRows, previous_header: str) -> str:
    """Return the CoNLL-U of `rows`, with their header unless they continue the previous text."""
    return rows.text if rows.header == previous_header else f"\n{rows.header}{rows.text.lstrip()}"


def convert_frame(frame: pl.DataFrame, fields: Mapping[str, Any], name: str = FRAME_NAME) -> Iterator[WordRows]:
    """Convert a frame. A column that is constant within each text or sentence is a field of it."""
    frame = pl.DataFrame({normalize_name(column.name): column for column in frame if not column.dtype.is_nested()})
    word_columns = _find_word_columns(frame, name)
    used_names = {*word_columns.values(), *SENTENCE_COLUMNS, *IGNORED_COLUMNS}
    other_columns = [column for column in frame.columns if column not in used_names and column.strip("_")]
    id_columns = [column for column in ID_FIELDS if column in other_columns and column != "id"][:1]
    sentence_columns = [column for column in SENTENCE_COLUMNS if column in frame.columns][:1]
    cells = _make_cell_expressions(word_columns)
    grouping_columns = [column for column in other_columns if column in PRIMARY_FIELDS]
    key_columns = [*id_columns, *grouping_columns, *sentence_columns]
    if sentence_columns and ("ID" not in cells or _has_shifted_ids(frame, cells["ID"], key_columns)):
        sentence_index = pl.struct(key_columns).rle_id() + 1
        cells |= _renumber_words(cells)
    else:
        follows_range = cells["ID"].shift().str.starts_with("1-").fill_null(False)
        sentence_index = (cells["ID"].str.contains(r"^1($|-)") & ~follows_range).cum_sum()
    frame = frame.with_columns(sentence_index.alias(SENTENCE_INDEX)).with_row_index(ROW_INDEX)

    if id_columns == ["text"] and _has_sentence_texts(frame):
        id_columns = []
        other_columns.remove("text")
    other_columns = _select_constant_columns(frame, other_columns, pl.struct(SENTENCE_INDEX, *id_columns).rle_id())
    dividing_columns = id_columns + [column for column in other_columns if is_dividing(column, ())]
    text_index = pl.struct(dividing_columns).rle_id() if dividing_columns else pl.lit(0)
    frame = frame.with_columns(text_index.alias(TEXT_INDEX))
    text_columns = _select_constant_columns(frame, other_columns, pl.col(TEXT_INDEX))
    comment_columns = {column: column for column in other_columns if column not in text_columns}
    if sentence_columns and sentence_columns[0].endswith("_id"):
        comment_columns["sent_id"] = sentence_columns[0]
    line = _make_line_expression(cells, comment_columns).alias(LINE)
    for text in frame.select(TEXT_INDEX, ROW_INDEX, line, *text_columns).partition_by(TEXT_INDEX):
        header = format_header({column: text[column][0] for column in text_columns} | dict(fields))
        for batch in text.iter_slices(BATCH_ROW_COUNT):
            yield WordRows(header, batch[LINE], batch[ROW_INDEX])


def _has_shifted_ids(frame: pl.DataFrame, word_id: pl.Expr, key_columns: Sequence[str]) -> bool:
    """spaCy numbers words from 0, through the whole document. A slice of a frame may start in mid-sentence."""
    numbers = frame.select(word_id.cast(pl.Int64, strict=False)).to_series()
    first_numbers = numbers.filter(frame.select(pl.struct(key_columns).rle_id().is_first_distinct()).to_series())
    return not numbers.has_nulls() and (0 in first_numbers or (len(first_numbers) > 1 and 1 not in first_numbers[1:]))


def _renumber_words(cells: Mapping[str, pl.Expr]) -> dict[str, pl.Expr]:
    """Return the ids and heads of words that are numbered from 1 in each sentence."""
    if "ID" not in cells:
        return {"ID": pl.int_range(1, pl.len() + 1).over(SENTENCE_INDEX).cast(pl.String)}
    word_id = cells["ID"].cast(pl.Int64)
    offset = word_id.first().over(SENTENCE_INDEX) - 1
    head = (cells["HEAD"].cast(pl.Int64, strict=False) - offset).cast(pl.String).fill_null("_")
    return {"ID": (word_id - offset).cast(pl.String), "HEAD": _mark_root(head, cells["DEPREL"])}


def _mark_root(head: pl.Expr, label: pl.Expr) -> pl.Expr:
    """spaCy makes the root its own head."""
    return pl.when(label.str.to_lowercase() == "root").then(pl.lit("0")).otherwise(head)


def _has_sentence_texts(frame: pl.DataFrame) -> bool:
    """Return whether the column `text` holds each sentence's text, rather than the name of its document."""
    texts = frame.filter(pl.col(SENTENCE_INDEX).is_first_distinct())["text"].cast(pl.String)
    return 2 * texts.rle().len() > len(texts) and 2 * texts.str.contains(" ", literal=True).sum() > len(texts) > 1


def _select_constant_columns(frame: pl.DataFrame, columns: Sequence[str], group_index: pl.Expr) -> list[str]:
    continues_group = group_index.eq_missing(group_index.shift())
    return [
        column
        for column in columns
        if not frame.select((continues_group & pl.col(column).ne_missing(pl.col(column).shift())).any()).item()
    ]


def _find_word_columns(frame: pl.DataFrame, frame_name: str) -> dict[str, str]:
    """Map CoNLL-U column names to the frame's."""
    columns = {key: name for key, names in WORD_COLUMNS.items() for name in reversed(names) if name in frame.columns}
    # In Stanza's frames `text` is the word form. Elsewhere it names the text, and rarely changes.
    if "FORM" not in columns and "text" in frame.columns and 2 * frame["text"].rle().len() > len(frame) + 1:
        columns["FORM"] = "text"
    missing_names = [key.lower() for key in ("UPOS", "HEAD", "DEPREL") if key not in columns]
    if columns.keys().isdisjoint(("LEMMA", "FORM")):
        missing_names.append("lemma")
    if "ID" not in columns and set(SENTENCE_COLUMNS).isdisjoint(frame.columns):
        missing_names.append("id or sentence")
    if missing_names:
        raise CorpusError(
            f"{frame_name}: a table of words needs the column {missing_names[0]}; it has {', '.join(frame.columns)}"
        )
    return {"FORM": columns.get("LEMMA", "")} | columns


def _format_cells(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.String).str.replace_all(r"[\t\n\r]", " ").replace("", None).fill_null("_")


def _make_cell_expressions(word_columns: Mapping[str, str]) -> dict[str, pl.Expr]:
    cells = {key: _format_cells(column) for key, column in word_columns.items()}
    cells["HEAD"] = _mark_root(cells["HEAD"].str.replace(r"[.,]0+$", ""), cells["DEPREL"])
    if "ID" in cells:
        # Stanza writes the id of a multiword token as a tuple.
        cells["ID"] = cells["ID"].str.replace(r"[.,]0+$", "").str.replace(r"^[(\[](\d+), *(\d+)[)\]]$", "${1}-${2}")
    return cells


def _make_line_expression(cells: Mapping[str, pl.Expr], comment_columns: Mapping[str, str]) -> pl.Expr:
    """Return each word's CoNLL-U line, preceded by a blank line and comments where it starts a sentence."""
    line = pl.concat_str([cells.get(key, pl.lit("_")) for key in CONLLU_COLUMNS], separator="\t")
    comments = [pl.lit(f"# {key} = ") + _format_cells(column) + "\n" for key, column in comment_columns.items()]
    starts_sentence = pl.col(SENTENCE_INDEX) != pl.col(SENTENCE_INDEX).shift(fill_value=0)
    # A CoNLL-U file with a header row keeps its comments.
    is_comment = cells["ID"].str.starts_with("#")
    first_line = pl.concat_str(pl.lit("\n"), *comments, line)
    return pl.when(is_comment).then("\n" + cells["ID"]).when(starts_sentence).then(first_line).otherwise(line)
