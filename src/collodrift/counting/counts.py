"""`Counts`, the public face of `CountData`."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import polars as pl

from collodrift._fork import ForkSafe
from collodrift._options import document_options
from collodrift._typing import Conditions, Integers, LemmaMap, PathLike, Strings, TableList
from collodrift.config import GroupingConfig, TableConfig
from collodrift.counting import frames
from collodrift.counting.data import CountData, freeze_repairs
from collodrift.counting.merging import merge_counts
from collodrift.counting.rescan import add_details
from collodrift.counting.selection import Regrouping, join_split_documents, map_documents, regroup
from collodrift.counting.summary import describe_size
from collodrift.counting.token_edits import annotate_counts, restore_lemmas
from collodrift.counting.word_classes import make_class_map
from collodrift.exceptions import OptionError

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class Counts(CountData, ForkSafe):
    """The immutable pair counts of a corpus, by text and period. `collodrift.count` makes them.

    `a + b` merges the counts of two corpora that were made with the same options.

    Attributes
    ----------
    periods
        The names of the periods, earliest first.
    relations
        The names of the counted relations.
    """

    @classmethod
    def from_data(cls, data: CountData) -> Self:
        return cls(**{field.name: getattr(data, field.name) for field in fields(data)})

    def __repr__(self) -> str:
        token_count = sum(int(pairs.by_document.counts.sum()) for pairs in map(self.get_pairs, self.relations))
        return f"<Counts: {describe_size(self)}, {token_count:,} pairs>"

    def __add__(self, other: "Counts") -> "Counts":
        if not isinstance(other, Counts):
            return NotImplemented
        parts = [self, other] if self.is_detailed == other.is_detailed else [add_details(self), add_details(other)]
        return join_split_documents(merge_counts(parts))

    def __radd__(self, other: int) -> "Counts":
        return self if other == 0 else NotImplemented  # sum() starts with 0

    def pairs(self, by: Literal["period", "text", "member"] = "period") -> pl.DataFrame:
        """Return a row for each pair in each period or text, with both marginals and the total; most frequent first.

        Parameters
        ----------
        by
            The grouping of the rows and of the marginals. "member" is like "period", but separates the lemmas that
            word classes or a lemma map have pooled, and adds `base_class` and `collocate_class`.
        """
        if by not in ("period", "text", "member"):
            raise OptionError(f"by must be 'period', 'text' or 'member'; got {by!r}")
        if by == "member":
            lemma_map = dict(self.lemma_map or {})
            classes = pl.col("base", "collocate").replace_strict(lemma_map, default=None, return_dtype=pl.String)
            return restore_lemmas(self).pairs().with_columns(classes.name.suffix("_class"))
        labels = pl.DataFrame({"period": self.periods}) if by == "period" else self.texts()
        pair_frames = []
        for relation in self.relations:
            matrix = self.get_pairs(relation).by_document
            if by == "period":
                matrix = matrix.sum_rows(self.timeline.period_index, len(self.periods))
            pair_frames.append(frames.build_pair_frame(self, relation, matrix, labels))
        return pl.concat(pair_frames)

    def texts(self) -> pl.DataFrame:
        """Return a row for each text, with its name, period, year, file, size and fields."""
        return frames.build_text_frame(self)

    def totals(self) -> pl.DataFrame:
        """Return a row for each period, with its numbers of texts, sentences, words and pair tokens."""
        return frames.build_totals_frame(self)

    def matrix(
        self, relation: str | None = None, period: str | None = None
    ) -> tuple["csr_array", list[str], list[str]]:
        """Return a sparse matrix of bases × collocates, with the words of its rows and of its columns.

        The rows and columns are those of the whole corpus, so the matrices of different periods are aligned.

        Parameters
        ----------
        relation
            One of `relations`. The default is the first.
        period
            One of `periods`. The default is the whole corpus.
        """
        from scipy.sparse import csr_array

        pairs = self.get_pairs(relation or self.relations[0])
        group_index = np.zeros(len(self.corpus.documents), np.int64)
        if period is not None:
            if str(period) not in self.periods:
                raise OptionError(f"period must be one of {', '.join(self.periods)}; got {period!r}")
            group_index[self.timeline.period_index != self.periods.index(str(period))] = -1
        row = pairs.by_document.sum_rows(group_index, 1)
        bases, base_index = np.unique(pairs.base, return_inverse=True)
        collocates, collocate_index = np.unique(pairs.collocate, return_inverse=True)
        coordinates = (base_index[row.columns], collocate_index[row.columns])
        matrix = csr_array((row.counts.astype(np.int64), coordinates), (len(bases), len(collocates)))
        return matrix, self.vocabulary.get_words(bases).to_list(), self.vocabulary.get_words(collocates).to_list()

    @document_options(GroupingConfig, TableConfig)
    def grouped(
        self,
        *,
        metadata: TableList = (),
        name_pattern: str | None = None,
        field: Conditions = (),
        where: Conditions = (),
        pool: bool | None = None,
        period_width: int | None = None,
        period_breaks: Integers = (),
        period_order: Strings = (),
        unit: str | None = None,
        lemma_map: LemmaMap | None = None,
        classes: TableList = (),
        word_class: Strings = (),
        annotations: TableList = (),
        keep_label: Strings = (),
        drop_label: Strings = (),
        table_encoding: str = "cp1252",
    ) -> "Counts":
        """Return these counts with other periods, more fields, fewer texts or other lemmas.

        Parameters
        ----------
        {options}
        """
        arguments = locals()
        encoding = TableConfig.from_arguments(arguments).table_encoding
        config = GroupingConfig.from_arguments(arguments)
        return self.apply_regrouping(
            Regrouping.from_config(config, keep_case=self.read_config.keep_case, encoding=encoding)
        )

    def apply_regrouping(self, regrouping: Regrouping) -> "Counts":
        config = regrouping.config
        # A class or a lemma map may match words outside the pairs, which only detailed counts know.
        needs_lemmas = regrouping.word_classes or not regrouping.matches_vocabulary(self)
        is_rescannable = not any(source.is_stream for source in self.corpus.sources)
        unselected = add_details(self) if config.edits_tokens or (is_rescannable and needs_lemmas) else self
        counts = regroup(unselected, regrouping)
        # Annotations and classes freeze the arc repairs, which depend on the selection and the lemma map.
        if config.edits_tokens:
            annotations = counts.annotations.extend(regrouping.annotation_tables, config.keep_label, config.drop_label)
            counts = annotate_counts(counts, annotations, regrouping.annotation_tables, unselected)
        if regrouping.word_classes:
            class_map = make_class_map(counts, regrouping.word_classes)
            counts = freeze_repairs(counts)
            counts = map_documents(counts, np.arange(len(counts.corpus.documents)), class_map)
        return join_split_documents(counts)

    def save(self, path: PathLike) -> None:
        """Write these counts to a file that every function accepts in place of the corpus.

        Parameters
        ----------
        path
            The output file, whose name ends with `.counts`.
        """
        from collodrift.counting.serialization import save_counts

        save_counts(add_details(self), path)
