"""The one way to a score. Every command, the recorder and the report get their win rates from a `Table`.

It decides nothing: its plan says what is exact and what is sampled. It remembers what it has solved and played, which
saves time and never changes an answer.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from agents.evaluation.checking import as_player, check_by_play, still_answers_alike
from agents.evaluation.intervals import Outcomes
from agents.evaluation.regret import sample_regret
from agents.evaluation.sampling import play_games
from agents.evaluation.scores import Score
from agents.evaluation.tuning import tune_cutoffs
from agents.exact.bayes import Bayes
from agents.exact.cache import equilibrium
from agents.exact.memoryless import solve_memoryless
from agents.exact.seatings import Oracle, Seatings
from agents.loading.load import fit, load_lineup
from agents.planning.plan import Plan, check_position, make_plan, refuse
from agents.policies.agent import Agent, Entrant, Unsolved
from agents.policies.baselines import DEFAULT_OPPONENT, PLAIN
from agents.policies.greedy import greedy_agent
from agents.policies.lineup import Lineup
from agents.policies.player import answers_of
from agents.progress import Progress, silent
from chase_env import Policy, Rules
from chase_env.errors import InputError
from chase_env.players.policy import NO_OPPONENT, check_policy

logger = logging.getLogger(__name__)


class Table:
    """One seat, against opponents who are ready to play. `set_table` makes one. `effort` is passed to `make_plan`."""

    def __init__(self, rules: Rules, lineup: Lineup[Agent], progress: Progress = silent, **effort: Any) -> None:
        self.rules = rules
        self.lineup = lineup
        self.plan = make_plan(rules, lineup, **effort)
        self.progress = progress
        self._solved: dict[str, Agent] = {}
        self._scores: WeakKeyDictionary[Agent, Score] = WeakKeyDictionary()
        self._outcomes: WeakKeyDictionary[Agent, Outcomes] = WeakKeyDictionary()
        self._players: WeakKeyDictionary[Agent, Agent] = WeakKeyDictionary()  # Those that failed the check at its end.

    @cached_property
    def seatings(self) -> Seatings:
        return Seatings(self.rules, self.lineup, self.progress)

    def judge(self, word: str) -> Oracle:
        """What prices each choice: "myopic", or perfect play against the seating that was dealt."""
        policy: Any = self.solved(word).policy
        return policy if isinstance(policy, Oracle) else Oracle(self.seatings, [policy])

    def seat(self, entrant: Entrant) -> Agent:
        """The agent, ready to play here: solved against these opponents, or else fitted to the table and checked."""
        if isinstance(entrant, Unsolved):
            solved = self.solved(entrant.name)
            if entrant.name == "tuned":
                logger.info("Against %s, the search finds %s.", self.lineup.name, solved.label)
            return greedy_agent(solved) if entrant.greedy else solved
        for own in self._solved.values():
            if own.plays is entrant.plays:
                return own
        agent = replace(entrant, spec=None) if entrant.solved_as else entrant  # Another table's `best` is not ours.
        return check_by_play(fit(agent, self.rules), self.lineup.policies, self.rules)

    def solved(self, word: str) -> Agent:
        """A word such as `best` or `tuned`."""
        if word not in self._solved:
            self.plan.require(word)
            policy: Policy
            if word == "tuned":
                policy = tune_cutoffs(
                    self.plan, self.lineup, self.seatings if self.plan.charts_are_quick else None, self.progress
                )
            elif word == "equilibrium":
                policy = equilibrium(self.rules, self.progress).strategy
            elif word == "bayes":
                policy = Bayes(self.seatings)
            elif self.plan.seatings == 1:
                policy = self.seatings.only.myopic if word == "myopic" else self.seatings.only.best
            elif word == "oracle":
                policy = Oracle(self.seatings, [solver.best for _, solver in self.seatings.each()])
            else:
                policy = solve_memoryless(self.seatings)
            self.require_same_opponents()
            agent = Agent(word, policy, None if word == "tuned" else self.rules, Unsolved(word).spec)
            self._solved[word] = replace(agent, memory="game") if word == "bayes" else agent
        return self._solved[word]

    def score(self, agent: Agent) -> Score:
        """Exact where the plan allows, and else sampled."""
        return self.scores([agent])[0]

    def scores(self, agents: Sequence[Agent]) -> list[Score]:
        """Several exact scores are quicker together."""
        new = [agent for agent in dict.fromkeys(agents) if agent not in self._scores]
        exact = [agent for agent in new if self.plan.is_exact(agent)]
        rates = dict(zip(exact, self._solve(exact, self.plan.position), strict=True))
        for agent in new:
            score = self.labelled(agent, Score(rates[agent])) if agent in rates else self._sample(agent)
            if not still_answers_alike(agent):
                self._players[agent] = as_player(agent)
                score = self._sample(self._players[agent])
            self._scores[agent] = score
        return [self._scores[agent] for agent in agents]

    def as_scored(self, agent: Agent) -> Agent:
        """The agent; or the player that it turned out to be, when it was asked again after the solver."""
        return self._players.get(agent, agent)

    def win_rates(self, agents: Sequence[Agent], position: int | None = None) -> list[float]:
        """Exact, or refused."""
        check_position(position, self.rules)
        for agent in agents:
            refuse(self.plan.why_not_exact(agent, "an exact win rate"))
        rates = self._solve(agents, position)
        for agent in agents:
            self.require_a_policy(agent)
        return rates

    def optimum(self, position: int | None = None) -> float:
        """The exact win rate of perfect play, by a player who is told the seating."""
        check_position(position, self.rules)
        self.plan.require(self.plan.perfect)
        is_new = "optimum" not in vars(self.seatings)
        optimum = _from(position, self.seatings.optimum)
        if is_new:
            self.require_same_opponents()
        return optimum

    def outcomes(self, agent: Agent, games: int) -> Outcomes:
        """How the agent's first games end. All agents meet the same deals."""
        agent = self.as_scored(agent)
        if len(self._outcomes.get(agent, ())) < games:
            self._count_wins(agent, games)
        return self._outcomes[agent][:games]

    def labelled(self, agent: Agent, score: Score) -> Score:
        """Add what the score is of, and why it was sampled if it was."""
        usual = "sampled games were asked for" if self.plan.games else "a quick score was wanted"
        why = (self.plan.why_not_exact(agent) or usual) if score.interval else None
        return replace(score, why_sampled=why, vs=self.lineup.name, rules=self.rules)

    def require_a_policy(self, agent: Agent) -> None:
        """For after a job that cannot be sampled instead."""
        if not still_answers_alike(agent):
            refuse(self.plan.why_not_exact(as_player(agent)))

    def require_same_opponents(self, most_turns: int | None = None) -> None:
        """For after any work."""
        for opponent in dict.fromkeys(self.lineup.members):
            if not still_answers_alike(opponent, most_turns):
                raise InputError(
                    f"policy {opponent.name} has changed since it was first asked. An agent that depends on earlier "
                    "calls cannot be an opponent, and a new opponent needs a new AnswerKey"
                )

    def _solve(self, agents: Sequence[Agent], position: int | None) -> list[float]:
        followed = [agent for agent in dict.fromkeys(agents) if not self.plan.plays_perfectly(agent)]
        rates = {}
        if followed:
            rates = dict(zip(followed, self.seatings.win_rates([agent.policy for agent in followed]), strict=True))
            self.require_same_opponents()
        return [_from(position, rates[agent]) if agent in rates else self.optimum(position) for agent in agents]

    def _sample(self, agent: Agent) -> Score:
        plan, games = self.plan, self.plan.sampled_games(agent)
        if not plan.samples_regret:
            return self.labelled(agent, self._count_wins(agent, games))
        best, optimum = self.judge(plan.perfect), self.optimum(plan.position)
        score = sample_regret(agent, best, optimum, self.lineup, plan, games, self.progress)
        self.require_same_opponents()
        return self.labelled(agent, score)

    def _count_wins(self, agent: Agent, games: int) -> Score:
        plan = self.plan
        keep = games if plan.paired else max(plan.yardstick_games(), 100)
        played = play_games(
            agent, self.lineup.policies, self.rules, range(games), plan.seed, plan.position, self.progress, keep
        )
        self.require_same_opponents()
        self._outcomes[agent] = played.outcomes
        return played.score


def set_table(
    entrants: Sequence[Entrant], lineup: Lineup[Entrant], rules: Rules, progress: Progress = silent, **effort: Any
) -> tuple[Table, list[Agent]]:
    """A table with these opponents, and the entrants ready to play at it."""
    plan_table(entrants, lineup, rules, **effort)
    table = Table(rules, seat_opponents(lineup, rules, progress), progress, **effort)
    seated = {entrant: table.seat(entrant) for entrant in dict.fromkeys(entrants)}
    return table, [seated[entrant] for entrant in entrants]


def plan_table(entrants: Sequence[Entrant], lineup: Lineup[Entrant], rules: Rules, **effort: Any) -> Plan:
    """Refuse whatever does not fit this table or is too large to solve, before any solving starts."""
    plan = make_plan(rules, lineup, **effort)
    for some, their_plan in ((lineup.members, make_plan(rules, load_lineup(DEFAULT_OPPONENT))), (entrants, plan)):
        for entrant in some:
            if isinstance(entrant, Unsolved):
                their_plan.require(entrant.name)
            else:
                check_policy(answers_of(entrant.plays), rules.players)
    return plan


def seat_opponents(lineup: Lineup[Entrant], rules: Rules, progress: Progress = silent) -> Lineup[Agent]:
    """The opponents, ready to play. A word such as `best` is solved against the default opponent."""
    usual = Table(rules, load_lineup(DEFAULT_OPPONENT), progress)  # type: ignore[arg-type]

    def seat(opponent: Entrant) -> Agent:
        agent = usual.seat(opponent) if isinstance(opponent, Unsolved) else check_as_opponent(opponent, rules)
        if agent.memory:
            raise InputError(f"policy {agent.name} takes observations with memory, so it cannot be an opponent")
        if agent.is_player:
            raise InputError(f"policy {agent.name} {agent.why_only_games}; it {NO_OPPONENT}")
        return agent

    return lineup.map(seat)


def check_as_opponent(agent: Agent, rules: Rules) -> Agent:
    """An opponent may meet any play, so it is checked against random play, which can lead to every turn."""
    return check_by_play(fit(agent, rules), PLAIN["random"](), rules)


def exploitability_of(entrant: Entrant, rules: Rules, progress: Progress = silent) -> float:
    """How far `best` gets above a fair share, at a table where all the others play this."""
    lineup = Lineup("alike", (entrant,))
    plan_table([], lineup, rules).require("best", "exploitability")
    return set_table([], lineup, rules, progress)[0].optimum() - 1 / rules.players


def _from(position: int | None, by_position: Any) -> float:
    return float(by_position.mean() if position is None else by_position[position])
