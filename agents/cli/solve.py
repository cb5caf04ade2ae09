"""Find the strategy that the spec `equilibrium` plays, store it, and print how exploitable it is."""

import json
from dataclasses import asdict

from agents.cli import output
from agents.cli.flags import add_rules, chosen_rules
from agents.cli.parser import Flags, Parser
from agents.exact.cache import equilibrium
from agents.loading.table import rules_for
from agents.scoring.builtins import EQUILIBRIUM
from agents.scoring.limits import refuse
from agents.scoring.plan import ScoringPlan


def add_flags(parser: Parser) -> None:
    parser.flag("--again", bool, "Solve even if the answer is stored.")
    parser.flag("--json", bool, "Print one JSON object, and nothing else.")
    add_rules(parser)


def run(flags: Flags) -> None:
    rules = rules_for([], chosen_rules(flags))
    refuse(ScoringPlan(rules, EQUILIBRIUM.assumed_opponents()).why_not_made(EQUILIBRIUM))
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
