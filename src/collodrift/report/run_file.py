"""Read run.json in any format, and convert its provenance record."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from collodrift._typing import PathLike
from collodrift.config import LEGACY_SCHEME, TABLE_FORMATS, GroupingConfig
from collodrift.corpus.sources import Source
from collodrift.counting.provenance import Provenance, Step
from collodrift.exceptions import TableError
from collodrift.io.streams import convert_read_errors

RUN_FILE_NAME = "run.json"
FORMAT_VERSION = 2
REQUIRED_TYPES = {
    "version": str,
    "settings": dict,
    "inputs": list,
    "saved_counts": list,
    "table_format": str,
    "periods": list,
}


def read_run_record(run: PathLike) -> dict[str, Any]:
    """Read a run.json, or the one in a directory. A record of format 1 gains the keys of the present format."""
    path = Path(run, RUN_FILE_NAME) if Path(run).is_dir() else Path(run)
    with convert_read_errors(path, TableError):
        content = path.read_bytes()
    try:
        record = json.loads(content)
        if record["program"] != "collodrift":
            raise ValueError("another program")
        if record["format"] > FORMAT_VERSION:
            raise TableError(f"{path}: written by a later collodrift (format {record['format']}); upgrade to read it")
        if record["table_format"] not in TABLE_FORMATS or not all(
            isinstance(record[key], kind) for key, kind in REQUIRED_TYPES.items()
        ):
            raise ValueError("a value has the wrong type")
        if record["format"] == 1:
            record |= {"has_custom_measure": False, "split_fields": [], "side_files": []}
            record["settings"]["scheme"] = LEGACY_SCHEME
        list_input_paths(record)
    except TableError:
        raise
    except (ValueError, LookupError, TypeError) as error:
        raise TableError(f"{path}: not the record of a collodrift run, or a damaged one") from error
    return dict(record)


def list_input_paths(record: Mapping[str, Any]) -> list[str]:
    """Return the paths of the files that a run read."""
    paths = [*record["saved_counts"], *(file["path"] for file in (*record["inputs"], *record["side_files"]))]
    if record["format"] > 1:
        paths += [file.path for file in decode_provenance(record).list_files()]
    if not all(isinstance(path, str) for path in paths):
        raise TypeError("a path is not a string")
    return paths


def encode_provenance(provenance: Provenance, inputs: Sequence[Source]) -> dict[str, Any]:
    """Convert to JSON values. A node whose inputs are the record's `inputs` does not repeat them."""
    return {
        "inputs": None
        if list(provenance.inputs) == list(inputs)
        else [source._asdict() for source in provenance.inputs],
        "saved_counts": provenance.saved_counts and provenance.saved_counts._asdict(),
        "parents": [encode_provenance(parent, inputs) for parent in provenance.parents],
        "steps": [
            {"options": dict(step.options), "files": [file._asdict() for file in step.files]}
            for step in provenance.steps
        ],
    }


def decode_provenance(record: Mapping[str, Any]) -> Provenance:
    """Invert `encode_provenance`."""

    def decode_node(node: Mapping[str, Any]) -> Provenance:
        return Provenance(
            [Source(**source) for source in (record["inputs"] if node["inputs"] is None else node["inputs"])],
            node["saved_counts"] and Source(**node["saved_counts"]),
            list(map(decode_node, node["parents"])),
            [Step(step["options"], [Source(**file) for file in step["files"]]) for step in node["steps"]],
        )

    return decode_node(record["provenance"]) if record["format"] > 1 else _infer_provenance(record)


def _infer_provenance(record: Mapping[str, Any]) -> Provenance:
    """Format 1 lists the options that its saved counts had already applied together with those of the run."""
    from collodrift.counting.format1 import read_applied_options

    options = {name: value for name, value in GroupingConfig.select_arguments(record["settings"]).items() if value}
    if not record["saved_counts"]:
        return Provenance([Source(file["path"], file["size"]) for file in record["inputs"]], steps=[Step(options, [])])
    for path in record["saved_counts"]:
        applied_options = read_applied_options(path)
        conditions = [condition for condition in options.get("where", []) if condition not in applied_options["where"]]
        for name in ("metadata", "name_pattern", "lemma_map"):
            if applied_options[name] and Path(applied_options[name]).name == Path(options.get(name, "")).name:
                del options[name]
        options["where"] = conditions
    parents = [Provenance(saved_counts=Source(path)) for path in record["saved_counts"]]
    return Provenance(parents=parents, steps=[Step(options, [])])
