"""Tell a family how to play, in a few lines that fit on a card, and what that wins."""

from agents.cli import output
from agents.cli.flags import add_opponents, add_rules, chosen_rules, named_opponents
from agents.cli.parser import Flags, Parser
from agents.exact.round_solvers import common_cutoffs
from agents.loading.table import set_table
from agents.report.advice import in_words, swap_words
from agents.scoring.builtins import TUNED
from agents.scoring.headroom import HeadroomScale
from agents.scoring.scores import Score
from agents.text import percent


def add_flags(parser: Parser) -> None:
    add_opponents(parser)
    add_rules(parser)


def run(flags: Flags) -> None:
    with output.working() as progress:
        scorer = set_table([], named_opponents(flags), chosen_rules(flags), progress=progress)
        scorer = scorer.solving_best(scorer.plan.best_takes_seconds)
        rules = scorer.rules
        scale = HeadroomScale(scorer)
        tuned = scale.tuned.score
        yardsticks = scale.yardsticks
    cutoffs = common_cutoffs([member.policy for member in scorer.lineup.members], rules.players)
    others = f"play {scorer.lineup.name}"
    if cutoffs and len(set(cutoffs[2:])) == 1:  # They play one threshold, however many players are left.
        others = swap_words(cutoffs[-1])
    output.say(f"How to play Chase the Ace: {rules}. Aces are low.")
    for line in in_words(scorer.solved(TUNED), rules.players):
        output.say(f"  {line}")
    output.say(f"If the others {others}, this wins {_share(tuned)} of games. A fair share is {1 / rules.players:.1%}.")
    if yardsticks.ceiling and yardsticks.ceiling_kind:
        output.say(f"{yardsticks.ceiling_kind.help.capitalize()} wins {_share(yardsticks.ceiling)}.")


def _share(score: Score) -> str:
    share = percent(score.win_rate, 1)
    return f"about {share}" if score.interval else share
