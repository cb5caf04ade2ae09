import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT


@pytest.mark.slow
def test_a_backport_installed_beside_us_does_not_hide_the_standard_library(tmp_path):
    installed = tmp_path / "site-packages"
    for package in ("agents", "chase_env"):
        shutil.copytree(ROOT / package, installed / package)
    (installed / "pathlib.py").write_text("raise ImportError('a backport')")
    code = f"""
import sys
sys.path.insert(next(at for at, entry in enumerate(sys.path) if "site-packages" in entry), {str(installed)!r})
from agents.isolation import pool
print(pool.__file__, list(pool.run_in_subprocesses(abs, [-3], 1)))
"""
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed == f"{installed}/agents/isolation/pool.py [(-3, 3)]\n"
