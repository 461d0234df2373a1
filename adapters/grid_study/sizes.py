"""The elements' ratings, and whether their profiles are of a size to match."""

from typing import Any

import numpy as np
import pandas as pd

from finestep.resamplers import InputError

from ..files.names import listing
from .options import Tell
from .parts import names_of

_OVER_OWN_SIZE = 30  # times its rating, or the power that the net states: halfway to 1,000
_OVER_BRANCHES = 2  # times what the branches at its bus carry
_NOTABLE_SHARE = 0.1  # of that. Below it, a tiny p_mw may be the last value of a time series


def with_sizes(net: Any, powers: pd.DataFrame) -> pd.DataFrame:
    """`powers` with each element's `name`, `stated_kw` and `rating_kw`, which may be NaN."""
    tables = {}
    for element in powers.element.unique():
        table = net[element].reindex(columns=["p_mw", "sn_mva", "max_p_mw"]).astype(float)
        table = 1e3 * table.mul(net[element].scaling, axis=0)
        limits_kw = table[["sn_mva", "max_p_mw"]]
        tables[element] = pd.DataFrame(
            {
                "name": names_of(net, element),
                "stated_kw": table.p_mw.abs(),
                "rating_kw": limits_kw[limits_kw > 0].min(axis=1),
            }
        )
    if not tables:
        raise InputError("This grid supplies no load and no generator. Add one.")
    return powers.join(pd.concat(tables), on=["element", "index"])


def usual_levels(profiles: pd.DataFrame) -> pd.Series:
    """A high level that each profile often has, and that a few wild values do not move."""
    levels = profiles.abs()
    return levels[levels > 0].quantile(0.75, interpolation="lower").fillna(0.0)


def check_units(net: Any, usual: pd.DataFrame, unit: str | None, tell: Tell) -> None:
    """Refuse `usual` powers that look a thousand times too large, unless `unit` was given."""
    usual_kw = usual.p_kw.abs() + usual.q_kvar.abs()
    carried_kw = _carried_kw(net).reindex(usual.bus).to_numpy()  # NaN where it is not known
    over_stated = (usual.stated_kw > 0) & (usual_kw > _OVER_OWN_SIZE * usual.stated_kw)
    suspect = (
        (usual_kw > _OVER_OWN_SIZE * usual.rating_kw)
        | (usual_kw > _OVER_BRANCHES * carried_kw)
        | (over_stated & ~(usual_kw < _NOTABLE_SHARE * carried_kw))
    )
    if not suspect.any():
        return
    finding = (
        f"The profiles of {listing(list(usual.name[suspect].unique()), 10)} often reach up to "
        f"{usual_kw[suspect].max() / 1e3:.4g} MW, far more than these elements or their lines are "
        "made for."
    )
    if unit is not None:
        tell(finding)
    elif usual.relative[suspect].all():
        raise InputError(
            f"{finding} They look like kW where MW are meant. A power is the element's p_mw times "
            'its column of `net.profiles`. Correct those, or confirm them with unit="MW".'
        )
    else:
        raise InputError(
            f'{finding} They look like kW where MW are meant. Give unit="kW", or confirm them '
            'with unit="MW".'
        )


def _carried_kw(net: Any) -> pd.Series:
    """By bus, the rating of its lines and transformers. Left out are those with other ways in."""
    line, trafo = net.line, net.trafo
    line_kv = net.bus.vn_kv[line.from_bus].to_numpy()
    line_kw = 1e3 * np.sqrt(3) * line_kv * line.max_i_ka * line.parallel
    trafo_kw = 1e3 * trafo.sn_mva * trafo.parallel
    ends = [line_kw.set_axis(line[end]) for end in ("from_bus", "to_bus")]
    ends += [trafo_kw.set_axis(trafo[end]) for end in ("hv_bus", "lv_bus")]
    couplers = net.switch[net.switch.et == "b"]
    others = [net.ext_grid.bus, couplers.bus, couplers.element, net.trafo3w.mv_bus]
    others += [net.trafo3w.lv_bus, net.impedance.from_bus, net.impedance.to_bus]
    carried_kw = pd.concat([end for end in ends if len(end)] or [line_kw]).groupby(level=0).sum()
    return carried_kw.drop(np.concatenate(others), errors="ignore")
