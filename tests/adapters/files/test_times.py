"""Dates, labels and clock changes. The truth is a range in UTC, written out by pandas."""

import numpy as np
import pandas as pd
import pytest

from finestep.resamplers import InputError

SPRING, AUTUMN = "2024-03-30", "2024-10-26"


def local(day, step="15min", zone="Europe/Berlin", days=3):
    end = pd.Timestamp(day) + pd.Timedelta(days=days)
    return pd.date_range(day, end, freq=step, tz=zone, inclusive="left")


def lines(stamps, values=None):
    values = numbers(stamps) if values is None else values
    return [f"{stamp},{value}\n" for stamp, value in zip(stamps, values, strict=True)]


def text(rows, header="time,load_kw\n"):
    return header + "".join(rows)


def numbers(stamps):
    return [1 + n * 37 % 101 for n in range(len(stamps))]


def assert_reads(reading, truth, label="start"):
    assert list(reading.frame.index) == list(truth)
    assert reading.frame.iloc[:, 0].tolist() == numbers(truth)
    assert set(reading.labels.values()) == {label}


@pytest.mark.parametrize("day", [SPRING, AUTUMN])
@pytest.mark.parametrize("step", ["15min", "1h"])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "Europe/Helsinki"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_clock_change_shows_the_zone(read, day, step, zone, order):
    truth = local(day, step, zone)
    assert_reads(read(text(lines(truth.tz_localize(None))[::order])), truth)


@pytest.mark.parametrize("day", ["2024-03-09", "2024-11-02"])
def test_an_american_clock_change_needs_the_zone(read, day):
    truth = local(day, "1h", "America/Chicago")
    file = text(lines(truth.tz_localize(None)))
    with pytest.raises(InputError, match="--tz"):
        read(file)
    assert_reads(read(file, tz="America/Chicago"), truth)


@pytest.mark.parametrize("tz", [None, "Europe/Berlin"])
def test_a_doubled_hour_that_was_sorted(read, tz):
    truth = local(AUTUMN)
    rows = sorted(lines(truth.tz_localize(None)), key=lambda row: row[:19])
    assert_reads(read(text(rows), tz=tz), truth)


def test_a_doubled_hour_of_equal_values_is_no_overlap(read):
    truth = local(AUTUMN)
    got = read(text(lines(truth.tz_localize(None), [0] * len(truth)))).frame
    assert list(got.index) == list(truth)


@pytest.mark.parametrize("first", [104, 106, 109])
def test_a_file_that_begins_in_the_doubled_hour(read, first):
    truth = local(AUTUMN)[first:]
    assert_reads(read(text(lines(truth.tz_localize(None))), tz="Europe/Berlin"), truth)


@pytest.mark.parametrize("padding", ["", "0", "-"])
@pytest.mark.parametrize("tz", [None, "Europe/Berlin"])
def test_a_padded_skipped_hour(read, padding, tz):
    truth = local(SPRING)
    skipped = pd.date_range("2024-03-31 02:00", periods=4, freq="15min")
    rows = sorted(lines(truth.tz_localize(None)) + lines(skipped, [padding] * 4))
    assert_reads(read(text(rows), tz=tz), truth)


@pytest.mark.parametrize("day", [SPRING, AUTUMN])
@pytest.mark.parametrize("step", ["15min", "1h"])
@pytest.mark.parametrize("clock", ["of the start", "of the end"])
def test_end_labels_in_local_time(read, day, step, clock):
    starts, length = local(day, step), pd.Timedelta(step)
    by_start, by_end = starts.tz_localize(None) + length, (starts + length).tz_localize(None)
    file = text(lines(by_start if clock == "of the start" else by_end))
    assert_reads(read(file, tz="Europe/Berlin", label="end"), starts + length, "end")
    if step == "15min":
        assert_reads(read(file), starts + length, "end")


def test_standard_time_all_year_stays_as_it_is(read):
    truth = local(SPRING, zone=None)
    assert_reads(read(text(lines(truth))), truth)
    assert_reads(read(text(lines(truth)), tz="+01:00"), truth.tz_localize("Etc/GMT-1"))
    with pytest.raises(InputError, match=r"Line 106 .* 02:00.*skip.*--tz \+01:00"):
        read(text(lines(truth)), tz="Europe/Berlin")


def test_a_night_of_zeros_is_no_clock_change(read):
    truth = local(SPRING, zone=None)
    got = read(text(lines(truth, 1 * (truth.hour > 6)))).frame
    assert list(got.index) == list(truth)


def test_one_of_many_holes_is_no_clock_change(read):
    truth = local(SPRING, "1h", None).delete([5, 26, 40, 50])
    assert_reads(read(text(lines(truth))), truth)


@pytest.mark.parametrize(
    "form", ["%Y-%m-%dT%H:%M:%S%z", "%d.%m.%Y %H:%M %Z", "%Y-%m-%d %H:%M UTC%z"]
)
def test_offsets_in_the_stamps(read, form):
    truth = local(AUTUMN)
    reading = read(text(lines(truth.strftime(form))))
    assert_reads(reading, truth)
    assert str(reading.frame.index.tz) == "Europe/Berlin"


def test_a_negative_offset_is_no_span(read):
    truth = local("2024-11-02", "1h", "America/Denver")
    assert_reads(read(text(lines(truth))), truth)


def test_a_span_is_no_negative_offset(read):
    truth = local("2024-01-05", "1h", None)
    assert_reads(
        read(text(lines([f"{t:%Y-%m-%d %H:%M}-{t.hour + 1:02}:00" for t in truth]))), truth
    )


@pytest.mark.parametrize(
    ("header", "zone"),
    [
        ("Time (CET/CEST),load\n", "Europe/Berlin"),
        ("time_utc,load\n", "UTC"),
        ("HourUTC,load\n", "UTC"),
        ("Time (EST),load\n", "America/New_York"),
        ("Date (GMT+1),load\n", "Etc/GMT-1"),
        ("Time zone: Europe/Lisbon\ntime,load\n", "Europe/Lisbon"),
        ("# All times in UTC\ntime,load\n", "UTC"),
        ("lat,utc_offset_seconds,timezone\n52.5,3600,Europe/Berlin\n\ntime,load\n", "Etc/GMT-1"),
        ("Exported at 10:00 UTC\ntime,load\n", None),
        ("timestamp (estimated),load\n", None),
    ],
)
def test_a_zone_that_the_file_states(read, header, zone):
    truth = local("2024-07-01", "1h", zone)
    assert_reads(read(text(lines(truth.tz_localize(None)), header)), truth)


def test_stamps_in_utc_are_converted_to_the_given_zone(read):
    truth = local(SPRING, "1h", "UTC")
    for file in text(lines(truth)), text(lines(truth.tz_localize(None)), "utc,load\n"):
        reading = read(file, tz="Europe/Berlin")
        assert_reads(reading, truth)
        assert str(reading.frame.index.tz) == "Europe/Berlin"


@pytest.mark.parametrize("per_second", [1, 1000])
def test_unix_time(read, per_second):
    truth = local(SPRING, "1h", "UTC")
    assert_reads(read(text(lines([int(t.timestamp()) * per_second for t in truth]))), truth)


@pytest.mark.parametrize("day", [SPRING, AUTUMN])
def test_numbered_periods_count_elapsed_time(read, day):
    starts = local(day, "30min", "Europe/London")
    periods = (starts - starts.normalize()) // pd.Timedelta("30min") + 1
    stamps = [f"{t:%Y-%m-%d},{n}" for t, n in zip(starts, periods, strict=True)]
    file = text(lines(stamps), "date,settlement period,load\n")
    with pytest.raises(InputError, match="--tz"):
        read(file)
    assert_reads(read(file, tz="Europe/London"), starts + pd.Timedelta("30min"), "end")


def test_24_00_ends_its_day(read):
    starts = local("2024-01-31", "1h", None)
    file = text(lines([f"{t:%d.%m.%Y} {t.hour + 1:02}:00" for t in starts]))
    assert_reads(read(file), starts + pd.Timedelta("1h"), "end")


def test_a_header_may_give_the_label(read):
    truth = local("2024-01-31", "1h", None)
    assert_reads(read(text(lines(truth), "Interval Ending,load\n")), truth, "end")


def test_the_end_of_a_span_on_request(read):
    starts = local("2024-01-31", "1h", None)
    file = text(lines([f"{t} - {t + pd.Timedelta('1h')}" for t in starts]))
    assert_reads(read(file, label="end"), starts + pd.Timedelta("1h"), "end")


@pytest.mark.parametrize(
    ("form", "day_first"), [("%d/%m/%Y %H:%M", True), ("%m/%d/%Y %H:%M", False)]
)
def test_day_or_month_first(read, form, day_first):
    two_days = local("2024-03-04", "1h", None, days=2)
    assert_reads(read(text(lines(two_days.strftime(form)))), two_days)
    one_day = text(lines(two_days[:24].strftime(form)))
    with pytest.raises(InputError, match=r"Line 2: .*--day-first or --month-first"):
        read(one_day)
    assert_reads(read(one_day, day_first=day_first), two_days[:24])


def test_twelve_months_may_be_twelve_days(read):
    months = pd.date_range("2024-01-01", periods=12, freq="MS")
    file = text(lines(months.strftime("%d/%m/%Y")))
    with pytest.raises(InputError, match="--day-first"):
        read(file)
    assert str(read(file, day_first=True).step) == "1MS"
    assert str(read(file, day_first=False).step) == "1D"


@pytest.mark.parametrize("form", ["%Y-%m", "%b %Y", "%m/%Y", "%Y-%m-%d"])
def test_months(read, form):
    ends = pd.date_range("2024-01-31", periods=5, freq="ME")
    assert_reads(read(text(lines(ends.strftime(form)))), ends - pd.offsets.MonthBegin())


@pytest.mark.parametrize("label", [None, "end"])
def test_a_meter_read_at_the_end_of_each_month(read, label):
    ends = pd.date_range("2024-01-31", periods=4, freq="ME")
    reading = read(text(lines(ends, [10, 20, 40, 80]), "date,counter\n"), label=label)
    use = reading.differences().relabelled("start").frame["counter"]
    assert dict(zip(use.index.month, use, strict=True)) == {2: 10, 3: 20, 4: 40}


def test_a_typical_year_is_one_year(read):
    truth = pd.date_range("1990-01-01", "1990-12-31 18:00", freq="6h")
    picked = [t.replace(year=2005 + t.month * 7 % 11) for t in truth]
    assert_reads(read(text(lines(picked))), truth)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("midnight", ["00:00", "23:59", "23:59:59"])
@pytest.mark.parametrize("day", ["%Y-%m-%d ", "%d.%m.%Y "])
def test_a_midnight_under_the_date_that_it_ends(read, day, midnight, order):
    starts = local("2024-01-20", zone=None)
    ends = starts + pd.Timedelta("15min")
    stamps = starts.strftime(day) + ends.strftime("%H:%M").str.replace("00:00", midnight)
    assert_reads(read(text(lines(stamps)[::order])), ends, "end")


def test_a_season_that_is_named_only_in_the_doubled_hour(read):
    truth = local(AUTUMN)
    for form in ("%d.%m.%Y %H:%M (%Z)", "%d.%m.%Y 2{}:%M"):
        stamps = [
            t.strftime(
                form.format("A" if t.dst() else "B")
                if (t.day, t.hour) == (27, 2)
                else "%d.%m.%Y %H:%M"
            )
            for t in truth
        ]
        assert_reads(read(text(lines(stamps))), truth)


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("time,load\n", "%d.%m.%Y %H:%M - %d.%m.%Y %H:59 (CET/CEST)"),
        ("time,load\n", "%Y-%m-%dT%H:%M[Europe/Berlin]"),
        ("date,time,Zeitzone,load\n", "%d.%m.%Y,%H:%M,%Z"),
    ],
)
def test_a_zone_beside_the_stamps(read, header, form):
    truth = local("2024-07-01", "1h")
    assert_reads(read(text(lines(truth.strftime(form)), header)), truth)


def test_a_stamp_off_the_step_is_named(read):
    rows = lines(local("2024-01-05", "1h", None))
    rows[30] = rows[30].replace(":00:00", ":20:00")
    with pytest.raises(InputError, match=r"Line 32: .* off the step of 1h"):
        read(text(rows))


@pytest.mark.parametrize("fine_days", [0.25, 9])
def test_a_step_that_changes_is_not_taken_for_gaps(read, fine_days):
    fine = local("2024-01-08", "15min", None, fine_days)
    file = text(lines(local("2024-01-05", "1h", None).append(fine)))
    with pytest.raises(InputError, match="finestep resample"):
        read(file)
    assert np.isnan(read(file, step="15min").gapless().iloc[1, 0])


def test_an_unknown_zone(read):
    with pytest.raises(InputError, match="'Berlin' is not a time zone"):
        read(text(lines(local(SPRING))), tz="Berlin")


@pytest.mark.parametrize("header", ["hour,p", ",0", "time_step,0"])
@pytest.mark.parametrize(
    ("numbers", "first", "label"),
    [
        (range(8760), "1990-01-01 00:00", "start"),
        (range(1, 8785), "1992-01-01 01:00", "end"),
        (range(48, 72), "1990-01-03 00:00", "start"),
    ],
)
def test_numbered_rows_count_from_the_start_of_a_year(read, header, numbers, first, label):
    values = np.arange(len(numbers)) % 7 + 0.5
    file = "".join([f"{header}\n", *lines(numbers, values)])
    with pytest.raises(InputError, match=r"only numbered.*--step 1h"):
        read(file)
    reading, name = read(file, step="1h"), header.split(",")[1]
    assert reading.frame.index.equals(pd.date_range(first, periods=len(numbers), freq="h"))
    assert reading.labels == {name: label}
    assert reading.frame[name].tolist() == values.tolist()


def test_a_header_alone_has_no_rows(read):
    with pytest.raises(InputError, match="It has no rows"):
        read("time,House 2 [kW]\n")
