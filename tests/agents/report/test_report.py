import csv
import json
import os
import re
import shutil
import subprocess
import warnings
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from agents import AnswerKey, Recorder, Settings, evaluate, exploitability, make_report, tournament, train
from agents.report import figures
from agents.report.drawing import own_style
from chase_env import Field, Rules, decode
from tests.conftest import FIXTURES, TINY_TABLE
from tests.players import erratic_network
from tests.processes import CHASE, posix_only

TRAIN = f"train --algo tabular --steps 9000 {TINY_TABLE}"
RULES = Rules(3, 2)


@pytest.mark.slow
def test_other_rules_or_a_copy_are_not_more_seeds(chase):
    for seed, king in enumerate(["skip", "stop"]):
        chase(TRAIN, f"--seed {seed} --king {king} --out runs/{king}")
    shutil.copytree("runs/skip", "runs/copy")
    assert [row["runs"] for row in make_report("runs", rules=Rules(2, 1)).rows] == [1, 1, 1]


@pytest.mark.slow
def test_a_report_ignores_a_notebooks_backend_and_a_users_latex(chase):
    Path("matplotlibrc").write_text("text.usetex: True\nsavefig.format: pdf\n")
    environment = os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline", "PATH": ""}
    ran = subprocess.run(
        [*CHASE, "report", "pass", *TINY_TABLE.split()], env=environment, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    assert Path("reports/latest/win-rates.png").read_bytes().startswith(b"\x89PNG")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    for seed in range(3):
        train(folder / f"seed{seed}", Settings(algo="tabular", seed=seed, steps=100_000), RULES)
    return sorted(folder.iterdir())


def table(name):
    return list(csv.DictReader(Path(f"report/{name}.csv").read_text().splitlines()))


@pytest.mark.slow
@pytest.mark.draws
def test_the_reports_numbers_are_evals(chase, runs):
    assert str(Path("report/index.html")) in chase("report --out report informed:6", runs[0].parent).out
    rates = {row["agent"]: float(row["win_rate"]) for row in table("win-rates")}
    assert len(rates) == 1 + 3 + 14 + 2
    scored = chase("eval --json", *map(Path, rates)).rows
    assert rates == pytest.approx({row["agent"]: row["win_rate"] for row in scored}, abs=1e-12)
    lost = sum(float(row["win_rate_lost"]) for row in table("mistakes") if row["agent"] == "informed:6")
    assert lost == pytest.approx(rates["best"] - rates["informed:6"], abs=1e-7)

    page = Path("report/index.html").read_text(encoding="utf-8")
    assert "tabular trained against threshold:6 (3 seeds)" in page
    assert "With 2 or 3 players left, swap" in page
    assert [source[:5] for source in re.findall(r'(?:src|href)="([^"]*)', page)] == ["data:"] * 4
    for name in ("learning-curves", "win-rates", "strategy-1", "strategy-2"):
        assert Path(f"report/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert Path(f"report/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert "<svg" in Path(f"report/{name}.svg").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_figures_draw_evals_numbers(chase, runs):
    section = make_report(runs).sections[0]
    finals = [100 * row["win_rate"] for row in chase("eval --json", *runs).rows]
    ladder = [100 * row["win_rate"] for row in chase("eval --json --players 3 --counters 2").rows]
    curve, best_threshold, tuned, optimum = figures.learning_curves(section).axes[0].get_lines()
    assert curve.get_ydata()[-1] == pytest.approx(np.median(finals))
    assert (best_threshold.get_ydata()[0], optimum.get_ydata()[0]) == pytest.approx((max(ladder[1:15]), ladder[-1]))
    assert tuned.get_ydata()[0] == pytest.approx(ladder[-3])
    thresholds, agents = figures.win_rates(section).axes
    assert thresholds.get_lines()[0].get_ydata() == pytest.approx(ladder[1:15])
    assert agents.get_lines()[0].get_xdata() == pytest.approx([np.mean(finals)])


@pytest.mark.slow
@posix_only
@pytest.mark.draws
def test_names_stay_text(chase):
    name = Path("_<img src=x onerror=alert(1)>$\\frac{$")
    shutil.copytree(FIXTURES / "format-1" / "ppo", name)
    shutil.copytree(FIXTURES / "format-1" / "dqn", "@SUM(1)")
    assert chase("report --out report --", "@SUM(1)", name).status == 0
    page = Path("report/index.html").read_text(encoding="utf-8")
    assert "<img src=x" not in page
    assert "&lt;img src=x" in page
    assert table("win-rates")[0]["agent"] == table("strategy")[0]["agent"] == "'@SUM(1)"


@pytest.mark.slow
def test_a_table_too_large_to_solve_still_gets_a_report(chase, monkeypatch):
    monkeypatch.setattr("agents.scoring.plan.DEFAULT_GAMES", 2000)
    monkeypatch.setattr("agents.baselines.tuned.PLAYED_DECISIONS", 1)
    assert chase("report threshold:3 --vs random --players 14 --counters 1 --out report").status == 0
    assert "There is no headroom" in Path("report/index.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_without_best_mistakes_and_curves_are_priced_in_counters(tmp_path, small_limits):
    rules = Rules(4, 1)
    with Recorder(tmp_path, rules, keep_policy=False) as run:
        for steps, agent in enumerate(["pass", "myopic", "threshold:4"]):
            run.log(steps, agent)
    never, myopic, threshold = (point.needless_losses for point in run.curve)
    assert never > threshold > 0.01 > 1e-9 > myopic
    report = make_report(["threshold:4", "myopic", tmp_path])
    assert {one["agent"] for one in report.mistakes} == {"threshold:4"}
    assert sum(one["counters_lost"] for one in report.mistakes) == pytest.approx(threshold, rel=0.1)
    assert [row["ceiling"] for row in report.rows] == ["myopic"] * 3
    assert report.figures["learning-curves"].axes[1].get_lines()[0].get_ydata()[-1] == threshold
    assert "not met in the sampled games" in report.figures["strategy-1"].axes[-1].get_xlabel()


@pytest.mark.slow
def test_runs_at_several_sizes_are_drawn_against_the_size(tmp_path):
    for players, seed in product((2, 3), (0, 1)):
        with Recorder(tmp_path / f"{players}-{seed}", Rules(players, 1), name="mine", seed=seed) as run:
            run.log(0, "informed:4")
    report = make_report([tmp_path, "pass"])
    drawn = {line.get_label(): line.get_ydata() for line in report.figures["table-sizes"].axes[0].get_lines()}
    for name, spec in {"mine": "informed:4", "pass": "pass", "tuned": "tuned", "best": "best"}.items():
        assert drawn[name] == pytest.approx([100 * evaluate(spec, rules=Rules(size, 1)).win_rate for size in (2, 3)])
    assert [(row["players"], row["runs"]) for row in report.rows] == [(2, 2), (2, 1), (3, 2), (3, 1)]
    assert "3-players-strategy-2" in report.figures
    assert {row["players"] for row in make_report(tmp_path, rules=Rules(2, 1)).rows} == {2}


@pytest.mark.slow
def test_a_report_of_live_policies_and_folders(chase, runs):
    def seven(observations):
        return decode(observations).card <= 7

    report = make_report({"<mine>": seven, "tables": runs[0].parent, "one": runs[0]})
    (scored,) = chase("eval threshold:7 --json --players 3 --counters 2").rows
    mine = report.rows[0]
    assert {name: mine[name] for name in scored} == pytest.approx(scored | {"agent": "<mine>"})
    assert [(row["agent"], row["runs"]) for row in json.loads(json.dumps(report.rows))[1:]] == [
        ("tables", 3),
        ("one", 1),
    ]
    lost = sum(one["win_rate_lost"] for one in json.loads(json.dumps(report.mistakes)) if one["agent"] == "<mine>")
    assert lost == pytest.approx(mine["optimum"] - mine["win_rate"], abs=1e-7)
    assert list(report.figures) == ["learning-curves", "win-rates", *(f"strategy-{n}" for n in "123")]
    assert report.figures["win-rates"]._repr_png_().startswith(b"\x89PNG")
    view = report._repr_html_()
    assert ("&lt;mine&gt;" in view, "<body" in view, view.count("<img")) == (True, False, 5)


def test_runs_form_a_group_only_if_nothing_but_the_seed_differs(tmp_path):
    usual = {"rules": Rules(2, 1), "name": "mine", "config": {"a": 1, "b": 2}}
    changes = [{}, {"config": {"b": 2, "a": 1}}, {"name": "yours"}, {"config": 3}, {"vs": "pass"}, {"seed": 0}]
    changes.append({"rules": Rules(2, 1, king="stop")})
    for number, change in enumerate(changes):
        with Recorder(tmp_path / str(number), **usual | {"seed": number} | change) as run:
            run.log(0, erratic_network(2, number))
    rows = make_report(tmp_path, "threshold:6", Rules(2, 1)).rows
    assert [row["runs"] for row in rows] == [2, 1, 1, 1, 1, 1]
    assert rows[0]["agent"] == "mine trained against threshold:6 (2 seeds)"


@pytest.mark.slow
def test_a_name_and_the_counters_tell_rows_apart_everywhere(chase):
    for counters in (1, 2):
        with Recorder(f"run{counters}", Rules(2, counters)) as run:
            run.log(0, "pass")
    report = make_report({"mine": "run1", "yours": "run2"})
    assert [(row["agent"], row["counters"]) for row in report.rows] == [("mine", 1), ("yours", 2)]
    Path("report/.0123456789ab.partial").mkdir(parents=True)
    report.save("report")
    for name in ("win-rates", "strategy", "mistakes"):
        assert table(name)[0]["agent"] == "mine"
    assert not list(Path("report").glob(".*.partial"))


@pytest.mark.slow
def test_self_play_is_reported_and_ranked_by_its_exploitability(tmp_path):
    rules = Rules.from_preset("le_her")
    for name, agent in {"greedy": "best", "balanced": "equilibrium"}.items():
        with Recorder(tmp_path / name, rules, vs="self", name=name) as run:
            assert run.log(0, "random").exploitability == pytest.approx(exploitability("random", rules))
            run.log(10, agent)
    report = make_report({name: tmp_path / name for name in ("greedy", "balanced")})
    greedy, balanced = report.rows
    assert greedy["win_rate"] > balanced["win_rate"]
    assert greedy["exploitability"] == pytest.approx(exploitability(tmp_path / "greedy"))
    assert report.figures["exploitability"].axes[0].get_yscale() == "log"
    assert report.figures["learning-curves"].get_suptitle() == "Scored against threshold:6"
    page = report.save(tmp_path / "report").read_text(encoding="utf-8")
    assert re.findall(r'<th scope="row">(greedy|balanced)', page) == ["balanced", "greedy"] * 2
    assert re.search(r"Its exploitability is 0\.0+\.\s+It never met", page)


def test_two_opponents_of_one_name_stay_two(tmp_path):
    rules = Rules(2, 1)
    field = Field([AnswerKey(rules, vs).best for vs in ("pass", "threshold:9")])
    with Recorder(tmp_path, rules, vs=field) as run:
        run.log(0, "threshold:7")
    assert [result.vs for result in run.results] == ["field(best best #2)", "best", "best #2"]
    assert tournament(["pass"], field.policies, rules).opponents == ["best", "best #2"]
    for opponent, result in zip(field.policies, run.results[1:], strict=True):
        (group,) = make_report(tmp_path, vs=opponent).sections[0].groups
        assert (
            group.curves[0][-1].win_rate == result.score.win_rate == pytest.approx(group.mean.score.win_rate, abs=1e-6)
        )

    with pytest.raises(ValueError, match=r"was made in a program; name the opponents with vs="):
        make_report(tmp_path)
    report = make_report({"mine": tmp_path}, vs="threshold:6")
    assert (report.rows[0]["vs"], report.rows[0]["trained_against"]) == ("threshold:6", "field(best best #2)")
    figure = report.figures["win-rates"]
    assert figure.get_suptitle() == "Scored against threshold:6"
    assert figure.axes[1].get_yticklabels()[0].get_text().replace("\n", " ").startswith("mine, trained against field(")


def test_twelve_long_names_are_shown_whole_and_apart():
    names = [f"{'W' * 30} a method with a very long name indeed, number {number} {'x' * 40}" for number in range(12)]
    (section,) = make_report(dict.fromkeys(names, "pass"), rules=Rules(2, 1)).sections
    with own_style():
        rates = figures.win_rates(section)
        regrets = figures.reading(replace(section, regrets=[(name, np.ones(3)) for name in names]))
        for figure, texts in ((rates, rates.axes[1].get_yticklabels()), (regrets, regrets.legends[0].get_texts())):
            figure.draw_without_rendering()
            assert ["".join(text.get_text().split()) for text in texts[:12]] == ["".join(one.split()) for one in names]
            boxes = [text.get_window_extent() for text in texts]
            assert all(box.count_overlaps(boxes) == 1 for box in boxes)
            assert all(figure.bbox.count_contains(box.corners()) == 4 for box in boxes)


def test_a_field_has_a_short_label_in_figures_and_its_full_name_in_the_numbers(tmp_path):
    field = Field([f"threshold:{cutoff}" for cutoff in range(3, 10)])
    with Recorder(tmp_path, Rules(2, 1), vs=field) as run:
        run.log(0, "threshold:7")
    report = make_report({"mine": tmp_path}, vs="swap")
    label = report.figures["win-rates"].axes[1].get_yticklabels()[0]
    assert label.get_text().replace("\n", " ") == "mine, trained against thresholds 3\N{EN DASH}9"
    assert report.rows[0]["trained_against"] == f"field({' '.join(field.policies)})"


def test_figures_fit_one_column_and_draw_no_boxes():
    report = make_report({"\u5f37\u5316 é": "pass"}, rules=Rules(2, 1))
    assert {figure.get_figwidth() for figure in report.figures.values()} == {3.4}
    assert report.figures["win-rates"].axes[1].get_yticklabels()[0].get_text() == r"\u5f37\u5316 é"
    with warnings.catch_warnings(action="error"):  # Matplotlib warns of each letter that it draws as a box.
        assert all(figure._repr_png_() for figure in report.figures.values())


def marked_cells(figure, panel):
    """The row's name and the card of each mark: first the missed swaps, and then the needless ones."""
    axes = figure.axes[panel]
    rows = [label.get_text() for label in axes.get_yticklabels()]
    marks = [line for line in axes.get_lines() if "the agent" in line.get_label()]
    return [{(rows[row], card + 1) for card, row in zip(*line.get_data(), strict=True)} for line in marks]


def test_a_strategy_map_marks_where_perfect_play_differs():
    drawn = make_report(["threshold:5", "best"], rules=Rules(2, 1)).figures
    missed, needless = marked_cells(drawn["strategy-1"], panel=0)
    assert {("you act first", 6), ("you deal", 7)} <= missed
    assert not needless
    assert marked_cells(drawn["strategy-1"], panel=3) == [set(), {("you deal", card) for card in (2, 3, 4, 5)}]
    assert all(marked_cells(drawn["strategy-2"], panel) == [set(), set()] for panel in range(4))


def test_a_single_runs_curve_says_which_points_are_sampled(tmp_path):
    with Recorder(tmp_path, Rules(4)) as run:
        run.log(0, "threshold:3")
        run.log(1, "threshold:7")
    report = make_report(tmp_path)
    title = report.figures["learning-curves"].legends[0].get_title().get_text()
    assert " ".join(title.split()).startswith("A run's last point is exact. The others are sampled from games, to")
    assert "A line follows one run." in report._repr_html_()
    assert re.fullmatch(
        r"<Result: threshold:7 wins [\d.]+% against threshold:6 \(exact, headroom .*%\)>", str(run.results[0])
    )


def test_no_name_is_cut_off_at_the_edge_of_the_saved_picture():
    figure = make_report("pass", rules=RULES).figures["win-rates"]
    with own_style():
        figure.get_layout_engine().execute(figure)
        figure.set_dpi(200)
        assert all(axes.get_tightbbox().x0 >= 0 for axes in figure.axes)
