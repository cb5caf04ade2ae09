"""Tell a family how to play, in a few lines that fit on a card, and what that wins."""

from agents.cli import output
from agents.cli.flags import add_opponents, add_rules, chosen_rules, named_opponents
from agents.cli.parser import Flags, Parser
from agents.evaluation.advice import in_words, swap_words
from agents.evaluation.headroom import Scale
from agents.evaluation.scores import Score
from agents.evaluation.table import set_table
from agents.exact.round_solvers import common_cutoffs
from agents.loading.load import load_lineup
from agents.loading.table_rules import rules_for
from agents.text import percent

CEILINGS = {
    "best": "Perfect play",
    "oracle": "A perfect player who is told how the others play",
    "myopic": "Playing each round as safely as possible",
}


def add_flags(parser: Parser) -> None:
    add_opponents(parser)
    add_rules(parser)


def run(flags: Flags) -> None:
    with output.working() as progress:
        lineup = load_lineup(named_opponents(flags))
        rules = rules_for(lineup.members, chosen_rules(flags))
        table, _ = set_table([], lineup, rules, progress, patience="report")
        scale = Scale(table)
        tuned, marks = scale.tuned.score, scale.yardsticks
    cutoffs = common_cutoffs([member.policy for member in table.lineup.members], rules.players)
    others = swap_words(cutoffs[-1]) if cutoffs and len(set(cutoffs[2:])) == 1 else f"play {lineup.name}"
    output.say(f"How to play Chase the Ace: {rules}. Aces are low.")
    for line in in_words(table.solved("tuned"), rules.players):
        output.say(f"  {line}")
    output.say(f"If the others {others}, this wins {_share(tuned)} of games. A fair share is {1 / rules.players:.1%}.")
    if marks.ceiling:
        output.say(f"{CEILINGS[str(marks.ceiling_name)]} wins {_share(marks.ceiling)}.")


def _share(score: Score) -> str:
    return "about " * bool(score.interval) + percent(score.win_rate, 1)
