"""The directory format of a classifier: a JSON manifest and safetensors files. Nothing is pickled."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save

from collodrift._typing import PathLike
from collodrift._version import __version__
from collodrift.embeddings.contextual.loading import convert_model_errors
from collodrift.exceptions import ModelError, OutputError
from collodrift.io.atomic import check_writable, write_directory_atomically
from collodrift.lexicon.entries import Entry, Pair
from collodrift.lf.config import TrainingConfig
from collodrift.lf.instances import Template
from collodrift.lf.kernel_ridge import KernelRidge, SpanProjection
from collodrift.lf.lm.ensemble import Ensemble, Member
from collodrift.lf.lm.features import EncoderSpec
from collodrift.lf.lm.fine_tuning import FineTunedModel

FORMAT_VERSION = 2
FORMAT_1_DEFAULTS = {"lemma_weight": 0.5, "pools_rows": False}
MANIFEST_NAME = "collodrift.json"


@dataclass(frozen=True, repr=False)
class ClassifierState:
    """The persistent fields of a classifier.

    Attributes
    ----------
    functions
        The class names, sorted.
    lexicon
        Every labeled pair of the training data.
    languages
        The languages of the training data.
    config
        The training options.
    model
        The classifier of functions.
    gate
        The binary classifier of collocations against free combinations.
    """

    functions: Sequence[str]
    lexicon: Sequence[Entry]
    languages: Sequence[str]
    config: TrainingConfig
    model: Ensemble | FineTunedModel
    gate: Ensemble | None


def check_classifier_directory(directory: PathLike, encoder_names: Sequence[str] = ()) -> set[str]:
    """Return the files of the classifier in `directory`, if any. Raises `OutputError` if it contains anything else."""
    path = Path(directory)
    check_writable(path / MANIFEST_NAME)
    if not path.is_dir():
        return set()
    if any(Path(name).is_dir() and path.samefile(name) for name in encoder_names):
        raise OutputError(f"{directory} is also the encoder; write to another directory")
    try:
        classifier_files = {MANIFEST_NAME, *json.loads((path / MANIFEST_NAME).read_bytes())["files"]}
    except (OSError, ValueError, LookupError, TypeError):
        classifier_files = set()
    existing_files = {file.name for file in path.iterdir()}
    if other_files := sorted(name for name in existing_files - classifier_files if not name.startswith(".")):
        raise OutputError(f"{path / other_files[0]} is not part of a classifier; choose another directory")
    return existing_files & classifier_files


def write_classifier(state: ClassifierState, directory: PathLike) -> None:
    """Write `state` atomically, replacing an earlier classifier."""
    previous_files = check_classifier_directory(directory)
    manifest: dict[str, Any] = {
        "program": "collodrift",
        "version": __version__,
        "format": FORMAT_VERSION,
        "functions": state.functions,
        "languages": state.languages,
        "settings": asdict(state.config),
    }
    with write_directory_atomically(directory) as staging_directory:
        for name, model in (("model", state.model), ("gate", state.gate)):
            if isinstance(model, FineTunedModel):
                model.save(staging_directory)
            elif model:
                manifest[name] = _write_ensemble(model, staging_directory / f"{name}.arrays")
        manifest["files"] = {path.name: _hash_file(path) for path in sorted(staging_directory.iterdir())}
        manifest["lexicon"] = state.lexicon
        (staging_directory / MANIFEST_NAME).write_text(json.dumps(manifest), encoding="utf-8")
    for name in previous_files - {MANIFEST_NAME, *manifest["files"]}:
        Path(directory, name).unlink()


def read_classifier(directory: PathLike) -> ClassifierState:
    """Read a classifier, and verify the checksums of its files."""
    path = Path(directory)
    if not (path / MANIFEST_NAME).is_file():
        raise ModelError(f"{directory}: not a classifier; create one with `collodrift lf train`")
    with convert_model_errors(directory, "the classifier is damaged"):
        manifest = json.loads((path / MANIFEST_NAME).read_bytes())
        if manifest["format"] > FORMAT_VERSION:
            raise ModelError(f"{directory}: saved in format {manifest['format']} by a later collodrift; upgrade")
        for name, checksum in dict(manifest["files"]).items():
            if _hash_file(path / name) != checksum:
                raise ModelError(f"{path / name} is damaged; copy the classifier again, or train it again")
        is_ensemble = "model" in manifest
        return ClassifierState(
            functions=manifest["functions"],
            lexicon=[Entry(*entry) for entry in manifest["lexicon"]],
            languages=manifest["languages"],
            config=TrainingConfig(**manifest["settings"]),
            model=_read_ensemble(manifest["model"], path / "model.arrays")
            if is_ensemble
            else FineTunedModel.load(path),
            gate=_read_ensemble(manifest["gate"], path / "gate.arrays"),
        )


def _write_ensemble(ensemble: Ensemble, path: Path) -> dict[str, Any]:
    """Write the arrays of `ensemble` to `path`, and return its section of the manifest."""
    members = [*ensemble.members, ensemble.context_member] if ensemble.context_member else ensemble.members
    arrays = {"boost": ensemble.class_weights}
    for index, (_, projection, regression) in enumerate(members):
        arrays |= {
            f"{index}/mean": projection.mean,
            f"{index}/scale": projection.scale,
            f"{index}/axes": projection.axes.astype(np.float16),
            f"{index}/points": regression.points.astype(np.float16),
            f"{index}/weights": regression.weights,
            f"{index}/prior": regression.prior,
        }
    path.write_bytes(save({key: np.ascontiguousarray(array) for key, array in arrays.items()}))
    return {
        "lenses": [member.spec for member in ensemble.members],
        "heads": len(members),
        "sharpness": ensemble.exponent,
        "first_pair": ensemble.probe_pair,
        "lemma_weight": ensemble.lemma_weight,
        "pools_rows": ensemble.pools_rows,
    }


def _read_ensemble(section: Mapping[str, Any], path: Path) -> Ensemble:
    arrays = {key: array.astype(np.float32, copy=False) for key, array in load_file(path).items()}

    def read_member(index: int, spec: EncoderSpec) -> Member:
        projection = SpanProjection(*(arrays[f"{index}/{key}"] for key in ("mean", "scale", "axes")))
        regression = KernelRidge(*(arrays[f"{index}/{key}"] for key in ("points", "weights", "prior")))
        return Member(spec, projection, regression)

    specs = [EncoderSpec(name, first, last, Template(*template)) for name, first, last, template in section["lenses"]]
    members = [read_member(index, spec) for index, spec in enumerate(specs)]
    context_member = read_member(len(specs), specs[0]) if section["heads"] > len(specs) else None
    section = {**FORMAT_1_DEFAULTS, **section}
    return Ensemble(
        members,
        context_member,
        class_weights=arrays["boost"],
        exponent=section["sharpness"],
        probe_pair=Pair(*section["first_pair"]),
        lemma_weight=section["lemma_weight"],
        pools_rows=section["pools_rows"],
    )


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
