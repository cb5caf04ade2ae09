"""The one way to a score. Every command, the recorder and the report get their win rates from a `Scorer`.

It decides nothing: its plan says what is exact and what is sampled. It caches what it has solved and played, which
saves time and never changes an answer.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from agents.exact.matchup import Matchup
from agents.exact.overlay import keeping_answers
from agents.exact.seatings import Oracle, SeatingSolvers
from agents.policies.agent import Agent, Spec
from agents.policies.greedy import greedily
from agents.policies.lineup import Lineup
from agents.progress import Progress, on_the_line
from agents.scoring.builtins import BUILTINS, Builtin
from agents.scoring.checking import as_player, check_as_opponent, check_by_play, fit, still_answers_alike
from agents.scoring.intervals import Outcomes, wilson_score
from agents.scoring.limits import refuse
from agents.scoring.plan import USUAL_EFFORT, Effort, ScoringPlan, check_position, make_plan, why_no_exploitability
from agents.scoring.precision import games_needed
from agents.scoring.regret import sample_regret
from agents.scoring.sampling import SampledGames, play_games
from agents.scoring.scores import Score
from chase_env import Rules
from chase_env.errors import InputError
from chase_env.players.play import NO_OPPONENT

logger = logging.getLogger(__name__)


class Scorer:
    """Scores agents in one seat, against opponents who are ready to play. `scorer_for` gets them ready."""

    def __init__(self, plan: ScoringPlan, lineup: Lineup, progress: Progress = on_the_line) -> None:
        self.plan = plan
        self.rules = plan.rules
        self.lineup = lineup
        self.progress = progress
        self._matchup = Matchup(
            plan.rules, lineup, progress, has_quick_risks=plan.has_quick_risks, charts_are_quick=plan.charts_are_quick
        )
        self._solved: dict[Builtin, Agent] = {}
        self._seated: WeakSet[Agent] = WeakSet()
        self._scores: WeakKeyDictionary[Agent, Score] = WeakKeyDictionary()
        self._outcomes: WeakKeyDictionary[Agent, Outcomes] = WeakKeyDictionary()
        self._players: WeakKeyDictionary[Agent, Agent] = WeakKeyDictionary()  # Those that failed the check at its end.

    def solving_best(self, is_wanted: bool) -> "Scorer":
        """Return a new scorer for this table. With `is_wanted`, its ceiling is perfect play even where that is slow."""
        effort = self.plan.effort._replace(solve_best=is_wanted or self.plan.effort.solve_best)
        return Scorer(ScoringPlan(self.rules, self.lineup, effort), self.lineup, self.progress)

    @property
    def seatings(self) -> SeatingSolvers:
        return self._matchup.seatings

    def judge(self, ceiling: Builtin) -> Oracle:
        """Return what prices each choice: the ceiling's policy against the seating that was dealt."""
        solved = self.solved(ceiling).play.source
        return solved if isinstance(solved, Oracle) else Oracle(self.seatings, [solved])

    def seat(self, entrant: Agent) -> Agent:
        """Get an agent ready to play here: solve it against these opponents, or fit it to the table and check it."""
        if entrant.is_unsolved:
            builtin = BUILTINS[entrant.name]
            solved = self.solved(builtin)
            if solved.label != solved.name:
                logger.info("Against %s, the search finds %s.", self.lineup.name, solved.label)
            return greedily(solved) if entrant.greedy and builtin.may_mix else solved
        if entrant in self._seated:
            return entrant
        for made_here in self._solved.values():
            if made_here.play.source is entrant.play.source:
                return made_here
        agent = replace(entrant, spec=None) if entrant.solved_as else entrant  # Another table's `best` is not ours.
        agent = check_by_play(fit(agent, self.rules), self.lineup.policies, self.rules)
        if self.plan.effort.asks_again and agent.trial:  # A user's code may be slow.
            agent = replace(agent, play=keeping_answers(agent.play, self.rules.players))
        self._seated.add(agent)
        return agent

    def seat_all(self, entrants: Sequence[Agent]) -> list[Agent]:
        """Seat each, and one that is named twice only once."""
        seated = {entrant: self.seat(entrant) for entrant in dict.fromkeys(entrants)}
        return [seated[entrant] for entrant in entrants]

    def solved(self, builtin: Builtin) -> Agent:
        """Make a policy such as `best` or `tuned` for this table."""
        if builtin not in self._solved and self.plan.overlooks_opponents(builtin):
            assumed = scorer_for([], builtin.assumed_opponents(), self.rules, progress=self.progress)
            self._solved[builtin] = assumed.solved(builtin)
        if builtin not in self._solved:
            refuse(self.plan.why_not_made(builtin))
            agent = builtin.against(self.plan.seatings).make(self._matchup)
            self.require_same_opponents()
            self._solved[builtin] = replace(agent, name=builtin.word, spec=Spec("solved", builtin.word))
        return self._solved[builtin]

    def score(self, agent: Agent) -> Score:
        """Score the agent: exactly where the plan allows, and else by sampling."""
        return self.scores([agent])[0]

    def scores(self, agents: Sequence[Agent]) -> list[Score]:
        """Score each agent. Exact scores are quicker together than one by one."""
        new = [agent for agent in dict.fromkeys(agents) if agent not in self._scores]
        exact = [agent for agent in new if self.plan.is_exact(agent)]
        rates = dict(zip(exact, self._solve(exact, self.plan.effort.position), strict=True))
        for agent in new:
            score = self.labelled(agent, Score(rates[agent])) if agent in rates else self._sample(agent)
            if not still_answers_alike(agent):
                self._players[agent] = as_player(agent)
                score = self._sample(self._players[agent])
            self._scores[agent] = score
        return [self._scores[agent] for agent in agents]

    def as_scored(self, agent: Agent) -> Agent:
        """Return the agent, or the player that it turned out to be when it was asked again after the solver."""
        return self._players.get(agent, agent)

    def win_rates(self, agents: Sequence[Agent], position: int | None = None) -> list[float]:
        """Return exact win rates, or raise TooLargeError. Nothing is sampled."""
        check_position(position, self.rules)
        for agent in agents:
            refuse(self.plan.why_not_exact(agent, "an exact win rate"))
        rates = self._solve(agents, position)
        for agent in agents:
            self.require_a_policy(agent)
        return rates

    def optimum(self, position: int | None = None) -> float:
        """Return the exact win rate of perfect play, by a player who is told the seating."""
        check_position(position, self.rules)
        refuse(self.plan.why_not_made(self.plan.perfect))
        is_new = "optimum" not in vars(self.seatings)
        optimum = _win_rate_at(position, self.seatings.optimum)
        if is_new:
            self.require_same_opponents()
        return optimum

    def outcomes(self, agent: Agent, games: int) -> Outcomes:
        """Return how the agent's first games end. All agents meet the same deals."""
        agent = self.as_scored(agent)
        if len(self._outcomes.get(agent, ())) < games:
            self._count_wins(agent, games)
        return self._outcomes[agent][:games]

    def labelled(self, agent: Agent, score: Score) -> Score:
        """Add what the score is of, and why it was sampled if it was."""
        why = None
        if score.interval:
            by_choice = "sampled games were asked for" if self.plan.effort.games else "a quick score was wanted"
            why = self.plan.why_not_exact(agent) or by_choice
        return replace(score, why_sampled=why, vs=self.lineup.name, rules=self.rules)

    def require_a_policy(self, agent: Agent) -> None:
        """Raise TooLargeError if the agent's answers have changed since its trial, since no exact result holds then."""
        if not still_answers_alike(agent):
            refuse(self.plan.why_not_exact(as_player(agent)))

    def require_same_opponents(self, most_turns: int | None = None) -> None:
        """Raise InputError if an opponent now answers differently than when it was seated."""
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
        return [_win_rate_at(position, rates[agent]) if agent in rates else self.optimum(position) for agent in agents]

    def _sample(self, agent: Agent) -> Score:
        plan = self.plan
        games = self.plan.sampled_games(agent)
        if not plan.samples_regret:
            return self.labelled(agent, self._to_the_precision(agent, self._count_wins(agent, games)))
        best = self.judge(plan.perfect)
        optimum = self.optimum(plan.effort.position)
        score = sample_regret(agent, best, optimum, self.lineup, plan, games, self.progress)
        self.require_same_opponents()
        return self.labelled(agent, score)

    def _to_the_precision(self, agent: Agent, score: Score) -> Score:
        """Count the wins in more games, until the score has any precision that was asked for."""
        precision = self.plan.effort.precision
        games = score.games or 0
        while precision and (needed := games_needed(games, score.interval, precision)) > games:
            more = range(games, needed + needed // 100)
            wins = score.win_rate * games + self._play(agent, more).score.win_rate * len(more)
            games = more.stop
            score = wilson_score(wins, games)
        return score

    def _count_wins(self, agent: Agent, games: int) -> Score:
        keep = games if self.plan.effort.paired else max(self.plan.yardstick_games(), 100)
        played = self._play(agent, range(games), keep)
        self._outcomes[agent] = played.outcomes
        return played.score

    def _play(self, agent: Agent, games: range, keep: int = 0) -> SampledGames:
        effort = self.plan.effort
        opponents = self.lineup.policies
        played = play_games(agent, opponents, self.rules, games, effort.seed, effort.position, self.progress, keep)
        self.require_same_opponents()
        return played


def scorer_for(
    agents: Sequence[Agent],
    lineup: Lineup,
    rules: Rules,
    effort: Effort = USUAL_EFFORT,
    progress: Progress = on_the_line,
) -> Scorer:
    """Refuse whoever cannot be seated, get the opponents ready, and make the scorer. The agents are not seated yet."""
    make_plan(rules, lineup, effort, agents)
    seated = seat_opponents(lineup, rules, progress)
    return Scorer(ScoringPlan(rules, seated, effort), seated, progress)  # Only now is a word's kind of policy known.


def seat_opponents(lineup: Lineup, rules: Rules, progress: Progress = on_the_line) -> Lineup:
    """Get the opponents ready to play. A word such as `best` is solved against the opponents that it assumes."""

    def seat(opponent: Agent) -> Agent:
        if opponent.is_unsolved:
            assumed = BUILTINS[opponent.name].assumed_opponents()
            agent = scorer_for([opponent], assumed, rules, progress=progress).seat(opponent)
        else:
            agent = check_as_opponent(opponent, rules)
        if agent.is_player:
            raise InputError(f"policy {agent.name} {agent.why_only_games}; it {NO_OPPONENT}")
        return agent

    return lineup.map(seat)


def exploitability_of(agent: Agent, rules: Rules, progress: Progress = on_the_line) -> float:
    """Find how far `best` gets above a fair share, at a table where all the others play this."""
    refuse(why_no_exploitability(agent, rules))
    return scorer_for([], Lineup("alike", (agent,)), rules, progress=progress).optimum() - 1 / rules.players


def exploitability_if_any(scorer: Scorer, agent: Agent) -> float | None:
    """Find a seated agent's exploitability, or None if it has none."""
    agent = scorer.as_scored(agent)
    if why_no_exploitability(agent, scorer.rules):
        return None
    return exploitability_of(agent, scorer.rules, scorer.progress)


def _win_rate_at(position: int | None, by_position: Any) -> float:
    """Pick the win rate from one position in the first round, or with None the mean over all of them."""
    return float(by_position.mean() if position is None else by_position[position])
