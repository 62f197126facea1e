import pickle

import nibabel
import numpy as np
import pandas as pd
import pytest
import sklearn
from conftest import in_memory
from nilearn.connectome import ConnectivityMeasure
from nilearn.maskers import NiftiLabelsMasker
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import numerus
from numerus.estimators import (
    CPMClassifier,
    CPMRegressor,
    ParcelMasker,
    WholeClassifier,
    WholeRegressor,
)


# The checks' few features are no connectome, which a matrix logarithm needs.
@parametrize_with_checks(
    [
        CPMRegressor(),
        CPMClassifier(),
        WholeRegressor(whole_edges="z"),
        WholeClassifier(whole_edges="z"),
    ]
)
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "estimator, name, keywords",
    [
        (CPMRegressor(), "combined", {}),
        (CPMRegressor(model="positive", select="pearson"), "positive", dict(select="pearson")),
        (CPMRegressor(model="ridge"), "ridge", dict(models="ridge")),
        (WholeRegressor(), "whole", dict(models="whole")),
    ],
)
def test_cross_validation_gives_the_commands_predictions(cohort, estimator, name, keywords):
    _, matrices, people = cohort
    people = people.assign(fold=np.arange(60) % 4)
    expected = numerus.cpm(
        connectomes=matrices,
        behavior=people,
        target="score",
        fold_column="fold",
        confounds=["age", "site"],
        permutations=0,
        **keywords,
    )
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_val_predict(
            make_pipeline(clone(estimator).set_fit_request(confounds=True)),
            matrices,
            people.score,
            cv=PredefinedSplit(people.fold),
            params={"confounds": people[["age", "site"]]},
        )
    # The whole model keeps its features in single precision.
    np.testing.assert_allclose(found, expected.tables["predictions"][name], atol=1e-5)


@pytest.mark.parametrize(
    "estimator, name", [(CPMClassifier(), "combined"), (WholeClassifier(), "whole")]
)
def test_classes_are_called_as_the_command_calls_them(cohort, estimator, name):
    _, matrices, people = cohort
    folds = np.arange(60) % 4
    expected = numerus.cpm(
        connectomes=matrices,
        behavior=people.assign(fold=folds),
        models="whole",
        target="diagnosis",
        fold_column="fold",
        permutations=0,
    )
    found = cross_val_predict(estimator, matrices, people.diagnosis, cv=PredefinedSplit(folds))
    assert sklearn.metrics.balanced_accuracy_score(people.diagnosis, found) == pytest.approx(
        expected.summary["models"][name]["balanced_accuracy"]
    )


def test_weights_give_the_prediction_and_survive_a_pickle(cohort):
    _, matrices, people = cohort
    model = pickle.loads(pickle.dumps(CPMRegressor().fit(matrices, people.score)))
    by_hand = model.intercept_ + np.arctanh(matrices[:, *model.edges_.T]) @ model.weights_
    np.testing.assert_allclose(model.predict(matrices), by_hand)
    np.testing.assert_allclose(model.predict(matrices[:1]), by_hand[:1])


def test_a_search_after_nilearn_and_after_any_choice_of_features(cohort):
    series, _, people = cohort
    vectors = ConnectivityMeasure(kind="correlation", vectorize=True, discard_diagonal=True)
    pipeline = make_pipeline(vectors, SelectKBest(f_regression, k=50), CPMRegressor())
    search = GridSearchCV(pipeline, {"cpmregressor__threshold": [1e-30, 0.01]}, cv=3, n_jobs=2)
    search.fit(series, people.score)
    assert search.best_params_ == {"cpmregressor__threshold": 0.01} and search.best_score_ > 0.5


@pytest.mark.parametrize(
    "settings",
    [
        {},
        dict(standardize="zscore_sample"),
        dict(standardize="psc"),
        dict(detrend=True),
        dict(detrend=True, standardize="zscore_sample"),
        dict(smoothing_fwhm=10),
    ],
)
@pytest.mark.parametrize("cleaned", [False, True])
@pytest.mark.filterwarnings("ignore")
def test_the_masker_gives_nilearns_series(scans, bold, settings, cleaned):
    image = nibabel.load(bold)
    # Smoothing differs at the faces of the grid, so those are moved away.
    pad = [(3, 3)] * 3
    image = nibabel.Nifti1Image(np.pad(image.get_fdata(), [*pad, (0, 0)]), image.affine)
    atlas = nibabel.Nifti1Image(
        np.pad(nibabel.load(scans / "atlas.nii.gz").dataobj, pad), image.affine
    )
    confounds = pd.get_dummies(np.arange(image.shape[3]) % 4, drop_first=True)
    each = dict(confounds=confounds, sample_mask=np.arange(5, 170)) if cleaned else {}
    expected = NiftiLabelsMasker(atlas, **{"standardize": None, **settings}).fit_transform(
        image,
        # nilearn would work on true and false in single precision.
        **(dict(each, confounds=confounds.astype(float)) if cleaned else {}),
    )
    masker = pickle.loads(pickle.dumps(clone(ParcelMasker(atlas, **settings)).fit()))
    np.testing.assert_allclose(masker.transform(image, **each), expected, rtol=1e-5, atol=1e-6)


def test_the_masker_takes_files_maps_and_lists(scans, bold):
    masker = ParcelMasker(scans / "atlas.nii.gz").fit()
    image, labels = nibabel.load(bold), nibabel.load(scans / "atlas.nii.gz").get_fdata()
    expected = np.array([image.get_fdata()[labels == k].mean(0) for k in masker.labels_]).T
    maps = [image.slicer[..., k] for k in range(3)]
    np.testing.assert_allclose(masker.transform(bold), expected)
    np.testing.assert_allclose(masker.transform(maps), expected[:3])
    np.testing.assert_allclose(masker.transform(maps[1]), expected[1])
    np.testing.assert_allclose(masker.transform([bold, in_memory(image)]), [expected] * 2)


def test_the_maskers_band_keeps_one_wave_of_three():
    seconds = 2 * np.arange(200)
    waves = [np.cos(2 * np.pi * hz * seconds) for hz in (0.005, 0.05, 0.2)]
    image = nibabel.Nifti1Image(np.ones((2, 2, 2, 1)) * (50 + sum(waves)), np.eye(4))
    labels = nibabel.Nifti1Image(np.arange(8, dtype=np.int16).reshape(2, 2, 2), np.eye(4))
    found = ParcelMasker(labels, low_pass=0.1, high_pass=0.01, t_r=2).fit_transform(image)
    np.testing.assert_allclose(found[:, 0], waves[1], atol=1e-9)
    with pytest.raises(numerus.UsageError, match="need t_r"):
        ParcelMasker(labels, low_pass=0.1).fit_transform(image)
