"""AEMO's NEM12 meter data: a row for each day, in market time, which is UTC+10 all year."""

import re

import pandas as pd

from finestep.resamplers import InputError

from ..table.sheet import Sheet
from .facts import Facts, as_written, standard_time

_TITLE = ["NEM12"]


def parse(text: str) -> Sheet | None:
    lines = as_written(text, "100(?=.{1,4}NEM12)|200(?=.*\\s+300.\\d{8}\\W)")
    if not lines:
        return None
    from nemreader import NEMFile

    # nemreader reads optional cells by their position.
    lines = [f"{line},,,,," for line in lines]
    _check_days(lines)
    try:
        meters = NEMFile("", strict=False).parse_nem_file(lines).readings
    except (ValueError, AttributeError, IndexError) as error:
        raise InputError(f"It is no whole NEM12 file ({error}). Fetch it again.") from error
    rows = [
        (row.t_start, row.t_end, f"{nmi} {channel}", row.uom, row.read_value)
        for nmi, channels in meters.items()
        for channel, readings in channels.items()
        for row in readings
        if row.quality_method != "N"  # null data is written as 0
    ]
    if not rows:
        raise InputError("It has no NEM12 intervals. Check the export that gave it.")
    frame = pd.DataFrame(rows, columns=["start", "end", "channel", "unit", "value"])
    # A later record of a day replaces an earlier one.
    frame = frame.drop_duplicates(["start", "channel"], keep="last").astype({"value": float})
    if frame["channel"].nunique() == 1:
        frame = frame.rename(columns={"value": frame.pop("channel").iloc[0]})
    return Sheet.of_frame(frame, 1, [_TITLE], keys=["channel"] if "channel" in frame else [])


def _check_days(lines: list[str]) -> None:
    """nemreader would skip a short day, cut a long one, and take text for a gap."""
    count = 0
    for line in lines:
        cells = line.split(",")
        if cells[0] == "200" and len(cells) > 8 and cells[8].isdigit():
            count = 1440 // max(int(cells[8]), 1)
        elif cells[0] == "300" and not re.match(rf"300,\d+,([-+\d.Ee]*,){{{count}}}[A-Z]", line):
            raise InputError(
                f"The NEM12 day {''.join(cells[1:2])} does not have the {count} numbers and the "
                "quality flag that its 200 record announces. Fetch the file again."
            )


def describe(sheet: Sheet) -> Facts | None:
    if sheet.titles != [_TITLE]:
        return None
    return Facts(label="start", zone=standard_time(10))
