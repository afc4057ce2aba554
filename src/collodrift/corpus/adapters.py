"""Convert the sentences, documents and frames of other libraries to CoNLL-U, so that one scanner reads them all."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from collodrift._options import is_frame
from collodrift.corpus.comments import WHITESPACE_TO_SPACE, format_cell, format_header
from collodrift.corpus.fields import PRIMARY_FIELDS
from collodrift.corpus.word_tables import convert_frame, join_header
from collodrift.exceptions import CorpusError
from collodrift.io.cells import as_polars


def convert_to_conllu(items: Iterable[Any]) -> Iterator[bytes]:
    """Convert items, each optionally paired with its fields. Consecutive items with the same id are one text."""
    previous_header = ""
    for entry in items:
        has_fields = isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[1], Mapping)
        item, fields = entry if has_fields else (entry, {})
        if is_frame(item):
            for rows in convert_frame(as_polars(item), fields):
                yield join_header(rows, previous_header).encode()
                previous_header = rows.header
            continue
        if hasattr(type(item), "sents"):
            fields = _get_spacy_fields(item) | dict(fields)
        is_whole_text = hasattr(type(item), "user_data") or (
            hasattr(item, "sentences") and not _declares_document(item)
        )
        header = format_header(fields) if fields or is_whole_text else ""
        starts_text = header != previous_header or (is_whole_text and "\n# newdoc id" not in header)
        yield ((header if starts_text else "") + "".join(_convert_sentences(item))).encode(errors="replace")
        previous_header = header


def format_sentence(rows: Iterable[Sequence[Any]]) -> str:
    """Return the lines of a sentence, and the blank line after it."""
    return "".join("\t".join(map(format_cell, cells)) + "\n" for cells in rows) + "\n"


def _declares_document(document: Any) -> bool:
    """A Stanza document that was read from CoNLL-U keeps its `# newdoc` comment."""
    return any("newdoc" in comment for sentence in document.sentences[:1] for comment in sentence.comments)


def _get_spacy_fields(doc: Any) -> dict[str, Any]:
    user_data = {name: value for name, value in getattr(doc, "user_data", {}).items() if isinstance(name, str)}
    extensions = {name: doc._.get(name) for name in PRIMARY_FIELDS if doc.has_extension(name)}
    return user_data | {name: value for name, value in extensions.items() if value is not None}


def _convert_sentences(item: Any) -> Iterator[str]:
    if serialize := getattr(item, "conll", None) or getattr(item, "serialize", None):
        yield f"{serialize()}\n\n"
    elif hasattr(type(item), "sents"):
        if len(item) and not item.doc.has_annotation("DEP"):
            raise CorpusError("a spaCy document has no dependencies; run a model with a parser on it")
        yield from (format_sentence(_get_spacy_rows(span)) for span in item.sents)
    elif hasattr(item, "sentences") or hasattr(item, "dependencies"):  # Stanza
        for sentence in getattr(item, "sentences", [item]):
            yield "".join(comment.translate(WHITESPACE_TO_SPACE) + "\n" for comment in sentence.comments)
            yield format_sentence(
                (word.id, word.text, word.lemma, word.upos, None, word.feats, word.head, word.deprel, None, None)
                for word in sentence.words
            )
    elif hasattr(item, "meta") and hasattr(item, "tokens"):  # pyconll 4
        yield "".join(
            f"# {key}\n" if value is None else f"# {key} = {format_cell(value)}\n" for key, value in item.meta.items()
        )
        yield format_sentence(map(_get_pyconll_row, item.tokens))
    else:
        raise CorpusError(
            "a corpus must be paths, sentences from pyconll or conllu, documents from spaCy or Stanza, or frames of "
            f"words; got {type(item).__name__}"
        )


def _get_pyconll_row(token: Any) -> tuple[Any, ...]:
    features, misc = (
        "|".join(f"{name}={','.join(sorted(values or ()))}" for name, values in mapping.items())
        for mapping in (token.feats, token.misc)
    )
    return token.id, token.form, token.lemma, token.upos, None, features, token.head, token.deprel, None, misc


def _get_spacy_rows(span: Any) -> Iterator[tuple[Any, ...]]:
    """White space is not a word; its dependents are attached to its nearest other ancestor."""
    tokens = [token for token in span if not token.is_space]
    numbers = {token.i: number for number, token in enumerate(tokens, 1)}
    for token in tokens:
        head = next((ancestor for ancestor in token.ancestors if not ancestor.is_space), None)
        arc = (0, "root") if head is None else (numbers.get(head.i), token.dep_)
        has_space_after = token.whitespace_ or (token.i + 1 < len(token.doc) and token.nbor().is_space)
        misc = None if has_space_after else "SpaceAfter=No"
        yield numbers[token.i], token.text, token.lemma_, token.pos_, None, str(token.morph), *arc, None, misc
