"""Print the table of docs/measures.md: the average precision of every measure on six gold standards.

python benchmarks/rankings.py
"""

from pathlib import Path

import collodrift

GOLD_DIRECTORY = Path(__file__).parents[2] / "shared/gold/rankings"
DATASETS = {
    "Krenn": ("krenn_pp_verb.ds", {"gold_column": "b.TP"}),
    **{f"Garcia {code}": (f"garcia2019-{code}.conllu.zst", {"pool": True}) for code in ("en", "es", "pt")},
    **{f"PARSEME {code}": (f"parseme-{code}-test.cupt.zst", {"pool": True}) for code in ("en", "es")},
}


def evaluate_dataset(file_name: str, options: dict) -> dict[str, str]:
    """Return the formatted cells of one column, by row label."""
    measures = collodrift.evaluate(GOLD_DIRECTORY / file_name, resamples=20, **options).measures
    sizes = measures.row(0, named=True)
    return {
        "candidates": f"{sizes['candidates']:,}",
        "gold": f"{sizes['gold']:,}",
        "gold, never a candidate": f"{sizes['gold_never_candidates']:,}",
        "a random order": f"{100 * sizes['gold'] / sizes['candidates']:.1f}",
        **{f"`{name}`": f"{value:.1f}" for name, value in measures.select("measure", "average_precision").rows()},
    }


def main() -> None:
    columns = [evaluate_dataset(*dataset) for dataset in DATASETS.values()]
    rows = [["measure", *DATASETS], ["---", *["---:"] * len(DATASETS)]]
    rows += [[label, *(column.get(label, "") for column in columns)] for label in columns[0]]
    for row in rows:
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
