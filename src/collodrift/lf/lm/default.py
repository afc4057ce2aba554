"""The default classifier. It is fitted to the built-in lexicons on first use, and cached on disk."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from collodrift._logging import notes_logger
from collodrift._version import __version__
from collodrift.exceptions import ModelError, OutputError
from collodrift.lexicon.builtin import load_builtin_lexicon
from collodrift.lexicon.entries import Entry
from collodrift.lf.config import TrainingConfig
from collodrift.lf.instances import Instance
from collodrift.lf.lm.classifier import Classifier
from collodrift.lf.lm.features import EncoderCache, get_default_encoders


def load_default_classifier(language: str, encoder_cache: EncoderCache) -> Classifier:
    """Return the default classifier for data in `language`."""
    languages = get_training_languages(language)
    entries = [entry for code in languages for entry in load_builtin_lexicon(code)]
    encoder_names = get_default_encoders(is_english=language == "en")
    fingerprint = json.dumps([__version__, encoder_names, encoder_cache.exact, entries])
    checksum = hashlib.sha256(fingerprint.encode()).hexdigest()[:16]
    directory = _get_cache_directory() / f"lf-{'-'.join(languages)}-{checksum}"
    with suppress(ModelError, OSError):  # a missing or damaged copy is replaced
        return Classifier.load(directory)
    notes_logger.warning(f"preparing the default classifier, which takes a few minutes once; caching it in {directory}")
    classifier = fit_default_classifier(entries, languages, encoder_cache)
    try:
        for stale_file in directory.glob("[!.]*"):
            stale_file.unlink(missing_ok=True)
        classifier.save(directory)
    except (OutputError, OSError) as error:
        notes_logger.warning(f"the default classifier is not cached ({error}); set XDG_CACHE_HOME to another directory")
    return classifier


def get_training_languages(language: str) -> tuple[str, ...]:
    """Return the built-in lexicons for data in `language`. Multilingual encoders transfer to further languages."""
    return ("en",) if language == "en" else ("es", "pt")


def fit_default_classifier(entries: list[Entry], languages: tuple[str, ...], encoder_cache: EncoderCache) -> Classifier:
    """Fit a classifier to `entries`, as `collodrift.lf.train` does for a copy of the built-in lexicons."""
    instances = [Instance(entry.pair, is_model_labeled=True) for entry in entries]
    return Classifier.fit(instances, [entry.lf for entry in entries], languages, TrainingConfig(), encoder_cache)


def _get_cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "collodrift")
