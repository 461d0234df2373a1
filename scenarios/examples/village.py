"""The small grid that the examples share."""

from typing import Any

import mosaik
import pandapower


def start_grid(world: mosaik.World) -> tuple[Any, Any]:
    """The far bus of a village feeder, and the external grid that supplies it."""
    net = pandapower.create_empty_network()
    near, far = pandapower.create_buses(net, 2, vn_kv=0.4)
    pandapower.create_ext_grid(net, near)
    pandapower.create_line(net, near, far, length_km=0.3, std_type="NAYY 4x150 SE")
    children = world.start("Grid", step_size=900).Grid(net=net).children_dict
    return children[f"Bus-{far}"], children["ExternalGrid-0"]
