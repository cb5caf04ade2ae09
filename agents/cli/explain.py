"""Name the few habits that cost an agent most, each with the win rate after it."""

from dataclasses import asdict

from agents.cli import output
from agents.cli.flags import add_table, chosen_rules, ignore_marks, named_opponents
from agents.cli.parser import Flags, Parser
from agents.explaining.api import explain_under
from agents.loading.load import load_all
from agents.scoring.plan import Effort
from agents.scoring.scores import score_record
from chase_env.errors import InputError

SPECS = "one agent, such as threshold:7, a run folder or file.py."


def add_flags(parser: Parser) -> None:
    parser.flag("--lessons", int, "The most lessons to give.", 3)
    parser.flag("--seed", int, "Fixes the deals of sampled games.", 0)
    parser.flag("--json", bool, "Print one JSON object, and nothing else.")
    add_table(parser)
    ignore_marks(parser)


def run(flags: Flags) -> None:
    if len(flags.specs) != 1:
        raise InputError("name one agent, as in: chase explain threshold:7")
    with output.working() as progress:
        (agent,) = load_all(flags.specs, flags.greedy)
        effort = Effort(seed=flags.seed)
        found = explain_under(agent, named_opponents(flags), chosen_rules(flags), effort, flags.lessons, progress)
    if not flags.json:
        print(found)
        return
    record = score_record(found.agent, str(found.score.vs), found.score)
    record["greedy_win_rate"] = found.greedy_win_rate
    record["ceiling"] = found.ceiling
    record["only_action"] = found.only_action
    record["lessons"] = [asdict(lesson) for lesson in found.lessons]
    output.print_records([record], as_json=True)
