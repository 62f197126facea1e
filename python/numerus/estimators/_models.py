"""The final model of `numerus.cpm`, behind fit and predict."""

from __future__ import annotations

import math
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from .._errors import InputError, UsageError
from .._load import _core
from .._options import for_core
from .._parameters import CpmParameters, WholeParameters
from .._watch import Watch, warn


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """Subclasses say which model is fitted, and what the scores are."""

    model_: _core.Model
    notes_: list[str]

    def _model_keywords(self) -> dict[str, Any]:
        raise NotImplementedError

    def _scores(self, y: NDArray[Any]) -> NDArray[Any]:
        return y.astype(float)

    def _needs_nodes(self) -> bool:
        return False

    def _column(self) -> int:
        return -1

    def _validated(self, X: Any, *y: Any, **checks: Any) -> Any:
        # The diagonal of a matrix of z is often infinite, and the core judges undefined edges.
        is_matrices = (np.ndim(X) if isinstance(X, list | tuple) else getattr(X, "ndim", 0)) == 3
        return validate_data(
            self,
            X,
            *y,
            allow_nd=True,
            dtype=[float, np.float32],
            ensure_all_finite=not is_matrices,
            **checks,
        )

    def _stack(self, X: NDArray[Any]) -> dict[str, Any]:
        if X.ndim == 2 and not self._needs_nodes():
            # Any features will do, such as those that an earlier step chose. Constant ones, which
            # take no part, fill them up to a connectome.
            nodes = math.ceil((1 + math.sqrt(1 + 8 * X.shape[1])) / 2)
            if lacking := nodes * (nodes - 1) // 2 - X.shape[1]:
                X = np.pad(X, ((0, 0), (0, lacking)))
        layout = "subjects-by-edges" if X.ndim == 2 else "subjects-nodes-nodes"
        return {
            "connectomes": X,
            "layout": layout,
            "edge_order": self.edge_order,
            "threads": self.threads,
        }

    def fit(
        self, X: ArrayLike, y: ArrayLike, confounds: Any = None, groups: ArrayLike | None = None
    ) -> Self:
        """Fits the model.

        Parameters
        ----------
        X : array of subjects x edges, or subjects x nodes x nodes
        y : array with a score or class for each subject
        confounds : array or DataFrame with a row for each subject, optional
            Words and categories, such as sites, are taken as levels.
        groups : array with a label for each subject, optional
            Those who share one stay together in the folds that choose among settings.
        """
        edges, target = self._validated(X, y, ensure_min_samples=2)
        check_consistent_length(edges, confounds, groups)
        table = pd.DataFrame(index=range(len(edges)))
        if confounds is not None:
            table = pd.DataFrame(confounds).reset_index(drop=True).add_prefix("confound ")
        keywords = self._model_keywords() | self._stack(edges) | {"confounds": list(table)}
        table["y"] = self._scores(target)
        if groups is not None:
            table["groups"], keywords["group"] = np.asarray(groups), "groups"
        given = for_core(
            "cpm", keywords | {"behavior": table, "target": "y", "missing_value": "none"}
        )
        with Watch() as watch:
            self.model_, self.notes_ = _core.fit(given, watch)
        return self

    def _predict(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        keywords = self._stack(self._validated(X, reset=False)) | {"same_atlas": True}
        with Watch() as watch:
            return self.model_.predict(for_core("cpm apply", keywords), watch)[:, self._column()]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


class _Cpm(CpmParameters, _Estimator):
    def _model_keywords(self) -> dict[str, Any]:
        keywords: dict[str, Any] = self.get_params()
        model = keywords.pop("model")
        return keywords | {"models": model if model in ("joint", "ridge") else None}

    def _column(self) -> int:
        if self.model is None:
            return -1
        if self.model not in self.model_.names:
            raise UsageError(
                f"model must be one of {', '.join(self.model_.names)}, joint or ridge."
            )
        return self.model_.names.index(self.model)

    def fit(
        self, X: ArrayLike, y: ArrayLike, confounds: Any = None, groups: ArrayLike | None = None
    ) -> Self:
        super().fit(X, y, confounds, groups)
        weights = self.model_.weights()[:, self._column()]
        self.edges_ = self.model_.edges()[weights != 0].astype(int)
        self.weights_ = weights[weights != 0]
        self.intercept_ = float(self.model_.intercepts()[0, self._column()])
        if not len(self.edges_):
            warn("No edge passed the threshold, so the model predicts the mean.")
        return self

    fit.__doc__ = _Estimator.fit.__doc__


class _Whole(WholeParameters, _Estimator):
    def _model_keywords(self) -> dict[str, Any]:
        return {**self.get_params(), "models": "whole"}

    def _needs_nodes(self) -> bool:
        return self.whole_edges != "z"


class _Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """A score for each subject, from their edges alone."""
        return self._predict(X)


class _Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    def _scores(self, y: NDArray[Any]) -> NDArray[Any]:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if type_of_target(y) != "binary":
            raise InputError(
                f"Only binary classification is supported, not {len(self.classes_)} classes."
            )
        if len(self.classes_) == 1:
            raise InputError("y has one class, and two are needed.")
        return codes.astype(float)

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """The evidence for the second of `classes_`: the prediction less the training mean."""
        return self._predict(X) - self.model_.mean_score

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """A class for each subject. Both classes count alike, whatever their sizes."""
        is_second = self.decision_function(X) > 0
        return np.asarray(self.classes_[is_second.astype(int)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class CPMRegressor(_Regressor, _Cpm):
    __doc__ = f"Connectome-based predictive modeling of a score.\n{CpmParameters.__doc__}"


class CPMClassifier(_Classifier, _Cpm):
    __doc__ = f"Connectome-based predictive modeling of two classes.\n{CpmParameters.__doc__}"


class WholeRegressor(_Regressor, _Whole):
    __doc__ = f"Ridge regression of a score on every edge.\n{WholeParameters.__doc__}"


class WholeClassifier(_Classifier, _Whole):
    __doc__ = f"Ridge regression of two classes on every edge.\n{WholeParameters.__doc__}"


# Pickles name the public module, which stays.
for _public in (CPMRegressor, CPMClassifier, WholeRegressor, WholeClassifier):
    _public.__module__ = "numerus.estimators"
