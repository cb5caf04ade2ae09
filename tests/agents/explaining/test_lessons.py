"""A lesson's sentence and its code must mean the same, and following them must win what is printed."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import Recorder, Score, as_policy, evaluate, explain, load_policy, make_report
from agents.exact.cells import cell_shape, cells_of, possible_cells
from agents.explaining import boxes
from agents.explaining.wording import Box, Span, code_of, sentence_of
from chase_env import PASS, SWAP, EverySeatEnv, Field, InputError, Rules, decode
from tests.players import any_rules, erratic_network

SMALL = Rules(3, 2)
RANKS = {"Ace": 1, "Jack": 11, "Queen": 12, "King": 13} | {str(number): number for number in range(2, 11)}
COUNTS = {word: count for count, word in enumerate(["two", "three", "four", "five", "six", "seven"], start=2)}
PLACES = {word: place for place, word in enumerate(["first", "second", "third", "fourth", "fifth", "sixth", "seventh"])}
RANK = "(Ace|Jack|Queen|King|\\d+)"
PLACE = f"({'|'.join(PLACES)})"
# How a reader takes each phrase, longest first. `gave` is every card that was given away, and not only the lowest.
PHRASES = {
    r"with (\w+) or fewer players left": lambda turn, a: turn.survivors <= COUNTS[a],
    r"with (\w+) or more players left": lambda turn, a: turn.survivors >= COUNTS[a],
    r"with (\w+)(?: (?:or|to) (\w+))? players left": lambda turn, a, b: COUNTS[a] <= turn.survivors <= COUNTS[b or a],
    rf"an? {RANK} or lower": lambda turn, a: turn.card <= RANKS[a],
    rf"an? {RANK} or higher": lambda turn, a: turn.card >= RANKS[a],
    rf"an? {RANK}(?:(?:, {RANK})? (?:or|to) {RANK})?": lambda turn, a, _, b: RANKS[a] <= turn.card <= RANKS[b or a],
    "that you were dealt": lambda turn: not gave(turn),
    "unless you gave away a lower card than you hold": lambda turn: not any(card < turn.card for card in gave(turn)),
    "unless you gave away the rank you hold or lower": lambda turn: not any(card <= turn.card for card in gave(turn)),
    "you gave away a lower card than you hold": lambda turn: any(card < turn.card for card in gave(turn)),
    "you gave away a higher card than you hold": lambda turn: any(card > turn.card for card in gave(turn)),
    "you gave away the rank you hold or lower": lambda turn: any(card <= turn.card for card in gave(turn)),
    "you gave away the rank you hold or higher": lambda turn: any(card >= turn.card for card in gave(turn)),
    "you hold the rank that you gave away": lambda turn: turn.card in gave(turn),
    "you gave a card away": lambda turn: bool(gave(turn)),
    "nobody before you chose to swap": lambda turn: turn["passed"].sum() == turn.position,
    "someone before you chose to swap": lambda turn: turn["passed"].sum() < turn.position,
    rf"you deal or act {PLACE} or later": lambda turn, a: turn.dealer == 0 or turn.position >= PLACES[a],
    rf"you act {PLACE} or later": lambda turn, a: turn.position >= PLACES[a],
    rf"you act {PLACE}(?: (?:or|to) {PLACE})?": lambda turn, a, b: PLACES[a] <= turn.position <= PLACES[b or a],
    "you do not act first": lambda turn: turn.position > 0,
    "(?:you|but) do not deal": lambda turn: turn.dealer != 0,
    "you deal": lambda turn: turn.dealer == 0,
}


def gave(turn):
    return [card for card in turn.given if card]


def as_read(text):
    """Turn a sentence into a test of one turn. It must consist of known phrases."""
    rest, tests = text[0].lower() + text[1:], []
    for form, test in PHRASES.items():
        if found := re.search(form, rest):
            tests.append((test, found.groups()))
            rest = rest.replace(found[0], "")
    assert set(re.findall(r"\w+", rest)) <= {"always", "pass", "keep", "swap", "any", "card", "when", "if", "and"}
    return lambda turn: all(test(turn, *words) for test, words in tests)


def following(lessons, agent):
    """The agent with the lessons' own code on top, as a student would paste it."""
    source = "".join(f"    {lesson.statement}\n" for lesson in lessons)
    exec(f"def advice(view):\n{source}    return np.nan", names := {"np": np})
    known = {}  # Few turns differ in anything that a lesson can name.

    def policy(observations):
        view = decode(observations)
        keys = zip(view.card, view.lowest_given, view.position, view.survivors, view.earlier_swaps, strict=True)
        advised = []
        for observation, key in zip(observations, keys, strict=True):
            if key not in known:
                known[key] = names["advice"](decode(observation))
            advised.append(known[key])
        return np.where(np.isnan(advised), agent.swap_probability(observations), advised)

    return as_policy(policy, batched=True)


def is_safe(view):
    return (view.lowest_given > 0) & (view.card > view.lowest_given)


def shy_dealer(observations):
    view = decode(observations)
    return (view.card <= 7) & ~is_safe(view) & (view.after > 0)


def shy_of_the_last_two(observations):
    view = decode(observations)
    return (view.card <= 7) & ~is_safe(view) & (view.survivors > 2)


def swaps_above_a_seven(observations):
    return decode(observations).card > 7


UNLESS_SAFE = "unless you gave away a lower card than you hold."
NEIGHBOR = {"rules": Rules.from_preset("screw_your_neighbor", players=4)}


@pytest.mark.parametrize(
    ("agent", "table", "first", "win_rate"),
    [
        ("threshold:7", {}, "Pass if you gave away a lower card than you hold.", 23.808),
        ("threshold:3", {}, f"Swap a 4 to 7, {UNLESS_SAFE}", 23.394),
        ("pass", {}, f"Swap a 6 or lower, {UNLESS_SAFE}", 23.678),
        (shy_of_the_last_two, {}, f"With two players left, swap a 7 or lower, {UNLESS_SAFE}", 23.808),
        (shy_dealer, {}, f"Swap an 8 or lower when you deal, {UNLESS_SAFE}", 23.781),
        (swaps_above_a_seven, {}, f"Swap a 6 or lower, {UNLESS_SAFE}", 23.606),
        ("informed:7", NEIGHBOR, "Pass if you hold the rank that you gave away.", 28.168),
        (
            "informed:7",
            {"vs": "informed:7", "rules": Rules(4)},
            "Keep a 5, 6 or 7 that you were dealt, if someone before you chose to swap.",
            25.939,
        ),
    ],
)
def test_the_first_lesson_names_the_habit_and_three_win_enough(agent, table, first, win_rate):
    lessons = explain(agent, **table).lessons
    assert lessons[0].text == first
    assert round(100 * lessons[-1].win_rate, 3) >= win_rate


AGENTS = ["pass", "swap", "random", "threshold:3", "threshold:10", "informed:7", erratic_network(4, 1)]
OPPONENTS = ["threshold:6", "informed:9", "random", "swap", Field(["threshold:3", "informed:9"], draw="table")]


@settings(max_examples=25)
@given(any_rules(4, 2), st.sampled_from(AGENTS), st.sampled_from(OPPONENTS), st.data())
def test_the_code_wins_the_printed_win_rate_in_any_order(rules, agent, vs, data):
    explanation = explain(agent, vs, rules, lessons=4)
    printed = re.findall(r"It then wins ([\d.]+%)", str(explanation))
    assert len(printed) == len(explanation.lessons)
    for count, lesson in enumerate(explanation.lessons, start=1):
        shuffled = data.draw(st.permutations(explanation.lessons[:count]))
        taught = following(shuffled, load_policy(agent, rules))
        assert f"{evaluate(taught, vs, rules).win_rate:.3%}" == printed[count - 1]
        assert lesson.action == (SWAP if "swap" in lesson.text.lower().replace("to swap", "") else PASS)
        assert len(lesson.text.split()) <= 25
        assert lesson.gain >= 1e-4
    last = explanation.lessons[-1] if explanation.lessons else explanation
    assert evaluate(explanation.policy, vs, rules).win_rate == pytest.approx(last.win_rate, abs=1e-9)


def test_the_taught_agent_can_be_an_opponent():
    assert evaluate("pass", explain("threshold:4", rules=SMALL).policy).method == "exact"


def any_box(data, players):
    ends = (sorted(data.draw(st.tuples(*[st.integers(0, length - 1)] * 2))) for length in cell_shape(players))
    return Box(*(Span(*pair) for pair in ends))


@settings(max_examples=150)
@given(st.data(), any_rules(7, 1))
def test_a_sentence_and_its_code_say_just_their_box(data, rules):
    env, random = EverySeatEnv(16, rules=rules), np.random.default_rng(0)
    seen = np.concatenate([env.reset(seed=0)[0], *(env.step(random.random(16) < 0.6)[0] for _ in range(25))])
    cells = cells_of(decode(seen), rules.players)
    assert possible_cells(rules.players).take(cells).all()
    whole = Box(*(Span(0, length - 1) for length in cell_shape(rules.players)))
    axes = data.draw(st.sets(st.sampled_from(Box._fields), max_size=3))  # A box that is narrow on all five is empty.
    box = whole._replace(
        **{axis: span for axis, span in any_box(data, rules.players)._asdict().items() if axis in axes}
    )
    inside = np.zeros(cell_shape(rules.players), bool)
    inside[box.cells] = True
    reading = as_read(sentence_of(data.draw(st.sampled_from([PASS, SWAP])), box, rules.players))
    code = compile(code_of(box, rules.players), "lesson", "eval")
    for observation, is_inside in zip(seen, inside.take(cells), strict=True):
        view = decode(observation)
        assert reading(view) == eval(code, {"view": view}) == is_inside


@settings(max_examples=40)
@given(st.data(), st.sampled_from([2, 3, 5, 7]))
def test_a_chosen_box_is_short_to_say_and_no_clause_follows_from_the_others(data, players):
    possible = possible_cells(players)
    habit = np.zeros(possible.shape)
    habit[any_box(data, players).cells] = 1
    advice = boxes.Advice(
        worth=(1.2 * habit - 0.2) * possible,
        turns=1.0 * possible,
        changed_turns=habit * possible,
        contradicts=np.zeros_like(possible),
    )
    if found := boxes.best_box(advice, players):
        _, box = found
        assert len(sentence_of(SWAP, box, players).split()) <= 25
        for axis, length in zip(Box._fields, possible.shape, strict=True):
            wider = box._replace(**{axis: Span(0, length - 1)})
            assert wider == box or possible[wider.cells].sum() > possible[box.cells].sum()


def test_an_explanation_starts_with_greedy_play_if_the_agent_hesitates():
    network = erratic_network(3, 1)
    explanation = explain(network, rules=SMALL)
    greedy = evaluate(as_policy(network, greedy=True), rules=SMALL).win_rate
    assert explanation.greedy_win_rate == pytest.approx(greedy, abs=1e-9)
    first, second = str(explanation).splitlines()[:2]
    assert f"would win {greedy:.3%}" in first
    assert "--greedy" in second
    assert explain("threshold:7", rules=SMALL).greedy_win_rate is None


def test_an_explanation_ends_with_what_remains_and_says_if_no_sentence_helps():
    for most, ran_out in ((1, False), (20, True)):
        explanation = explain("threshold:7", rules=SMALL, lessons=most)
        remaining = 100 * (evaluate("best", rules=SMALL).win_rate - explanation.lessons[-1].win_rate)
        assert str(explanation).endswith(f"{remaining:.3f} points remain between it and perfect play.")
        assert ("no further sentence" in str(explanation)) == ran_out


def test_an_agent_with_nothing_to_learn_and_one_with_one_action_are_told_so():
    for agent in ("best", load_policy("best", SMALL)):
        assert re.search("found no sentence.*\n.* 0.000 points remain", str(explain(agent, rules=SMALL)))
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
    assert evaluate(explanation.policy, vs) == Score(lesson.win_rate, lesson.win_rate_interval)
    assert re.search(r"It then wins [\d.]+% ±[\d.]+, a gain of [\d.]+ ±", str(explanation))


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
    lessons = explain("threshold:7", rules=SMALL).lessons
    texts = [lesson.text for lesson in lessons]
    (row,) = chase("explain threshold:7 --players 3 --counters 2 --json").rows
    assert [lesson["text"] for lesson in row["lessons"]] == texts
    assert (row["lessons"][0]["action"], row["lessons"][0]["code"]) == (PASS, "0 < view.lowest_given < view.card")
    assert f"{texts[-1]}\n   if {lessons[-1].code}:" in chase("explain threshold:7 --players 3 --counters 2").out
    page = make_report("threshold:7", rules=SMALL)._repr_html_()
    assert (
        page.index(texts[0])
        < page.index("0 &lt; view.lowest_given")
        < page.index("<img")
        < page.index("costliest mistakes")
    )
    chase("explain pass swap").refused("name one agent")
    with pytest.raises(InputError, match="lessons must be 1 to 20"):
        explain("pass", lessons=0)


@pytest.mark.slow
def test_feedback_opens_with_the_lessons_and_names_no_folder(chase):
    with Recorder("secret/rival", SMALL) as run:
        run.log(0, "threshold:6")
    chase("grade threshold:7 --vs secret/rival --feedback pages")
    (page,) = (path.read_text(encoding="utf-8") for path in Path("pages").glob("*.html"))
    assert page.index("Pass if you gave away a lower card") < page.index("costliest mistakes")
    assert "secret" not in page


def test_watching_an_agent_shows_its_card_its_action_and_its_mistakes(chase):
    shown = chase("play --watch --agent pass --seed 1 --players 3").out
    assert re.search(
        r"player_0 holds an? [A-Za-z\d]+.* and chooses to pass\. That mistake costs \d+\.\d\d points", shown
    )
    assert "mistake" not in chase("play --watch --agent best --seed 1 --players 3").out
