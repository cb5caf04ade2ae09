"""Each sentence is turned back into code, which must win what is printed beside it."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import Recorder, as_policy, evaluate, explain, load_policy, make_report
from agents.exact.overlay import cell_shape, cells_of
from agents.explaining.boxes import sentence
from chase_env import EverySeatEnv, Field, InputError, Rules, decode
from tests.players import erratic_network

SMALL = Rules(3, 2)
RANKS = {"Ace": 1, "Jack": 11, "Queen": 12, "King": 13} | {str(number): number for number in range(2, 52)}
PLACES = {word: place for place, word in enumerate(["first", "second", "third", "fourth", "fifth", "sixth", "seventh"])}
CLAUSES = {
    r"you hold an? (\w+)": lambda view, a: view.card == RANKS[a],
    r"you hold an? (\w+) or lower": lambda view, a: view.card <= RANKS[a],
    r"you hold an? (\w+) or higher": lambda view, a: view.card >= RANKS[a],
    r"you hold an? (\w+) to an? (\w+)": lambda view, a, b: (RANKS[a] <= view.card) & (view.card <= RANKS[b]),
    "you gave no card away": lambda view: view.lowest_given == 0,
    "you gave a card away": lambda view: view.lowest_given > 0,
    "you gave a card away and hold no higher one": lambda view: view.card <= view.lowest_given,
    "your card is higher than one that you gave away": lambda view: is_safe(view),
    "your card is not higher than one that you gave away": lambda view: ~is_safe(view),
    "you are the dealer": lambda view: view.after == 0,
    "you are not the dealer": lambda view: view.after > 0,
    r"you are the dealer or act (\w+) or later": lambda view, a: (view.after == 0) | (view.position >= PLACES[a]),
    "you act first": lambda view: view.position == 0,
    r"you act (\w+)(?: (?:or|to) (\w+))? but are not the dealer": lambda view, a, b: (
        (PLACES[a] <= view.position) & (view.position <= PLACES[b or a]) & (view.after > 0)
    ),
    r"(\d+) players are left": lambda view, a: view.survivors == int(a),
    r"(\d+) or fewer players are left": lambda view, a: view.survivors <= int(a),
    r"(\d+) or more players are left": lambda view, a: view.survivors >= int(a),
    r"(\d+) to (\d+) players are left": lambda view, a, b: (int(a) <= view.survivors) & (view.survivors <= int(b)),
}


def is_safe(view):
    return (view.lowest_given > 0) & (view.card > view.lowest_given)


def applies(text, view):
    holds = np.ones(len(view.card), bool)
    for clause in text[len("Pass when ") : -1].split(", and ") if " when " in text else ():
        ((test, words),) = [
            (test, found.groups()) for form, test in CLAUSES.items() if (found := re.fullmatch(form, clause))
        ]
        holds &= test(view, *words)
    return holds


def following(texts, agent):
    def policy(observations):
        chances = np.asarray(agent.swap_probability(observations), float)
        for text in reversed(texts):
            chances = np.where(applies(text, decode(observations)), text.startswith("Swap"), chances)
        return chances

    return as_policy(policy, batched=True)


def shy_dealer(observations):
    view = decode(observations)
    return (view.card <= 7) & ~is_safe(view) & (view.after > 0)


@pytest.mark.parametrize(
    ("agent", "least"),
    [
        ("threshold:7", [23.336, 23.749, 23.808]),
        ("pass", [22.878, 23.312, 23.749]),
        (shy_dealer, [23.367, 23.781, 23.785]),
    ],
)
def test_the_lessons_are_as_good_as_the_prototypes(agent, least):
    found = [round(100 * lesson.win_rate, 3) for lesson in explain(agent).lessons]
    assert all(own >= wanted for own, wanted in zip(found, least, strict=True)), found


@pytest.mark.parametrize(
    ("agent", "vs", "rules"),
    [
        ("threshold:4", "threshold:6", Rules(4, 2)),
        ("random", Field(["threshold:3", "informed:9"]), SMALL),
        (erratic_network(4, 1), "threshold:8", Rules(3, 2, king="stop", ties="first")),
        ("swap", "random", Rules(2, 3)),
    ],
)
def test_each_printed_sentence_wins_what_is_printed_beside_it(agent, vs, rules):
    explanation = explain(agent, vs, rules, lessons=4)
    rows = re.findall(r"^ *([\d.]+%) .*% +(\w.*)$", str(explanation), re.MULTILINE)
    assert len(rows) == len(explanation.lessons) > 1
    for count, (printed, _) in enumerate(rows, start=1):
        taught = following([text for _, text in rows[:count]], load_policy(agent, rules))
        assert f"{evaluate(taught, vs, rules).win_rate:.3%}" == printed
    assert evaluate(explanation.policy, vs).win_rate == pytest.approx(explanation.lessons[-1].win_rate, abs=1e-12)
    assert evaluate("pass", explanation.policy).method == "exact"
    assert all(" when " in text for _, text in rows[:-1])


@settings(max_examples=200)
@given(st.data(), st.integers(2, 7))
def test_a_sentence_says_just_its_box(data, players):
    env = EverySeatEnv(200, players=players, counters=1)
    seen = [env.reset(seed=0)[0], *(env.step(np.arange(200) % (2 + turn % 2) == 0)[0] for turn in range(30))]
    view = decode(np.concatenate(seen))
    shape = cell_shape(players)
    box = tuple(tuple(sorted(data.draw(st.sets(st.integers(0, length), min_size=2, max_size=2)))) for length in shape)
    inside = np.zeros(shape, bool)
    inside[tuple(slice(*span) for span in box)] = True
    assert np.array_equal(applies(sentence(1, box, players), view), inside.take(cells_of(view, players)))


def test_an_agent_with_nothing_to_learn_and_one_with_one_action_are_told_so():
    for agent in ("best", load_policy("best", SMALL)):
        assert "nothing to learn" in str(explain(agent, rules=SMALL))
    assert str(explain("pass", rules=SMALL)).startswith("It always passes")
    assert str(explain(lambda seen: 1, rules=SMALL)).startswith("It always swaps")
    assert explain("threshold:7", rules=SMALL).only_action is None


class Actor:
    def act(self, observation):
        return int(decode(observation).card <= 3)


@pytest.mark.parametrize(
    ("agent", "vs", "rules"),
    [
        ("threshold:9", "threshold:6", Rules(12, 1)),
        ("threshold:9", "informed:4", Rules(9, 1)),
        (as_policy(lambda seen: decode(seen).card <= 3, memory="game"), "threshold:6", SMALL),
        (Actor(), "threshold:6", SMALL),
    ],
)
def test_where_only_games_can_tell_each_gain_has_an_interval_above_zero(monkeypatch, agent, vs, rules):
    monkeypatch.setattr("agents.scoring.plan.DEFAULT_GAMES", 10_000)
    monkeypatch.setattr("agents.scoring.plan.PLAYERS_GAMES", 500)
    explanation = explain(agent, vs, rules, lessons=1)
    (lesson,) = explanation.lessons
    assert 0 < lesson.interval[0] < lesson.gain < lesson.interval[1]
    assert evaluate(explanation.policy, vs).win_rate == lesson.win_rate


def test_a_slow_agent_is_asked_about_each_situation_once():
    def counted(observations):
        asked.append(len(observations))
        return decode(observations).card <= 7

    totals = []
    for study in (evaluate, explain, make_report):
        asked = []
        study(counted, rules=Rules(4, 3))
        totals.append(sum(asked))
    assert max(totals) < 1.1 * totals[0]


def test_the_command_and_the_report_give_the_same_lessons(chase):
    texts = [lesson.text for lesson in explain("threshold:7", rules=SMALL).lessons]
    (row,) = chase("explain threshold:7 --players 3 --counters 2 --json").rows
    assert [lesson["text"] for lesson in row["lessons"]] == texts
    assert texts[-1] in chase("explain threshold:7 --players 3 --counters 2").out
    page = make_report("threshold:7", rules=SMALL)._repr_html_()
    assert page.index(texts[0]) < page.index("<img") < page.index("costliest mistakes")
    chase("explain pass swap").refused("name one agent")
    with pytest.raises(InputError, match="lessons must be 1 to 20"):
        explain("pass", lessons=0)


@pytest.mark.slow
def test_feedback_opens_with_the_lessons_and_names_no_folder(chase):
    with Recorder("secret/rival", SMALL) as run:
        run.log(0, "threshold:6")
    chase("grade threshold:7 --vs secret/rival --feedback pages")
    (page,) = (path.read_text(encoding="utf-8") for path in Path("pages").glob("*.html"))
    assert page.index("Pass when your card is higher") < page.index("costliest mistakes")
    assert "secret" not in page


def test_watching_an_agent_shows_its_card_its_action_and_its_mistakes(chase):
    shown = chase("play --watch --agent pass --seed 1 --players 3").out
    assert re.search(
        r"player_0 holds an? [A-Za-z\d]+.* and chooses to pass\. That mistake costs \d+\.\d\d points", shown
    )
    assert "mistake" not in chase("play --watch --agent best --seed 1 --players 3").out
