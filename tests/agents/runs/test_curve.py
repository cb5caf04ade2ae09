import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.runs.curve import CurveFile, curve_of, read_curve
from agents.runs.record import read_record
from agents.scoring.scores import Point
from agents.spreadsheets import read_rows
from tests.stored_files import STORED_RUNS, cut_or_spoil, same_or_named


def saved(rows, cell=lambda text: text, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows([cell(one) for one in row] for row in rows)
    return text.getvalue()


def with_a_comma(cell):
    return cell.replace(".", ",") if cell[:1].isdigit() else cell


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: saved(rows, with_a_comma, delimiter=";").encode("cp1252"),
        lambda rows: f"sep=;\n{saved(rows, delimiter=';').replace('20480', '20.480')};;;\n\n".encode("utf-8-sig"),
        lambda rows: saved(rows, delimiter="\t").encode("utf-16"),
        lambda rows: saved(["note", *row[::-1]] for row in rows).encode(),
        lambda rows: (
            saved([rows[0], *sorted(rows[1:], key=lambda row: -int(row[0]))]).replace("20480", "2.048E+04").encode()
        ),
    ],
)
@pytest.mark.parametrize("run", STORED_RUNS)
def test_a_curve_as_a_spreadsheet_saves_it(tmp_path, run, save):
    (tmp_path / "curve.csv").write_bytes(save(list(csv.reader((run / "curve.csv").read_text().splitlines()))))
    assert read_curve(tmp_path / "curve.csv") == read_curve(run / "curve.csv")


@settings(max_examples=300)
@given(st.sampled_from(STORED_RUNS), st.data())
def test_a_damaged_curve_reads_the_same_or_is_named(tmp_path_factory, run, data):
    record, folder = read_record(run), tmp_path_factory.getbasetemp()
    (folder / "curve.csv").write_bytes(cut_or_spoil(data, (run / "curve.csv").read_bytes()))
    same_or_named(lambda: curve_of(folder, record), curve_of(run, record), "curve.csv")


def point(steps, vs="Łukasz, the second"):
    return Point(steps, 1.5, vs, "exact", 0.25, None, None, None)


def test_points_are_appended_and_a_torn_one_is_skipped(tmp_path):
    path = tmp_path / "curve.csv"
    curve = CurveFile(path, [])
    curve.add([point(0, "pass")])
    first, whole = path.stat().st_ino, path.stat().st_size
    curve.add([point(1)])
    assert (path.stat().st_ino, read_curve(path)) == (first, [point(0, "pass"), point(1)])
    content = path.read_bytes()
    for size in range(whole, len(content) - 1):
        path.write_bytes(content[:size])
        assert read_curve(path) == [point(0, "pass")]
    curve.add([point(2)])  # The file is not as it was left, so it is written anew.
    curve.add([point(2, "swap")])
    assert read_curve(path) == curve.points == [point(0, "pass"), point(1), point(2, "swap")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["José Müller", "€5 “quoted” ñ", "Ærø ß", "é"])
def test_text_is_read_as_it_was_saved(tmp_path, encoding, name):
    (tmp_path / "a.csv").write_text(f"Results, mine\nnotes, mine;Win Rate\n{name};0,5\n", encoding)
    assert read_rows(tmp_path / "a.csv", "win_rate") == [(3, {"notes,_mine": name, "win_rate": "0,5"})]
