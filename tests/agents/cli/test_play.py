import io
import re

import pytest

import chase_env
from agents import AnswerKey, load_policy
from chase_env.rendering.narration import a_card


@pytest.fixture
def play(chase, monkeypatch):
    def typing(flags, keys):
        monkeypatch.setattr("sys.stdin", io.StringIO(keys))
        ran = chase("play", flags)
        assert ran.status == 0, ran.err
        return ran.out

    return typing


def test_a_scripted_game_is_the_environments_game(play):
    printed = play("--seed 3 --players 3 --vs pass", "s\n" * 50 + "w\n")
    env = chase_env.env(players=3)
    env.reset(seed=3)
    held = []
    for agent in env.agent_iter():
        observation, reward, terminated, _, _ = env.last()
        if agent == "player_0" and terminated:
            assert ("You win!" in printed) == (reward == 1) != ("You are out." in printed)
        elif agent == "player_0":
            held.append(a_card(int(chase_env.decode(observation).card)))
        env.step(None if terminated else int(agent == "player_0"))
    assert re.findall(r"You hold (an? \w+)\.", printed) == held
    assert re.search(r"player_\d wins\.", printed)


@pytest.mark.slow
@pytest.mark.parametrize("house", ["", "--past-dealer wrap", "--king accept", "--preset screw_your_neighbor"])
def test_a_card_that_you_have_not_seen_changes_no_word_before_the_showdown(play, monkeypatch, house):
    def told(deck):
        def staged_reset(env, seed=None, options=None):
            reset(env, seed, {"dealer": 2, "decks": [deck]})

        monkeypatch.setattr(chase_env.raw_env, "reset", staged_reset)
        return play(f"--seed 1 --vs swap {house}", "s\n").partition("Showdown")[0]

    # Seats 3, 4, 0, 1 and 2 get these in turn, and all swap. So you see the first card, your own and the next.
    reset, deck = chase_env.raw_env.reset, [2, 3, 4, 5, 6, 7]
    changes = [told([*deck[:place], 9, *deck[place + 1 :]]) != told(deck) for place in range(6)]
    assert changes == [True, False, True, True, False, False]


def test_a_typo_asks_again(play):
    printed = play("--seed 0", "maybe\n\n PASS \nq\n")
    assert printed.count("Please type pass, swap, hint or quit") == 2
    assert "player_0 passes." in printed


def test_a_hint_comes_from_the_answer_key(play):
    printed = play("--seed 2 --players 3 --vs pass", "h\nq\n")
    env = chase_env.OneSeatEnv(players=3, opponents=load_policy("pass"))
    passing, swapping = AnswerKey(env.rules, load_policy("pass")).chances(env.reset(seed=2)[0][None])[0]
    assert f"pass {passing:.2%}, swap {swapping:.2%}" in printed


def test_at_a_large_table_a_hint_is_the_risk_of_each_action(play):
    env = chase_env.OneSeatEnv(players=20)
    passing, swapping = AnswerKey(env.rules, "threshold:6").risks(env.reset(seed=1)[0][None])[0]
    assert f"losing this round: pass {passing:.2%}, swap {swapping:.2%}" in play("--players 20 --seed 1", "h\n")


@pytest.mark.parametrize("flags", ["--players 9 --vs random", "--field pass swap"])
def test_without_a_key_there_are_no_hints(play, flags):
    assert "There are no hints here" in play(f"{flags} --seed 0", "hint\n")


def test_each_seat_plays_its_own_policy(play):
    printed = play("--watch --players 3 --seats pass swap --agent random --seed 0", "")
    assert ("player_1 passes" in printed, "player_2 passes" in printed) == (True, False)
    assert not re.search("^player_1 (swaps|offers)", printed, re.MULTILINE)


def test_the_end_of_input_and_ctrl_c_leave_cleanly(play, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    assert play("--seed 0", "").endswith("You leave the table.\n")
    monkeypatch.setattr("builtins.input", interrupt)
    assert play("--seed 0", "").endswith("You leave the table.\n")


@pytest.mark.parametrize(("answer", "sees_the_end"), [("watch", True), ("quit", False)])
def test_once_out_you_may_watch_or_quit(play, monkeypatch, answer, sees_the_end):
    monkeypatch.setattr("builtins.input", lambda question: answer if "You are out" in question else "swap")
    assert (" wins." in play("--seed 0 --players 8", "")) == sees_the_end


def test_watching_needs_no_input(play):
    printed = play("--watch --agent best --players 3 --seed 0", "")
    assert " wins." in printed
    assert "You" not in printed


def test_a_watched_agents_pass_is_told_once(chase):
    shown = chase("play --watch --agent pass --seed 1 --players 3").out
    assert "and chooses to pass." in shown
    assert "player_0 passes" not in shown
    assert "player_1 passes" in shown
