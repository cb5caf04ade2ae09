import shutil
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from agents import Recorder, evaluate
from agents.scoring.checking import play_trial
from chase_env import Rules
from tests.conftest import FIXTURES
from tests.processes import posix_only

RUN = FIXTURES / "format-1" / "ppo"


def test_a_fields_win_rate_is_the_mean_over_its_seatings(chase):
    ran = chase("eval threshold:7 --json --players 2 --field pass swap")
    both = [evaluate("threshold:7", vs, Rules(2)).win_rate for vs in ("pass", "swap")]
    (row,) = ran.rows
    assert (row["vs"], row["method"], row["ceiling"]) == ("field(pass swap)", "exact", "oracle")
    assert row["win_rate"] == pytest.approx(np.mean(both), abs=1e-12)


@pytest.mark.parametrize(
    ("flags", "words"), [("best --field pass swap", "against a field"), ("pass --vs pass --field swap", "only one of")]
)
def test_what_eval_refuses(chase, flags, words):
    chase("eval", flags).refused(words)


@pytest.mark.slow
def test_where_best_is_out_of_reach_headroom_is_against_myopic_and_labelled_so(chase):
    flags = "eval myopic tuned --players 12 --games 20000"
    myopic, tuned = chase(flags, "--json").rows
    assert (myopic["ceiling"], myopic["headroom"]) == ("myopic", 1)
    assert myopic["win_rate"] == pytest.approx(0.165, abs=0.01)
    assert 0.8 < tuned["headroom_interval"][0] < tuned["headroom"] < tuned["headroom_interval"][1] < 1.05
    assert "headroom to myopic" in chase("eval pass --players 11 --counters 1 --games 3000").out


@pytest.mark.slow
def test_headroom_against_a_costly_opponent_waits_to_be_asked_for(chase):
    Path("b.py").write_text("def policy(observations):\n    return observations[:, 6] == 0")
    flags = "eval pass --vs b.py --players 3 --counters 9 --json"
    unasked, asked = chase(flags), chase(flags, "--headroom")
    assert (unasked.rows[0]["ceiling"], asked.rows[0]["ceiling"]) == (None, "best")
    assert "--headroom" in unasked.err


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


@posix_only
def test_names_stay_text_in_a_terminal(chase):
    name = Path("[bold]x\x1b[2J")
    shutil.copytree(RUN, name)
    for ran in (chase("eval", name), chase("eval --players 3", name), chase("tournament pass", name)):
        assert "[bold]x\\x1b[2J" in ran.out + ran.err
        assert "\x1b" not in ran.out + ran.err


@pytest.mark.slow
def test_past_exact_scores_a_good_agent_is_still_scored_sharply(chase):
    Path("mine.py").write_text(
        "from agents import load_policy\ninformed = load_policy('informed:7')\n"
        "def policy(observations): return informed.swap_probability(observations)"
    )
    sampled, exact = chase("eval mine.py informed:7 --players 7 --json").rows
    assert (sampled["method"], exact["method"]) == ("sampled", "exact")
    assert sampled["interval"][0] < exact["win_rate"] < sampled["interval"][1] < sampled["interval"][0] + 0.0005


@pytest.mark.slow
def test_past_best_the_lead_over_tuned_is_paired(chase, small_limits):
    table = "--players 4 --counters 2 --games 3000 --json"
    (row,), (asked,) = (chase("eval informed:3", table, more).rows for more in ("", "--baseline tuned"))
    assert row["baseline"] == "tuned"
    assert (row["difference"], row["difference_interval"]) == (asked["difference"], asked["difference_interval"])
    assert "Its lead over tuned" in chase("train --algo tabular --players 4 --counters 1 --steps 1 --out run").out


def test_exploitability_is_left_out_of_the_range_where_there_is_none_and_refused_for_a_named_agent(chase):
    table = "--exploitability --field threshold:4 threshold:8 --players 2 --counters 1"
    rows = chase("eval --json", table).rows
    assert [row["agent"] for row in rows if row["exploitability"] is None] == ["bayes", "oracle"]
    chase("eval bayes", table).refused("bayes remembers earlier rounds")
    chase("eval oracle", table).refused("oracle only has a score")


@pytest.mark.slow
def test_a_file_is_checked_by_play_once(chase):
    Path("a.py").write_text("def policy(observation):\n    return 0\n")
    with patch("agents.scoring.checking.play_trial", wraps=play_trial) as trials:
        assert chase("eval a.py --players 2 --counters 1").status == 0
    assert trials.call_count == 1


def test_a_baseline_that_holds_two_methods_is_refused(chase):
    for name in ("first", "second"):
        with Recorder(f"both/{name}", Rules(2, 1), name=name) as run:
            run.log(0, "swap")
    chase("eval pass --baseline both").refused("--baseline must be one agent or one method", "both holds 2")
    assert chase("eval both pass --baseline both/first --json").rows[-1]["baseline"] == "both/first"
