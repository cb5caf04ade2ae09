"""Scoring policies against one lineup of opponents, and the yardsticks to read the scores by."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from agents.evaluation.pairing import MAX_PAIRED_GAMES, Comparison, Headroom, paired_difference, paired_headroom
from agents.evaluation.sampling import DEFAULT_GAMES, NO_GAMES, Finishes, Score, check_sampling, games_for, play_games
from agents.exact import limits
from agents.exact.solver import Solver
from agents.loading import check_agents, load_lineup, load_policy
from agents.policies.baselines import CUTOFFS, DEFAULT_OPPONENT, PLAIN, WITH_CUTOFF
from agents.policies.lineups import Lineup, lineup_name, members
from agents.policies.probe import held_to_their_answers
from agents.progress import Progress, silent
from agents.runs.curve import Point
from agents.specs import Agent
from agents.table_rules import settle_rules
from agents.tuning import tuned
from chase_env import Policy, Rules
from chase_env.game.rules import whole_number
from chase_env.players.padding import fitted
from chase_env.players.policy import name_of

YARDSTICK_DECISIONS = 60_000_000  # For each that is sampled. All thresholds get a short trial, and a few a full one.
CONTENDERS = 4


@dataclass(eq=False)
class Rating:
    """A policy's score, and if that was sampled, how its first games ended."""

    policy: Policy | None  # None where it was scored in another process.
    score: Score
    finishes: Finishes = field(default_factory=NO_GAMES.copy)


@dataclass(frozen=True)
class Yardsticks:
    threshold_name: str  # The best threshold.
    threshold: Score
    ceiling_name: Literal["best", "myopic"] | None  # `myopic` where `best` is out of reach.
    ceiling: Score | None

    @property
    def optimum(self) -> float | None:
        return self.ceiling.win_rate if self.ceiling and self.ceiling_name == "best" else None

    @property
    def ceiling_label(self) -> str:
        return "best (perfect play)" if self.ceiling_name == "best" else "myopic (in place of perfect play)"

    def headroom(self, win_rate: float) -> float | None:
        """The share of the distance from the best threshold to the ceiling that this covers."""
        if self.ceiling is None or self.ceiling.win_rate - self.threshold.win_rate < 1e-9:
            return None
        return (win_rate - self.threshold.win_rate) / (self.ceiling.win_rate - self.threshold.win_rate)

    def headroom_at(self, point: Point) -> Headroom | None:
        """A closing point has its own, which is from paired games where it is sampled."""
        share = self.headroom(point.win_rate) if point.headroom is None else point.headroom
        if share is None or (margin := point.headroom_margin) is None:
            return None if share is None else Headroom(share)
        return Headroom(share, (share - margin, share + margin))


class Judge:
    """Scores exactly where the limits allow. `games` forces sampling, always on the deals of `seed`."""

    def __init__(
        self,
        rules: Rules,
        opponents: Lineup,
        position: int | None = None,
        games: int | None = None,
        seed: int = 0,
        progress: Progress = silent,
        compares: bool = False,
    ) -> None:
        check_sampling(rules, games, seed, position)
        if compares and games:
            whole_number("in a comparison, games", games, 1, MAX_PAIRED_GAMES)
        self.solver = Solver(rules, opponents, progress)
        self.rules = rules
        self.opponents = self.solver.opponents
        self.vs = lineup_name(opponents)
        self.position = position
        self.games = games
        self.seed = seed
        self.progress = progress
        self.usual_games = games or DEFAULT_GAMES
        self.yardstick_games = min(self.usual_games, games_for(rules, YARDSTICK_DECISIONS))
        self._kept_games = self.usual_games if compares else self.yardstick_games
        self._wants_best = False
        self._own: dict[int, Rating] = {}  # For `best` and `myopic`, which may be both an agent and the ceiling.

    def load(self, agent: Agent) -> Policy:
        return load_policy(agent, self.rules, self.solver, self.progress)

    def rate(self, policies: Sequence[Policy]) -> list[Rating]:
        exact = [
            policy for policy in policies if self.games is None and self.solver.limit_for(policy).allows(self.rules)
        ]
        rates = dict(zip(map(id, exact), self.solver.win_rates(exact, self.position), strict=True))
        return [Rating(one, Score(rates[id(one)])) if id(one) in rates else self.sample(one) for one in policies]

    def scores(self, policies: Sequence[Policy]) -> list[Score]:
        return [rating.score for rating in self.rate(policies)]

    def sample(self, policy: Policy, games: int | None = None) -> Rating:
        games = games or self.usual_games
        table = self.opponents, self.rules, games, self.seed, self.position
        self.solver.check_opponents()
        with held_to_their_answers([fitted(policy, self.rules.players)], self.rules, self.opponents):
            played = play_games(policy, *table, self.progress, keep=self._kept_games)
        self.solver.check_opponents()
        rating = Rating(policy, played.score(), played.finishes)
        if self.solver.made(policy):
            self._own[id(policy)] = rating
        return rating

    def why_sampled(self, policy: Policy) -> str | None:
        """The limit that keeps this policy from an exact score, if there is one."""
        try:
            self.solver.limit_for(policy).require(self.rules, f"the exact win rate of {name_of(policy)}")
        except limits.TooLargeError as error:
            return str(error)
        return None

    def solve_for_best(self) -> None:
        """Make it the ceiling, whatever that costs."""
        self.solver.optimum()
        self._wants_best = True

    @property
    def has_optimum(self) -> bool:
        return self.solver.best_is_at_hand

    @property
    def ceiling_name(self) -> Literal["best", "myopic"] | None:
        """Whoever asks for sampled games may want to be spared a search, so they get a ceiling only by counting."""
        if self.has_optimum and (self.games is None or self.solver.risks_are_at_hand or self._wants_best):
            return "best"
        return "myopic" if self.solver.risks_are_at_hand else None

    @property
    def ceiling_policy(self) -> Policy:
        return self.solver.best if self.ceiling_name == "best" else self.solver.myopic

    def yardstick(self, policy: Policy) -> Rating:
        """A score that nobody asked for: exact beside an optimum, and else from a bounded sample."""
        if self.has_optimum:
            return Rating(policy, Score(self.solver.win_rate(policy, self.position)))
        return self._own.get(id(policy)) or self.sample(policy, self.yardstick_games)

    @cached_property
    def thresholds(self) -> list[Rating]:
        """By cutoff. Exact beside an optimum; at larger tables, sampling is the quicker way to rank them."""
        policies = family("threshold")
        if self.has_optimum:
            rates = self.solver.win_rates(policies, self.position)
            return [Rating(policy, Score(rate)) for policy, rate in zip(policies, rates, strict=True)]
        ratings = [self.sample(policy, max(self.yardstick_games // 10, 100)) for policy in policies]
        contenders = sorted(CUTOFFS, key=lambda cutoff: -ratings[cutoff].score.win_rate)[:CONTENDERS]
        for cutoff in contenders:
            ratings[cutoff] = self.yardstick(policies[cutoff])
        return ratings

    @cached_property
    def tuned(self) -> Rating:
        return self.yardstick(tuned(self.solver))

    @cached_property
    def _best_threshold(self) -> Rating:
        longest = max(len(rating.finishes) for rating in self.thresholds)
        full = [rating for rating in self.thresholds if len(rating.finishes) == longest]
        return max(full, key=lambda rating: rating.score.win_rate)

    @cached_property
    def _ceiling(self) -> Rating:
        if self.ceiling_name == "best":  # Its strategy is written down only if games must be played.
            return Rating(None, Score(self.solver.optimum(self.position)))
        return self.yardstick(self.solver.myopic)

    @cached_property
    def yardsticks(self) -> Yardsticks:
        threshold, ceiling = self._best_threshold, self._ceiling.score if self.ceiling_name else None
        assert threshold.policy is not None
        return Yardsticks(name_of(threshold.policy), threshold.score, self.ceiling_name, ceiling)

    def headroom(self, rating: Rating) -> Headroom | None:
        """Exact if all three scores are; otherwise from all three on the same deals."""
        if self.ceiling_name is None:
            return None
        if self.ceiling_name == "best" and rating.score.interval is None:
            share = self.yardsticks.headroom(rating.score.win_rate)
            return None if share is None else Headroom(share)
        self._ceiling.policy = self.ceiling_policy
        three = rating, self._best_threshold, self._ceiling
        return paired_headroom(*(self.finishes(one, self.yardstick_games) for one in three))

    def compare(self, first: Rating, second: Rating) -> Comparison:
        if first.score.interval is None and second.score.interval is None:
            return Comparison(first.score.win_rate - second.score.win_rate)
        if first.policy is second.policy:
            return Comparison(0.0, (0.0, 0.0))
        return paired_difference(*(self.finishes(one, self.usual_games) for one in (first, second)))

    def finishes(self, rating: Rating, games: int) -> Finishes:
        if len(rating.finishes) < games:
            assert rating.policy is not None
            known = self._own.get(id(rating.policy))
            enough = known is not None and len(known.finishes) >= games
            rating.finishes = (known if known and enough else self.sample(rating.policy, games)).finishes
        return rating.finishes[:games]

    def ladder(self) -> list[Rating]:
        """Random play, every threshold, the best informed rule, tuned, and myopic and best where they are in reach."""
        solver, lower, informed = self.solver, [PLAIN["random"](), *family("threshold")], family("informed")
        solved = [solver.myopic] if solver.risks_limit.allows(self.rules) else []
        if self.has_optimum or (not solver.is_field and limits.ANY_POLICY.allows(self.rules)):
            solved.append(solver.best)
        rungs = self.rate([*lower, *informed, tuned(solver), *solved])
        if self.games is None:
            self.thresholds = rungs[1 : len(lower)]
        informed_rungs = slice(len(lower), len(lower) + len(informed))
        rungs[informed_rungs] = [max(rungs[informed_rungs], key=lambda rung: rung.score.win_rate)]
        return rungs


def family(name: str) -> list[Policy]:
    return [WITH_CUTOFF[name](cutoff) for cutoff in CUTOFFS]


def _judge_for(
    agents: Sequence[Agent], vs: Agent, rules: Rules | None, position: int | None, games: int | None, seed: int
) -> Judge:
    rules = settle_rules(rules, [*agents, *members(vs)])
    check_sampling(rules, games, seed, position)
    check_agents(agents, rules, vs)
    return Judge(rules, load_lineup(vs, rules), position, games, seed, compares=len(agents) > 1)


def evaluate(
    agent: Agent,
    vs: Agent = DEFAULT_OPPONENT,
    rules: Rules | None = None,
    position: int | None = None,
    games: int | None = None,
    seed: int = 0,
) -> Score:
    """What `chase eval` prints. `vs` is one opponent, a list of seats or a Field. A run folder brings its rules."""
    judge = _judge_for([agent], vs, rules, position, games, seed)
    return judge.scores([judge.load(agent)])[0]


def compare(
    a: Agent,
    b: Agent,
    vs: Agent = DEFAULT_OPPONENT,
    rules: Rules | None = None,
    position: int | None = None,
    games: int | None = None,
    seed: int = 0,
) -> Comparison:
    """How much more often `a` wins than `b`. Where that is sampled, both play the same deals."""
    judge = _judge_for([a, b], vs, rules, position, games, seed)
    first = judge.load(a)
    return judge.compare(*judge.rate([first, first if a is b or (isinstance(a, str) and a == b) else judge.load(b)]))
