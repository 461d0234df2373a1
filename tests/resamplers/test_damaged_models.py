"""Whatever a model file holds, with a right checksum too, it works or is refused by name."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from finestep.resamplers import InputError, fill_gaps, load, upsample
from finestep.resamplers.core import SavedModel, model_file

HERE = Path(__file__).parent
FILES = sorted([*HERE.glob("stored/*.safetensors"), *HERE.glob("gaps/*.safetensors")])
STORED = {path.stem: SavedModel.read(path) for path in FILES}
HOURS = pd.Series(3 + np.sin(np.arange(60) / 2) ** 3, pd.date_range("2025", periods=60, freq="h"))

ODD = [None, True, "", "x", [], [1], {}, -1, 0, 1, 3, 0.5, 2048, 10**6, 10**30, 1e300, float("nan")]
HARMS = {
    "cut": lambda tensor: np.atleast_1d(tensor)[:1],
    "empty": lambda tensor: np.atleast_1d(tensor)[:0],
    "flat": np.ravel,
    "deeper": lambda tensor: tensor[None],
    "turned": np.transpose,
    "whole": lambda tensor: tensor.astype(np.int8),
    "nan": lambda tensor: tensor * np.nan,
    "infinite": lambda tensor: tensor + np.inf,
    "vast": lambda tensor: np.full_like(tensor, 3e38, np.float32),
}
each_file = pytest.mark.parametrize("stem", STORED)
thorough = settings(max_examples=2 * settings().max_examples)


def places(tree):
    """Every container in the settings with each of its keys; of a list, only the first."""
    for key in tree if isinstance(tree, dict) else range(min(len(tree), 1)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def assert_sound_or_refused(path):
    try:
        loaded = load(path)
    except InputError as error:
        assert path.name in str(error)
        return
    try:
        if loaded.name == "wgan":
            gappy = HOURS.mask(np.arange(60) == 40).set_axis(
                pd.date_range("2025", periods=60, freq=pd.Timedelta(seconds=loaded.step_s))
            )
            assert fill_gaps(gappy, method=loaded).between(HOURS.min(), HOURS.max()).all()
        else:
            fine = upsample(HOURS, "15min", method=loaded)
            assert_allclose(fine.to_numpy().reshape(-1, 4).mean(1), HOURS, rtol=1e-9)
    except InputError as error:  # it is now made for another job, or gives no numbers
        assert repr(loaded.name) in str(error)


@each_file
@thorough
@given(st.data())
def test_altered_settings(tmp_path, stem, data):
    altered = json.loads(json.dumps(STORED[stem].settings))
    spots = list(places(altered))
    tree, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    if data.draw(st.integers(0, 9)):
        tree[key] = data.draw(st.sampled_from(ODD))
    else:
        del tree[key]
    replace(STORED[stem], settings=altered).write(tmp_path / "hurt.safetensors")
    assert_sound_or_refused(tmp_path / "hurt.safetensors")


@each_file
@given(st.data(), st.sampled_from([None, *HARMS]))
def test_altered_tensors(tmp_path, stem, data, harm):
    altered = dict(STORED[stem].tensors)
    tensor = altered.pop(key := data.draw(st.sampled_from(sorted(altered))))
    if harm:
        altered[key] = HARMS[harm](tensor)
    replace(STORED[stem], tensors=altered).write(tmp_path / "hurt.safetensors")
    if harm in (None, "empty", "deeper", "nan", "infinite") and not key.endswith("calibration"):
        with pytest.raises(InputError, match=r"hurt\.safetensors"):
            load(tmp_path / "hurt.safetensors")
    assert_sound_or_refused(tmp_path / "hurt.safetensors")


@pytest.mark.parametrize("key", ["finestep_format", "method", "settings"])
@pytest.mark.parametrize(
    "text",
    [None, "", "0", "-1", "[]", "null", "{", "[" * 10**5, "hold"],
    ids=lambda text: str(text)[:5],
)
def test_altered_metadata(tmp_path, key, text):
    saved = STORED["realistic-1"]
    name, stored, tensors = saved.method, saved.settings, saved.tensors
    given = {"finestep_format": "1", "method": name, "settings": json.dumps(stored), key: text}
    metadata = {key: text for key, text in given.items() if text is not None}
    metadata["sha256"] = model_file._checksum(metadata, tensors)
    safetensors.numpy.save_file(tensors, tmp_path / "hurt.safetensors", metadata)
    with pytest.raises(InputError, match=r"hurt\.safetensors"):
        load(tmp_path / "hurt.safetensors")


@pytest.mark.parametrize("stem", ["gat-1", "csdi-1"])
def test_a_vast_network_is_refused_before_it_is_built(tmp_path, stem, monkeypatch):
    import torch

    def empty(*size, build=torch.empty, **options):
        tensor = build(*size, **options)
        assert tensor.is_meta
        return tensor

    stored = STORED[stem].settings
    vast = stored | {"settings": stored["settings"] | {"width": 2048, "layers": 32}}
    replace(STORED[stem], settings=vast).write(tmp_path / "vast")
    monkeypatch.setattr(torch, "empty", empty)
    with pytest.raises(InputError, match="vast"):
        load(tmp_path / "vast")
