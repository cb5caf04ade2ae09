"""Take learners through six fixed tasks, and show how far each stays from perfect play. Finished runs are skipped."""

from pathlib import Path

from agents.cli import output
from agents.cli.flags import add_formats
from agents.cli.parser import Flags, Parser
from agents.suite.api import run_suite
from agents.suite.tasks import TASKS

SPECS = "ppo, dqn, tabular, or the folder of an earlier method's results, such as runs/suite/mine."


def add_flags(parser: Parser) -> None:
    parser.flag("--out", Path, "The folder for each method's runs, and for scorecard.png.", Path("runs/suite"))
    parser.flag("--seeds --seed", int, "The seeds, listed.", (0, 1, 2, 3, 4), takes="list")
    parser.flag("--tasks", str, "The tasks.", tuple(TASKS), takes="list")
    parser.flag("--overwrite", bool, "Replace stored runs that have other settings, as an earlier release's may.")
    add_formats(parser, "cell", as_tables=True)


def run(flags: Flags) -> None:
    try:
        with output.working() as progress:
            card = run_suite(
                flags.specs, flags.out, flags.seeds, flags.tasks, overwrite=flags.overwrite, progress=progress
            )
    except KeyboardInterrupt:
        raise KeyboardInterrupt("Finished runs are kept, and the same command goes on with the rest.") from None
    if flags.json or flags.csv:
        output.print_records(card.records, flags.json)
    elif flags.latex:
        print(card.to_latex())
    elif flags.markdown:
        print(card.to_markdown())
    else:
        print(card)
    output.remark(f"The runs and the figure are in {flags.out}")
