import csv
import io
import re

import numpy as np
import pytest

from agents import AnswerKey, compare, evaluate, tournament
from agents.scoring import scorer
from chase_env import Field, InputError, Rules
from tests.agents.comparing.conftest import RULES

SEEN = Field(["threshold:4", "threshold:8"])
AGENTS = ["threshold:6", "threshold:7", "informed:7"]
AWKWARD = r"[a_b] & 50% $x$ #1 {y} \z ^~<>| *--`"


@pytest.fixture
def result(record):
    runs = record("mine", AGENTS, SEEN)
    against = {"seen": SEEN, "one of them": "threshold:4", "held out": Field(["threshold:4", "threshold:9"])}
    return tournament({"mine": runs, "tuned": "tuned"}, against)


def test_methods_are_rows_and_named_opponents_are_columns(result):
    assert (result.agents, result.opponents) == (["mine", "tuned"], ["seen", "one of them", "held out"])
    rates = [evaluate(agent, SEEN, RULES).win_rate for agent in AGENTS]
    half = 4.3027 * np.std(rates, ddof=1) / np.sqrt(3)
    assert result.win_rates[0, 0] == pytest.approx(np.mean(rates))
    assert result.scores[0][0].interval == pytest.approx((np.mean(rates) - half, np.mean(rates) + half), abs=1e-5)
    assert result.scores[1][1] == evaluate("tuned", "threshold:4", RULES)
    assert result.ceilings[:2] == pytest.approx([AnswerKey(RULES, vs).optimum() for vs in (SEEN, "threshold:4")])
    assert result.trained == [[True, True, False], [False] * 3]


def test_latex_and_markdown_have_the_same_cells(result):
    markdown = [line.strip("| ").split(" | ") for line in result.to_markdown().splitlines() if line.startswith("|")]
    latex = result.to_latex()
    plain = latex.replace(r"\%", "%").replace(r"$\pm$", "±").replace(r"$^\dagger$", "†")
    assert [line.removesuffix(r" \\").split(" & ") for line in plain.splitlines() if " & " in line] == [
        markdown[0],
        *markdown[2:],
    ]
    assert re.findall(r"\\(\w+)rule", latex) == ["top", "mid", "mid", "bottom"]
    assert re.fullmatch(r"\d\d\.\d\d% ±\d+\.\d\d†", markdown[2][1])
    assert markdown[-1][:2] == ["ceiling", f"{result.ceilings[0]:.2%}"]


def test_names_stay_text():
    result = tournament({AWKWARD + "\n": "pass"}, {AWKWARD: "swap"}, RULES)
    row = result.to_latex().splitlines()[5]
    assert row.startswith(
        r"{[}a\_b] \& 50\% \$x\$ \#1 \{y\} \textbackslash{}z \textasciicircum{}\textasciitilde{}"
        r"\textless{}\textgreater{}\textbar{} {*}-{}-{}\textasciigrave{}"
    )
    row = result.to_markdown().splitlines()[2]
    assert row.startswith(r"| \[a\_b\] \& 50% \$x\$ #1 {y} \\z ^\~\<\>\| \*--\`")


def test_a_sweeps_folder_stands_for_its_methods(chase, record):
    record("first", AGENTS, SEEN)
    record("second", ["threshold:3", "threshold:4"], "swap")
    command = "tournament runs tuned --against swap --field threshold:4 threshold:8"
    rows = list(csv.DictReader(io.StringIO(chase(command, "--csv").out)))
    assert [(row["runs"], row["trained"]) for row in rows[:4]] == [
        ("3", "False"),
        ("3", "True"),
        ("2", "True"),
        ("2", "False"),
    ]
    assert rows[1]["vs"] == "field(threshold:4 threshold:8)"
    for form in ("", "--latex", "--markdown"):
        printed = chase(command, form).out
        assert "thresholds 4, 8" in printed
        assert all(f"{100 * float(row[key]):.2f}" in printed for row in rows for key in ("win_rate", "optimum"))
    chase("tournament runs tuned").refused("is several runs", "--against")
    chase(command, "--latex --markdown").refused("give one of")


def test_the_rows_share_each_columns_solving(record, monkeypatch):
    runs = record("mine", AGENTS, "swap")
    made = []
    start = scorer.Scorer.__init__
    monkeypatch.setattr(scorer.Scorer, "__init__", lambda *args, **kwargs: made.append(start(*args, **kwargs)))
    tournament([runs, "best", "tuned"], ["swap", "pass"])
    assert len(made) == 2


def test_a_column_with_no_solver_has_no_ceiling():
    result = tournament(["pass"], ["threshold:6", "random"], Rules(12, 1), games=200)
    assert np.isnan(result.ceilings).all()
    assert "ceiling" not in result.to_markdown()


def test_compare_takes_two_methods_and_no_more(record, tmp_path):
    record("first", AGENTS[:1], "swap")
    record("second", AGENTS[:1], "swap")
    with pytest.raises(InputError, match="two methods, and these are 3"):
        compare(tmp_path / "runs", "pass")
