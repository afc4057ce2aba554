"""Read and validate labeled data and lexicons before any model is loaded, and convert them to instances."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from collodrift._options import format_option
from collodrift._typing import TableLike
from collodrift.embeddings.phrases import Phrase
from collodrift.exceptions import OptionError, TableError
from collodrift.lexicon.builtin import BUILTIN_LANGUAGES, load_builtin_lexicon
from collodrift.lexicon.entries import Entry, normalize_text, read_lexicon
from collodrift.lf.alignment import Aligner
from collodrift.lf.config import LabelingConfig
from collodrift.lf.instances import Instance
from collodrift.lf.lemmas import detect_language
from collodrift.lf.mentions import Mention, read_mentions


class LocatedMention(NamedTuple):
    """A mention, its lemmas, and its sentence with the span of the collocate."""

    mention: Mention
    base: str
    collocate: str
    sentence: Phrase


@dataclass(frozen=True)
class LabeledData:
    """Labeled mentions and lexicon entries. The first of `languages` is that of the mentions.

    `model_labeled_entries` are the entries of `lexicon` that come only from a copy of a built-in lexicon.
    """

    mentions: Sequence[Mention]
    lexicon: Sequence[Entry]
    languages: Sequence[str]
    model_labeled_entries: frozenset[Entry] = frozenset()

    def make_examples(self) -> tuple[list[Instance], list[str]]:
        """Return the instance and the label of each mention, followed by those of each lexicon entry."""
        instances = make_instances(self.mentions, self.lexicon, self.languages[0])
        instances += [
            Instance(entry.pair, is_model_labeled=entry in self.model_labeled_entries) for entry in self.lexicon
        ]
        return instances, [mention.lf for mention in self.mentions] + [entry.lf for entry in self.lexicon]

    def locate_collocates(self, mentions: Sequence[Mention]) -> list[LocatedMention]:
        """Locate the collocate of each mention in its sentence. Omits mentions whose sentence lacks the collocation."""
        located_mentions = []
        for mention, instance in zip(mentions, make_instances(mentions, self.lexicon, self.languages[0]), strict=True):
            if sentence := instance.locate_in_sentence():
                phrase = Phrase(sentence.text, sentence.spans[:1])
                located_mentions.append(LocatedMention(mention, *instance.pair, phrase))
        if not located_mentions:
            raise TableError("no row's collocation occurs in its sentence; it must repeat words of the sentence")
        return located_mentions


def read_labeled_data(data: TableLike | None, config: LabelingConfig, *, encoding: str) -> LabeledData:
    """Read `data` and the lexicons of `config`, and detect the language of each."""
    if data is None and not config.lexicon:
        raise OptionError(f"give labelled data, {format_option('lexicon')}, or both")
    mentions = [] if data is None else read_mentions(data, is_labeled=True, labelmap=config.labelmap, encoding=encoding)
    lexicons = [read_lexicon([source], encoding=encoding) for source in config.lexicon]
    texts_by_table = [[mention.sentence for mention in mentions]] if mentions else []
    texts_by_table += [[" ".join(entry.pair) for entry in lexicon] for lexicon in lexicons]
    languages = [config.language or detect_language(texts_by_table[0]), *map(detect_language, texts_by_table[1:])]
    return LabeledData(mentions, sorted(set().union(*lexicons)), languages, _find_model_labeled_entries(lexicons))


def _find_model_labeled_entries(lexicons: Sequence[Sequence[Entry]]) -> frozenset[Entry]:
    builtin_entries = {entry for language in BUILTIN_LANGUAGES for entry in load_builtin_lexicon(language)}
    independent_lexicons = [lexicon for lexicon in lexicons if not builtin_entries.issuperset(lexicon)]
    return frozenset(builtin_entries.difference(*independent_lexicons))


def make_instances(mentions: Sequence[Mention], lexicon: Sequence[Entry], language: str) -> list[Instance]:
    """Align each mention, without using its label. Lemmas that a mention specifies take precedence over `lexicon`."""
    aligner = Aligner(lexicon, language)
    keys = [(mention.collocation, mention.base, mention.collocate) for mention in mentions]
    aligned = {}
    for collocation, base, collocate in set(keys):
        if base and collocate:
            entry = Entry("", normalize_text(base), normalize_text(collocate))
            alignment = Aligner([entry], language).align(collocation)._replace(pair=entry.pair)
        else:
            alignment = aligner.align(collocation)
        surface = Phrase.from_words(normalize_text(collocation).split(), alignment.collocate, alignment.base)
        aligned[collocation, base, collocate] = alignment.pair, surface
    return [Instance(*aligned[key], mention.sentence) for key, mention in zip(keys, mentions, strict=True)]
