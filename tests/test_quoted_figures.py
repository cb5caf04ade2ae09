"""The exact figures that the manual quotes are those that the code computes."""

import re

import pytest

from agents import AnswerKey, evaluate, explain, exploitability
from agents.cli.flags import chosen_rules
from agents.cli.main import read_command
from chase_env import Field, Rules
from tests.conftest import ROOT

pytestmark = pytest.mark.slow

FIVE = Rules()
THREE = Rules(3, 2)
HIDDEN = Field([f"threshold:{cutoff}" for cutoff in range(14)], draw="table")
TASK_5 = Field(["threshold:3", "threshold:8"], draw="table")
HANDOUT = "../examples/homework/README"

# The page, the words around the figure, and the agent, opponents and rules that it is the win rate of.
QUOTES = [
    ("../README", "(the best threshold) {:.3%}", "threshold:7"),
    ("../README", "tuned (informed:7,7,7,6) {:.3%}", "tuned"),
    ("../README", "best (perfect play) {:.3%}", "best"),
    ("tutorial", "# {:.1%}", "threshold:5"),
    ("tutorial", "# {:.1%}", "informed:6"),
    ("tutorial", "perfect play wins {:.1%}", "best"),
    ("evaluation", "wins {:.2%} with two", "informed:7", ("threshold:4",) * 2 + ("threshold:8",) * 2),
    ("evaluation", "{:.2%} the other way round", "informed:7", ("threshold:8",) * 2 + ("threshold:4",) * 2),
    ("fields", "The first is {:.5f}", "informed:7", Field(["threshold:4", "threshold:8"], weights=[9, 1]), THREE),
    ("training", "each round wins {:.3%}", "myopic", "threshold:7"),
    ("training", "perfect play {:.3%}", "best", "threshold:7"),
    ("memory", "`oracle` | {:.3%}, exact", "oracle", HIDDEN),
    ("memory", "`memoryless` | {:.3%}, exact", "memoryless", HIDDEN),
    ("memory", "`tuned` | {:.3%}, exact", "tuned", HIDDEN),
    ("memory", "the best threshold | {:.3%}, exact", "threshold:5", HIDDEN),
    ("memory", "`oracle` wins {:.3%}", "oracle", Field(["threshold:4", "threshold:8"])),
    (HANDOUT, "the best threshold wins {:.2%}", "threshold:7", "threshold:6", THREE),
    ("findings", "beats `pass` alone {:.1%}", "best", "pass", Rules(2, 10)),
    ("findings", "`threshold:9` alone only {:.1%}", "best", "threshold:9", Rules(2, 10)),
    (HANDOUT, "and perfect play {:.2%}", "best", "threshold:6", THREE),
    (HANDOUT, "Perfect play wins {:.3%}", "best", "threshold:9", Rules(3, 1)),
    (HANDOUT, "we know wins {:.2%}", "memoryless", TASK_5, Rules(2, 20)),
    (HANDOUT, "told the threshold wins {:.2%}", "oracle", TASK_5, Rules(2, 20)),
]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def rows_under(title):
    """The cells of the first table under a title of Findings, without its header."""
    lines = re.search(rf"^## {title}\n.*?((?:^\|[^\n]*\n)+)", page("findings"), re.MULTILINE | re.DOTALL)[1]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines.splitlines()[2:]]


def in_backticks(cell):
    return "".join(re.findall("`(.*?)`", cell)[:1])


def win_rate(agent, vs="threshold:6", rules=FIVE):
    score = evaluate(agent, vs, rules)
    assert score.method == "exact"
    return score.win_rate


@pytest.mark.parametrize("quote", QUOTES, ids=lambda quote: f"{quote[0]}: {quote[1]}")
def test_a_win_rate_in_the_text(quote):
    name, words, *question = quote
    assert words.format(win_rate(*question)) in " ".join(page(name).split())


def test_the_table_from_random_to_perfect_play():
    low, high = win_rate("threshold:7"), win_rate("best")
    rows = rows_under("From random to perfect play")
    assert len(rows) == 10
    for name, rate, headroom, gain in rows:
        agent = in_backticks(name)
        own = win_rate(agent)
        assert rate == f"{own:.2%}"
        assert headroom.replace("\N{MINUS SIGN}", "-") in ("", f"{(own - low) / (high - low):.0%}")
        assert gain == f"{exploitability(agent):.3f}"


def test_the_lessons():
    lessons = explain("threshold:7").lessons
    assert rows_under("The best rule of three sentences") == [
        [lesson.text, f"{lesson.win_rate:.3%}"] for lesson in lessons
    ]
    assert all(lesson.text in page("../README") for lesson in lessons)
    assert f"That rule wins {lessons[-1].win_rate:.3%}" in page("../README")
    assert str(explain("threshold:5")).removeprefix("threshold:5") in page("tutorial")


def test_the_table_of_house_rules():
    rows = rows_under("The cost of each house rule")
    assert len(rows) == 11
    for flags, *rates in rows:
        rules = Rules(**chosen_rules(read_command("eval", in_backticks(flags).split())[1]))
        assert rates == [f"{win_rate(agent, rules=rules):.2%}" for agent in ("threshold:7", "best")]


def test_the_table_of_seats():
    key = AnswerKey(FIVE, "threshold:6")
    threshold, best = rows_under("The value of each seat")
    assert threshold[1:] == [f"{key.win_rate('threshold:6', position):.2%}" for position in range(5)]
    assert best[1:] == [f"{key.optimum(position):.2%}" for position in range(5)]
