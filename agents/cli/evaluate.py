"""chase eval"""

from dataclasses import dataclass, field

from agents.cli import output
from agents.cli.flags import RuleFlags, Specs
from agents.evaluation.answer_key import exploitability
from agents.evaluation.judge import Judge
from agents.evaluation.sampling import DEFAULT_GAMES, Score, check_sampling
from agents.exact import limits
from agents.loading import check_agents, load_policy
from agents.policies.baselines import DEFAULT_OPPONENT
from chase_env import Policy
from chase_env.policy import name_of


@dataclass(frozen=True)
class Flags:
    """Seat each agent in turn at a table where everyone else plays --vs, and print how often it wins."""

    agents: Specs = ()
    """Specs: threshold:7, best, a run folder, file.py:Name... With none, the ladder of baselines."""
    vs: str = DEFAULT_OPPONENT
    """What the other seats play."""
    position: int | None = None
    """The agent's place in the first round: 0 acts first, and the last deals (uniform)."""
    games: int | None = None
    """Sample this many games, in place of the exact answer."""
    seed: int = 0
    """Fixes the deals of sampled games."""
    exploitability: bool = False
    """Add how much a best response gains against a table of each agent."""
    json: bool = False
    """Print one JSON object a line, and nothing else."""
    rules: RuleFlags = field(default_factory=RuleFlags)


def run(flags: Flags) -> None:
    specs = [*flags.agents, flags.vs]
    rules = flags.rules.resolve(specs)
    check_sampling(rules, flags.games, flags.seed, flags.position)
    check_agents(specs, rules)
    if flags.exploitability:
        limits.ANY_POLICY.require(rules, "exploitability")

    with output.working() as progress:
        opponents = load_policy(flags.vs, rules, progress=progress)
        judge = Judge(rules, opponents, flags.position, flags.games, flags.seed, progress)
        policies = [judge.load(spec) for spec in flags.agents]
        rungs = list(zip(policies, judge.scores(policies), strict=True)) if policies else judge.ladder()
        yardsticks = judge.yardsticks if flags.games is None and judge.has_optimum else None
        records = []
        for policy, score in rungs:
            record = output.score_record(name_of(policy), name_of(opponents), score)
            record["headroom"] = yardsticks.headroom(score.win_rate) if yardsticks else None
            if flags.exploitability:
                record["exploitability"] = exploitability(policy, rules, progress)
            records.append(record)

    for remark in _remarks(judge, rungs, ladder=not policies):
        output.remark(remark)
    if flags.json:
        output.print_records(records, as_json=True)
        return
    position = "" if flags.position is None else f", from position {flags.position}"
    output.say(f"Against {name_of(opponents)}{position}: {rules}. A fair share is {1 / rules.players:.1%}.")
    columns = {
        "agent": [record["agent"] for record in records],
        "win rate": [output.rate_text(score) for _, score in rungs],
        "95% interval": [output.interval_text(score.interval) for _, score in rungs],
        "method": [score.method for _, score in rungs],
        "headroom": [output.headroom_text(record["headroom"]) for record in records],
        "exploitability": [output.exploitability_text(record.get("exploitability")) for record in records],
    }
    output.print_columns(columns)
    if any(score.interval for _, score in rungs):
        output.say(f"Sampled: {flags.games or DEFAULT_GAMES:,} games for each agent, on the same deals.")
    if yardsticks:
        output.say(output.yardstick_text(yardsticks))
        output.say("Headroom is how far an agent gets from the one to the other.")


def _remarks(judge: Judge, rungs: list[tuple[Policy, Score]], ladder: bool) -> list[str]:
    remarks = []
    if judge.games is None:
        reasons = [reason for policy, _ in rungs if (reason := judge.why_sampled(policy))]
        remarks += [f"Sampled, because {reason}." for reason in reasons[:1]]
        if not judge.has_optimum:
            remarks.append("No headroom: it needs perfect play, which is too costly to solve for at this table.")
    if ladder and not limits.ANY_POLICY.allows(judge.rules):
        remarks.append("The ladder leaves out myopic and best, which are past their limit.")
    return remarks
