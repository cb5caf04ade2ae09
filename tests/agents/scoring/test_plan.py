import re

import pytest

from agents import TooLargeError, exact_win_rate, load_policy, true_values
from agents.baselines.informed import informed
from agents.baselines.thresholds import threshold
from agents.loading.load import load, load_lineup
from agents.scoring.builtins import BEST, EQUILIBRIUM
from agents.scoring.plan import make_plan
from chase_env import CardRule, Field, Rules
from tests.conftest import ROOT


@pytest.mark.parametrize(
    ("spec", "rules", "message"),
    [
        ("best", Rules(11), "best is limited to 10 players"),
        ("best", Rules(5, 20), "at 5 players, best is limited to 15 counters"),
        ("equilibrium", Rules(6), "equilibrium is limited to 2 counters"),
    ],
)
def test_past_the_limit_solvers_refuse_before_they_start(spec, rules, message):
    def never(*_):
        pytest.fail("work started")

    with pytest.raises(TooLargeError, match=message):
        load_policy(spec, rules, progress=never)


def test_the_stated_limits():
    assert make_plan(Rules(8), load_lineup("informed:6")).is_exact(load("pass"))
    assert make_plan(Rules(6), load_lineup(len)).is_exact(load(len))
    assert make_plan(Rules(5), load_lineup("pass")).can_make(EQUILIBRIUM)
    with pytest.raises(TooLargeError, match="limited to 8 players"):
        exact_win_rate(threshold(5), informed(6), Rules(9))


def opponents_of_each_row(players):
    seats = (["threshold:4", "random"] * players)[: players - 1]
    return ["threshold:6", "informed:6", seats, len]


def test_the_manuals_table_of_limits_is_the_plans():
    page = (ROOT / "docs" / "reference" / "limits.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (?!most)[^|]+ \| (\d+) \| (\w+) \| (\w+) \| (\w+) \|$", page, re.MULTILINE)
    documented = [[int(cell) for cell in row] for row in rows]
    for players in range(3, 13):
        plans = [make_plan(Rules(players), load_lineup(vs)) for vs in opponents_of_each_row(players)]
        for plan, most in zip(plans, documented, strict=True):
            found = plan.is_exact(load("random")), plan.is_exact(load(len)), plan.can_make(BEST)
            assert [*found, plan.ceiling is BEST] == [players <= limit for limit in most], (players, plan.opponents)


def test_the_manuals_limits_on_counters_are_the_plans():
    def exact(agent):
        return lambda plan: plan.is_exact(load(agent))

    jobs = [  # Each row's opponents, as a row of the table of players, and what it allows.
        *((row, exact("random")) for row in range(3)),
        (3, exact(len)),
        *((row, lambda plan: plan.ceiling is BEST) for row in range(4)),
        (0, lambda plan: plan.can_make(EQUILIBRIUM)),
    ]
    page = (ROOT / "docs" / "reference" / "limits.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\|[^|]+\|[^|]+((?:\| ?\d* ){8})\|$", page, re.MULTILINE)[1:]
    for (opponents, allows), row in zip(jobs, rows, strict=True):
        for players, cell in zip(range(3, 11), row.split("|")[1:], strict=True):
            lineup = load_lineup(opponents_of_each_row(players)[opponents])
            allowed = [count for count in range(1, 21) if allows(make_plan(Rules(players, count), lineup))]
            assert max(allowed, default=0) == int(cell.strip() or 0), (row, players)


def test_what_would_not_fit_in_4_gb_under_a_house_rule_is_refused():
    with pytest.raises(ValueError, match="7 players when offers wrap"):
        exact_win_rate("pass", "informed:6", Rules(8, 1, past_dealer="wrap"))
    with pytest.raises(ValueError, match="limited to 2 counters against networks"):
        true_values("pass", lambda seen: 0, Rules(6, 3, dealt_king="shown"))


def test_the_manuals_limit_on_seatings_is_the_plans():
    page = (ROOT / "docs" / "reference" / "limits.md").read_text(encoding="utf-8")
    documented = re.search(r"most seatings \|(.*)\|", page)[1].split("|")
    for players, most in zip((3, 4, 5, 6), map(int, documented), strict=True):
        for members in (most, most + 1):
            field = Field([CardRule("", lambda card, given, k=k: k / 999) for k in range(members)], draw="table")
            assert make_plan(Rules(players), load_lineup(field)).is_exact(load("pass")) == (members == most)
