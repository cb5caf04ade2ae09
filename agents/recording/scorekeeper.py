"""Scoring a policy while it trains. What is scored, and how, follows from the steps and never from the clock."""

from dataclasses import replace

from agents.baselines.charts import table_of_thresholds
from agents.baselines.thresholds import CUTOFFS
from agents.policies.agent import Agent
from agents.policies.lineup import Lineup
from agents.progress import Progress, on_the_line
from agents.runs.record import Record
from agents.scoring.builtins import MYOPIC
from agents.scoring.headroom import HeadroomScale, count_briefly
from agents.scoring.limits import situation_count
from agents.scoring.plan import Effort, ScoringPlan, games_for, make_plan
from agents.scoring.regret import sample_regret, watch
from agents.scoring.sampling import MOST_TABLES, play_games
from agents.scoring.scorer import Scorer, exploitability_of, scorer_for
from agents.scoring.scores import Result, Score
from chase_env import Rules

TINY_GAME = 30_000  # Situations. Up to here an exact score is as quick as a sampled one.
FEW_TABLES = 8  # A larger field makes each point costly, since it is scored at a table of each member too.
CURVE_GAMES = 1000  # For a point that is scored by regret, or whose games are played one at a time.
CURVE_DECISIONS = 400_000  # For a point that is scored by its wins.
STEPS_A_SITUATION = 1.4  # Between two measures of exploitability. That keeps them to about a twelfth of PPO's time.


class Scorekeeper:
    """Scores a run at its own table, with the first of `scales`. A field also gets a scale for each of its members."""

    def __init__(self, record: Record, lineup: Lineup, progress: Progress = on_the_line) -> None:
        pairs = zip(lineup.members, record.opponents.members, strict=True)
        renamed = {agent: replace(agent, name=stored.name) for agent, stored in pairs}  # As the run first spelt them.
        members = tuple(renamed[agent] for agent in lineup.members)
        lineups = [Lineup(lineup.seating, members, lineup.odds)]
        if lineup.seating == "field":
            lineups += {member.name: Lineup("alike", (member,)) for member in members}.values()
        self.scales = [HeadroomScale(Scorer(make_plan(record.rules, opponents), opponents)) for opponents in lineups]
        self.scorer = self.scales[0].scorer
        self._progress = progress
        self._measures_exploitability = record.opponents.seating == "self" and self.scorer.plan.is_small
        self._exploitability_at = record.steps_done

    @property
    def points_are_quick(self) -> bool:
        return len(self.scales) <= FEW_TABLES and all(
            can_cost_choices_quickly(scale.scorer.plan) for scale in self.scales
        )

    def points(self, agent: Agent, steps: int) -> list[Result]:
        """Take a quick score at each table, with the exploitability if that is due."""
        gain = None  # The exploitability.
        situations = situation_count(self.scorer.rules)
        if situations <= TINY_GAME or steps - self._exploitability_at >= STEPS_A_SITUATION * situations:
            gain = self._exploitability(agent, on_the_line)
            self._exploitability_at = steps
        return [replace(curve_point(scale.scorer, agent, seed=steps), exploitability=gain) for scale in self.scales]

    def closing_scores(self, agent: Agent, steps: int) -> list[Result]:
        """Score the finished run at each table."""
        gain = self._exploitability(agent, self._progress)
        results = []
        for done, scale in enumerate(self.scales):
            self._progress(f"Scoring against {scale.scorer.lineup.name}", done / len(self.scales))
            is_myopic = scale.scorer.plan.ceiling is MYOPIC
            needless = curve_point(scale.scorer, agent, seed=steps).needless_losses if is_myopic else None
            results.append(replace(_closing_result(scale, agent), exploitability=gain, needless_losses=needless))
        return results

    def _exploitability(self, agent: Agent, progress: Progress) -> float | None:
        """Measure it in self-play, where that is quick. An agent that only games can score has none."""
        is_measured = self._measures_exploitability and not agent.why_only_games
        return exploitability_of(agent, self.scorer.rules, progress) if is_measured else None


def against_each_threshold(agent: Agent, rules: Rules, progress: Progress) -> list[Result]:
    """Score a finished run at a table of each threshold."""
    results = []
    for cutoff in CUTOFFS:
        scorer = scorer_for([], table_of_thresholds(cutoff), rules, progress=progress)
        results.append(_closing_result(HeadroomScale(scorer), agent))
    return results


def _closing_result(scale: HeadroomScale, agent: Agent) -> Result:
    return replace(scale.result(agent, closing_score(scale.scorer, agent)), yardsticks=scale.yardsticks)


def closing_score(scorer: Scorer, agent: Agent) -> Score:
    """Score a finished run. The user is waiting, so past the reach of `best` it counts the wins in a bounded sample."""
    plan = scorer.plan
    in_full = plan.solves_best or (plan.is_small and plan.is_exact(agent))
    return scorer.score(agent) if in_full else count_briefly(scorer, agent, plan.yardstick_games(agent))


def curve_point(scorer: Scorer, agent: Agent, seed: int) -> Result:
    """Take a rough score, quickly enough to do so many times in a run. docs/reference/methods.md has the methods."""
    plan = ScoringPlan(scorer.rules, scorer.lineup, Effort(seed=seed))
    needless = None
    is_tiny = plan.any_policy_is_exact and plan.seatings * situation_count(scorer.rules) <= TINY_GAME
    games = CURVE_GAMES if agent.is_player else games_for(scorer.rules, CURVE_DECISIONS)
    if is_tiny and plan.is_exact(agent):
        score = Score(scorer.win_rates([agent])[0])
    elif is_tiny or (can_cost_choices_quickly(plan) and plan.solves_best):
        score = sample_regret(agent, scorer.judge(plan.perfect), scorer.optimum(), scorer.lineup, plan, CURVE_GAMES)
    elif can_cost_choices_quickly(plan):
        score, _, visits = watch(agent, scorer.judge(MYOPIC), scorer.lineup, plan, range(min(games, MOST_TABLES)))
        needless = float(visits.loss.sum())
    else:
        score = play_games(agent, scorer.lineup.policies, scorer.rules, range(games), seed).score
    return Result(agent.name, scorer.lineup.name, scorer.labelled(agent, score), needless_losses=needless)


def can_cost_choices_quickly(plan: ScoringPlan) -> bool:
    """Tell whether the solver can say what each choice costs, quickly enough for a learning curve."""
    return plan.has_quick_risks or (plan.is_small and plan.solves_best and plan.opponents != "policies")
