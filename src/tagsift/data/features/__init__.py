"""A table's columns become a feature matrix, by steps that are fitted once and then repeated."""

from tagsift.data.features.featuriser import ColumnKind, Featuriser, fit_featuriser

__all__ = ["ColumnKind", "Featuriser", "fit_featuriser"]
