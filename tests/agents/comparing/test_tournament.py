import csv
import io
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from agents import AnswerKey, Recorder, compare, evaluate, load_policy, make_report, tournament
from agents.scoring import scorer
from chase_env import Field, InputError, Rules
from tests.agents.comparing.conftest import RULES
from tests.conftest import TINY_TABLE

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
    assert result.trained == [[True, True, False], [True] * 3]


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
    chase(command, "--latex --markdown").refused("give one of")


def test_the_rows_share_each_columns_solving(record, monkeypatch):
    runs = record("mine", AGENTS, "swap")
    made = []
    start = scorer.SeatingSolvers.__init__
    monkeypatch.setattr(scorer.SeatingSolvers, "__init__", lambda *args, **kwargs: made.append(start(*args, **kwargs)))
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


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_any_name_compiles(tmp_path):
    table = tournament(
        {AWKWARD + "ε \N{GREEK SMALL LETTER GAMMA} λ Δ ≤ é ő ą ß þ 強 🙂": "pass"}, ["swap"], RULES
    ).to_latex()
    (tmp_path / "a.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{chr(10)}{table}\end{{document}}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, check=True, capture_output=True)


def test_latex_is_ascii():
    table = tournament({"ε≤é強": "pass"}, ["swap"], RULES).to_latex()
    assert table.isascii()
    assert r"$\epsilon$$\leq$\'{e}\textbackslash{}u5f37" in table


def test_a_method_is_the_same_as_a_row_and_as_a_column(chase, record, tmp_path):
    first, second = record("first", AGENTS[:2], "swap"), record("second", ["threshold:2", "threshold:3"], "swap")
    result = tournament([first, second])
    assert result.agents == result.opponents == ["first (2 seeds)", "second (2 seeds)"]
    expected = np.mean([evaluate(run, Field(second, draw="table")).win_rate for run in first])
    assert result.win_rates[0, 1] == pytest.approx(expected)
    assert result == tournament([first, second], [tmp_path / "runs"]) == tournament([first, second], [first, second])
    assert [row["win_rate"] for row in chase("tournament runs --json").rows] == result.win_rates.ravel().tolist()


def test_runs_sit_side_by_side_once_they_are_loaded(record):
    runs = record("mine", AGENTS[:2], "swap", Rules(3, 1))
    assert tournament(["pass"], [[*map(load_policy, runs)]]).scores == [[evaluate("pass", runs)]]


def test_a_list_that_is_not_one_method_is_refused(record, tmp_path):
    runs = record("mine", AGENTS[:2], "swap")
    others = record("other", AGENTS[:2], "swap")
    with pytest.raises(InputError, match=r"mine-0 and .*other-0 do not"):
        tournament([runs + others], ["swap"])
    with suppress(KeyboardInterrupt), Recorder(dead := tmp_path / "runs" / "mine-2", RULES, "swap", "mine", 2) as run:
        run.log(0, "pass")
        raise KeyboardInterrupt
    for ask in (
        lambda: compare([*runs, dead], "pass"),
        lambda: tournament([tmp_path / "runs"]),
        lambda: tournament(["pass"], [[*runs, dead]]),
        lambda: make_report([*runs, dead]),
    ):
        with pytest.raises(InputError, match="mine-2 is unfinished"):
            ask()


def test_only_a_row_that_is_computed_for_its_column_has_the_dagger():
    rows = ["best", "myopic", "equilibrium", "threshold:6"]
    assert tournament(rows, ["swap"], RULES).trained == [[True], [True], [False], [False]]


def test_a_player_has_a_row_and_no_column_in_python_too(caplog):
    class Actor:
        def act(self, observation):
            return 0

    result = tournament([Actor(), "swap"], rules=RULES, games=50)
    assert (result.agents, result.opponents) == (["Actor", "swap"], ["swap"])
    assert "Actor has no column" in caplog.text


def test_each_field_is_a_column(chase):
    fields = "--field pass swap --weights 3 1 --field threshold:4 threshold:8 --weights 1 1"
    rows = chase("tournament pass --json --players 2", fields).rows
    assert [row["vs"] for row in rows] == ["field(75% pass, 25% swap)", "field(threshold:4 threshold:8)"]


@pytest.mark.slow
def test_every_comparison_gives_a_sweep_the_same_numbers(chase):
    swept = chase(
        "sweep --algo tabular --steps 9000 --reward win --gamma 0.5 0.9 --seeds 0 1 --out s --json", TINY_TABLE
    ).rows
    (first,), (second,) = (matrix := tournament(["s"], ["threshold:6"])).scores
    assert matrix.agents == ["tabular gamma=0.5 (2 seeds)", "tabular gamma=0.9 (2 seeds)"]
    commands = "eval s --json", "tournament s --against threshold:6 --json"
    for rows in (swept, make_report("s").rows, *(chase(command).rows for command in commands)):
        assert [(row["win_rate"], tuple(row["interval"])) for row in rows] == [
            (one.win_rate, one.interval) for one in (first, second)
        ]
    sides = (sorted(Path("s").glob(f"*gamma{gamma}*")) for gamma in (0.5, 0.9))
    assert compare(*sides).difference == first.win_rate - second.win_rate


@pytest.mark.slow
def test_a_label_names_what_was_chosen_and_no_default_that_followed(chase):
    for reward in ("counter", "win"):
        chase(f"sweep --algo tabular --steps 1 --reward {reward} --seeds 0 1 --out runs/{reward}", TINY_TABLE)
    names = tournament(["runs/counter", "runs/win"], ["pass"]).agents
    assert names == ["tabular reward=counter (2 seeds)", "tabular reward=win (2 seeds)"]
