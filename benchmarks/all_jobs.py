"""Time every command and every public function on a tiny corpus, on `es` and at ten times its size, with peak memory.

python benchmarks/all_jobs.py    takes about a quarter of an hour

Each job is one process, so its time includes starting Python. The baseline counts and scores the same corpus in the
same run.
"""

import gzip
import tempfile
from pathlib import Path

import inputs
import polars as pl
from inputs import SHARED_DIRECTORY, list_files, write_corpus
from timing import measure_python

import collodrift
from collodrift.counting.relations import NAMED_RELATIONS

GOLD_DIRECTORY = SHARED_DIRECTORY / "gold"
LF_DATA_PATH = GOLD_DIRECTORY / "lexical-functions/validation_data.tsv"
MODEL_NAME = "distilbert/distilbert-base-uncased"
RELATION_OPTIONS = " ".join(f"--relation {name}" for name in NAMED_RELATIONS)

# Each job as a command and as Python. C is the corpus and O the output directory, which all jobs share.
CORPUS_JOBS = {
    "count": ("count {C} -o {O}/pairs.tsv", "count(C).pairs()"),
    "save counts": ("count {C} -o {O}/a.counts", "count(C).save(O / 'a.counts')"),
    "check": ("check {C}", "check(C).summary()"),
    "rank": ("rank {C} --measure log_dice -o {O}/ranked.tsv", "rank(C, 'log_dice')"),
    "score": ("score {O}/pairs.tsv -o {O}/scored.tsv", "score_table(O / 'pairs.tsv')"),
    "track": ("track {C} -o {O}/results", "track(C).write(O / 'results')"),
    "repeat": ("repeat {O}/results", "repeat(O / 'results')"),
    "review": ("review {O}/results", "review_sample(O / 'results')"),
    "replace": ("replace {O}/a.counts miedo haber", "replace(O / 'a.counts', 'miedo', 'haber')"),
    "profile": ("profile {O}/a.counts miedo", "profile(O / 'a.counts', 'miedo')"),
    "diff": ("diff {O}/a.counts 13 20", "diff(O / 'a.counts', '13', '20')"),
    "examples": ("examples {O}/a.counts miedo haber", "examples(O / 'a.counts', 'miedo', 'haber')"),
    "concordance": (
        "concordance {C} --base miedo --collocate haber,tener -o {O}/tokens.tsv",
        "build_concordance(C, base='miedo', collocate=['haber', 'tener'])",
    ),
    "variation": (
        "variation {C} --bases miedo --collocates haber,tener -o {O}/study",
        "fit_variation(C, bases=['miedo'], collocates=['haber', 'tener'])",
    ),
    "compare words": (None, "compare_words(O / 'a.counts', 'haber', 'tener')"),
    "plot trend": ("plot trend {O}/a.counts miedo haber -o {O}/a.pdf", "plot_trend(O / 'a.counts', 'miedo', 'haber')"),
    "plot collocates": ("plot collocates {O}/a.counts miedo -o {O}/a.pdf", "plot_collocates(O / 'a.counts', 'miedo')"),
    "plot diff": ("plot diff {O}/a.counts 13 20 -o {O}/a.pdf", "plot_diff(O / 'a.counts', '13', '20')"),
    "lf dataset": (
        f"lf dataset {{C}} --lexicon {GOLD_DIRECTORY}/lexical-functions/lexicon-es.csv",
        f"lf.dataset(C, lexicon='{GOLD_DIRECTORY}/lexical-functions/lexicon-es.csv')",
    ),
}
# These jobs run once, on inputs of their own or on the corpus `es`.
OTHER_JOBS = {
    "help": ("--help", "__version__"),
    "demo": ("demo", None),
    "simulate": ("simulate -o {O}/simulated", "simulate(O / 'simulated')"),
    "plot family": ("plot family {O}/results haber tener -o {O}/a.pdf", "plot_family(O / 'results')"),
    "evaluate": (
        f"evaluate {GOLD_DIRECTORY}/rankings/krenn_pp_verb.ds --gold-column b.TP",
        f"evaluate('{GOLD_DIRECTORY}/rankings/krenn_pp_verb.ds', gold_column='b.TP')",
    ),
    "plot curves": (
        f"plot curves {GOLD_DIRECTORY}/rankings/krenn_pp_verb.ds --gold-column b.TP "
        "--measure dice,mi --no-combination -o {O}/a.pdf",
        None,
    ),
    "review figures": ("review {O}/sheet.tsv", "review_figures(O / 'sheet.tsv')"),
    "xlsx": ("count {O}/a.counts -o {O}/a.xlsx", "write_table(c.count(O / 'a.counts').pairs(), O / 'a.xlsx')"),
    "count_arrays": (
        None,
        "count_arrays(n % 9973, n % 2, n % 2, n % 2, n // 2, lemmas=list(map(str, range(9973))), "
        "tags=['VERB', 'NOUN'], labels=['root', 'obj'])",
    ),
    "score arrays": (None, "score(n % 5, 9 + n % 99, 9 + n % 77, 10**6)"),
    "nearest": (None, "nearest(*np.split(np.random.default_rng(0).random((53_000, 300), np.float32), [3000]))"),
    "vectors train": ("vectors train {C}/13 --epochs 1 -o {O}/a.bin", "train_vectors(C / '13', O / 'a.bin', epochs=1)"),
    "word_vectors": (None, "word_vectors(O / 'a.bin', [f'w{k}' for k in range(50_000)])"),
    "normalize": (
        "normalize {O}/texts --language es -o {O}/modern",
        "normalize_texts(O / 'texts', O / 'b', language='es')",
    ),
    "lf lexicon": ("lf lexicon --language es -o {O}/lexicon.tsv", "lf.lexicon(language='es')"),
    "parse": (
        "parse {O}/texts --model es_core_news_md -o {O}/parsed",
        "parse(O / 'texts', 'es_core_news_md', O / 'again')",
    ),
    "lf retrieve": (
        f"lf retrieve {LF_DATA_PATH} --model {MODEL_NAME} --sample 10",
        f"lf.retrieve('{LF_DATA_PATH}', model='{MODEL_NAME}', sample=10)",
    ),
    "lf suggest": (None, f"lf.suggest('It brought [[heavy]] rain.', model='{MODEL_NAME}')"),
    "lf subspace": (
        f"lf subspace {LF_DATA_PATH} --model {MODEL_NAME} --sample 100",
        f"lf.subspace('{LF_DATA_PATH}', model='{MODEL_NAME}', sample=100)",
    ),
    "lf train": (
        f"lf train {{O}}/few.tsv --encoder {MODEL_NAME} -o {{O}}/model",
        f"lf.train(O / 'few.tsv', encoders='{MODEL_NAME}')",
    ),
    "lf classify": ("lf classify {O}/model {O}/few.tsv", "lf.classify(O / 'model', O / 'few.tsv')"),
    "lf evaluate": ("lf evaluate {O}/model {O}/few.tsv", "lf.evaluate(O / 'few.tsv', O / 'model')"),
    "track, zstd": (f"track {SHARED_DIRECTORY}/corpora/es -o {{O}}/other", None),
    "track, all relations": (f"track {{C}} {RELATION_OPTIONS} -o {{O}}/other", None),
    "track, the paper's preset with a dictionary": (
        f"track {{C}} --preset paper --dictionary {SHARED_DIRECTORY}/reference/es-lemmas.txt -o {{O}}/other",
        None,
    ),
    "track, a reference corpus": (
        f"track {{C}} --reference {SHARED_DIRECTORY}/reference/es-ancora-gsd.conllu.zst -o {{O}}/other",
        None,
    ),
    "track, a fastText model": ("track {C} --vectors {O}/a.bin -o {O}/other", None),
}
SCRIPT_TEMPLATE = "import collodrift as c, pathlib; C, O = map(pathlib.Path, ({corpus!r}, {output!r}))\n{setup}c.{call}"
ARRAY_SETUP = "import numpy as np; n = np.arange(5_600_000)\n"
ARRAY_JOBS = ("count_arrays", "score arrays", "nearest")


def run_job(name, job, corpus, output_directory, label=""):
    command, call = job
    cells = [label + name, "", ""]
    if command:
        arguments = (argument.format(C=corpus, O=output_directory) for argument in command.split())
        cells[1] = format_measurement(measure_python("-m", "collodrift", *arguments))
    if call:
        setup = ARRAY_SETUP if name in ARRAY_JOBS else ""
        script = SCRIPT_TEMPLATE.format(corpus=str(corpus), output=str(output_directory), setup=setup, call=call)
        cells[2] = format_measurement(measure_python("-c", script))
    print(f"| {' | '.join(cells)} |", flush=True)


def format_measurement(measurement):
    return f"{measurement.seconds:.2f} s, {measurement.peak_mib:,.0f} MiB"


def write_other_inputs(corpus, directory):
    sentences = collodrift.examples(corpus, "miedo", "tener")["sentence"].str.replace_all(r"\[\[|\]\]", "")
    sheet = collodrift.review_sample(directory / "results").with_columns(verdict=pl.lit("correct"))
    collodrift.write_table(sheet, directory / "sheet.tsv")
    (directory / "texts").mkdir()
    (directory / "texts/1600.txt").write_text("\n\n".join(sentences), encoding="utf-8")
    (directory / "few.tsv").write_bytes(b"".join(LF_DATA_PATH.read_bytes().splitlines(keepends=True)[::50]))


def iter_tiny_files(corpus):
    """Yield the sentences with "miedo" from the first and the last period."""
    for path in list_files(corpus):
        sentences = [sentence for sentence in path.read_bytes().split(b"\n\n") if b"\tmiedo\t" in sentence]
        if sentences and path.parent.name in ("13", "20"):
            yield path.parent.name, path.name, b"\n\n".join(sentences)


def make_shapes(corpus):
    """Return the files of the corpus in other shapes."""
    paths = list_files(corpus)
    return {
        "gzip": ((path.parent.name, f"{path.name}.gz", gzip.compress(path.read_bytes(), 1)) for path in paths),
        "one file": [("all", "a.conllu", b"".join(b"# newdoc\n" + path.read_bytes() for path in paths))],
        "100,000 small files": inputs.iter_small_files(corpus, 2),
        "500 periods": inputs.iter_yearly_files(corpus, 500),
    }


def run_all_jobs(directory):
    print("| Job | Command | Python |\n| --- | --- | --- |")
    spanish_corpus = write_corpus(inputs.iter_unpacked_files("es"), directory / "es")
    corpus_by_size = {
        "tiny": write_corpus(iter_tiny_files(spanish_corpus), directory / "tiny"),
        "es": spanish_corpus,
        "es × 10": write_corpus(inputs.iter_copies(spanish_corpus, 10), directory / "es10"),
    }
    for size, corpus in corpus_by_size.items():
        baseline = measure_python(SHARED_DIRECTORY / "baselines/polars_baseline.py", corpus)
        print(f"| {size}: the baseline | {format_measurement(baseline)} | |", flush=True)
        for name, job in CORPUS_JOBS.items():
            run_job(name, job, corpus, directory / f"out-{corpus.name}", f"{size}: ")
    write_other_inputs(spanish_corpus, directory / "out-es")
    for name, job in OTHER_JOBS.items():
        run_job(name, job, spanish_corpus, directory / "out-es")
    for index, (shape, files) in enumerate(make_shapes(spanish_corpus).items()):
        corpus = write_corpus(files, directory / f"shape{index}")
        run_job("count", ("count {C} -o {O}/a.tsv", None), corpus, directory, f"{shape}: ")
        run_job("track", ("track {C} -o {O}/other", None), corpus, directory, f"{shape}: ")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_all_jobs(Path(temporary_directory))
