from __future__ import annotations

import os
from typing import Any, Self

import nibabel
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .. import fmri
from .._data import is_image
from .._errors import UsageError
from .._load import _core
from .._options import for_core
from .._parameters import MaskerParameters
from .._watch import Watch, warn


def _is_volume(image: Any) -> bool:
    loaded: Any = image if is_image(image) else nibabel.load(os.path.expanduser(image))
    return len(loaded.shape) == 3


class ParcelMasker(MaskerParameters, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc,call-arg]
    __doc__ = f"Each parcel's mean signal, as from NiftiLabelsMasker.\n{MaskerParameters.__doc__}"
    __module__ = "numerus.estimators"

    def fit(self, imgs: Any = None, y: Any = None) -> Self:
        """Reads the labels. Nothing is learned from `imgs`."""
        nodes = fmri.nodes(self.labels_img).tables["nodes"]
        self.labels_: list[int] = nodes["label"].tolist()
        self.region_names_: dict[int, str] = dict(enumerate(nodes["name"].astype(str)))
        self.n_elements_ = len(nodes)
        return self

    def transform(self, imgs: Any, confounds: Any = None, sample_mask: Any = None) -> Any:
        """Gives an array of volumes x parcels, with NaN for a parcel that has no voxel.

        Parameters
        ----------
        imgs : path, image, or a list of them
            A list of volumes is one run. A list of runs gives a list of arrays, and takes a list of
            confounds and of sample masks.
        confounds : path, array or DataFrame with a row for each volume, optional
        sample_mask : array of the volumes to keep, as positions or as True and False, optional
        """
        check_is_fitted(self)
        if is_image(imgs) or isinstance(imgs, str | os.PathLike):
            series = self._series([imgs], confounds, sample_mask)
            return series[0] if len(series) == 1 and _is_volume(imgs) else series
        imgs = list(imgs)
        if not imgs or _is_volume(imgs[0]):
            return self._series(imgs, confounds, sample_mask)
        each = [[None] * len(imgs) if x is None else x for x in (confounds, sample_mask)]
        if any(not isinstance(x, list | tuple) or len(x) != len(imgs) for x in each):
            raise UsageError(
                "with a list of runs, confounds and sample_mask are lists of that length."
            )
        return [self._series([run], *rest) for run, *rest in zip(imgs, *each)]

    def fit_transform(
        self, imgs: Any, y: Any = None, confounds: Any = None, sample_mask: Any = None
    ) -> Any:
        """`fit`, and then `transform`."""
        return self.fit().transform(imgs, confounds, sample_mask)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """The parcels' names, in the order of the columns."""
        check_is_fitted(self)
        return np.array(list(self.region_names_.values()), object)

    def _series(self, imgs: list[Any], confounds: Any, sample_mask: Any) -> NDArray[np.float64]:
        if isinstance(confounds, list | tuple) and all(hasattr(x, "shape") for x in confounds):
            confounds = np.column_stack([np.asarray(x, float) for x in confounds])
        keywords = self.get_params(deep=False) | {"imgs": imgs, "confounds": confounds}
        if isinstance(self.standardize, bool):
            keywords["standardize"] = "zscore_sample" if self.standardize else None
        if sample_mask is not None:
            kept = np.asarray(sample_mask)
            keywords["sample_mask"] = kept = np.flatnonzero(kept) if kept.dtype == bool else kept
            if not len(kept):
                raise UsageError("sample_mask keeps no volume.")
        with Watch() as watch:
            series = _core.masked_series(for_core("masker", keywords), watch)
        if empty := [self.labels_[k] for k in np.flatnonzero(np.isnan(series[0]))]:
            warn(f"These parcels have no signal, and are NaN: {', '.join(map(str, empty))}.")
        return series
