"""Scoring policies against one kind of opponent, and the yardsticks to read the scores by."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agents.evaluation.sampling import DEFAULT_GAMES, Score, check_sampling, games_for, play_games
from agents.exact import limits
from agents.exact.solver import Solver
from agents.loading import check_agents, load_policy
from agents.policies.baselines import DEFAULT_OPPONENT, LIMITS, PLAIN, WITH_LIMIT
from agents.progress import Progress, silent
from agents.specs import Agent
from agents.table_rules import settle_rules
from chase_env import Policy, Rules
from chase_env.policy import chart_of, name_of

# Where thresholds are sampled, all get a short trial, and the few best a full one of this size.
RANKING_DECISIONS = 60_000_000
CONTENDERS = 4


@dataclass(frozen=True)
class Yardsticks:
    threshold_name: str  # The best threshold.
    threshold: Score
    optimum: float | None  # None where `best` is out of reach.

    def headroom(self, win_rate: float) -> float | None:
        """The share of the distance from the best threshold to the optimum that this covers."""
        if self.optimum is None or self.optimum - self.threshold.win_rate < 1e-9:
            return None
        return (win_rate - self.threshold.win_rate) / (self.optimum - self.threshold.win_rate)


class Judge:
    """Scores exactly where the limits allow. `games` forces sampling, always on the deals of `seed`."""

    def __init__(
        self,
        rules: Rules,
        opponents: Policy,
        position: int | None = None,
        games: int | None = None,
        seed: int = 0,
        progress: Progress = silent,
    ) -> None:
        check_sampling(rules, games, seed, position)
        self.key = Solver(rules, opponents, progress)
        self.rules = rules
        self.opponents = opponents
        self.position = position
        self.games = games
        self.seed = seed
        self.progress = progress

    def load(self, agent: Agent) -> Policy:
        return load_policy(agent, self.rules, self.key, self.progress)

    def scores(self, policies: Sequence[Policy]) -> list[Score]:
        exact = [policy for policy in policies if self.games is None and self.key.limit_for(policy).allows(self.rules)]
        rates = dict(zip(map(id, exact), self.key.win_rates(exact, self.position), strict=True))
        return [Score(rates[id(policy)]) if id(policy) in rates else self.sample(policy) for policy in policies]

    def sample(self, policy: Policy, games: int = DEFAULT_GAMES) -> Score:
        games = self.games or games
        return play_games(policy, self.opponents, self.rules, games, self.seed, self.position, self.progress).score()

    def why_sampled(self, policy: Policy) -> str | None:
        """The limit that keeps this policy from an exact score, if there is one."""
        try:
            self.key.limit_for(policy).require(self.rules, f"the exact win rate of {name_of(policy)}")
        except limits.TooLargeError as error:
            return str(error)
        return None

    @property
    def has_optimum(self) -> bool:
        """Whether the optimum is cheap enough to compute unasked."""
        return (limits.QUICK if chart_of(self.opponents) is None else limits.ANY_POLICY).allows(self.rules)

    @cached_property
    def thresholds(self) -> list[Score]:
        """By limit. Exact beside an optimum; at larger tables, sampling is the quicker way to rank them."""
        policies = family("threshold")
        if self.has_optimum:
            return [Score(rate) for rate in self.key.win_rates(policies, self.position)]
        games = games_for(self.rules, RANKING_DECISIONS)
        scores = [self.sample(policy, games // 10) for policy in policies]
        for limit in sorted(LIMITS, key=lambda limit: -scores[limit].win_rate)[:CONTENDERS]:
            scores[limit] = self.sample(policies[limit], games)
        return scores

    @cached_property
    def yardsticks(self) -> Yardsticks:
        limit = max(LIMITS, key=lambda limit: self.thresholds[limit].win_rate)
        optimum = self.key.optimum(self.position) if self.has_optimum else None
        return Yardsticks(f"threshold:{limit}", self.thresholds[limit], optimum)

    def ladder(self) -> list[tuple[Policy, Score]]:
        """Random play, every threshold, the best informed rule, and myopic and best where they can be solved."""
        solved = [self.key.myopic, self.key.best] if limits.ANY_POLICY.allows(self.rules) else []
        lower, informed = [PLAIN["random"](), *family("threshold")], family("informed")
        policies = [*lower, *informed, *solved]
        rungs = list(zip(policies, self.scores(policies), strict=True))
        if self.games is None and self.has_optimum:
            self.thresholds = [score for _, score in rungs[1 : len(lower)]]
        informed_rungs = slice(len(lower), len(lower) + len(informed))
        rungs[informed_rungs] = [max(rungs[informed_rungs], key=lambda rung: rung[1].win_rate)]
        return rungs


def family(name: str) -> list[Policy]:
    return [WITH_LIMIT[name](limit) for limit in LIMITS]


def evaluate(
    agent: Agent,
    vs: Agent = DEFAULT_OPPONENT,
    rules: Rules | None = None,
    position: int | None = None,
    games: int | None = None,
    seed: int = 0,
) -> Score:
    """What `chase eval` prints. A run folder brings its own rules."""
    rules = settle_rules(rules, [agent, vs])
    check_agents([agent, vs], rules)
    judge = Judge(rules, load_policy(vs, rules), position, games, seed)
    return judge.scores([judge.load(agent)])[0]
