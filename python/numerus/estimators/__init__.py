"""Numerus in scikit-learn's pipelines and searches."""

from ..quest import Quest
from ._masker import ParcelMasker
from ._models import CPMClassifier, CPMRegressor, WholeClassifier, WholeRegressor

__all__ = [
    "CPMClassifier",
    "CPMRegressor",
    "ParcelMasker",
    "Quest",
    "WholeClassifier",
    "WholeRegressor",
]
