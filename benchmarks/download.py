"""`python -m finestep.benchmarks.download --data DIR`: the control study's measured files."""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from http.client import HTTPException
from io import BytesIO
from pathlib import Path
from typing import Annotated
from urllib.request import urlopen

import numpy as np
import pandas as pd
import typer

from finestep.adapters.faults import plain_errors
from finestep.adapters.grid.feeder import YEAR
from finestep.adapters.output.folder import prepare_folder
from finestep.resamplers import InputError
from finestep.resamplers.core import atomic_path, track

from .setting import PRICE_FILE, PV_FILE

GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class RemoteFile:
    folder: str  # OWNER/REPOSITORY/COMMIT/FOLDER
    files: tuple[str, ...]
    convert: Callable[..., pd.DataFrame]  # takes a table for each file
    sha256: str  # of the converted values: see `digest`
    credit: str


def plants(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """The rows follow each other without a gap, whatever the local clock does."""
    values = pd.DataFrame({"plant_a_kw": a["Generation_kW"], "plant_b_kw": b["Generation_kW"]})
    start = pd.Timestamp("2019-01-01", tz="Europe/Zurich")
    return values.set_axis(pd.date_range(start, periods=len(values), freq="15min"))


def prices(table: pd.DataFrame) -> pd.DataFrame:
    """Every local day has 24 rows, so the doubled autumn hour repeats its price."""
    hours = YEAR[YEAR.minute == 0]
    local = table["Price"].set_axis(pd.to_datetime(table.iloc[:, 0]))
    return local.reindex(hours.tz_localize(None)).set_axis(hours).to_frame("price_eur_per_mwh")


SOURCES = {
    PV_FILE: RemoteFile(
        "brauliobarahona/PV-Optimisation/cecf51656f8e163d473ef90230466ef7be23547a/data",
        ("A.csv", "B.csv"),
        plants,
        "066840a9780bcb4558115d548cf5a5b2a5807cfe9c4b39e142d05cd83445e071",
        "measured by AEW Energie AG",
    ),
    PRICE_FILE: RemoteFile(
        "tony-schumacher/epft/85ae77fb42f10cd4e523917197d6a6273c738781/datasets",
        ("DE.csv",),
        prices,
        "0c2b8c15050541f121303eacade8662b7e9f26c385069a046717c19854058677",
        "from epftoolbox, by Lago et al.",
    ),
}


def digest(table: pd.DataFrame) -> str:
    """Of the values in thousandths, so that no parser's last bit counts. A gap never matches."""
    thousandths = np.rint(1e3 * table.to_numpy(float))
    whole = np.nan_to_num(thousandths, nan=-1e18, posinf=-1e18, neginf=-1e18).astype("<i8")
    return sha256(whole.tobytes()).hexdigest()


def fetch(source: RemoteFile, mirror: str) -> pd.DataFrame:
    folder, files = f"{mirror.rstrip('/')}/{source.folder}", []
    for name in source.files:
        try:
            with urlopen(f"{folder}/{name}", timeout=30) as answer:
                files.append(BytesIO(answer.read()))
        except (OSError, HTTPException, ValueError) as error:
            raise InputError(
                f"{folder}/{name} cannot be downloaded ({error}). Check the connection, or give "
                "--mirror."
            ) from error
    try:
        table = source.convert(*map(pd.read_csv, files))
        if digest(table) != source.sha256:
            raise ValueError("their checksum differs")
    except (KeyError, ValueError) as error:
        raise InputError(
            f"The files in {folder} are not those of the published tables ({error}). Try again, "
            "or give another --mirror."
        ) from error
    return table


def main(
    data: Annotated[Path, typer.Option(envvar="FINESTEP_DATA", help="The folder to fill.")],
    mirror: Annotated[
        str, typer.Option(help="A server that has GitHub's OWNER/REPOSITORY/COMMIT/PATH.")
    ] = GITHUB,
) -> None:
    """Download, check and convert the PV and price files. One that is there already stays."""
    with plain_errors():
        for name, source in track(SOURCES.items(), "Downloading", len(SOURCES)):
            if (path := data / f"{name}.csv.gz").exists():
                print(f"Kept {path}. Delete it to download it again.")
                continue
            prepare_folder(path.parent, "--data")
            table = fetch(source, mirror).tz_convert("UTC")
            with atomic_path(path) as scratch:
                table.to_csv(scratch, index_label="time", date_format="%Y-%m-%dT%H:%M:%SZ")
            print(f"Wrote {path}, {source.credit}")


if __name__ == "__main__":
    typer.run(main)
