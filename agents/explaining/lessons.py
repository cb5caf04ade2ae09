"""An agent's lessons, with the win rate after each, and the words around them."""

from dataclasses import dataclass, field, replace
from typing import Any

from agents.explaining.search import LEAST_GAIN, Search, Step
from agents.explaining.wording import code_of, sentence_of
from agents.loading.held import to_policy
from agents.policies.agent import Agent
from agents.scoring.builtins import BUILTINS, Builtin
from agents.scoring.headroom import HeadroomScale
from agents.scoring.intervals import difference_of
from agents.scoring.scores import Interval, Score
from agents.text import margin_text, percent, printable
from agents.text_table import Row, table_of
from chase_env import PASS, SWAP

HOW_TO_READ = (
    "A lesson changes the agent only where it applies, and no two contradict each other.",
    "In the code, view = chase_env.decode(observation), 0 passes and 1 swaps.",
)
HOW_TO_BE_GREEDY = "To play it so, add --greedy to a command, or use agents.as_policy(agent, greedy=True)."


@dataclass(frozen=True)
class Lesson:
    """One sentence, the same as code, and what following it gains.

    Attributes:
        text: What to do, and when.
        action: What to do: `chase_env.PASS` or `chase_env.SWAP`.
        code: A Python condition that is true where the lesson applies, given `view = decode(observation)`.
        win_rate: The agent's win rate with this lesson and those before it.
        win_rate_interval: That win rate's 95% interval. It is None if the win rate is exact.
        gain: How much of that win rate is this lesson's.
        interval: The 95% interval of the gain, from the same deals. It is None if the gain is exact.
        share: The gain, as a share of the gap from the agent to the ceiling. It is None if there is no ceiling.
    """

    text: str
    action: int
    code: str
    win_rate: float
    win_rate_interval: Interval
    gain: float
    interval: Interval
    share: float | None

    @property
    def statement(self) -> str:
        """The lesson as a line for the top of a policy's function."""
        return f"if {self.code}: return {self.action}"


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why an agent loses. `explain` returns one. Print it to read it.

    Attributes:
        agent: The agent's name.
        score: Its `Score` without the lessons.
        greedy_score: Its `Score` if it always took its likelier action. It is None if it never hesitates.
        ceiling_name: What it is measured against: "best", "oracle" or "myopic". It is None if there is none of those.
        ceiling_score: The `Score` of that ceiling, or None.
        lessons: A list in which each has a `text`, an `action`, the `code` of its condition, and the `win_rate` with it
            and those before it. Each also has its own `gain`, and the `share` of the gap that it closes. If they are
            sampled, the win rate has a `win_rate_interval`, and the gain an `interval`.
        is_complete: Whether the search stopped because it found no further lesson, and not because it had enough.
        only_action: "passes" or "swaps", if that is all that the agent does.
        policy: The agent with all its lessons, which can be scored or be an opponent.
    """

    agent: str
    score: Score
    greedy_score: Score | None
    ceiling_name: str | None
    ceiling_score: Score | None
    lessons: list[Lesson]
    is_complete: bool
    only_action: str | None
    policy: Any = field(compare=False)

    @property
    def win_rate(self) -> float:
        """The agent's win rate without the lessons."""
        return self.score.win_rate

    @property
    def greedy_win_rate(self) -> float | None:
        """The agent's win rate if it always took its likelier action. It is None if the agent never hesitates."""
        return self.greedy_score.win_rate if self.greedy_score else None

    @property
    def ceiling(self) -> float | None:
        """The win rate of perfect play, or of what stands in for it. It is None where there is neither."""
        return self.ceiling_score.win_rate if self.ceiling_score else None

    @property
    def summary(self) -> str:
        """The sentences that go above the lessons, one to a line."""
        sentences = []
        if self.only_action:
            sentences.append(f"It always {self.only_action}, whatever it holds, as an untrained agent may.")
        wins = f"{self.agent} wins {_rate(self.score)} against {self.score.vs}"
        if self.greedy_score:
            greedy = _rate(self.greedy_score)
            sentences += [f"{wins}, and would win {greedy} if it always took its likelier action.", HOW_TO_BE_GREEDY]
        else:
            sentences.append(f"{wins}.")
        if self.ceiling_score:
            ceiling = self._ceiling
            what_it_is = "" if ceiling.is_the_optimum else f" ({ceiling.as_ceiling})"
            sentences.append(f"{ceiling.in_words.capitalize()} wins {_rate(self.ceiling_score)}{what_it_is}.")
        if self.lessons:
            sentences += HOW_TO_READ
        return "\n".join(map(printable, sentences))

    @property
    def closing(self) -> str:
        """The sentences below the lessons, which say whether another could help and how many points remain."""
        last = self.score
        if self.lessons:
            last = Score(self.lessons[-1].win_rate, self.lessons[-1].win_rate_interval)
        sentences = []
        if self.is_complete:
            further = "further sentence" if self.lessons else "sentence"
            gains = "that these games prove to gain" if last.interval else "that gains"
            sentences.append(f"The search found no {further} {gains} {100 * LEAST_GAIN:g} points or more.")
        sentences.append(self._what_remains(last))
        return "\n".join(sentences)

    def _what_remains(self, last: Score) -> str:
        if self.ceiling_score is None:
            return "Perfect play is not known at this table, so we cannot say how many points remain."
        remaining = difference_of(self.ceiling_score, last)
        points = f"{abs(100 * remaining.difference):.3f}{margin_text(remaining.interval, 3)} points"
        if round(100 * remaining.difference, 3) < 0:
            return f"That puts it {points} ahead of {self._ceiling.in_words}."
        after = "After the last lesson" if self.lessons else "In all"
        return f"{after}, {points} remain between it and {self._ceiling.in_words}."

    @property
    def columns(self) -> dict[str, list[str]]:
        """The lessons as columns of text, by their titles."""
        table = table_of([_row(lesson) for lesson in self.lessons])
        return {title: table.column(number) for number, title in enumerate(table.titles)}

    @property
    def _ceiling(self) -> Builtin:
        return BUILTINS[str(self.ceiling_name)]

    def __repr__(self) -> str:
        paragraphs = [self.summary]
        for number, lesson in enumerate(self.lessons, start=1):
            row = _row(lesson)
            share = f", or {row['of the gap']} of the gap" if row["of the gap"] else ""
            result = f"It then wins {row['win rate']}, a gain of {row['points gained']} points{share}."
            indent = " " * len(f"{number}. ")
            paragraphs.append(f"{number}. {lesson.text}\n{indent}{lesson.statement}\n{indent}{result}")
        paragraphs.append(self.closing)
        return "\n\n".join(paragraphs)


def _rate(score: Score) -> str:
    return percent(score.win_rate, 3) + margin_text(score.interval, 3)


def _row(lesson: Lesson) -> Row:
    return {
        "lesson": lesson.text,
        "code": lesson.statement,
        "win rate": _rate(Score(lesson.win_rate, lesson.win_rate_interval)),
        "points gained": f"{100 * lesson.gain:.3f}{margin_text(lesson.interval, 3)}",
        "of the gap": "" if lesson.share is None else percent(lesson.share, 0),
    }


def explanation_of(agent: Agent, scale: HeadroomScale, most_lessons: int = 3) -> Explanation:
    """Find a seated agent's lessons, and score it after each."""
    scorer = scale.scorer
    ceiling = scorer.plan.ceiling
    unexplained = Explanation(
        agent=agent.name,
        score=scorer.score(agent),
        greedy_score=None,
        ceiling_name=ceiling.word if ceiling else None,
        ceiling_score=scale.yardsticks.ceiling if ceiling else None,
        lessons=[],
        is_complete=True,
        only_action=None,
        policy=None,
    )
    if scorer.plan.plays_perfectly(agent):
        return replace(unexplained, policy=None if agent.why_no_seat else to_policy(agent))

    search = Search(scorer, scorer.as_scored(agent))
    steps = search.run(most_lessons)
    gap = None if unexplained.ceiling is None else unexplained.ceiling - unexplained.win_rate
    habits = search.own_habits
    only_action = None
    if not habits.turns[SWAP].any():
        only_action = "passes"
    elif not habits.turns[PASS].any():
        only_action = "swaps"
    return replace(
        unexplained,
        greedy_score=search.greedy_score() if habits.hesitates else None,
        lessons=[_lesson_of(step, scorer.rules.players, gap) for step in steps],
        is_complete=len(steps) < most_lessons,
        only_action=only_action,
        policy=to_policy(search.graduate()),
    )


def _lesson_of(step: Step, players: int, gap: float | None) -> Lesson:
    """Put a proven step into words. `gap` is from the agent's own win rate to the ceiling."""
    return Lesson(
        text=sentence_of(step.action, step.box, players),
        action=step.action,
        code=code_of(step.box, players),
        win_rate=step.score.win_rate,
        win_rate_interval=step.score.interval,
        gain=step.gain.difference,
        interval=step.gain.interval,
        share=step.gain.difference / gap if gap and gap > 0 else None,
    )
