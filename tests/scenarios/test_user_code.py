import subprocess
import sys

import pytest

from finestep.resamplers import InputError
from finestep.scenarios.user_code import is_random, load_user_code


def test_a_package_on_an_added_path_stays_installed_and_a_neighbour_travels(tmp_path):
    """As with SciPy behind a `.pth` file: such packages hold things that cannot be pickled."""
    site = tmp_path / "elsewhere"
    (site / "locked-1.0.dist-info").mkdir(parents=True)
    (site / "locked.py").write_text("import threading\nLOCK = threading.Lock()\n", "utf-8")
    (tmp_path / "beside.py").write_text("FACTOR = 4\n", "utf-8")
    code = "import beside, locked\ndef f():\n    return beside.FACTOR, locked.LOCK.locked()\n"
    (tmp_path / "mine.py").write_text(code, "utf-8")
    script = f"""
import sys
from pathlib import Path
from finestep.scenarios.user_code import load_user_code
sys.path.append({str(site)!r})
code = load_user_code({f"{tmp_path}/mine.py:f"!r})
del sys.modules["beside"]
Path({str(tmp_path / "beside.py")!r}).unlink()
assert code.fresh()() == (4, False)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_annotation_that_only_a_type_checker_knows_gives_no_traceback(tmp_path):
    code = "def f(coarse: DataFrame, to, seed): ...\n"
    exec(code, names := {})
    assert is_random(names["f"])
    (tmp_path / "typed.py").write_text(code, "utf-8")
    with pytest.raises(InputError, match=r"'DataFrame' is not defined.*in quotes"):
        load_user_code(f"{tmp_path}/typed.py:f")
