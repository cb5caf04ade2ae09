"""chase solve"""

import json
from dataclasses import asdict, dataclass, field

from agents.cli import output
from agents.cli.flags import RuleFlags
from agents.exact.cache import equilibrium


@dataclass(frozen=True)
class Flags:
    """Find the strategy that the spec `equilibrium` plays, store it, and print how exploitable it is."""

    again: bool = False
    """Solve even if the answer is stored."""
    json: bool = False
    """Print one JSON object, and nothing else."""
    rules: RuleFlags = field(default_factory=RuleFlags)


def run(flags: Flags) -> None:
    rules = flags.rules.resolve()
    with output.working() as progress:
        solved = equilibrium(rules, progress, flags.again)
    if flags.json:
        path = str(solved.path) if solved.path else None
        print(json.dumps({"rules": asdict(rules), "exploitability": solved.exploitability, "path": path}))
        return
    output.say(f"Equilibrium for {rules}.")
    output.say(f"Exploitability: {solved.exploitability:z.7f}, measured by the exact best response.")
    if solved.path:
        output.say(f"Stored in {solved.path}")
