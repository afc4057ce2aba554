"""Parse a batch of segments, in a worker process or in the main one.

A source token is given to the model as one or more parser words: its modern spelling, which may have a space, with any
clitics of a finite verb in front of it, where a model of the modern language expects them.
"""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from collodrift.normalization.languages import load_language
from collodrift.normalization.normalizer import Replacement, Span, locate_replacements
from collodrift.normalization.resources import load_frequency_dictionary, load_lemma_dictionary
from collodrift.parsing.formatting import Analysis, Expansion, Parse, Tokens
from collodrift.parsing.model import load_model
from collodrift.parsing.morphology import VERB_TAGS, Morphology
from collodrift.parsing.segments import MISC, Segment, get_norm

CLOSING_PUNCTUATION = frozenset(",.;:!?)»”")
OPENING_PUNCTUATION = frozenset("(«“¿¡")
MAX_CACHE_SIZE = 500_000
# The values of spaCy's `sent_starts`.
SENTENCE_START = 1
UNDECIDED = 0
NO_SENTENCE_START = -1


class Batch(NamedTuple):
    """The task of a worker."""

    model: str
    language: str
    segments: list[Segment]
    token_pattern: re.Pattern[str]
    replacements: list[list[Replacement]]  # for each segment


class ParsedSegment(NamedTuple):
    """The result for one segment."""

    comments: str
    sentences: list[str]  # in CoNLL-U
    word_count: int
    lower_case_count: int
    unknown_count: int  # of the lower-case words, after normalization


class _Input(NamedTuple):
    segment: Segment
    tokens: Tokens
    expansions: list[Expansion]
    norm_by_token: dict[int, str]  # the norms that the exceptions of the model's tokenizer assign


def parse_batch(batch: Batch) -> list[ParsedSegment]:
    """Parse the segments of a batch."""
    return load_annotator(batch.model, batch.language).parse(batch)


class _Annotator:
    """A model, with caches of the analyses of word types."""

    def __init__(self, model_name: str, language_code: str) -> None:
        language = load_language(language_code)
        lemma_by_form = load_lemma_dictionary(language.code)
        frequencies = load_frequency_dictionary(language.code) if language.clitics else {}
        self._model = load_model(model_name)
        self._morphology = Morphology(language, lemma_by_form, frequencies)
        self._has_dictionary = bool(lemma_by_form)
        self._expand = lru_cache(MAX_CACHE_SIZE)(self._make_expansion)
        self._analyses: dict[tuple[int, ...], Analysis] = {}

    def parse(self, batch: Batch) -> list[ParsedSegment]:
        inputs = [
            self._prepare(segment, locate_replacements(segment.get_text(), batch.token_pattern, replacements))
            for segment, replacements in zip(batch.segments, batch.replacements, strict=True)
        ]
        docs = self._model.annotate(list(map(self._make_doc, inputs)))
        if len(self._analyses) > MAX_CACHE_SIZE:
            self._analyses.clear()
        return list(map(self._format_segment, inputs, docs))

    def _prepare(self, segment: Segment, spans: list[Span]) -> _Input:
        if isinstance(segment.content, str):
            tokens, norm_by_token = self._tokenize_paragraph(segment.content, spans)
        else:
            tokens = _read_given_tokens(segment, spans)
            norm_by_token = {}
        expansions = list(map(self._expand, tokens.moderns))
        for index, modern in enumerate(tokens.moderns[1:], 1):
            may_be_name = expansions[index].clitics and modern.istitle() and "-" not in modern
            if may_be_name and tokens.forms[index - 1][-1].isalpha():
                expansions[index] = Expansion((modern,))
        return _Input(segment, tokens, expansions, norm_by_token)

    def _tokenize_paragraph(self, text: str, spans: list[Span]) -> tuple[Tokens, dict[int, str]]:
        doc = self._model.nlp.make_doc(text)
        offsets, lengths, norms, lower_forms = doc.to_array(["IDX", "LENGTH", "NORM", "LOWER"]).T
        starts = offsets.tolist()
        stops = (offsets + lengths).tolist()
        for span in reversed(spans):  # tokens that one replacement spans become one token
            first = bisect_right(starts, span.start) - 1
            while stops[first] < span.stop:
                del starts[first + 1], stops[first]
        tokens = _apply_spans(text, starts, stops, spans)
        norm_by_token = {}
        for spacy_index in (norms != lower_forms).nonzero()[0]:
            index = bisect_right(starts, doc[spacy_index].idx) - 1
            if tokens.moderns[index] == doc[spacy_index].text:
                norm_by_token[index] = doc[spacy_index].norm_
        return tokens, norm_by_token

    def _make_expansion(self, modern: str) -> Expansion:
        is_lower_case = self._has_dictionary and modern.islower() and modern[0].isalpha()
        if " " in modern:
            return Expansion(tuple(modern.split()), (), is_lower_case)
        if analysis := self._morphology.split_clitics(modern):
            words = [*analysis.clitics, analysis.verb] if analysis.is_finite else [analysis.verb]
            if modern[0].isupper():
                words[0] = words[0].capitalize()
            return Expansion(tuple(words), tuple(analysis.clitics), is_lower_case)
        return Expansion((modern,), (), is_lower_case, is_lower_case and not self._morphology.is_known(modern))

    def _make_doc(self, model_input: _Input) -> Any:
        """The model sees punctuation with its usual spacing, on which it was trained."""
        from spacy.tokens import Doc

        segment, tokens, expansions, norm_by_token = model_input
        words: list[str] = []
        spaces: list[bool] = []
        sentence_starts: list[int] = []
        norm_by_word = {}
        token_start = UNDECIDED if isinstance(segment.content, str) else NO_SENTENCE_START
        for index, expansion in enumerate(expansions):
            if index in norm_by_token:
                norm_by_word[len(words)] = norm_by_token[index]
            if spaces and tokens.forms[index] in CLOSING_PUNCTUATION:
                spaces[-1] = False
            words += expansion.words
            sentence_starts.append(token_start)
            for _ in expansion.words[1:]:
                sentence_starts.append(NO_SENTENCE_START)
                spaces.append(True)
            spaces.append(tokens.has_space[index] and tokens.forms[index] not in OPENING_PUNCTUATION)
        sentence_starts[0] = SENTENCE_START
        doc = Doc(self._model.nlp.vocab, words, spaces, sent_starts=sentence_starts)
        for word, norm in norm_by_word.items():
            doc[word].norm_ = norm
        return doc

    def _format_segment(self, model_input: _Input, doc: Any) -> ParsedSegment:
        segment, _, expansions, _ = model_input
        parse = self._read_parse(model_input, doc).join_fragments(is_one_sentence=not isinstance(segment.content, str))
        if isinstance(segment.content, str):
            sentences = parse.format_paragraph()
            word_count = sum(expansion.row_count for expansion in expansions)
        else:
            sentences = [parse.fill_sentence(segment.content)]
            word_count = len(expansions)
        lower_case_count = sum(expansion.is_lower_case for expansion in expansions)
        unknown_count = sum(expansion.is_unknown for expansion in expansions)
        return ParsedSegment(segment.comments, sentences, word_count, lower_case_count, unknown_count)

    def _read_parse(self, model_input: _Input, doc: Any) -> Parse:
        keys = map(tuple, doc.to_array(["ORTH", "POS", "MORPH", "LEMMA"]).tolist())
        analyses = [self._analyses.get(key) or self._analyze(key, doc[index]) for index, key in enumerate(keys)]
        expansions = model_input.expansions
        first_words = [0, *accumulate(len(expansion.words) for expansion in expansions)]
        for expansion, stop in zip(expansions, first_words[1:], strict=True):
            # A word with clitics is a verb, whatever the model takes it for.
            if expansion.clitics and analyses[stop - 1].tag not in VERB_TAGS:
                lemma = self._morphology.repair_lemma(expansion.words[-1], "VERB", "", "")
                analyses[stop - 1] = Analysis(lemma, "VERB", "_")
        head_offsets, label_ids, sentence_starts = doc.to_array(["HEAD", "DEP", "SENT_START"]).T
        heads = [index + offset for index, offset in enumerate(head_offsets.astype("int64").tolist())]
        label_by_id = {label_id: doc.vocab.strings[label_id] or "dep" for label_id in set(label_ids.tolist())}
        labels = list(map(label_by_id.__getitem__, label_ids.tolist()))
        start_words = (sentence_starts == SENTENCE_START).nonzero()[0].tolist()
        return Parse(model_input.tokens, expansions, first_words, analyses, heads, labels, start_words)

    def _analyze(self, key: tuple[int, ...], token: Any) -> Analysis:
        tag = "X" if token.pos_ == "SPACE" else token.pos_
        lemma = token.lemma_ or (self._morphology.look_up_verb(token.text) if tag in VERB_TAGS else None) or ""
        if not lemma and self._model.lemmatizer is not None:
            lemma = self._model.lemmatizer.lemmatize(token)[0]
        features = str(token.morph)
        lemma = self._morphology.repair_lemma(token.text, tag, lemma, features)
        self._analyses[key] = Analysis(lemma, tag or "_", features or "_")
        return self._analyses[key]


@lru_cache(1)
def load_annotator(model_name: str, language_code: str) -> _Annotator:
    """Load the model and the dictionaries, once in each process."""
    return _Annotator(model_name, language_code)


def _read_given_tokens(segment: Segment, spans: list[Span]) -> Tokens:
    """A replacement, which can only come from the user's spelling table then, overrides a `Norm` of the file."""
    rows = segment.get_word_rows()
    text = segment.get_text()
    stops = [match.start() for match in re.finditer(r"\n|\Z", text)]
    forms, moderns, _ = _apply_spans(text, [0, *(stop + 1 for stop in stops[:-1])], stops, spans)
    for index, row in enumerate(rows):
        if moderns[index] == forms[index]:
            moderns[index] = get_norm(row) or forms[index]
    return Tokens(forms, moderns, ["SpaceAfter=No" not in row[MISC].split("|") for row in rows])


def _apply_spans(text: str, starts: list[int], stops: list[int], spans: list[Span]) -> Tokens:
    """Cut a text into tokens, and apply the replacements, each of which lies within one token."""
    forms = [text[start:stop] for start, stop in zip(starts, stops, strict=True)]
    moderns = forms.copy()
    for start, stop, modern in reversed(spans):
        index = bisect_right(starts, start) - 1
        moderns[index] = moderns[index][: start - starts[index]] + modern + moderns[index][stop - starts[index] :]
    has_space = [stop < next_start for stop, next_start in zip(stops, [*starts[1:], len(text) + 1], strict=True)]
    return Tokens(forms, moderns, has_space)
