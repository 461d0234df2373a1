"""A grid with its profiles."""

from dataclasses import dataclass, replace

import pandas as pd

from .network import Network
from .whole import WholeNet

ZONE = "Europe/Berlin"
YEAR = pd.date_range("2016-01-01", "2017-01-01", freq="15min", tz=ZONE, inclusive="left")
ELEMENTS = ["bus", "profile", "p_kw", "q_kvar", "kind", "is_pv"]
STORAGE = ["bus", "capacity_kwh", "power_kw", "min_kwh"]


@dataclass(frozen=True)
class Feeder:
    """Each element consumes its `p_kw` and `q_kvar` times its profile. Generation is negative."""

    network: Network | WholeNet
    elements: pd.DataFrame  # of ELEMENTS; `kind` is one of `kinds.KINDS`
    profiles: pd.DataFrame  # by quarter, one column each
    storage: pd.DataFrame  # of STORAGE; these follow no profile. `min_kwh` may be NaN

    def with_elements(self, elements: pd.DataFrame, profiles: pd.DataFrame | None = None) -> Feeder:
        """This feeder with other elements, and with only the profiles that they follow."""
        known = self.profiles if profiles is None else self.profiles.join(profiles)
        elements = elements[ELEMENTS].reset_index(drop=True)
        return replace(self, elements=elements, profiles=known[elements.profile.unique()])

    def by_bus(self, figure: str) -> pd.DataFrame:
        """(profiles, buses): "p_kw" or "q_kvar" where a profile is 1."""
        table = self.elements.groupby(["profile", "bus"])[figure].sum().unstack(fill_value=0.0)
        return table.reindex(self.profiles.columns, columns=self.network.buses, fill_value=0.0)

    @property
    def sizes_kw(self) -> pd.Series:
        """What the whole feeder consumes where a profile is 1."""
        return self.elements.groupby("profile").p_kw.sum()[self.profiles.columns]
