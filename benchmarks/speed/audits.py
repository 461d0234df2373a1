"""`finestep audit` and `finestep run` on a world's script, against that script on its own."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..setting import Setting
from .command import COMMAND
from .inputs import DAY, HUNDRED, THOUSAND
from .timing import TENTH, Row, compared, least_costs

PEER = "the world alone"
_WORLD = """import sys
from finestep.benchmarks.speed.worlds import run_world
run_world(None, int(sys.argv[1]), hours=24, down=True)"""
_LINKS = """source,source_attribute,destination,destination_attribute,from_step,to_step,kind,method
*,*,*,*,900,3600,mean,previous"""


def rows(setting: Setting) -> Iterator[Row]:
    entities = setting.pick({DAY: 1}, *[{DAY: 1, HUNDRED: 100, THOUSAND: 1000}] * 2)
    with tempfile.TemporaryDirectory() as folder:
        world, links, found = (Path(folder, name) for name in ("world.py", "links.csv", "out.csv"))
        world.write_text(_WORLD, encoding="utf-8")
        links.write_text(_LINKS, encoding="utf-8")
        ways = {
            "audit": [*COMMAND, "audit", str(world), "-o", str(found), "--"],
            "run": [*COMMAND, "run", str(world), "--links", str(links), "--"],
            PEER: [sys.executable, str(world)],
        }
        commands = {
            (name, size): [*words, str(count)]
            for name, words in ways.items()
            for size, count in entities.items()
        }
        costs = least_costs(commands, setting.pick(1, 3, 7), setting.pick(0.1, 3, 20))
    for (name, size), cost in costs.items():
        if name != PEER:
            shape = {"hours": 24, "series": entities[size]}
            yield compared(name, size, cost, PEER, costs[PEER, size]) | shape
            if size == THOUSAND:
                yield compared(name, size, cost, TENTH, costs[name, HUNDRED]) | shape
