"""Score the default classifier on the treebanks of Garcia and others (2019), for docs/functions.md.

Usage: python benchmarks/functions.py [LANGUAGE...]

The annotated pairs of a treebank are removed from the built-in lexicons before it is scored.
"""

import sys
from pathlib import Path

import polars as pl
from sklearn.metrics import roc_auc_score

import collodrift
from collodrift.association.annotations import read_annotations
from collodrift.lexicon.builtin import BUILTIN_LANGUAGES, load_builtin_lexicon
from collodrift.lexicon.catalog import FREE_LABEL
from collodrift.lexicon.entries import read_lexicon
from collodrift.lf.lm.default import fit_default_classifier, get_training_languages
from collodrift.lf.lm.features import EncoderCache

GOLD_DIRECTORY = Path(__file__).parents[2] / "shared/gold"
PAIR_KEYS = ["relation", "base", "collocate"]


def report_classification(classifier, entries, language):
    """Print the macro-F1 and the accuracy on the entries that have one of the 16 functions."""
    data = pl.DataFrame([entry for entry in entries if entry.lf in classifier.functions], orient="row")
    scores = collodrift.lf.evaluate(data, classifier, language=language)
    correct_count = scores.confusions.filter(pl.col("lf") == pl.col("predicted"))["rows"].sum()
    print(
        f"{language}: {len(data)} pairs of {len(scores.figures) - 1} functions; "
        f"macro-F1 {scores.figures['f1'][-1]:.1f}, accuracy {100 * correct_count / len(data):.1f}"
    )


def report_abstention(classifier, counts, gold_pairs, language):
    """Print how well the label none separates free combinations from the annotated collocations."""
    labels = collodrift.lf.classify(classifier, counts, language=language)
    labels = labels.join(gold_pairs.with_columns(is_gold=True), on=PAIR_KEYS, how="left").fill_null(False)
    is_gold = labels["is_gold"]
    is_free = labels["lf"] == FREE_LABEL
    print(
        f"{language}: {(~is_free).filter(is_gold).mean():.0%} of {is_gold.sum()} collocations get a function; "
        f"{is_free.filter(~is_gold).mean():.0%} of {(~is_gold).sum()} other pairs get none; "
        f"AUC {roc_auc_score(is_gold, labels['collocational']):.2f}"
    )


def main(languages):
    encoder_cache = EncoderCache(exact=False)
    for language in languages:
        treebank = GOLD_DIRECTORY / f"rankings/garcia2019-{language}.conllu.zst"
        counts = collodrift.count(treebank, relations=["verb-object", "noun-adjective"], pool=True)
        gold_pairs = read_annotations(counts).gold_pairs.select(PAIR_KEYS).unique()
        entries_path = GOLD_DIRECTORY / f"lexical-functions/garcia2019-{language}-pairs.tsv"
        gold_entries = read_lexicon([entries_path], encoding="utf-8") if entries_path.exists() else []
        test_pairs = {*gold_pairs.select("base", "collocate").rows(), *(entry.pair for entry in gold_entries)}
        codes = get_training_languages(language)
        entries = [entry for code in codes for entry in load_builtin_lexicon(code) if entry.pair not in test_pairs]
        classifier = fit_default_classifier(entries, codes, encoder_cache)
        if gold_entries:
            report_classification(classifier, gold_entries, language)
        report_abstention(classifier, counts, gold_pairs, language)


if __name__ == "__main__":
    main(sys.argv[1:] or BUILTIN_LANGUAGES)
