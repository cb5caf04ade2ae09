import shutil
from dataclasses import fields
from pathlib import Path

import pytest

from agents.cli.flags import RuleFlags
from agents.cli.main import COMMANDS
from agents.evaluation.sampling import SampledGames
from chase_env import Rules
from chase_env.game.rules import HOUSE_RULES, PRESETS
from tests.conftest import FIXTURES

RUN = FIXTURES / "format-1" / "ppo"


@pytest.mark.slow
def test_the_ladder(chase):
    rows = {row["agent"]: row for row in chase("eval --json").rows}
    assert list(rows) == [
        "random",
        *(f"threshold:{limit}" for limit in range(14)),
        "informed:7",
        "tuned",
        "myopic",
        "best",
    ]
    assert rows["threshold:7"]["headroom"] == pytest.approx(0, abs=1e-9)
    assert rows["best"]["headroom"] == pytest.approx(1)


def test_the_table_shows_the_headroom_and_the_yardsticks(chase):
    printed = chase("eval informed:7").out
    assert ["informed:7", "23.336%", "exact", "82.9%"] in [line.split() for line in printed.splitlines()]
    assert "threshold:7, wins 20.416% (exact). Perfect play wins 23.940%" in printed


@pytest.mark.slow
def test_exploitability(chase):
    rows = chase("eval threshold:6 informed:6 --exploitability --json").rows
    assert [row["exploitability"] for row in rows] == pytest.approx([0.039403871422, 0.013426301706], abs=1e-9)


def test_agents_meet_the_same_deals(chase):
    never, also_never, other = (
        row["win_rate"]
        for flags in ("pass threshold:0", "pass --seed 1")
        for row in chase("eval --json --games 9999", flags).rows
    )
    assert never == also_never != other


def test_past_the_limit_it_samples_and_says_so(chase):
    ran = chase("eval threshold:4 --vs random --players 9 --counters 1 --json")
    (row,) = ran.rows
    assert (row["method"], row["headroom"]) == ("sampled", None)
    assert row["interval"][1] - row["interval"][0] < 0.0062
    assert "limited to 8 players" in ran.err


def test_the_interval_is_wilsons():
    assert SampledGames(0, 10).score().interval == pytest.approx((0, 0.27753), abs=1e-5)
    assert SampledGames(20, 100).score().interval == pytest.approx((0.13337, 0.28883), abs=1e-5)


def test_a_run_folder_brings_its_rules_and_flags_override_them(chase):
    assert "2 players, 2 counters." in chase("eval", RUN).out
    assert "2 players, 2 counters." in chase("eval random --vs", RUN).out
    assert "2 players, 1 counter, king=stop, deck_king=refuse." in chase("eval --preset cuckoo --counters 1", RUN).out


def test_runs_with_different_rules_need_a_choice(chase):
    shutil.copytree(RUN, "other")
    Path("other/run.json").write_text((RUN / "run.json").read_text().replace('"skip"', '"stop"'))
    chase("eval other", RUN).refused("king=stop", "choose with --king")
    assert len(chase("eval --json --king skip other", RUN).rows) == 2


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("random --players 60", "players must be 2 to 51, got 60"),
        ("random --position 5", "position must be 0 to 4"),
        ("random --games 0", "games must be 1 to"),
        ("random --games 99999999999", "games must be 1 to 1,000,000,000"),
        ("random --seed -1", "seed must be"),
        ("best --players 7 --vs random", "best is limited to 6 players"),
        ("random --players 7 --exploitability", "exploitability is limited to 6 players"),
        ("random --vs equilibrium --players 7", "equilibrium is limited to 6 players"),
        (f"{RUN} --players 5", "was made for 2 players and this table has 5"),
    ],
)
def test_bad_input(chase, flags, words):
    chase("eval", flags).refused(words)


def test_names_stay_text_in_a_terminal(chase):
    name = Path("[bold]x\x1b[2J")
    shutil.copytree(RUN, name)
    for ran in (chase("eval", name), chase("eval --players 3", name), chase("tournament pass", name)):
        assert "[bold]x\\x1b[2J" in ran.out + ran.err
        assert "\x1b" not in ran.out + ran.err


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_every_rule(chase, command):
    assert command in chase("--help").out
    ran = chase(command, "--help")
    assert ran.status == 0
    for rule in fields(Rules):
        assert "--" + rule.name.replace("_", "-") in ran.out
    assert "None" not in ran.out
    assert chase(command, "--no-such-flag").status == 2
    chase(command, "--king abdicate").refused("--king must be one of skip, stop")
    chase(command, "--players five").refused("--players must be a whole number, got 'five'")


def test_the_flags_offer_every_choice():
    offered = {field.name: str(field.type) for field in fields(RuleFlags)}
    for name, choices in (HOUSE_RULES | {"preset": PRESETS}).items():
        assert all(repr(choice) in offered[name] for choice in choices)


def test_an_unknown_command(chase):
    chase("evaluate").refused("unknown command 'evaluate'")
