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
from agents.policies.greedy import greedily
from agents.policies.probe import Probe, screen
from agents.progress import Progress, silent
from chase_env import Rules
from chase_env.compiling.threads import blocks
from chase_env.errors import InputError
from chase_env.players.policy import NO_OPPONENT, check_policy

FINALISTS = 4  # Where thresholds are sampled, all get a short trial, and this many get a full one.
STAGES = 20  # A sample of regret is played in this many parts, and may stop after any.
SHARP_LEAD = 0.002  # If two samples of regret give a wider interval for a lead, paired wins give a narrower one.
CURVE_GAMES = 1000  # For a point on a curve that is scored by regret, or whose games are played one at a time.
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
        self._sampled: dict[Agent, Score] = {}
        self._solved: dict[str, Agent] = {}
        self._probes = [Probe(opponent, plan.rules) for opponent in dict.fromkeys(lineup.members)]

    @cached_property
    def solver(self) -> Solver:
        return Solver(self.rules, [seat.policy for seat in self.lineup.by_seat(self.rules.players)], self._report)

    def seat(self, agent: Agent) -> Agent:
        """The agent, ready to play here: solved against these opponents, or else fitted to the table and tried out."""
        if agent.policy is not None:
            own = next((own for own in self._solved.values() if own.policy is agent.policy), None)
            return own or screen(fit(agent, self.rules), self.rules, self.lineup)
        solved = self.solved(agent.kind)
        if solved.kind == "tuned":
            logger.info("Against %s, the search finds %s.", self.lineup.name, solved.label)
        return greedily(solved) if agent.greedy else solved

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
        self._exact_scores([agent for agent in agents if self.plan.is_exact(agent)])  # Together they are quicker.
        return [self._score(agent) for agent in agents]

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
        return self.sample_briefly(agent, self.plan.yardstick_games())

    def sample_briefly(self, agent: Agent, games: int) -> Score:
        return self._label(
            agent, intervals.wilson_score(float(intervals.SHARES[self.outcomes(agent, games)].sum()), games)
        )

    def outcomes(self, agent: Agent, games: int) -> Outcomes:
        """How the agent's first games end. All agents meet the same deals."""
        if len(self.played.get(agent, ())) < games:
            self._count_wins(agent, games)
        return self.played[agent][:games]

    def curve_point(self, agent: Agent, seed: int) -> Result:
        """A rough score, quick enough to take many times during training. The plan picks the method.

        - "exact", "regret" and "wins" are as elsewhere, the last two from few games.
        - "needless" is "wins", and adds the counters that the agent's choices risked beyond `myopic`'s.
        """
        method, needless = self.plan.curve_method(agent), None
        games = (
            CURVE_GAMES if method == "regret" or agent.kind == "sequential" else games_for(self.rules, CURVE_DECISIONS)
        )
        if method == "exact":
            score = Score(self.win_rates([agent])[0])
        elif method == "regret":
            score = self._sample_regret(agent, games, seed)
        elif method == "wins":
            score = play_games(agent, self.lineup.policies, self.rules, range(games), seed).score
        else:
            score, _, visits = self.watch(agent, range(min(games, MOST_TABLES)), seed)
            needless = float(visits.loss.sum())
        return Result(agent.name, self.lineup.name, self._label(agent, score), needless_losses=needless)

    def watch(self, agent: Agent, games: range, seed: int) -> tuple[Score, Integers, Visits]:
        """Play games, and price each of the agent's turns by the ceiling. Also returns the game of each turn."""
        played = play_games(agent, self.lineup.policies, self.rules, games, seed, self.plan.position, watch=True)
        (game, observations, swap), ceiling = played.turns, self.plan.ceiling
        gains = swap_gains(self.solved(ceiling).policy, observations) if ceiling else np.zeros(len(swap))
        return played.score, game, Visits(observations, np.full(len(swap), 1 / len(games)), swap, gains)

    # Reading a win rate beside others.

    def results(self, agents: Sequence[Agent]) -> list[Result]:
        return [self.result(agent, score) for agent, score in zip(agents, self.scores(agents), strict=True)]

    def result(self, agent: Agent, score: Score) -> Result:
        """Add the headroom. It follows from the score if the ceiling is exact, and else from the same deals."""
        ceiling, headroom = self.plan.ceiling_for(agent), None
        if ceiling != self.plan.ceiling:
            headroom = Headroom(1.0, score.interval and (1.0, 1.0))
        elif self.plan.samples_regret:
            share, *ends = map(self.yardsticks.headroom, (score.win_rate, *(score.interval or ())))
            headroom = None if share is None else Headroom(share, tuple(ends) or None)  # type: ignore[arg-type]
        elif ceiling:
            three = agent, self._ranked_thresholds[1], self.solved(ceiling)
            headroom = intervals.paired_headroom(
                *(self.outcomes(one, self.plan.yardstick_games(agent)) for one in three)
            )
        return Result(agent.name, self.lineup.name, score, headroom, ceiling)

    def compare(self, first: Agent, second: Agent) -> Comparison:
        if self.plan.is_exact(first) and self.plan.is_exact(second):
            one, other = self._exact_scores([first, second])
            return Comparison(one.win_rate - other.win_rate)
        if self.plan.samples_regret and first is not second:
            lead = intervals.difference_of(*self.scores([first, second]))
            if np.ptp(lead.interval or 0) < SHARP_LEAD:
                return lead
        return self._paired(first, second, self.plan.sampled_games(first, second))

    def lead_over_tuned(self, agent: Agent) -> Comparison | None:
        """None where the plan does not ask for it."""
        if not self.plan.leads_over_tuned(agent):
            return None
        return self._paired(agent, self.solved("tuned"), self.plan.yardstick_games(agent))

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
            scores = {
                agent: self.sample_briefly(agent, max(self.plan.yardstick_games() // 10, 100)) for agent in agents
            }
            finalists = sorted(agents, key=lambda agent: -scores[agent].win_rate)[:FINALISTS]
            scores |= {agent: self.yardstick(agent) for agent in finalists}
        return scores, max(sorted(finalists, key=agents.index), key=lambda agent: scores[agent].win_rate)

    @contextmanager
    def probing(self, *agents: Agent) -> Iterator[None]:
        """Around any work: refuse the result if one of these agents, or an opponent, has changed meanwhile."""
        for probe in self._probes:
            probe.require_unchanged()
        probes = [Probe(agent, self.rules, self.lineup) for agent in agents]
        yield
        for probe in (*self._probes, *probes):
            probe.require_unchanged()

    def _score(self, agent: Agent) -> Score:
        if self.plan.is_exact(agent):
            return self._exact_scores([agent])[0]
        if agent not in self._sampled:
            games = self.plan.sampled_games(agent)
            with self.probing(agent):
                score = (
                    self._sample_regret(agent, games, self.plan.seed)
                    if self.plan.samples_regret
                    else self._count_wins(agent, games)
                )
            self._sampled[agent] = self._label(agent, score)
        return self._sampled[agent]

    def _exact_scores(self, agents: Sequence[Agent]) -> list[Score]:
        if new := [agent for agent in agents if agent not in self._exact]:
            self._exact.update(zip(new, self.win_rates(new, self.plan.position), strict=True))
        return [self._label(agent, Score(self._exact[agent])) for agent in agents]

    def _count_wins(self, agent: Agent, games: int) -> Score:
        plan, table = self.plan, (agent, self.lineup.policies, self.rules)
        keep = games if plan.paired else max(plan.yardstick_games(), 100)
        with self.probing(agent):
            score, self.played[agent], *_ = play_games(
                *table, range(games), plan.seed, plan.position, self.progress, keep
            )
        return score

    def _sample_regret(self, agent: Agent, most_games: int, seed: int) -> Score:
        """The optimum, less what the agent's choices gave away in real games.

        That is unbiased for any agent, and has none of the luck of the cards. It stops early once it is sharp.
        """
        regrets, costliest, wins = np.zeros(0), 0.0, 0.0
        for stage in blocks(most_games, -(-self.plan.sampled_games(agent) // STAGES)):
            self.progress(f"Sampling {agent.name}", stage.start / most_games)
            games = range(stage.start, stage.stop)
            counted, game, visits = self.watch(agent, games, seed)
            regrets = np.append(regrets, np.bincount(game, visits.loss * len(games), len(games)))
            costliest, wins = max(costliest, np.abs(visits.gain).max()), wins + counted.win_rate * len(games)
            score = intervals.regret_score(self.optimum(self.plan.position), regrets, costliest, wins)
            if max(abs(end - score.win_rate) for end in score.interval or ()) <= self.plan.margin_wanted(agent):
                break
        return score

    def _paired(self, first: Agent, second: Agent, games: int) -> Comparison:
        if first is second:
            return Comparison(0.0, (0.0, 0.0))
        return intervals.paired_difference(self.outcomes(first, games), self.outcomes(second, games))

    def _label(self, agent: Agent, score: Score) -> Score:
        """Add what the score is of, and why it was sampled if it was."""
        usual = "sampled games were asked for" if self.plan.games else "a quick score was wanted"
        why = (self.plan.why_not_exact(agent) or usual) if score.interval else None
        return replace(score, why_sampled=why, vs=self.lineup.name, rules=self.rules)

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
    evaluator = Evaluator(make_plan(rules, usual), usual, progress)

    def seat(opponent: Agent) -> Agent:
        seated = evaluator.seat(opponent) if opponent.policy is None else screen(fit(opponent, rules), rules)
        if seated.kind == "sequential":
            raise InputError(f"policy {seated.name} {seated.why_sequential}; it {NO_OPPONENT}")
        return seated

    return lineup.map(seat)


def exploitability_of(agent: Agent, rules: Rules, progress: Progress = silent) -> float:
    """How far `best` gets above a fair share, at a table where all the others play `agent`."""
    lineup = Lineup("alike", (agent,))
    check([], lineup, rules).require("best", "exploitability")
    return prepare([], lineup, rules, progress)[0].optimum() - 1 / rules.players


def _from(position: int | None, by_position: Any) -> float:
    return float(by_position.mean() if position is None else by_position[position])
