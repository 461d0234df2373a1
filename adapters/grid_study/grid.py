"""A net with its profiles, as the study needs it."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers import InputError, downsample

from ..files.names import listing
from ..grid.network import Network
from ..grid.profiles import CONSTANT, SIGNS, Key, net_profiles
from ..grid.reading import network_of, read_net
from ..grid.times import only_numbered, regular_times
from ..grid.whole import WholeNet
from . import layout, parts, sizes
from .columns import match_columns
from .options import MW_PER_UNIT, Options, Tell, duration
from .profiles import Profiles

ELEMENT_SIGNS = SIGNS | {"storage": 1}
_QUARTERS_OF_A_YEAR = (365 * 96, 366 * 96)


@dataclass(frozen=True)
class Grid:
    """Plain tables, which can travel to a worker."""

    network: Network | WholeNet
    watched: pd.DataFrame  # see `parts.watched_of`
    powers: pd.DataFrame  # see `NetProfiles`, and `sizes.with_sizes`
    profiles: pd.DataFrame  # at their own step, with CONSTANT
    links: pd.DataFrame  # see `parts.links_of`
    places: pd.DataFrame  # see `layout.places_of`

    @property
    def is_slow(self) -> bool:
        """Whether pandapower has to solve each step."""
        return isinstance(self.network, WholeNet)


def read_grid(net: Any, profiles: Profiles | None, options: Options, tell: Tell) -> Grid:
    """Read and check all input. `tell` gets each doubt that does not stop the study."""
    if isinstance(net, str | os.PathLike):
        net = read_net(os.fspath(net))
    if not hasattr(net, "ext_grid"):
        raise InputError("`net` is no pandapower net. Give one, its JSON file, or a simbench code.")
    given: dict[Key, tuple[str, float]] = {}
    columns = pd.DataFrame()
    if profiles is not None:
        given, columns = match_columns(net, ELEMENT_SIGNS, profiles, options, tell)
    own = net_profiles(net, ELEMENT_SIGNS, given)
    if own.unused:
        tell(f"These profiles of the net match no element: {listing(own.unused, 10)}.")

    powers = own.powers.copy()
    played = ~powers.relative & powers.profile.isin(own.profiles.columns)
    powers.loc[played, ["p_kw", "q_kvar"]] *= MW_PER_UNIT[options.unit or "MW"]
    powers.loc[powers.element == "storage", "kind"] = "storage"
    powers = sizes.with_sizes(net, powers)
    steady = powers.name[(powers.profile == CONSTANT) & (powers.p_kw != 0)]
    joined = _joined(_timed(own.profiles, columns, options, tell), columns)
    if joined.columns.intersection(powers.profile).empty:
        raise InputError(
            "No supplied element of this grid has a profile. Give a file as `profiles`, or save "
            "the net with simbench's `net.profiles`, or with a ConstControl for each element."
        )
    if len(steady):
        tell(f"These have no profile, and keep their power: {listing(list(steady), 10)}.")
    joined = joined.assign(**{CONSTANT: 1.0})[powers.profile.unique()]

    usual = sizes.usual_levels(joined)[powers.profile].to_numpy()
    usual_powers = powers.assign(p_kw=powers.p_kw * usual, q_kvar=powers.q_kvar * usual)
    sizes.check_units(net, usual_powers, options.unit, tell)
    network = network_of(net, usual_powers)
    if isinstance(network, WholeNet):
        tell(
            f"{network.reason} So pandapower solves each step, which is hundreds of times "
            "slower. Fewer `draws`, more `workers` or a shorter span help."
        )
    watched = parts.watched_of(net, options.voltage_pu, options.loading_percent)
    links = parts.links_of(net)
    return Grid(network, watched, powers, joined, links, layout.places_of(net, links))


def _timed(
    profiles: pd.DataFrame, columns: pd.DataFrame, options: Options, tell: Tell
) -> pd.DataFrame:
    """The net's own profiles, on a regular clock. Numbered rows take the times of `columns`."""
    if profiles.empty:
        return profiles
    if only_numbered(profiles.index) and len(profiles) == len(columns):
        return profiles.set_axis(regular_times(columns.index, pd.Timedelta(columns.index.freq)))
    fine = options.coarse is not None or len(profiles) in _QUARTERS_OF_A_YEAR
    step = options.step or ("15min" if fine else "1h")
    if only_numbered(profiles.index) and options.step is None:
        tell(f"The profiles' rows have no times, and count as {step} each. If not, give `step`.")
    return profiles.set_axis(regular_times(profiles.index, duration(step, "`step`")))


def _joined(own: pd.DataFrame, columns: pd.DataFrame) -> pd.DataFrame:
    """The user's columns and, at their times, the net's profiles that they have not replaced."""
    if own.empty or columns.empty:
        return columns if own.empty else own
    if own.index.freq < columns.index.freq:
        own = downsample(own, columns.index.freq)
    times = columns.index
    if times.tz is None:  # as for the net's own
        times = regular_times(times, pd.Timedelta(times.freq))
    kept = own.reindex(times)
    if own.index.freq != times.freq or np.isnan(kept.to_numpy()).any():
        raise InputError(
            f"The net's profiles {listing(list(own), 5)} do not have the times of `profiles`. Give "
            "their elements a column too, or both the same span and step."
        )
    return columns.set_axis(times).join(kept)
