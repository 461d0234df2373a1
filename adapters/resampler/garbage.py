"""Keeping Python's garbage collector from slowing a large world down.

In each step, mosaik makes some dicts for each entity and frees them again. The collector starts
after a fixed number of new objects, so with thousands of entities it runs many times a step, finds
nothing, and takes a share of the time that grows with the world.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_PER_ENTITY = 20


@contextmanager
def collecting_less_often(entities: int) -> Iterator[None]:
    """Within the block, the collector waits for as many more objects as these entities need.

    Several simulators may enter and leave in any order. A collector that is off stays off.
    """
    more = _OBJECTS_PER_ENTITY * entities if gc.get_threshold()[0] else 0
    gc.set_threshold(gc.get_threshold()[0] + more)
    try:
        yield
    finally:
        if (now := gc.get_threshold()[0]) > more:
            gc.set_threshold(now - more)
