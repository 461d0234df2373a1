"""Where each bus is drawn."""

import json
from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd


def places_of(net: Any, links: pd.DataFrame) -> pd.DataFrame:
    """`x` and `y` of each bus, to one scale: the net's if all buses have them, else a tree's."""
    points = {}
    for bus, geo in net.bus.get("geo", {}).items():
        with suppress(TypeError, ValueError, KeyError):
            x, y = map(float, json.loads(geo)["coordinates"][:2])
            points[bus] = x, y
    places = pd.DataFrame.from_dict(points, "index", float, ["x", "y"]).dropna()
    if len(places) < len(net.bus) or len(places.drop_duplicates()) < 2:
        return _as_tree(links[~links.is_open], [*net.ext_grid.bus, *net.bus.index])
    # No grid is this small in any unit but degrees, whose length depends on the latitude.
    if np.ptp(places.to_numpy(), axis=0).max() < 1 and places.y.abs().max() < 90:
        places["x"] *= np.cos(np.radians(places.y.mean()))
    return places


def _as_tree(links: pd.DataFrame, roots: list[int]) -> pd.DataFrame:
    """Each feeder runs down from its root, and each of its branches has a column of its own."""
    neighbours = defaultdict(list)
    for first, second in zip(links["first"], links["second"], strict=True):
        neighbours[first].append(second)
        neighbours[second].append(first)
    places: dict[int, tuple[int, int]] = {}
    seen, column = set(), 0
    for root in roots:
        waiting = [] if root in seen else [(root, 0)]
        seen.add(root)
        while waiting:
            bus, depth = waiting.pop()
            places[bus] = column, -depth
            children = [other for other in dict.fromkeys(neighbours[bus]) if other not in seen]
            seen.update(children)
            waiting += [(child, depth + 1) for child in reversed(children)]
            column += not children
    tree = pd.DataFrame.from_dict(places, "index", float, ["x", "y"])
    return tree / np.maximum(tree.abs().max(), 1)
