"""Any file gives the right series or a clear error."""

import csv
import io

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from finestep.resamplers import InputError

quick = settings(
    max_examples=150,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
DATES = ["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d %b %Y", "%Y%m%d"]
CLOCKS = ["%H:%M", "%H:%M:%S", "%I:%M %p"]


@st.composite
def exports(draw):
    """A frame, and its text in some publisher's habits."""
    start = draw(st.dates(pd.Timestamp("2001-01-01").date(), pd.Timestamp("2030-01-01").date()))
    step, count = draw(st.sampled_from(["15min", "1h", "6h"])), draw(st.integers(2, 40))
    index = pd.date_range(start, periods=count, freq=step)
    digits, size = draw(st.integers(0, 4)), draw(st.sampled_from([5, 900, 30_000, 4e6]))
    random = np.random.default_rng(draw(st.integers(0, 99)))
    values = random.uniform(-size / 9, size, (count, draw(st.integers(1, 3)))).round(digits)
    values[1:][random.random(values[1:].shape) < 0.1] = np.nan
    frame = pd.DataFrame(values, index).add_prefix("p").add_suffix(" [kW]")

    group, decimal = draw(st.sampled_from([("", "."), ("", ","), ",.", ".,", " ,", "'."]))
    marks, gap = str.maketrans({",": group, ".": decimal}), draw(st.sampled_from(["", "-", "n/a"]))
    forms = [draw(st.sampled_from(DATES)), draw(st.sampled_from(CLOCKS))]
    separator = draw(st.sampled_from(",;\t|"))
    if digits == 0 and group in (".", ","):
        separator = ";"  # as "1.234" between commas, whole thousands would rightly be a fraction
        assume(group == "." or "." not in forms[0])
    forms = forms if draw(st.booleans()) else [" ".join(forms)]
    rows = [
        [time.strftime(form) for form in forms]
        + [gap if np.isnan(v) else f"{v:,.{digits}f}".translate(marks) for v in row]
        for time, row in zip(index, values, strict=True)
    ][:: draw(st.sampled_from([1, -1]))]
    header = [["Date", "Time"][: len(forms)] + list(frame)]
    titles = draw(st.lists(st.sampled_from([[], ["Export"], ["Meter", "12"], ["Of", "1.1.2020"]])))
    footer = draw(st.sampled_from([[], [["Total", "12"]], [[], ["(c) 2024, a publisher"]]]))
    csv.writer(
        text := io.StringIO(),
        delimiter=separator,
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
    ).writerows(titles + header + rows + footer)
    return frame, text.getvalue(), {"decimal": decimal, "day_first": forms[0][1] != "m"}


@quick
@given(exports())
def test_an_export_is_read_right_or_asked_about(read, export):
    frame, text, answers = export
    try:
        got = read(text).frame
    except InputError as error:
        assert "--decimal" in str(error) or "--day-first" in str(error)
        got = read(text, **answers).frame
    assert (list(got), list(got.index)) == (list(frame), list(frame.index))
    np.testing.assert_array_equal(got, frame)


SCRAPS = ['"', ",", ";", "\n", "\t", " ", "-", ":", ".", "0", "9", "e9", "Z", "+01", "#", "\0", "é"]


@quick
@given(exports(), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.sampled_from(SCRAPS))))
def test_a_damaged_export_never_crashes(read, export, edits):
    text = export[1]
    for share, length, scrap in edits:
        at = int(share * len(text))
        text = text[:at] + scrap + text[at + length :]
    assert_sound_or_refused(read, text)


@quick
@given(st.binary() | st.text('0123456789,;:-./ \n"aT', max_size=80))
def test_noise_never_crashes(read, noise):
    assert_sound_or_refused(read, noise)


def assert_sound_or_refused(read, text):
    try:
        frame = read(text).frame
    except InputError as error:
        assert "in.csv: " in str(error)
        assert "\n" not in str(error)
        return
    assert frame.index.is_unique
    assert frame.index.is_monotonic_increasing
    assert not np.isinf(frame.to_numpy()).any()
