"""What a net's ratings say about each profile's highest fine value."""

import numpy as np
import pandas as pd

_SWITCHED = ["heat pump", "charger"]  # they are off, or at their rating
_RUN_AT_RATING = [*_SWITCHED, "pv", "wind"]  # for whole hours, as no home does
_SCALED_TO_PEAK = 0.995
_NEAR_PEAK = 0.6  # of p_mw. A profile that stays further below was not scaled to it
_ROUNDING = 1e-6


def headroom_of(powers: pd.DataFrame, coarse: pd.DataFrame) -> pd.DataFrame:
    """For each profile, how far fine values may pass its coarse peak.

    A rating that the coarse values already pass is none.

    Returns:
        `headroom`, which is infinite without a rating; and whether that limit `is_peak`, which
        the fine values reach. So it is for a device that switches, and for a load of
        simbench, whose `p_mw` is its highest value.
    """
    active = powers[powers.p_kw != 0]
    top = coarse.abs().max()[active.profile].to_numpy()
    # Where coarse values reach p_mw, they were scaled to it, and it says nothing of finer ones.
    states_limit = active.relative & ((top < _SCALED_TO_PEAK) | active.kind.isin(_RUN_AT_RATING))
    rooms = pd.DataFrame(
        {
            "rated": active.rating_kw / active.p_kw.abs() - top,
            "stated": np.where(states_limit, 1 - top, np.nan),
        }
    )
    rooms = rooms[rooms > -_ROUNDING].clip(lower=0)
    by_element = pd.DataFrame(
        {
            "headroom": rooms.min(axis=1),
            "is_peak": active.kind.isin(_SWITCHED)
            | (states_limit & (active.element == "load") & (top > _NEAR_PEAK)),
        }
    )
    limits = by_element.groupby(active.profile).agg({"headroom": "min", "is_peak": "any"})
    limits["headroom"] = limits.headroom.fillna(np.inf)
    limits["is_peak"] &= np.isfinite(limits.headroom)
    return pd.DataFrame(
        {
            "headroom": limits.headroom.reindex(coarse.columns, fill_value=np.inf),
            "is_peak": limits.is_peak.reindex(coarse.columns, fill_value=False),
        }
    )
