import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.runs.curve import curve_of, read_curve
from agents.runs.record import read_record
from tests.stored_files import STORED_RUNS, cut_or_spoil, same_or_named


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("cp1252"),
        lambda text: ("sep=;\n" + text.replace(",", ";").replace("20480", "20.480") + ";;;\n\n").encode("utf-8-sig"),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: "\n".join(",".join(["note", *line.split(",")[::-1]]) for line in text.splitlines()).encode(),
        lambda text: (
            "\n".join([text.splitlines()[0], *text.splitlines()[:0:-1]]).replace("20480", "2.048E+04").encode()
        ),
    ],
)
@pytest.mark.parametrize("run", STORED_RUNS)
def test_a_curve_as_a_spreadsheet_saves_it(tmp_path, run, save):
    (tmp_path / "curve.csv").write_bytes(save((run / "curve.csv").read_text()))
    assert read_curve(tmp_path / "curve.csv") == read_curve(run / "curve.csv")


@settings(max_examples=300)
@given(st.sampled_from(STORED_RUNS), st.data())
def test_a_damaged_curve_reads_the_same_or_is_named(tmp_path_factory, run, data):
    record, folder = read_record(run), tmp_path_factory.getbasetemp()
    (folder / "curve.csv").write_bytes(cut_or_spoil(data, (run / "curve.csv").read_bytes()))
    same_or_named(lambda: curve_of(folder, record), curve_of(run, record), "curve.csv")
