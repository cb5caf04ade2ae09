"""Write one self-contained page, its figures as PNG, SVG and PDF, and its numbers as CSV.

By default, each set of opponents that the runs trained against has a section.
"""

import os
from pathlib import Path

from agents.cli import output
from agents.cli.flags import add_table, chosen_rules, ignore_marks, named_opponents
from agents.cli.parser import Flags, Parser
from agents.report.ownership import claimed
from agents.report.report import files_of, plan_sections, study
from agents.storage import user_path
from chase_env.libraries import require_libraries

SPECS = "agents, or a sweep's folder. Runs that differ only in their seed are shown together."


def add_flags(parser: Parser) -> None:
    parser.flag("--out", Path, "The folder to write. Only an earlier report there is replaced.", Path("reports/latest"))
    parser.flag("--headroom", bool, "Compare with perfect play even where that takes long, as at nine or ten players.")
    add_table(parser)
    ignore_marks(parser)


def run(flags: Flags) -> None:
    require_libraries("drawing a report", "matplotlib")
    os.environ.pop("MPLBACKEND", None)  # A notebook's shell names one that Matplotlib may refuse, and we need none.
    from agents.report.folder import write_report  # It imports Matplotlib.

    out = user_path(flags.out)
    with output.working() as progress:
        vs = named_opponents(flags, default=None)
        plans = plan_sections(flags.specs, vs, chosen_rules(flags), flags.headroom, progress, flags.greedy)
        with claimed(out, files_of(plans)):
            report = study(plans)
            progress("Drawing", 0.9)
            page = write_report(report.sections, report.figures, out)
    output.say(f"Wrote the report: {page}")
