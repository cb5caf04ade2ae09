"""A report as an object: plain records, figures, a view in a notebook, and a folder on request."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agents.evaluation.judge import Judge
from agents.loading import check_agents, load_policy
from agents.naming import either
from agents.policies.baselines import DEFAULT_OPPONENT
from agents.progress import Progress, silent
from agents.report.contenders import Groups, group_agents
from agents.report.findings import Findings, gather
from agents.specs import Agent
from agents.storage import user_path
from agents.table_rules import settle_rules
from chase_env import Rules

if TYPE_CHECKING:  # Matplotlib is slow to import, so drawing waits until it is asked for.
    from matplotlib.figure import Figure

MOST_ENTRIES = 12


class Report:
    """The numbers are those of the moment when it was made, however the policies change afterwards."""

    def __init__(self, findings: Findings) -> None:
        self.findings = findings

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """One for each agent, or group of seeds, in the order named."""
        marks = self.findings.yardsticks
        return [
            {
                "agent": entry.name,
                "vs": self.findings.vs,
                "win_rate": entry.win_rate,
                "method": entry.typical.score.method,
                "interval": entry.interval,
                "headroom": marks.headroom(entry.win_rate),
                "runs": len(entry.members),
                "best_threshold": marks.threshold.win_rate,
                "optimum": marks.optimum,
            }
            for entry in self.findings.entries
        ]

    @cached_property
    def mistakes(self) -> list[dict[str, Any]]:
        """Each agent's in turn, costliest first. A group's are its median run's."""
        return [{"agent": entry.name} | one.record() for entry in self.findings.entries for one in entry.mistakes]

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """By the names of their files."""
        from agents.report.figures import draw_all

        return draw_all(self.findings)

    def save(self, out: str | PathLike[str]) -> Path:
        """Write the page, each figure as PNG and SVG, and the numbers as CSV. Returns the page's path."""
        from agents.report.folder import write_report

        return write_report(self.findings, self.figures, user_path(out))

    def _repr_html_(self) -> str:
        from agents.report.figures import picture
        from agents.report.page import render

        return render("body.html", self.findings, {name: picture(one, "svg") for name, one in self.figures.items()})

    def __repr__(self) -> str:
        rates = ", ".join(f"{row['agent']!r} {row['win_rate']:.2%}" for row in self.rows)
        return f"<Report against {self.findings.vs!r}: {rates}>"


def make_report(agents: Any, vs: Agent = None, rules: Rules | None = None, progress: Progress = silent) -> Report:
    """Score and study `agents`: one, a list, or a dict from names to either.

    `vs` is by default what the runs among them trained against, if they agree, and else threshold:6.
    """
    groups = group_agents(agents)
    vs = usual_opponent(groups) if vs is None else vs
    rules = settle_rules(rules, [*named_agents(groups), vs])
    check_groups(groups, vs, rules)
    return Report(gather(groups, Judge(rules, load_policy(vs, rules, progress=progress), progress=progress)))


def named_agents(groups: Groups) -> list[Agent]:
    return [one.agent for members in groups.values() for one in members]


def usual_opponent(groups: Groups) -> Agent:
    rivals = {one.record.opponents.members[0] for members in groups.values() for one in members if one.record}
    return rivals.pop().name if len(rivals) == 1 and all(rival.is_spec for rival in rivals) else DEFAULT_OPPONENT


def check_groups(groups: Groups, vs: Agent, rules: Rules) -> None:
    if not groups:
        example = either("make_report({'mine': policy})", "chase report runs/ppo-1")
        raise ValueError(f"name at least one run folder or spec, as in: {example}")
    if len(groups) > MOST_ENTRIES:
        raise ValueError(f"a report can tell {MOST_ENTRIES} agents apart, and these are {len(groups)}; name fewer")
    check_agents([*(one.agent for members in groups.values() for one in members if not one.why_no_seat), vs], rules)
