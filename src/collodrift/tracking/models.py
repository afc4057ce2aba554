"""Logistic models over named features. Their coefficients are in coefficients.json."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from collodrift._arrays import Array, FloatArray

COEFFICIENT_PATH = Path(__file__).with_name("coefficients.json")
Features = Mapping[str, Array | float]


@cache
def load_coefficients() -> dict[str, dict[str, float]]:
    """Return the coefficient of each feature, by model."""
    return dict(json.loads(COEFFICIENT_PATH.read_text(encoding="utf-8")))


def compute_log_odds(model: str, features: Features) -> FloatArray:
    """Return the weighted sum of the features that `model` uses."""
    values = {"intercept": 1.0, **features}
    log_odds = np.zeros(np.broadcast_shapes(*map(np.shape, features.values())))
    for name, weight in load_coefficients()[model].items():
        log_odds += weight * values[name]
    return log_odds


def convert_to_probability(log_odds: Array) -> FloatArray:
    return 1 / (1 + np.exp(-log_odds.clip(-30, 30)))
