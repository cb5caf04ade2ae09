"""Sample run folders, and damage to do to them."""

from pathlib import Path

from hypothesis import strategies as st

from chase_env import InputError
from tests.conftest import FIXTURES

STORED_RUNS = [
    FIXTURES / "format-1" / "ppo",
    FIXTURES / "format-2" / "tabular",
    FIXTURES / "format-3" / "field",
    FIXTURES / "format-3" / "memory",
]


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*.*")}


def cut_or_spoil(data, content):
    """Damage that leaves no other well-formed number behind, which no reader could tell from the true one."""
    at = data.draw(st.integers(0, len(content) - 1))
    junk = data.draw(st.sampled_from([None, b"\x00", b"\x01\xff", b"{", b"]", b"#!"]))
    return content[:at] if junk is None else content[:at] + junk + content[at:]


def same_or_named(read, expected, name):
    try:
        assert read() == expected
    except InputError as error:
        assert name in str(error)
        assert "damaged" in str(error) or "format" in str(error)
