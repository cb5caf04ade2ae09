"""A report as an object: plain records, figures, a view in a notebook, and a folder on request."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from agents.comparing.methods import Method, methods_of, named
from agents.comparing.opponents import by_trained_opponents
from agents.loading.table import chosen_in, public, set_table
from agents.naming import either
from agents.progress import Progress, on_the_line, progress_line
from agents.report.ownership import PAGE, PICTURES, claimed
from agents.report.sections import ReportSection, figure_prefixes, score_section
from agents.scoring.plan import Effort
from agents.scoring.scorer import Scorer
from agents.storage import user_path
from chase_env import Rules
from chase_env.errors import InputError

if TYPE_CHECKING:  # Matplotlib is slow to import, so drawing waits until it is asked for.
    from matplotlib.figure import Figure

MOST_GROUPS = 12


class Report:
    """Agents' scores, strategies and mistakes, with figures. Get one from `make_report`.

    In a notebook, it shows itself as a page. Its numbers stay as they are if the policies train on.
    """

    def __init__(self, sections: Sequence[ReportSection]) -> None:
        self.sections = list(sections)  # One for each size of table and each set of opponents.

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """A dict for each agent, or for each group of runs that differ only in their seed, in the order named.

        The keys are those of `chase eval --json`, and `players`, `counters`, `runs`, `best_threshold`, `tuned`,
        `optimum`, `exploitability` and `trained_against`. `vs` is whom the agent is scored against.
        """
        rows = []
        for section in self.sections:
            for group in section.groups:
                row = group.mean.record() | {
                    "method": group.typical.score.method,
                    "players": section.rules.players,
                    "counters": section.rules.counters,
                    "runs": len(group.members),
                    "best_threshold": section.yardsticks.threshold.win_rate,
                    "tuned": section.tuned.score.win_rate,
                    "optimum": section.yardsticks.optimum,
                    "exploitability": group.mean.exploitability,
                    "trained_against": group.trained_against,
                }
                rows.append(row)
        return rows

    @cached_property
    def mistakes(self) -> list[dict[str, Any]]:
        """A dict for each kind of mistake of each agent, costliest first. A group has those of its median run.

        The keys are `agent`, `situation`, `does`, `best`, `card`, `lowest_given`, `position`, `survivors`, `players`
        and `counters`. The cost is `win_rate_lost`, or `counters_lost` where perfect play is not solved.
        """
        rows = []
        for section in self.sections:
            size = {"players": section.rules.players, "counters": section.rules.counters}
            for group in section.groups:
                if group.survey is None or group.survey.mistakes is None:
                    continue
                for mistake in group.survey.mistakes:
                    rows.append({"agent": group.mean.agent} | mistake.record() | size)
        return rows

    @cached_property
    @progress_line()
    def figures(self) -> dict[str, "Figure"]:
        """A dict of Matplotlib figures, by the names of their files."""
        from agents.report.figures import draw_all

        return draw_all(self.sections)

    @progress_line()
    def save(self, out: str | PathLike[str]) -> Path:
        """Write what `chase report` writes: the page, each figure as PNG, SVG and PDF, and the numbers as CSV.

        Args:
            out: The folder. An earlier report there is replaced, and any other file is left alone.

        Returns:
            The path of the page, `index.html`.

        Raises:
            InputError: If a file that is not an earlier report's is in the way, or the folder cannot be written.
        """
        from agents.report.folder import write_report

        with claimed(user_path(out), [PAGE]):
            return write_report(self.sections, self.figures, user_path(out))

    @progress_line()
    def _repr_html_(self) -> str:
        from agents.report.drawing import picture
        from agents.report.page import render

        svgs = {name: picture(figure, "svg") for name, figure in self.figures.items()}
        return render("body.html", self.sections, svgs)

    def __repr__(self) -> str:
        rates = ", ".join(f"{row['agent']!r} {row['win_rate']:.2%}" for row in self.rows)
        return f"<Report against {self.sections[0].vs!r}: {rates}>"


class SectionPlan(NamedTuple):
    """What one section is about: some methods, and the table at which they are scored."""

    methods: list[Method]
    scorer: Scorer


@public
def make_report(
    agents: Any, vs: Any = None, rules: Rules | None = None, progress: Progress = on_the_line, headroom: bool = False
) -> Report:
    """Score some agents, and find each one's strategy and costliest mistakes.

    Args:
        agents: Anything that `evaluate` takes, a list of those, or a dict from names to either. Only a run folder has
            a learning curve.
        vs: The opponents. By default there is a section for each set that the runs trained against. With no runs,
            they are "threshold:6".
        rules: The table. By default each run is shown at the table that it trained at.
        progress: Called now and then with what is being done, and the share of it that is done.
        headroom: Compare with perfect play even where solving for it takes long, as at nine or ten players.

    Returns:
        A `Report`. Nothing is written until you `Report.save` it.

    Raises:
        InputError: If an agent or a run's opponent cannot be loaded or fails, or there are more than 12 after runs
            are grouped.

    Example:
        >>> import agents
        >>> from chase_env import Rules
        >>> report = agents.make_report({"by hand": "threshold:7"}, rules=Rules(players=3))
        >>> round(report.rows[0]["win_rate"], 4)
        0.3484
        >>> print(report.mistakes[0]["situation"])
        I hold a 6, the dealer and last of 3 to act, after giving away a 5
    """
    return study(plan_sections(agents, vs, chosen_in(rules), headroom, progress))


def plan_sections(
    agents: Any, vs: Any, chosen: Mapping[str, Any], headroom: bool, progress: Progress, greedy: bool = False
) -> list[SectionPlan]:
    """Load and check everything, and plan a section for each size of table and each set of opponents."""
    methods = methods_of(agents if isinstance(agents, Mapping) else [agents], greedy, splits_lists=True)
    if not methods:
        example = either("make_report({'mine': policy})", "chase report runs/ppo-1")
        raise InputError(f"name at least one run folder or spec, as in: {example}")
    plans = []
    for size, seated in _by_table_size(methods, chosen):
        groups = by_trained_opponents(seated) if vs is None else [(vs, seated)]
        for opponents, group in groups:
            if len(group) > MOST_GROUPS:
                raise InputError(
                    f"a report can tell {MOST_GROUPS} agents apart, and these are {len(group)}; name fewer"
                )
            everyone = [agent for method in group for agent in method.agents]
            effort = Effort(solve_best=headroom, asks_again=True)
            scorer = set_table(everyone, opponents, {**chosen, **size}, effort, progress)
            scorer = scorer.solving_best(scorer.plan.best_takes_seconds)
            plans.append(SectionPlan(methods=named(group, always_says_opponents=True), scorer=scorer))
    return plans


def _by_table_size(methods: list[Method], chosen: Mapping[str, Any]) -> list[tuple[dict[str, int], list[Method]]]:
    """Group the methods by the players and counters that they are shown at, with the smallest table first.

    A run is shown at the size that it trained at, unless another was chosen. Any other agent is shown at every size.
    """
    size_of = {}
    for method in methods:
        if method.records:
            trained = method.records[0].rules
            size_of[method] = chosen.get("players", trained.players), chosen.get("counters", trained.counters)
    if not size_of:
        return [({}, methods)]
    groups = []
    for players, counters in sorted(set(size_of.values())):
        seated = [method for method in methods if method not in size_of or size_of[method] == (players, counters)]
        groups.append(({"players": players, "counters": counters}, seated))
    return groups


def files_of(plans: Sequence[SectionPlan]) -> list[str]:
    """List the files that a report on these sections is sure to write. It may write more."""
    prefixes = figure_prefixes([plan.scorer.rules for plan in plans])
    figures = []
    for plan, prefix in zip(plans, prefixes, strict=True):
        figures.append(f"{prefix}win-rates")
        figures += [f"{prefix}strategy-{number + 1}" for number in range(len(plan.methods))]
    pictures = [f"{figure}.{kind}" for figure in figures for kind in PICTURES]
    return [PAGE, "win-rates.csv", "strategy.csv", "mistakes.csv", *pictures]


def study(plans: list[SectionPlan]) -> Report:
    """Score each section. This empties `plans`, so that each table's solver is freed before the next is filled."""
    prefixes = figure_prefixes([plan.scorer.rules for plan in plans])
    sections = []
    for prefix in prefixes:
        methods, scorer = plans.pop(0)
        sections.append(score_section(methods, scorer, prefix))
    return Report(sections)
