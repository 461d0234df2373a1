import sys
from types import ModuleType

import mosaik
import mosaik_api_v3
import pandas as pd
import pytest

from finestep.adapters.simulators.file_source import FileSource
from finestep.resamplers import InputError

HOURS = "time;p_kw\n" + "".join(f"31.01.2024 {h:02}:00;{h},5\n" for h in range(1, 6))
GAPPY = HOURS.replace("31.01.2024 03:00;3,5\n", "")


class Recorder(mosaik_api_v3.Simulator):
    def __init__(self):
        model = {"public": True, "params": [], "attrs": ["value"]}
        super().__init__({"type": "event-based", "models": {"Sink": model}})

    def init(self, sid, time_resolution, seen):
        self.seen = seen
        return self.meta

    def create(self, num, model):
        return [{"eid": "sink", "type": model}]

    def step(self, time, inputs, max_advance):
        (self.seen[time],) = inputs["sink"]["value"].values()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.csv"


@pytest.fixture
def run(path, monkeypatch):
    """What a sink sees of a file's attribute, by mosaik time."""
    monkeypatch.setitem(sys.modules, "recorder", module := ModuleType("recorder"))
    module.Recorder = Recorder
    config = {
        "File": {"python": "finestep.adapters.simulators.file_source:FileSource"},
        "Sink": {"python": "recorder:Recorder"},
    }

    def run(text, until, attr="p_kw", time_resolution=1, **options):
        path.write_text(text)
        seen = {}
        with mosaik.World(config, time_resolution=time_resolution, skip_greetings=True) as world:
            data = world.start("File", path=str(path), **options).Data()
            world.connect(data, world.start("Sink", seen=seen).Sink(), (attr, "value"))
            world.run(until, print_progress=False)
        return seen

    return run


def test_rows_come_by_the_clock(run):
    seen = run(HOURS, 150, time_resolution=60, start="2024-01-31T02:30")
    assert seen == {0: 2.5, 30: 3.5, 90: 4.5}


def test_an_end_labelled_value_is_not_late(run):
    assert run(HOURS, 7200, start="2024-01-31", label="end") == {0: 1.5, 3600: 2.5}


def test_a_day_of_25_hours(run):
    hours = pd.date_range("2024-10-27", periods=25, freq="h", tz="Europe/Berlin")
    text = pd.DataFrame({"p_kw": range(25)}, hours.tz_localize(None)).to_csv()
    assert run(text, 25 * 3600, start="2024-10-27") == {3600 * n: n for n in range(25)}


def test_a_gap_stops_the_world_unless_it_is_filled(run):
    with pytest.raises(InputError, match=r"'p_kw' at 2024-01-31 03:00.*fill=True"):
        run(GAPPY, 4 * 3600)
    assert run(GAPPY, 4 * 3600, fill="linear")[7200] == pytest.approx(3.5)
    assert 2.5 <= run(GAPPY, 4 * 3600, fill=True)[7200] <= 4.5


def test_the_last_value_is_not_held(run):
    assert len(run(HOURS, 5 * 3600)) == 5
    with pytest.raises(InputError, match="until=18000"):
        run(HOURS, 5 * 3600 + 1)


def test_a_forecast_ends_at_a_gap(run):
    assert run(HOURS, 1, "p_kw forecast", horizon=3) == {0: [1.5, 2.5, 3.5]}
    assert run(GAPPY, 1, "p_kw forecast", horizon=3) == {0: [1.5, 2.5]}


def test_a_meter_gives_its_use(run):
    assert run(HOURS, 7200, kind="cumulative", differences=True) == {0: 1, 3600: 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "2024-01-30"}, "runs from 2024-01-31 01:00"),
        ({"start": "soon"}, "no single time"),
        ({"start": "2024-01-31T02:00Z"}, "tz="),
        ({"time_resolution": 7}, "between the world's ticks"),
        ({"column": "p_kw"}, "Did you mean 'columns'"),
    ],
)
def test_bad_settings(path, options, message):
    path.write_text(HOURS)
    with pytest.raises(InputError, match=message):
        FileSource().init("File", path=str(path), **options)
