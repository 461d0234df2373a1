"""What users have stored must open in every later release. Never rewrite the files in `stored`."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from finestep.resamplers import InputError, load, upsample
from finestep.resamplers.core import SavedModel

STORED = Path(__file__).with_name("stored")
HOURS = pd.Series(3 + np.sin(np.arange(60) / 2) ** 3, pd.date_range("2025", periods=60, freq="h"))
GAT = (STORED / "gat-1.safetensors").read_bytes()


@pytest.mark.parametrize("name", ["gat-1", "gat-2", "csdi-1", "realistic-2"])
def test_a_stored_model_gives_its_stored_result(name, tmp_path):
    load(STORED / f"{name}.safetensors").save(tmp_path / "again")
    for path in (STORED / f"{name}.safetensors", str(tmp_path / "again")):
        assert_allclose(
            upsample(HOURS, "15min", method=path), np.loadtxt(STORED / f"{name}.txt"), atol=1e-4
        )


@pytest.mark.parametrize(("name", "kind"), [("gat-paper-2", "instant"), ("csdi-2", "mean")])
def test_a_stored_model_gives_its_stored_result_for_related_columns(name, kind):
    given = pd.DataFrame({"a": HOURS, "b": HOURS**2}).add(np.arange(60) ** 2 % 7 / 3, axis=0)
    made = upsample(given, "15min", kind=kind, method=STORED / f"{name}.safetensors")
    assert_allclose(made, np.loadtxt(STORED / f"{name}.txt"), atol=1e-4)


@pytest.mark.parametrize("name", ["auto-1", "unet-1"])
def test_a_best_guess_of_format_1_is_kept(name, tmp_path):
    """But for the highest and the lowest hours, which now keep to the series' limits."""
    load(STORED / f"{name}.safetensors").save(tmp_path / "again")
    stored = np.loadtxt(STORED / f"{name}.txt")
    inner = HOURS.between(2.3, 3.7).to_numpy().repeat(4)
    for path in (STORED / f"{name}.safetensors", tmp_path / "again"):
        result = upsample(HOURS, "15min", method=path)
        assert_allclose(result[inner], stored[inner], atol=1e-4)
        assert_allclose(result, stored, atol=0.1)


def test_a_realistic_model_of_format_1_keeps_its_calibration():
    saved = SavedModel.read(STORED / "realistic-1.safetensors")
    model = load(STORED / "realistic-1.safetensors")
    assert_array_equal(model.calibration.coefficients, saved.tensors["calibration"])
    assert model.calibration.roughness == saved.settings["roughness"]
    assert_array_equal(model.weights["guess.out.weight"], saved.tensors["guess.out.weight"])
    stored, result = np.loadtxt(STORED / "realistic-1.txt"), upsample(HOURS, "15min", method=model)
    assert_allclose(result, stored, atol=0.15)


def test_a_stored_model_of_several_channels_gives_its_stored_result():
    given = pd.DataFrame({"a": HOURS, "b": HOURS**2})
    made = upsample(given, "15min", method=STORED / "unet-channels-1.safetensors")
    assert list(made) == ["a", "b", "c"]
    assert_allclose(made, np.loadtxt(STORED / "unet-channels-1.txt"), atol=1e-4)


@given(st.integers(0, len(GAT) - 1), st.integers(1, 255), st.booleans())
def test_damage_is_refused_or_harmless(tmp_path, at, flip, cut):
    (path := tmp_path / "hurt.safetensors").write_bytes(
        GAT[:at] + (b"" if cut else bytes([GAT[at] ^ flip]) + GAT[at + 1 :])
    )
    try:
        loaded = load(path)
    except InputError as error:
        assert "hurt.safetensors" in str(error)
    else:
        assert_allclose(
            upsample(HOURS, "15min", method=loaded), np.loadtxt(STORED / "gat-1.txt"), atol=1e-4
        )


def test_a_newer_format_is_refused_by_name(tmp_path):
    stored = SavedModel.read(STORED / "gat-1.safetensors")
    replace(stored, version=99).write(tmp_path / "future")
    with pytest.raises(InputError, match=r"future has model format 99.*Upgrade"):
        load(tmp_path / "future")


def test_a_pickle_is_not_opened(tmp_path):
    (tmp_path / "old.pt").write_bytes(pickle.dumps({"weights": 1}))
    with pytest.raises(InputError, match="not a finestep model"):
        load(tmp_path / "old.pt")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    stored = load(STORED / "gat-1.safetensors")
    (path := tmp_path / "model").write_bytes(b"old")

    def interrupted(self, data):
        self.touch()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "write_bytes", interrupted)
        stored.save(path)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("model", b"old")]
