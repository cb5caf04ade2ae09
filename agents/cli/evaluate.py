"""chase eval"""

from dataclasses import dataclass, field
from typing import Any

from agents.cli import output
from agents.cli.flags import Maybe, OpponentFlags, RuleFlags, Specs
from agents.evaluation.answer_key import exploitability
from agents.evaluation.judge import Judge, Rating
from agents.evaluation.pairing import headroom_record
from agents.evaluation.sampling import check_sampling
from agents.loading import check_agents, check_exploitable, load_lineup
from agents.policies.baselines import label_of
from agents.policies.lineups import members
from chase_env import Policy
from chase_env.players.policy import name_of


@dataclass(frozen=True)
class Flags:
    """Seat each agent in turn at a table of the opponents, and print how often it wins."""

    agents: Specs = ()
    """Specs: threshold:7, best, a run folder, file.py:Name... With none, the ladder of baselines."""
    position: Maybe[int] = None
    """The agent's place in the first round: 0 acts first, and the last deals (uniform)."""
    games: Maybe[int] = None
    """Sample this many games, in place of the exact answer."""
    seed: int = 0
    """Fixes the deals of sampled games."""
    baseline: Maybe[str] = None
    """Add each agent's lead over this one. Sampled leads are paired: both play the same deals."""
    headroom: bool = False
    """Measure it against perfect play even where that takes long, as against a network."""
    exploitability: bool = False
    """Add how much a best response gains against a table of each agent."""
    json: bool = False
    """Print one JSON object a line, and nothing else."""
    opponents: OpponentFlags = field(default_factory=OpponentFlags)
    rules: RuleFlags = field(default_factory=RuleFlags)


def run(flags: Flags) -> None:
    vs, specs = flags.opponents.lineup(), [*flags.agents, *([] if flags.baseline is None else [flags.baseline])]
    rules = flags.rules.resolve([*specs, *members(vs)])
    check_sampling(rules, flags.games, flags.seed, flags.position)
    check_agents([*specs, *["best"] * flags.headroom], rules, vs)
    if flags.exploitability:
        check_exploitable(flags.agents or ["random"], rules)

    with output.working() as progress:
        sampling = flags.position, flags.games, flags.seed
        judge = Judge(rules, load_lineup(vs, rules, progress), *sampling, progress, flags.baseline is not None)
        if flags.headroom:
            judge.solve_for_best()
        policies = {spec: judge.load(spec) for spec in specs}
        rated = dict(zip(policies, judge.rate(list(policies.values())), strict=True))
        ratings = [rated[spec] for spec in flags.agents] or judge.ladder()
        baseline = None if flags.baseline is None else rated[flags.baseline]
        records = [_record(judge, rating, baseline, flags.exploitability) for rating in ratings]
        yardsticks = judge.yardsticks if judge.ceiling_name else None

    for remark in _remarks(judge, ratings, ladder=not flags.agents):
        output.remark(remark)
    if flags.json:
        output.print_records(records, as_json=True)
        return
    position = "" if flags.position is None else f", from position {flags.position}"
    output.say(f"Against {judge.vs}{position}: {rules}. A fair share is {1 / rules.players:.1%}.")
    columns = {"agent": [label_of(_policy(rating)) for rating in ratings]} | output.score_columns(records)
    if baseline:
        leads = [output.points_text(row["difference"], row["difference_interval"]) for row in records]
        columns[f"points over {flags.baseline}"] = leads
    columns["exploitability"] = [output.exploitability_text(record.get("exploitability")) for record in records]
    output.print_columns(columns)
    if any(rating.score.interval for rating in ratings):
        output.say(f"Sampled: {judge.usual_games:,} games for each agent, on the same deals.")
    if yardsticks:
        output.say(output.yardstick_text(yardsticks))
        output.say("Headroom is how far an agent gets from the one to the other.")


def _policy(rating: Rating) -> Policy:
    assert rating.policy is not None
    return rating.policy


def _record(judge: Judge, rating: Rating, baseline: Rating | None, exploitable: bool) -> dict[str, Any]:
    policy = _policy(rating)
    record = output.score_record(name_of(policy), judge.vs, rating.score) | headroom_record(
        judge.headroom(rating), judge.ceiling_name
    )
    if hasattr(policy, "plays"):
        record["plays"] = policy.plays
    if baseline:
        lead = judge.compare(rating, baseline)
        record |= {"baseline": name_of(_policy(baseline)), "difference": lead.difference}
        record["difference_interval"] = lead.interval
    if exploitable:
        record["exploitability"] = exploitability(policy, judge.rules, judge.progress)
    return record


def _remarks(judge: Judge, ratings: list[Rating], ladder: bool) -> list[str]:
    remarks = []
    if judge.games is None:
        reasons = [reason for rating in ratings if (reason := judge.why_sampled(_policy(rating)))]
        remarks += [f"Sampled, because {reason}." for reason in reasons[:1]]
        if judge.ceiling_name is None:
            how = " with --headroom" * judge.solver.best_limit.allows(judge.rules)
            remarks.append(f"No headroom: {judge.solver.why_no_ceiling()}{how}.")
    left_out = {"myopic", "best"} - {name_of(_policy(rating)) for rating in ratings}
    if ladder and left_out:
        remarks.append(f"The ladder leaves out what is out of reach here: {' and '.join(sorted(left_out))}.")
    return remarks
