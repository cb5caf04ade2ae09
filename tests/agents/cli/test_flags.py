from dataclasses import fields
from pathlib import Path

import pytest

from agents.cli.main import COMMANDS, read_command
from chase_env import Rules
from chase_env.game.rules import HOUSE_RULES, PRESETS
from tests.conftest import ROOT


@pytest.mark.parametrize(
    "command", ["eval pass", "train --out run", "sweep --out run", "report pass", "play", "grade a.py"]
)
@pytest.mark.parametrize(
    ("flags", "words"), [("--seats pass swap", "4 other seats, and --seats names 2"), ("--field", "at least one spec")]
)
def test_bad_opponents_are_one_clear_line(chase, command, flags, words):
    chase(command, flags).refused(words)
    assert not list(Path().iterdir())


def test_a_repeated_list_adds_up():
    _, flags = read_command("sweep", ["--algo", "ppo", "--seed", "3", "--algo=dqn", "--seeds", "4", "5", "--json"])
    assert (flags.algo, flags.seeds) == (("ppo", "dqn"), (3, 4, 5))
    _, flags = read_command("train", ["--vs=random", "--n_steps", "3", "--vs=pass", "--n-steps", "3"])
    assert (flags.vs, flags.n_steps) == (("random", "pass"), 3)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("eval --vs random --vs pass", "--vs is given twice, as random and as pass"),
        ("train --players=3 --players 4", "--players is given twice"),
        ("train --hidden 8 --hidden 4", "--hidden is given twice"),
        ("eval --player 3", "did you mean --players?"),
        ("eval pass --vs", "--vs needs a value"),
    ],
)
def test_any_other_repeated_flag_is_refused(chase, command, words):
    chase(command).refused(words)


def test_specs_may_stand_anywhere(chase):
    assert [row["agent"] for row in chase("eval best --players 3 random --json pass").rows] == [
        "best",
        "random",
        "pass",
    ]


@pytest.mark.parametrize("command", sorted({*COMMANDS} - {"suite"}))  # Its tasks fix the rules.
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


def test_the_flags_offer_every_choice(chase):
    printed = chase("eval --help").out
    for name, choices in (HOUSE_RULES | {"preset": PRESETS}).items():
        assert f"--{name.replace('_', '-')} {'|'.join(choices)}" in printed


def test_every_word_after_two_dashes_is_a_spec(chase):
    assert read_command("eval", ["a", "--json", "--", "--b", "c"])[1].specs == ["a", "--b", "c"]
    chase("solve best").refused("there is no flag best")


def test_a_second_word_after_vs_is_an_agent(chase):
    ran = chase("eval pass --vs threshold:4 threshold:8 --json --players 2")
    assert [(row["agent"], row["vs"]) for row in ran.rows] == [("pass", "threshold:4"), ("threshold:8", "threshold:4")]


@pytest.mark.parametrize("flags", ["--vs pass swap", "--vs pass --vs swap"])
def test_train_takes_one_opponent_after_vs(chase, flags):
    chase("train", flags).refused("--field pass swap")


@pytest.mark.parametrize(
    ("line", "feedback"),
    [
        ("--feedback hw#3 --players 3 # --counters 9", "hw#3"),
        ("# Ann's flags\n--feedback '#3 a'\t#it's --counters 9\n--players 3", "#3 a"),
        ('--feedback "a #"b#c --players 3', "a #b#c"),
    ],
)
def test_a_comment_starts_only_at_the_start_of_a_word(chase, line, feedback):
    Path("hw.args").write_text(line)
    _, flags = read_command("grade", ["@hw.args"])
    assert (flags.feedback, flags.players, flags.counters) == (Path(feedback), 3, None)


@pytest.mark.slow
def test_the_homeworks_file_serves_every_command_that_a_student_needs(chase):
    homework = Path(f"@{ROOT / 'examples' / 'homework' / 'homework.args'}")
    assert "of 100 points" in chase("train --algo tabular --steps 9000 --out run", homework).out
    assert chase("report run", homework).status == 0
    assert "3 players, 2 counters" in chase("play --watch", homework).out


@pytest.mark.parametrize("command", ["explain", "report", "play"])
def test_help_leaves_out_the_flags_that_a_command_only_tolerates(chase, command):
    assert "--marks" not in chase(command, "--help").out
    assert read_command(command, ["--marks", "30", "40", "--points", "5"])[1].points == 5
