"""chase report"""

from dataclasses import dataclass, field
from pathlib import Path

from agents.cli import output
from agents.cli.flags import RuleFlags, Specs
from agents.report.contenders import group_agents
from agents.report.report import check_groups, make_report, named_agents, usual_opponent
from agents.storage import user_path


@dataclass(frozen=True)
class Flags:
    """Write one self-contained page, its figures as PNG and SVG, and its numbers as CSV."""

    agents: Specs = ()
    """Specs, or a sweep's folder. Runs that differ only in their seed are shown together."""
    out: Path = Path("reports/latest")
    """The folder to write. An earlier report there is replaced."""
    vs: str | None = None
    """What the other seats play (what the runs trained against if they agree, else threshold:6)."""
    rules: RuleFlags = field(default_factory=RuleFlags)


def run(flags: Flags) -> None:
    groups = group_agents(flags.agents)
    vs = flags.vs or usual_opponent(groups)
    rules = flags.rules.resolve([*named_agents(groups), vs])
    check_groups(groups, vs, rules)

    from agents.report.folder import prepare_folder  # Matplotlib is slow to import.

    prepare_folder(user_path(flags.out))
    with output.working() as progress:
        report = make_report(flags.agents, vs, rules, progress)
        progress("Drawing", 0.9)
        page = report.save(flags.out)
    output.say(f"Wrote the report: {page}")
