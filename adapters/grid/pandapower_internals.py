"""All that finestep takes from pandapower's private parts.

`setup.cfg` admits only the releases on which `test_the_fast_flow_is_pandapowers` passes.
"""

from typing import Any

from finestep.resamplers.core import Array


def solved_case(net: Any) -> tuple[dict[str, Any], Array]:
    """The PYPOWER case of the net's last power flow, and the case's node of each bus index.

    The public `to_ppc` gives no such nodes, and drops the branches that are out of service.
    """
    return net._ppc, net._pd2ppc_lookups["bus"]
