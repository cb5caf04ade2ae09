"""Exports, written from dicts. A dict in place of a file's text is a zip."""

import io
import zipfile
from pathlib import Path

TABLE = "--players 3 --counters 2"
LOADS = """
from chase_env import decode
cutoff = int(open("cut.txt").read())
def policy(obs):
    return decode(obs).card <= cutoff
"""


def packed(content):
    if isinstance(content, str):
        return content.encode()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for member, inside in content.items():
            archive.writestr(member, packed(inside))
    return buffer.getvalue()


def write(folder, files):
    for name, content in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(packed(content))
