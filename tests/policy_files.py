"""Python files with a policy, as users write them."""

from pathlib import Path

MINE = """
from dataclasses import dataclass
from chase_env import CardRule, decode

@dataclass
class Low:
    limit: int = 7
    def swap_probability(self, observations):
        print("thinking")
        return decode(observations).card <= self.limit

instance = Low()
chart = CardRule("any", lambda card, given: card <= 7)

def function(observations):
    return decode(observations).card <= 7

class Needy:
    def __init__(self, argument): ...

number = 3
"""
PLAY = """
from chase_env import decode
{top}
def policy(observations):
    {inside}
    return decode(observations).card <= CUTOFF
"""
WAYS_TO_IMPORT = {
    "at the top": ("from config import CUTOFF", "", "config.py"),
    "inside": ("", "from config import CUTOFF", "config.py"),
    "by name": ("import importlib", "CUTOFF = importlib.import_module('config').CUTOFF", "config.py"),
    "from a folder": ("", "from parts.config import CUTOFF", "parts/config.py"),
    "by its own path": (
        "import sys; sys.path.append(__file__[:-9] + 'lib')",
        "from config import CUTOFF",
        "lib/config.py",
    ),
}


def write_policy(folder, limit, way="inside"):
    top, inside, config = WAYS_TO_IMPORT[way]
    Path(folder, config).parent.mkdir(parents=True, exist_ok=True)
    Path(folder, config).write_text(f"CUTOFF = {limit}")
    Path(folder, "policy.py").write_text(PLAY.format(top=top, inside=inside))
