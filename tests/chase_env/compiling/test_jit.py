"""What we rely on in Numba beyond its manual: the private `_cache` and `_nrt`, and calls without the dispatcher."""

import errno
import importlib
import inspect
import sys

import numba
import numpy as np
import pytest
from numba.core.caching import IndexDataCacheFile

from chase_env.compiling import jit
from tests.processes import posix_only

SOURCE = """
from chase_env.compiling.jit import compiled
from constants import STEP

@compiled
def step(x):
    return x + STEP
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """The function, as a new process would find it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")  # Beside the source, whatever NUMBA_CACHE_DIR says.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "stepping.py").write_text(SOURCE)

    def load(step=1):
        (tmp_path / "constants.py").write_text(f"STEP = {step}")
        jit._digest_of_sources.cache_clear()
        for name in ("stepping", "constants"):
            sys.modules.pop(name, None)
        return importlib.import_module("stepping").step

    return load


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_an_emptied_file_costs_one_compilation(fresh, tmp_path, suffix):
    fresh()(1)
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(b"")
    for hits in (0, 1):
        step = fresh()
        assert (step(1), sum(step.stats.cache_hits.values())) == (2, hits)


def test_a_full_disk_is_not_fatal(fresh, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    assert fresh()(1) == 2


def test_a_constant_from_another_file_is_compiled_in_afresh(fresh):
    assert (fresh(1)(1), fresh(5)(1)) == (2, 6)


def test_compiled_code_runs_without_reference_counting():
    """That is Numba's private option `_nrt`. If it is ever ignored, allocating will succeed."""
    assert numba.njit(lambda: np.zeros(3).size)() == 3
    with pytest.raises(Exception, match=r"NRT|nrt|allocat"):
        numba.njit(**jit.OPTIONS)(lambda: np.zeros(3).size)()


def test_a_direct_call_skips_the_dispatcher_also_from_the_cache(fresh):
    for _ in range(2):
        step = jit.direct(fresh(), 0)
        assert inspect.isbuiltin(step)
        assert step(41) == 42


def test_two_processes_that_compile_at_once_keep_their_code_apart(fresh, monkeypatch):
    """Each finds the index empty, and the first is the last to write it."""
    fresh()(1)
    with monkeypatch.context() as patch:
        patch.setattr(IndexDataCacheFile, "_load_index", lambda _: {})
        patch.setattr(IndexDataCacheFile, "_save_index", lambda *_: None)
        fresh()(np.complex128(1))
    step = fresh()
    assert (repr(step(1)), sum(step.stats.cache_hits.values())) == ("2", 1)


@posix_only
def test_an_editors_lock_link_is_no_source(fresh, tmp_path):
    (tmp_path / ".#stepping.py").symlink_to("someone@somewhere.123")
    assert fresh()(1) == 2
