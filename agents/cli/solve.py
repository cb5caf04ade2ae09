"""chase solve"""

import json
from dataclasses import asdict, dataclass, field

from agents.cli import output
from agents.cli.flags import RuleFlags
from agents.exact.cache import equilibrium
from agents.loading.load import load_lineup
from agents.planning.plan import make_plan
from agents.policies.baselines import DEFAULT_OPPONENT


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
    make_plan(rules, load_lineup(DEFAULT_OPPONENT)).require("equilibrium")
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
