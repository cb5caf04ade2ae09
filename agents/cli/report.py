"""chase report"""

import os
from dataclasses import dataclass, field
from pathlib import Path

from agents.cli import output
from agents.cli.flags import OpponentFlags, RuleFlags, Specs
from agents.report.ownership import check_room
from agents.report.report import files_of, plan_sections, study
from agents.storage import user_path


@dataclass(frozen=True)
class Flags:
    """Write one self-contained page, its figures as PNG and SVG, and its numbers as CSV.

    The opponents are by default what the runs trained against, if they agree.
    """

    agents: Specs = ()
    """Specs, or a sweep's folder. Runs that differ only in their seed are shown together."""
    out: Path = Path("reports/latest")
    """The folder to write. An earlier report there is replaced, and no other file is touched."""
    headroom: bool = False
    """Compare with perfect play even where that takes long, as at nine or ten players."""
    opponents: OpponentFlags = field(default_factory=OpponentFlags)
    rules: RuleFlags = field(default_factory=RuleFlags)


def run(flags: Flags) -> None:
    os.environ.pop("MPLBACKEND", None)  # A notebook's shell names one that Matplotlib may refuse, and we need none.
    with output.working() as progress:
        plans = plan_sections(flags.agents, flags.opponents.named(default=None), flags.rules.chosen(), flags.headroom)
        check_room(user_path(flags.out), files_of(plans))
        report = study(plans, progress)
        progress("Drawing", 0.9)
        page = report.save(flags.out)
    output.say(f"Wrote the report: {page}")
