"""From a wall clock to real time: the hour that spring skips and the one that autumn doubles."""

from dataclasses import dataclass
from datetime import timezone

import numpy as np
import pandas as pd

from finestep.resamplers import InputError
from finestep.resamplers.core import Array
from finestep.resamplers.timeseries import DAY_NS, nanoseconds, to_index

from .dates import HOUR_NS, NAT, usual_spacing
from .stamps import Stamps
from .zones import Zone, fixed_zone

# Europe changes its clocks at one instant, so the hour that is skipped tells the zone.
EUROPE = ("Europe/Berlin", "Europe/London", "Europe/Helsinki")
# Elsewhere several zones change at the same hour of their own clocks.
OVERSEAS = ("America/New_York", "Australia/Sydney", "Pacific/Auckland")
_BY_OFFSETS = (*EUROPE, *OVERSEAS, "America/Chicago", "America/Denver", "America/Los_Angeles")
# The share of other one-hour holes up to which one at the clock change is no accident.
CHANCE = 0.002
_GIVE_ZONE = "Name its zone, as in --tz Europe/Berlin or --tz America/Chicago."


@dataclass(frozen=True)
class Rows:
    """What the clock needs to know of a file's rows, oldest first."""

    stamps: Stamps
    lines: Array
    series: Array  # a number for each series of a long table
    used: Array  # whether a row holds anything but gaps and zeros


@dataclass(frozen=True)
class Placed:
    utc: Array  # NAT for the rows that pad a skipped hour
    zone: Zone | None
    label: str | None = None  # "end", where the clock change shows it
    inferred: bool = False


def place_rows(rows: Rows, tz: Zone | None, stated: list[Zone], label: str | None) -> Placed:
    """The rows' instants. `tz` is the user's zone, and `stated` are those the file may name."""
    stamps = rows.stamps
    if stamps.offsets is not None:
        utc = stamps.wall - stamps.offsets
        return Placed(utc, tz or stamps.zone or _zone_of_offsets(utc, stamps.offsets))
    if stated and (stated[0] == "UTC" or (tz and _keeps_offset(rows, stated[0]))):
        return Placed(_localize(stamps.counted, stated[0], True), tz or stated[0])
    zones = [tz] if tz else stated
    if stamps.elapsed is not None:
        if not zones:
            raise InputError(f"Its days have 23 or 25 hours, so it is in local time. {_GIVE_ZONE}")
        return Placed(_localize(stamps.wall, zones[0], True, True) + stamps.elapsed, zones[0])
    step = usual_spacing(stamps.wall)
    # Some meters stamp the end of an interval by the clock of its start: 02:00, then 03:15.
    shifts = [0, step] if label != "start" and 0 < step <= HOUR_NS else [0]
    if not zones:
        return _infer(rows, step, shifts, label)
    tries = [
        Placed(_instants(rows, zone, shift, step), zone, "end" if shift else None)
        for zone in zones
        for shift in shifts
    ]
    best = min(tries, key=lambda placed: _flaws(rows, placed.utc))
    if best.label and label != "end" and not _flaws(rows, tries[0].utc)[:2] > (0, 0):
        best = min(tries[:: len(shifts)], key=lambda placed: _flaws(rows, placed.utc))
    skipped = (best.utc == NAT) & rows.used
    if skipped.any():
        row = int(skipped.argmax())
        raise InputError(
            f"Line {rows.lines[row]} has a value at {pd.Timestamp(stamps.wall[row])}, a time that "
            f"the clocks in {best.zone} skip. If the file keeps one offset all year, give that, "
            "as in --tz +01:00 or --tz UTC."
        )
    return best


def _keeps_offset(rows: Rows, zone: Zone) -> bool:
    return isinstance(zone, timezone) and not _repeats(rows.series, rows.stamps.wall).any()


def _localize(wall: Array, zone: Zone, summer: bool, daily: bool = False) -> Array:
    skipped = "shift_forward" if daily else "NaT"
    index = to_index(wall, None).tz_localize(zone, np.full(len(wall), summer), skipped)
    return nanoseconds(index)


def _instants(rows: Rows, zone: Zone, shift: int, step: int) -> Array:
    wall = rows.stamps.wall - shift
    early, late = (_localize(wall, zone, summer, step >= DAY_NS) for summer in (True, False))
    utc, doubled = early.copy(), np.flatnonzero(early != late)
    nights = pd.DataFrame({"series": rows.series[doubled], "day": wall[doubled] // DAY_NS})
    for members in nights.groupby(["series", "day"]).indices.values():
        night = doubled[members]
        # The hour runs twice, or a sort has put its two passes side by side.
        second = pd.Index(wall[night]).duplicated()
        second |= np.maximum.accumulate(wall[night]) > wall[night]
        if not second.any() and wall[night[0]] == wall.min() and wall.max() > wall[night[-1]]:
            second[:] = True  # the file begins in the second pass
        utc[night] = np.where(second, late[night], early[night])
    return np.where(utc == NAT, NAT, utc + shift)


def _repeats(series: Array, stamps: Array) -> Array:
    return pd.DataFrame({"series": series, "stamp": stamps}).duplicated().to_numpy()


def _flaws(rows: Rows, utc: Array) -> tuple[int, int, int]:
    """Values at no real time, instants that come twice, and uneven spacings."""
    real = utc != NAT
    spacings = np.diff(np.unique(utc[real]))
    return (
        int((rows.used & ~real).sum()),
        int(_repeats(rows.series[real], utc[real]).sum()),
        int((spacings != usual_spacing(utc[real])).sum()),
    )


def _infer(rows: Rows, step: int, shifts: list[int], label: str | None) -> Placed:
    """The zone whose clock changes the stamps show, if any."""
    wall = rows.stamps.wall
    if not 0 < step <= HOUR_NS or (rows.used.all() and (np.diff(wall) == step).all()):
        return Placed(wall, None)
    holes = (np.diff(np.unique(wall[rows.used])) == step + HOUR_NS).sum()
    years = 1 + np.ptp(wall) // (365 * DAY_NS)
    rare = holes - years <= CHANCE * np.ptp(wall) / HOUR_NS
    # All these zones change early on a Sunday, and 4 January 1970 was one.
    near = np.flatnonzero((wall - 3 * DAY_NS) % (7 * DAY_NS) < 6 * HOUR_NS)
    nights = Rows(Stamps(wall[near], []), rows.lines[near], rows.series[near], rows.used[near])
    fits = [
        (zone, shift)
        for zone in (EUROPE + OVERSEAS if len(near) else ())
        for shift in shifts
        if _shows_change(nights, zone, shift, step, rare)
    ]
    if label != "end" and wall.min() % DAY_NS != step:
        fits = [fit for fit in fits if not fit[1]] or fits
    if not fits:
        return Placed(wall, None)
    zone, shift = fits[0]
    if len({zone for zone, _ in fits}) > 1 or zone in OVERSEAS:
        raise InputError(
            "It skips or doubles an hour when the clocks change, so it is in local time, and "
            f"several zones fit. {_GIVE_ZONE}"
        )
    return Placed(_instants(rows, zone, shift, step), zone, "end" if shift else None, True)


def _shows_change(rows: Rows, zone: Zone, shift: int, step: int, trust_holes: bool) -> bool:
    wall, utc = rows.stamps.wall, _instants(rows, zone, shift, step)
    real = utc != NAT
    if (rows.used & ~real).any():
        return False
    days = wall // DAY_NS
    before, after = _repeats(rows.series, wall), _repeats(rows.series, utc) & real
    if np.setdiff1d(days[before], days[after]).size:
        return True
    # A row of zeros pads the hour only if its neighbours are not zero as well.
    padded = np.isin(days, days[~real])
    shown = real & (rows.used | ~padded)
    instants, first = np.unique(utc[shown], return_index=True)
    jumps = (np.diff(instants) == step) & (np.diff(wall[shown][first]) == step + HOUR_NS)
    return trust_holes and bool(jumps.any())


def _zone_of_offsets(utc: Array, offsets: Array) -> Zone:
    """A zone that gives every stamp its offset, so that local days stay days."""
    if (offsets == offsets[0]).all():
        return fixed_zone(offsets[0])
    for zone in _BY_OFFSETS:
        if (nanoseconds(to_index(utc, zone).tz_localize(None)) == utc + offsets).all():
            return zone
    return "UTC"
