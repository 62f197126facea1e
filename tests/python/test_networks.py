"""The number-unit battery on a function of images."""

import numpy as np
import pytest
from conftest import findings

import numerus

analyze = numerus.number_units.analyze
SMALL = {"numbers": [1, 4, 16], "images": 4, "side": 32}


def patches(images):
    light = images.reshape(-1, 8, 4, 8, 4).mean((2, 4))
    return {"light": light, "peak": images.reshape(-1, 4, 8, 4, 8).max((2, 4))}


@pytest.mark.parametrize("batch", [1, 7, 500])
def test_a_function_gives_the_findings_of_its_saved_responses(batch):
    shown = numerus.number_units.stimuli(**SMALL | {"images": 8}, seed=3, max_png=0)
    cues = shown.tables["cues"]
    # Saved responses use every ellipse, and a function sees the first half.
    kept = (cues.set != "morphing-ellipse") | (cues.index < len(cues) / 2)
    saved = analyze(activations=patches(shown.arrays["images"][kept]), cues=cues[kept], seed=3)
    sizes = set()

    def watched(images):
        sizes.add(images.shape)
        responses = patches(images)
        images[:] = np.nan
        return responses

    live = analyze(responses=watched, batch=batch, seed=3, **SMALL)
    assert sizes == {(batch, 32, 32)}
    assert len(live.tables["units"]) > 0
    assert live.tables["units"].equals(saved.tables["units"])
    assert findings(live.summary) == findings(saved.summary)


def test_units_past_the_memory_of_one_pass():
    def wide(images):
        light = patches(images)["light"].reshape(len(images), -1)
        return {"few": light, "many": np.tile(light, 5200)}

    found = analyze(responses=wide, numbers="1-30", images=2, side=32).tables["units"]
    few, many = (found.unit[found.layer == name].to_numpy() for name in ("few", "many"))
    assert len(few) > 0
    assert np.array_equal(many, (64 * np.arange(5200)[:, None] + few).ravel())


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x - x.mean(), "depends on the other images"),
        (lambda x: x[:, :16].transpose(1, 0, 2), "depends on the other images"),
        (lambda x: x[:, :16].transpose(1, 0, 2) * np.arange(16)[:, None, None], "other images"),
        (lambda x: x[0], r"shape \(32, 32\) for 'output'"),
        (lambda x: None, "gave a NoneType"),
        (lambda x: (x, x), "gave a tuple"),
        (lambda x: {}, "no layers"),
        (lambda x: {"deep": np.where(x > 0.5, np.inf, 0)}, "layer deep.*not a finite"),
        (lambda x: x[:, :3] if x.any() else x, "other sizes"),
    ],
)
def test_what_would_give_a_wrong_result_is_refused(function, message):
    with pytest.raises(numerus.InputError, match=message):
        analyze(responses=function, **SMALL)


@pytest.mark.parametrize("batch", [2, 3])
def test_statistics_of_a_small_batch_are_refused(batch):
    with pytest.raises(numerus.InputError, match="depends on the other images"):
        analyze(responses=lambda x: x - x.mean(), batch=batch, **SMALL)


def test_noise_must_be_meant():
    random = np.random.default_rng(1)

    def noisy(images):
        return images + random.normal(0, 0.01, images.shape)

    with pytest.raises(numerus.InputError, match="(?s)is random.*noisy"):
        analyze(responses=noisy, **SMALL)
    result = analyze(responses=noisy, noisy=True, **SMALL)
    assert result.summary["layers"]["output"]["units"] == 1024


def test_the_function_s_own_error_comes_through():
    with pytest.raises(ZeroDivisionError):
        analyze(responses=lambda images: 1 / 0, **SMALL)
    with pytest.raises(TypeError, match="takes a function"):
        analyze(responses=np.zeros((4, 4)))
    with pytest.raises(numerus.UsageError, match="responses, or both activations and cues"):
        analyze()
