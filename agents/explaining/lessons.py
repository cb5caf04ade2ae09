"""An agent's lessons, with the win rate after each."""

from dataclasses import dataclass, field
from typing import Any

from agents.explaining.boxes import sentence
from agents.explaining.search import Search
from agents.loading.held import to_policy
from agents.policies.agent import Agent
from agents.scoring.headroom import Scale
from agents.scoring.scores import Interval, Score
from agents.text import margin_text, percent, printable


@dataclass(frozen=True)
class Lesson:
    """One sentence, and what following it gains.

    Attributes:
        text: What to do, and when. An earlier lesson overrides a later one.
        win_rate: The agent's win rate with this lesson and those before it.
        gain: How much of that is this lesson's.
        interval: The 95% interval of the gain, from the same deals. It is None if the gain is exact.
        share: The gain, as a share of the gap from the agent to the ceiling. It is None if there is no ceiling.
    """

    text: str
    win_rate: float
    gain: float
    interval: Interval
    share: float | None


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why an agent loses. `explain` returns one. Printed, or in a notebook, it is a short table.

    Attributes:
        agent: The agent's name.
        score: Its `Score` without the lessons.
        ceiling: The win rate of perfect play, or of what stands in for it. It is None where there is neither.
        lessons: A list in which each has a `text`, and the `win_rate` with it and those before it. Each also has its
            own `gain`, that gain's `interval` if it is sampled, and the `share` of the gap that it closes.
        only_action: "passes" or "swaps", if that is all that the agent does.
        policy: The agent with all its lessons, which can be scored or be an opponent.
    """

    agent: str
    score: Score
    ceiling: float | None
    lessons: list[Lesson]
    only_action: str | None
    policy: Any = field(compare=False)

    @property
    def win_rate(self) -> float:
        """The agent's win rate without the lessons."""
        return self.score.win_rate

    @property
    def summary(self) -> str:
        """A few sentences that go above the lessons."""
        stuck = (
            f"It always {self.only_action}, whatever it holds, as an untrained agent may. " if self.only_action else ""
        )
        ceiling = "" if self.ceiling is None else f", where the ceiling is {percent(self.ceiling, 3)}"
        ending = (
            "An earlier lesson overrides a later one."
            if self.lessons
            else "It has nothing to learn: no lesson wins more."
        )
        wins = percent(self.win_rate, 3) + margin_text(self.score.interval, 3)
        return printable(f"{stuck}{self.agent} wins {wins} against {self.score.vs}{ceiling}. {ending}")

    @property
    def columns(self) -> dict[str, list[str]]:
        """The table of lessons as text, by the titles of its columns."""
        return {
            "lesson": [one.text for one in self.lessons],
            "win rate": [percent(one.win_rate, 3) for one in self.lessons],
            "points gained": [f"{100 * one.gain:.3f}{margin_text(one.interval, 3)}" for one in self.lessons],
            "of the gap": ["" if one.share is None else percent(one.share, 0) for one in self.lessons],
        }

    def __repr__(self) -> str:
        rows = [self.columns, *zip(*self.columns.values(), strict=True)] if self.lessons else []
        lines = [f"{rate:>8}  {gain:>13}  {share:>10}  {text}" for text, rate, gain, share in rows]
        return "\n".join([self.summary, *lines])


def explanation_of(agent: Agent, scale: Scale, most_lessons: int = 3) -> Explanation:
    """Find a seated agent's lessons, and score it after each."""
    scorer = scale.scorer
    score = scorer.score(agent)
    top = scale.yardsticks.ceiling if scorer.plan.ceiling else None
    ceiling = top.win_rate if top else None
    if scorer.plan.plays_perfectly(agent):
        return Explanation(agent.name, score, ceiling, [], None, None if agent.why_no_seat else to_policy(agent))
    search = Search(scorer, scorer.as_scored(agent))
    rules = search.run(most_lessons)
    lessons = []
    for count, win_rate in enumerate(search.win_rates(rules)):
        ahead = search.lead(rules[: count + 1], rules[:count])
        share = ahead.difference / (ceiling - score.win_rate) if ceiling and ceiling > score.win_rate else None
        lessons.append(
            Lesson(sentence(*rules[count], scorer.rules.players), win_rate, ahead.difference, ahead.interval, share)
        )
    return Explanation(agent.name, score, ceiling, lessons, search.only_action, to_policy(search.graduate(rules)))
