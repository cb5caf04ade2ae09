"""The one way to a score. Every command, the recorder and the report get their win rates from an `Evaluator`.

It decides nothing: the plan says what is exact, what is sampled and what the ceiling is. It remembers what it has
solved and played, which saves time and never changes an answer.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from agents.evaluation import intervals
from agents.evaluation.intervals import Outcomes
from agents.evaluation.sampling import MOST_TABLES, play_games
from agents.evaluation.scores import Comparison, Headroom, Result, Score, Yardsticks
from agents.evaluation.tuning import tune_cutoffs
from agents.exact.cache import equilibrium
from agents.exact.lines import Integers
from agents.exact.solver import Solver
from agents.exact.visits import Visits, swap_gains
from agents.loading.load import fit, load, load_lineup
from agents.planning.plan import Plan, check_position, games_for, make_plan, refuse
from agents.policies.agent import Agent, Lineup
from agents.policies.baselines import CUTOFFS, DEFAULT_OPPONENT
from agents.policies.probe import Probe
from agents.progress import Progress, silent
from chase_env import Rules
from chase_env.players.policy import check_policy

FINALISTS = 4  # Where thresholds are sampled, all get a short trial, and this many get a full one.
REGRET_GAMES = 1000  # For a point on a curve that is scored by what its choices gave away.
CURVE_DECISIONS = 400_000  # For a point on a curve that is scored by its wins.

logger = logging.getLogger(__name__)


class Evaluator:
    """Carries out `plan` against `lineup`, whose members are ready to play. `prepare` makes one."""

    def __init__(self, plan: Plan, lineup: Lineup, progress: Progress = silent) -> None:
        self.plan = plan
        self.rules = plan.rules
        self.lineup = lineup
        self.progress = progress
        self.played: dict[Agent, Outcomes] = {}  # Each sampled agent's first games.
        self._exact: dict[Agent, float] = {}
        self._solved: dict[str, Agent] = {}
        self._probes = [Probe(opponent, plan.rules) for opponent in dict.fromkeys(lineup.members)]

    @cached_property
    def solver(self) -> Solver:
        return Solver(self.rules, [seat.policy for seat in self.lineup.by_seat(self.rules.players)], self._report)

    def seat(self, agent: Agent) -> Agent:
        """The agent, ready to play here: solved against these opponents if it is a solved spec, and else fitted."""
        if agent.policy is not None:
            return next((own for own in self._solved.values() if own.policy is agent.policy), None) or fit(
                agent, self.rules
            )
        solved = self.solved(agent.kind)
        if solved.kind == "tuned":
            logger.info("Against %s, the search finds %s.", self.lineup.name, solved.label)
        return solved

    def solved(self, word: str) -> Agent:
        """`best`, `myopic`, `tuned` or `equilibrium`."""
        if word not in self._solved:
            self.plan.require(word)
            with self.probing():
                if word == "tuned":
                    policy: Any = tune_cutoffs(self.plan, self.lineup, self.solver)
                elif word == "equilibrium":
                    policy = equilibrium(self.rules, self.progress).strategy
                else:
                    policy = self.solver.best if word == "best" else self.solver.myopic
            self._solved[word] = replace(load(word), policy=policy, rules=None if word == "tuned" else self.rules)
        return self._solved[word]

    # Win rates.

    def scores(self, agents: Sequence[Agent]) -> list[Score]:
        """Exact where the plan allows, and else sampled."""
        exact = [agent for agent in agents if self.plan.is_exact(agent)]
        scores = dict(zip(exact, self._exact_scores(exact), strict=True))
        for agent in (agent for agent in agents if agent not in scores):
            scores[agent] = self._sample(agent, self.plan.sampled_games)
        return [scores[agent] for agent in agents]

    def win_rates(self, agents: Sequence[Agent], position: int | None = None) -> list[float]:
        """Exact, or refused."""
        check_position(position, self.rules)
        for agent in agents:
            refuse(self.plan.why_not_exact(agent, "an exact win rate"))
        followed = [agent for agent in dict.fromkeys(agents) if agent.kind != "best"]
        with self.probing(*followed):
            rates = dict(zip(followed, self.solver.win_rates([agent.policy for agent in followed]), strict=True))
        return [_from(position, rates[agent]) if agent in rates else self.optimum(position) for agent in agents]

    def optimum(self, position: int | None = None) -> float:
        """The exact win rate of `best`."""
        check_position(position, self.rules)
        self.plan.require("best")
        with self.probing():
            return _from(position, self.solver.optimum)

    def yardstick(self, agent: Agent) -> Score:
        """A score that nobody asked for, and so must be quick: exact beside an optimum, and else a bounded sample."""
        if self.plan.solves_best:
            return self._exact_scores([agent])[0]
        return self.sample_briefly(agent, self.plan.yardstick_games)

    def sample_briefly(self, agent: Agent, games: int) -> Score:
        return intervals.wilson_score(float(intervals.SHARES[self.outcomes(agent, games)].sum()), games)

    def outcomes(self, agent: Agent, games: int) -> Outcomes:
        """How the agent's first games end. All agents meet the same deals."""
        if len(self.played.get(agent, ())) < games:
            self._sample(agent, games)
        return self.played[agent][:games]

    def curve_point(self, agent: Agent, seed: int) -> Result:
        """A rough score, quick enough to take many times during training. The plan picks the method.

        - "exact" and "wins" are as elsewhere, the second from few games.
        - "regret" is the optimum, less what the agent's choices in a few games gave away. That is an unbiased
          estimate without the luck of the cards: near the optimum, 1,000 games tell more than a million wins do.
        - "needless" is "wins", and adds the counters that the agent's choices risked beyond `myopic`'s.
        """
        method, games = self.plan.curve_method, games_for(self.rules, CURVE_DECISIONS)
        if method == "exact":
            return Result(agent.name, self.lineup.name, Score(self.win_rates([agent])[0]))
        if method == "wins":
            score = play_games(agent.policy, self.lineup.policies, self.rules, games, seed).score
            return Result(agent.name, self.lineup.name, score)
        games = REGRET_GAMES if method == "regret" else min(games, MOST_TABLES)
        score, tables, visits = self.watch(agent, games, seed)
        lost = np.bincount(tables, visits.loss * games, games)
        if method == "needless":
            return Result(agent.name, self.lineup.name, score, needless_losses=float(lost.mean()))
        rate, half = self.optimum() - float(lost.mean()), intervals.Z_95 * float(lost.std(ddof=1)) / games**0.5
        return Result(
            agent.name, self.lineup.name, Score(max(rate, 0.0), (max(rate - half, 0.0), max(rate + half, 0.0)))
        )

    def watch(self, agent: Agent, games: int, seed: int) -> tuple[Score, Integers, Visits]:
        """Play games, and price each of the agent's turns by the ceiling. Also returns the table of each turn."""
        turns: list[Any] = []
        table = agent.policy, self.lineup.policies, self.rules
        score = play_games(*table, games, seed, watcher=lambda *turn: turns.append(turn)).score
        tables, observations, swap = map(np.concatenate, zip(*turns, strict=True))
        ceiling = self.plan.ceiling
        gains = swap_gains(self.solved(ceiling).policy, observations) if ceiling else np.zeros(len(swap))
        return score, tables, Visits(observations, np.full(len(swap), 1 / games), swap, gains)

    # Reading a win rate beside others.

    def results(self, agents: Sequence[Agent]) -> list[Result]:
        return [self.result(agent, score) for agent, score in zip(agents, self.scores(agents), strict=True)]

    def result(self, agent: Agent, score: Score) -> Result:
        """Add the headroom. It is exact if the score and the ceiling are, and else from games on the same deals."""
        ceiling, headroom = self.plan.ceiling_for(agent), None
        if ceiling != self.plan.ceiling:
            headroom = Headroom(1.0, score.interval and (1.0, 1.0))
        elif ceiling == "best" and score.interval is None:
            share = self.yardsticks.headroom(score.win_rate)
            headroom = None if share is None else Headroom(share)
        elif ceiling:
            three = agent, self._ranked_thresholds[1], self.solved(ceiling)
            headroom = intervals.paired_headroom(*(self.outcomes(one, self.plan.yardstick_games) for one in three))
        return Result(agent.name, self.lineup.name, score, headroom, ceiling)

    def compare(self, first: Agent, second: Agent) -> Comparison:
        if self.plan.is_exact(first) and self.plan.is_exact(second):
            one, other = self._exact_scores([first, second])
            return Comparison(one.win_rate - other.win_rate)
        if first is second:
            return Comparison(0.0, (0.0, 0.0))
        return intervals.paired_difference(*(self.outcomes(one, self.plan.sampled_games) for one in (first, second)))

    @cached_property
    def yardsticks(self) -> Yardsticks:
        (scores, threshold), name, ceiling = self._ranked_thresholds, self.plan.ceiling, None
        if name:
            ceiling = Score(self.optimum(self.plan.position)) if name == "best" else self.yardstick(self.solved(name))
        return Yardsticks(threshold.name, scores[threshold], name, ceiling)

    @cached_property
    def tuned(self) -> Result:
        agent = self.solved("tuned")
        return replace(self.result(agent, self.yardstick(agent)), agent=agent.label)

    @cached_property
    def thresholds(self) -> list[Agent]:
        return [load(f"threshold:{cutoff}") for cutoff in CUTOFFS]

    @property
    def threshold_scores(self) -> list[Score]:
        """By cutoff."""
        return list(self._ranked_thresholds[0].values())

    @cached_property
    def _ranked_thresholds(self) -> tuple[dict[Agent, Score], Agent]:
        """Each threshold's score, and the best threshold. Without an optimum, sampling is the quicker way to rank."""
        agents = finalists = self.thresholds
        if self.plan.solves_best:
            scores = dict(zip(agents, self._exact_scores(agents), strict=True))
        else:
            scores = {agent: self.sample_briefly(agent, max(self.plan.yardstick_games // 10, 100)) for agent in agents}
            finalists = sorted(agents, key=lambda agent: -scores[agent].win_rate)[:FINALISTS]
            scores |= {agent: self.yardstick(agent) for agent in finalists}
        return scores, max(sorted(finalists, key=agents.index), key=lambda agent: scores[agent].win_rate)

    @contextmanager
    def probing(self, *agents: Agent) -> Iterator[None]:
        """Around any work: refuse these agents and the opponents, unless they depend on the observation alone."""
        for probe in self._probes:
            probe.require_unchanged()
        probes = [Probe(agent, self.rules, self.lineup) for agent in agents]
        yield
        for probe in (*self._probes, *probes):
            probe.require_unchanged()

    def _exact_scores(self, agents: Sequence[Agent]) -> list[Score]:
        if new := [agent for agent in agents if agent not in self._exact]:
            self._exact.update(zip(new, self.win_rates(new, self.plan.position), strict=True))
        return [Score(self._exact[agent]) for agent in agents]

    def _sample(self, agent: Agent, games: int) -> Score:
        plan, table = self.plan, (agent.policy, self.lineup.policies, self.rules)
        keep = games if plan.paired else max(plan.yardstick_games, 100)
        with self.probing(agent):
            score, self.played[agent], _ = play_games(*table, games, plan.seed, plan.position, self.progress, keep=keep)
        return score

    def _report(self, task: str, done: float) -> None:
        """The solver reports through this, so that it follows a change of `progress`."""
        self.progress(task, done)


def prepare(
    agents: Sequence[Agent], lineup: Lineup, rules: Rules, progress: Progress = silent, **effort: Any
) -> tuple[Evaluator, list[Agent]]:
    """An evaluator for this table, and the agents ready to play at it. `effort` is passed to `make_plan`."""
    check(agents, lineup, rules, **effort)
    lineup = seat_lineup(lineup, rules, progress)
    evaluator = Evaluator(make_plan(rules, lineup, **effort), lineup, progress)
    seated = {agent: evaluator.seat(agent) for agent in dict.fromkeys(agents)}
    return evaluator, [seated[agent] for agent in agents]


def check(agents: Sequence[Agent], lineup: Lineup, rules: Rules, **effort: Any) -> Plan:
    """Refuse whatever does not fit this table or is too large to solve, before any solving starts."""
    plan = make_plan(rules, lineup, **effort)
    for some, their_plan in ((lineup.members, make_plan(rules, load_lineup(DEFAULT_OPPONENT))), (agents, plan)):
        for agent in some:
            if agent.policy is None:
                their_plan.require(agent.kind)
            else:
                check_policy(agent.policy, rules.players)
    return plan


def seat_lineup(lineup: Lineup, rules: Rules, progress: Progress = silent) -> Lineup:
    """The opponents, ready to play. Those that are solved specs are solved against the default opponent."""
    usual = load_lineup(DEFAULT_OPPONENT)
    return lineup.map(Evaluator(make_plan(rules, usual), usual, progress).seat)


def exploitability_of(agent: Agent, rules: Rules, progress: Progress = silent) -> float:
    """How far `best` gets above a fair share, at a table where all the others play `agent`."""
    lineup = Lineup("alike", (agent,))
    check([], lineup, rules).require("best", "exploitability")
    return prepare([], lineup, rules, progress)[0].optimum() - 1 / rules.players


def _from(position: int | None, by_position: Any) -> float:
    return float(by_position.mean() if position is None else by_position[position])
