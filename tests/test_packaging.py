from configparser import ConfigParser
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_package_reaches_the_wheel():
    config = ConfigParser(interpolation=None)
    config.read(ROOT / "setup.cfg")
    found = {
        ".".join(("finestep", *path.parent.relative_to(ROOT).parts))
        for top in ("resamplers", "mpc", "adapters", "scenarios", "benchmarks")
        for path in (ROOT / top).rglob("*.py")
    }
    assert set(config["options"]["packages"].split()) == found
