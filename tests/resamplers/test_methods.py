"""The one table of methods, and models that come back from their files as what they were."""

import subprocess
import sys

import numpy as np
import pytest

from finestep.resamplers import InputError, Model, fill_gaps, load, upsample
from finestep.resamplers.core import method_class, methods
from finestep.resamplers.upsamplers.classical import Linear


@pytest.mark.parametrize(("job", "name"), list(methods.METHOD_TABLE))
def test_each_line_names_its_class(job, name):
    assert (method_class(name, job).job, method_class(name, job).name) == (job, name)


def test_only_the_methods_that_say_so_load_torch():
    code = (
        "import sys; from finestep.resamplers.core import methods as m\n"
        "[m.method_class(n, j) for (j, n), e in m.METHOD_TABLE.items() if not e.needs_torch]\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_missing_torch_is_named_with_its_remedy(series, monkeypatch):
    monkeypatch.setattr(methods, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"'gat' needs PyTorch.*pip install \"\.\[torch\]\""):
        upsample(series([1, 2]), "15min", method="gat")


@pytest.mark.parametrize("name", ["linear", "auto", "realistic"])
def test_a_saved_gap_method_stays_one(series, tmp_path, name):
    method_class(name, "fill_gaps")().save(tmp_path / "model")
    assert fill_gaps(series([1, np.nan, 3]), method=tmp_path / "model").tolist() == [1, 2, 3]
    with pytest.raises(InputError, match="fills gaps"):
        upsample(series([1, 2]), "15min", method=tmp_path / "model")


class Tilt(Model):
    def __init__(self, slope):
        self.slope = slope

    def __call__(self, task):
        return task.present[..., None] * (1 + self.slope * np.linspace(-1, 1, task.factor))

    def state(self):
        return {"slope": self.slope}, {}

    @classmethod
    def restore(cls, settings, tensors):
        return cls(settings["slope"])


class Steeper(Linear):
    name = "linear"


def test_a_model_of_one_s_own_loads(series, tmp_path):
    Tilt(0.5).save(tmp_path / "tilt")
    assert upsample(series([2, 4]), "30min", method=tmp_path / "tilt").tolist() == [1, 3, 2, 6]
    Steeper().save(tmp_path / "steeper")
    assert type(load(tmp_path / "steeper")) is Steeper


def test_an_unknown_class_is_asked_for(tmp_path, monkeypatch):
    Tilt(0.5).save(tmp_path / "tilt")
    monkeypatch.setattr(Tilt, "name", "another")
    with pytest.raises(InputError, match="define or import its class"):
        load(tmp_path / "tilt")


def test_a_model_that_would_lose_its_attributes_is_not_saved(tmp_path):
    model = Steeper()
    model.gain = 2
    with pytest.raises(InputError, match=r"gain.*state\(\)"):
        model.save(tmp_path / "model")
