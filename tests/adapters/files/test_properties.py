"""Any file gives the right series or a clear error."""

import csv
import gzip
import io
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from finestep.resamplers import InputError

quick = settings(max_examples=6 * settings().max_examples)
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
    lines = st.sampled_from([[], ["Export"], ["Meter", "12"], ["Of", "1.1.2020"]])
    titles = draw(st.lists(lines, max_size=4))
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


FRAME = pd.DataFrame(
    {"p [kW]": np.arange(30) % 7 / 4}, pd.date_range("2024", periods=30, freq="h", name="time")
)


@cache
def packed(container):
    if container == "gzip":
        return gzip.compress(FRAME.to_csv().encode(), mtime=0)
    stream = io.BytesIO()
    if container == "xlsx":
        FRAME.to_excel(stream)
    else:
        FRAME.to_parquet(stream, write_page_checksum=True)
    return stream.getvalue()


@quick
@given(st.sampled_from(["gzip", "xlsx", "parquet"]), st.integers(0, 10**6), st.integers(0, 255))
def test_a_damaged_container_is_read_right_or_refused(read, container, at, flip):
    """A flip of 0 cuts the file off."""
    whole = packed(container)
    at %= len(whole)
    try:
        frame = read(whole[:at] + (bytes([whole[at] ^ flip]) + whole[at + 1 :]) * (flip > 0)).frame
    except InputError as error:
        assert "in.csv: " in str(error)
        assert "\n" not in str(error)
        return
    if container != "parquet" or flip == 0 or in_a_page(whole, at):
        np.testing.assert_array_equal(frame, FRAME)
        np.testing.assert_array_equal(frame.index, FRAME.index)


def in_a_page(parquet, at):
    """Parquet has checksums for its data, and none for the footer that describes it."""
    return at < len(parquet) - 8 - int.from_bytes(parquet[-8:-4], "little")


CELLS = {
    pa.float32(): st.floats(width=32),
    pa.int64(): st.integers(-(2**63), 2**63 - 1),
    pa.bool_(): st.booleans(),
    pa.string(): st.text("01,.-:aé ", max_size=5),
    pa.binary(): st.binary(max_size=3),
    pa.date32(): st.dates(),
    pa.time64("us"): st.times(),
    pa.duration("s"): st.integers(0, 10**6),
    pa.timestamp("us"): st.datetimes(),
    pa.timestamp("ms", "Europe/Berlin"): st.integers(-(10**14), 10**14),
    pa.timestamp("s", "Nowhere/Town"): st.integers(0, 10**9),
    pa.decimal128(9, 2): st.decimals(-999, 999, places=2),
    pa.list_(pa.int8()): st.lists(st.integers(0, 9), max_size=2),
    pa.null(): st.none(),
}


@quick
@given(st.data(), st.booleans(), st.lists(st.sampled_from(list(CELLS)), min_size=1, max_size=3))
def test_no_type_of_parquet_column_crashes(read, data, timed, types):
    columns = [pa.array(FRAME.index[:3])] * timed + [
        pa.array(data.draw(st.lists(st.none() | CELLS[kind], min_size=3, max_size=3)), kind)
        for kind in types
    ]
    stream = io.BytesIO()
    pq.write_table(pa.table(columns, ["time", "p", "", "p"][: len(columns)]), stream)
    assert_sound_or_refused(read, stream.getvalue())


def test_a_stamp_that_python_cannot_hold_is_named(read):
    ancient = pa.array([None, None, -(10**14)], pa.timestamp("ms", "Europe/Berlin"))
    stream = io.BytesIO()
    pq.write_table(pa.table({"time": FRAME.index[:3], "p": [1, 2, 3], "then": ancient}), stream)
    with pytest.raises(InputError, match=r"Line 3: '-1199.*'then'"):
        read(stream.getvalue(), columns="then")
