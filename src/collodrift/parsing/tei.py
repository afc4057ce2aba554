"""Read TEI: tokenized as in TEITOK (`<tok>`) and ELTeC (`<w>` and `<pc>`), or as running text."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from lxml import etree

from collodrift.corpus.vertical import (
    FEATURES_PATTERN,
    MAX_UNMARKED_SENTENCE_WORDS,
    UNIVERSAL_TAGS,
    add_misc_item,
    format_document_header,
    is_sentence_break,
)
from collodrift.exceptions import CorpusError
from collodrift.io.streams import convert_read_errors, open_decompressed
from collodrift.parsing.discovery import InputFile
from collodrift.parsing.segments import FORM, ID, MISC, Row, Segment, split_paragraph

Element = Any

TOKEN_TAGS = ("tok", "w", "pc")
BLOCK_TAGS = frozenset({"p", "ab", "head", "div", "lg", "sp", "item", "cell", "opener", "closer", "u", "s", "text"})
SKIPPED_TAGS = frozenset({"note", "del", "fw", "figDesc", "desc", "rdg", "surplus", "speaker", "teiHeader"})
SPACE_TAGS = frozenset({"l", "lb", "pb", "cb", "gap", "space"})
CHOICE_PREFERENCES = ("corr", "expan", "orig")
DELETED_FORM = "--"  # in TEITOK
XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
# The date of the text, from the most to the least reliable. That of the electronic edition is never used.
DATE_PATHS = (
    "profileDesc/creation/descendant-or-self::*[self::date or self::origDate or not(*)]",
    ".//correspAction[@type='sent']/date",
    ".//origDate",
    ".//sourceDesc//*[@type='firstEdition']/descendant-or-self::date",
    ".//sourceDesc//date[not(ancestor::bibl[1][@type='digitalSource'] or ancestor::author or ancestor::person)]",
)
AUTHOR_PATHS = (
    ".//correspAction[@type='sent']/*[self::persName or self::name]",
    "fileDesc/titleStmt/author",
    ".//sourceDesc//author",
)


@dataclass
class _Token:
    rows: list[Row]  # one word, or a multiword token and its words
    is_joined: bool = False  # to the next token


@dataclass
class _Block:
    """The tokens and the text between two boundaries."""

    is_sentence: bool
    items: list[Element | str] = field(default_factory=list)


def iter_tei_segments(input_file: InputFile) -> Iterator[Segment]:
    """Yield the sentences of each tokenized text, and the paragraphs of any other."""
    root = _load_tree(input_file)
    documents = [element for element in root.iter("TEI", "TEI.2") if element.find("text") is not None]
    if not documents:
        raise CorpusError(f"{input_file}:{root.sourceline}: expected <TEI> with a <text>; got <{root.tag}>")
    for document in documents:
        comments = "".join(f"{line}\n" for line in _format_header(document))
        text = document.find("text")
        is_tokenized = next(text.iter("tok", "w"), None) is not None
        blocks = [_Block(is_sentence=False)]
        _collect_blocks(text, blocks, is_tokenized)
        for block in blocks:
            contents = _split_sentences(block) if is_tokenized else split_paragraph(_clean("".join(block.items)))
            for content in contents:
                yield Segment(comments, content)
                comments = ""


def _load_tree(input_file: InputFile) -> Element:
    """Parse the XML without loading DTDs or external entities, and remove the namespaces from the tags."""
    parser = etree.XMLParser(
        resolve_entities="internal",
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    with convert_read_errors(input_file, CorpusError), open_decompressed(input_file.path) as stream:
        try:
            root = etree.fromstring(stream.read(), parser)
        except etree.XMLSyntaxError as error:
            raise CorpusError(f"{input_file}:{error.lineno}: not well-formed XML: {error.msg}") from None
    for element in root.iter("*"):
        element.tag = element.tag.rpartition("}")[2]
    return root


def _format_header(document: Element) -> list[str]:
    header = document.find("teiHeader")
    fields = {}
    if header is not None:
        dates = (_read_date(element) for path in DATE_PATHS for element in header.xpath(path))
        authors = (" ".join(element.itertext()) for path in AUTHOR_PATHS for element in header.xpath(path))
        fields["date"] = next(filter(None, dates), "")
        fields["author"] = next(filter(None, map(_clean, authors)), "")
        fields["title"] = _clean(header.xpath("string(fileDesc/titleStmt/title)"))
    return format_document_header(document.get(XML_ID) or document.get("id"), fields)


def _read_date(element: Element) -> str:
    """Return a year or a span of years, or an empty string."""
    for names in (("when", "when-iso"), ("from", "to"), ("notBefore", "notAfter")):
        matches = (re.match(r"-?\d{3,4}", element.get(name, "")) for name in names)
        if years := [str(int(match[0])) for match in matches if match]:
            return "-".join(dict.fromkeys(years))
    years = sorted(set(re.findall(r"(?<!\d)\d{4}(?!\d)", "".join(element.itertext()))))
    return "-".join(dict.fromkeys(years[:1] + years[-1:]))


def _clean(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _collect_blocks(element: Element, blocks: list[_Block], is_tokenized: bool) -> None:
    """Append the content of `element` in reading order. libxml2 limits the depth of the recursion to 256."""
    if element.tag in SKIPPED_TAGS:
        return
    if is_tokenized and element.tag in TOKEN_TAGS:
        blocks[-1].items.append(element)
        return
    if element.tag == "choice" and len(element):
        preferred = (child for tag in CHOICE_PREFERENCES for child in element.iterchildren(tag))
        _collect_blocks(next(preferred, element[0]), blocks, is_tokenized)
        return
    was_in_sentence = blocks[-1].is_sentence
    is_boundary = element.tag in BLOCK_TAGS and not was_in_sentence
    if is_boundary:
        blocks.append(_Block(is_sentence=element.tag == "s" and bool(len(element) or element.text)))
    elif element.get("break") == "no":  # a line break inside a word
        items = blocks[-1].items
        while items and isinstance(items[-1], str) and not items[-1].strip():
            items.pop()
        if items and isinstance(items[-1], str):
            items[-1] = items[-1].rstrip().removesuffix("-")
        element.tail = (element.tail or "").lstrip()
    elif element.tag in SPACE_TAGS:
        blocks[-1].items.append(" ")
    blocks[-1].items.append(element.text or "")
    for child in element:
        _collect_blocks(child, blocks, is_tokenized)
        blocks[-1].items.append(child.tail or "")
    if is_boundary:
        blocks.append(_Block(is_sentence=False))


def _get_text(element: Element) -> str:
    """Return the text of a token, without that of deletions and of rejected choices."""
    if not len(element):
        return _clean(element.text or "")
    blocks = [_Block(is_sentence=True)]
    _collect_blocks(element, blocks, is_tokenized=False)
    return _clean("".join(item for item in blocks[0].items if item != " "))


def _split_sentences(block: _Block) -> Iterator[list[Row]]:
    tokens = _read_tokens(block.items)
    start = 0
    for index, (previous, token) in enumerate(pairwise(tokens), 1):
        if previous.is_joined:
            previous.rows[0][MISC] = add_misc_item(previous.rows[0][MISC], "SpaceAfter=No")
        is_break = is_sentence_break(previous.rows[0][FORM], token.rows[0][FORM])
        if not block.is_sentence and (is_break or index - start >= MAX_UNMARKED_SENTENCE_WORDS):
            yield _number_rows(tokens[start:index])
            start = index
    if tokens:
        yield _number_rows(tokens[start:])


def _read_tokens(items: list[Element | str]) -> list[_Token]:
    """Text outside the token elements, which is usually punctuation, is tokenized here."""
    tokens: list[_Token] = []
    has_space = True
    for item in items:
        for piece in (
            re.findall(r"\w+|.", unicodedata.normalize("NFC", item), re.DOTALL) if isinstance(item, str) else [item]
        ):
            if isinstance(piece, str) and piece.isspace():
                has_space = True
                continue
            rows = [["_", piece, *"_" * 8]] if isinstance(piece, str) else _read_token(piece)
            if not rows:
                continue
            join = "" if isinstance(piece, str) else piece.get("join", "")
            if tokens:
                # Some files have no white space between any two elements.
                are_both_words = tokens[-1].rows[0][FORM][-1].isalnum() and rows[0][FORM][0].isalnum()
                tokens[-1].is_joined |= join in ("left", "both") or not (has_space or are_both_words)
            tokens.append(_Token(rows, join in ("right", "both")))
            has_space = False
    return tokens


def _read_token(element: Element) -> list[Row]:
    """In TEITOK `form` and `fform` stand for the text, and `<dtok>` elements are the words of a contraction."""
    form = _get_attribute(element, "fform", "form") or _get_text(element)
    norm = _get_attribute(element, "nform", "norm", "reg") or _clean(element.xpath("string(choice/reg)"))
    if element.get("form") == DELETED_FORM:
        form = ""
    norm = "" if norm == DELETED_FORM else norm
    if not (form or norm):
        return []
    parts = [part for part in element.iterchildren("dtok", "w") if _get_part_form(part)]
    if len(parts) < 2:
        return [_make_row(element, form or norm, norm)]
    word_rows = [_make_row(part, _get_part_form(part), _get_attribute(part, "nform", "norm", "reg")) for part in parts]
    return [["_", form or norm, *"_" * 8], *word_rows]


def _get_part_form(part: Element) -> str:
    return _get_attribute(part, "form") or _get_text(part) or _get_attribute(part, "nform", "norm")


def _get_attribute(element: Element, *names: str) -> str:
    return next((_clean(element.get(name)) for name in names if element.get(name, "_").strip() not in ("", "_")), "")


def _make_row(element: Element, form: str, norm: str) -> Row:
    lemma = _get_attribute(element, "lemma", "hw")
    xpos = _get_attribute(element, "xpos", "pos", "mfs", "type")
    upos, *clitic_tags = (_get_attribute(element, "upos") or xpos).split("+")
    if clitic_tags:  # as in pos="VERB+PRON" lemma="dizer+ele"
        lemma = lemma.split("+")[0]
    features = _get_attribute(element, "feats", "msd")
    if features.startswith("UPosTag="):
        upos, _, features = features.removeprefix("UPosTag=").partition("|")
    upos = "PUNCT" if element.tag == "pc" else upos
    return [
        "_",
        form,
        lemma or "_",
        upos if upos in UNIVERSAL_TAGS else "_",
        xpos or "_",
        features if FEATURES_PATTERN.fullmatch(features) else "_",
        *"_" * 3,
        add_misc_item("_", f"Norm={norm}") if norm and norm != form else "_",
    ]


def _number_rows(tokens: list[_Token]) -> list[Row]:
    word_count = 0
    for token in tokens:
        word_rows = token.rows[1:] or token.rows
        token.rows[0][ID] = f"{word_count + 1}-{word_count + len(word_rows)}"
        for row in word_rows:
            word_count += 1
            row[ID] = str(word_count)
    return [row for token in tokens for row in token.rows]
