"""What users have stored must open in every later release. Never rewrite the files in `stored`."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from finestep.resamplers import InputError, load, upsample
from finestep.resamplers.core import model_file

STORED = Path(__file__).with_name("stored")
HOURS = pd.Series(3 + np.sin(np.arange(60) / 2) ** 3, pd.date_range("2025", periods=60, freq="h"))
GAT = (STORED / "gat-1.safetensors").read_bytes()


@pytest.mark.parametrize("name", ["gat-1", "gat-2", "csdi-1", "realistic-1", "unet-1"])
def test_a_stored_model_gives_its_stored_result(name, tmp_path):
    load(STORED / f"{name}.safetensors").save(tmp_path / "again")
    for path in (STORED / f"{name}.safetensors", str(tmp_path / "again")):
        assert_allclose(
            upsample(HOURS, "15min", method=path), np.loadtxt(STORED / f"{name}.txt"), atol=1e-4
        )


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


def test_a_newer_format_is_refused_by_name(tmp_path, monkeypatch):
    stored = load(STORED / "gat-1.safetensors")
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 99)
        stored.save(tmp_path / "future")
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
