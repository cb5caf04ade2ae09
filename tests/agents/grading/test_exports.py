"""Whose each file is, and which is graded. A student's cut.txt says whether the right files were gathered."""

import tempfile
import zipfile
from pathlib import Path

import pytest

from agents.grading import submissions
from agents.grading.exports import list_submissions
from agents.grading.submissions import open_submission
from chase_env import InputError
from tests.agents.grading.files import LOADS, write

UUID = "0a1b2c3d-0a1b-4c2d-8e3f-0a1b2c3d4e5f"
ROSTER = """---
submission_9:
  :submitters:
  - :name: Ann Lee
    :sid: '007'
submission_10:
  :submitters:
  - :name: Ann Lee
    :sid: '007'
    :email: a@example.org
  - :name: Łukasz
    :sid:
    :email: l@example.org
  :created_at: 2026-10-01 10:00:00.000000000 Z
submission_11:
  :submitters:
  - :name: Cy
    :sid: 3
"""
EXPORTS = {
    "canvas": {
        "leeann_101_9001_policy-1.py": LOADS,
        "leeann_101_9002_cut.txt": "7",
        "leeann_101_9003_cut-100.txt": "1",
        "leeann_101_9004_2_notes.txt": "",
        "leeann_101_text.html": "",
        "bo_LATE_102_9005_hw.zip": {"hw/inner.zip": {"Policy.py": LOADS, "cut.txt": "5"}, "__MACOSX/policy.py": ""},
        "cy_103_link.html": "",
        "team_1_104_9006_policy.py": "old",
        "team_1_104_9007_cut.txt": "1",
        f"team_1_104_9010_policy-{UUID}.py": LOADS,
        "team_1_104_9011_cut-2.txt": "4",
        "team_1_104_text.html": "",
        "LATE_anon_x7Yz2_9008_mine.py": LOADS,
        "LATE_anon_x7Yz2_9009_cut-7.txt": "3",
        "LATE_anon_x7Yz2_9012_text.html": "",
        "di_105_9013_policy.py": LOADS,
        "di_105_9014_cut.txt": "1",
        "di_105_9015_cut-1.txt": "2",
    },
    "moodle": {
        "Ann Lee_101_assignsubmission_file_/policy.py": LOADS,
        "Ann Lee_101_assignsubmission_file_/cut.txt": "7",
        "Ann Lee_101_assignsubmission_file_/train.py": "",
        "Ann Lee_101_assignsubmission_onlinetext_/onlinetext.html": "",
        "Bo_2_102_assignsubmission_file/hw.zip": {"hw\\policy.py": LOADS, "hw\\cut.txt": "5"},
        "Cy_103_assignsubmission_onlinetext_onlinetext.html": "",
        "Łukasz_104_assignsubmission_file_policy.py": LOADS,
        "Łukasz_104_assignsubmission_file_cut.txt": "4",
        "Łukasz_104_assignsubmission_file_cut-1.txt": "1",
    },
    "gradescope": {
        "assignment_777_export/submission_9/policy.py": "old",
        "assignment_777_export/submission_10/policy.py": LOADS,
        "assignment_777_export/submission_10/cut.txt": "7",
        "assignment_777_export/submission_11/hw.ipynb": "{}",
        "assignment_777_export/submission_metadata.yml": ROSTER,
    },
    "blackboard": {
        "HW_3_a_lee_attempt_2026-10-01-09-00-00_policy.py": "old",
        "HW_3_a_lee_attempt_2026-10-02-09-00-00.txt": "Name: Ann Lee (a_lee)\nAssignment: HW_3",
        "HW_3_a_lee_attempt_2026-10-02-09-00-00_policy.py": LOADS,
        "HW_3_a_lee_attempt_2026-10-02-09-00-00_cut.txt": "7",
        "HW_3_bo_attempt_2026-10-01-09-00-00_hw.zip": {"policy.py": LOADS, "cut.txt": "5"},
    },
    None: {
        "hw_1_1001_policy.py": LOADS,
        "hw_1_1001_cut.txt": "7",
        "weights.npz": "",
        "ann/policy.py": LOADS,
        "ann/cut.txt": "7",
        "ann/weights.npz": "",
        "ann/run.json": "",
        "bo/policy.py": LOADS,
        "bo/task4/policy.py": LOADS,
        "cy.zip": {"mine.py": LOADS, "report.pdf": "", "policy.pth": "", "cut.txt": "2"},
        "di.zip": {"policy.py": LOADS, "cut.txt": "2", "CUT.txt": "3"},
    },
}
EXPECTED = {
    "canvas": {
        ("leeann", "101", False): ("policy-1.py", "7"),
        ("bo", "102", True): ("hw.zip/hw/inner.zip/Policy.py", "5"),
        ("cy", "103", False): "holds nothing",
        ("team_1", "104", False): (f"policy-{UUID}.py", "4"),
        (None, "x7Yz2", True): ("mine.py", "3"),
        ("di", "105", False): "cut.txt and cut-1.txt",
    },
    "moodle": {
        ("Ann Lee", "101", None): ("policy.py", "7"),
        ("Bo_2", "102", None): ("hw.zip/hw/policy.py", "5"),
        ("Cy", "103", None): "holds nothing",
        ("Łukasz", "104", None): ("policy.py", "4"),
    },
    "gradescope": {
        ("Ann Lee", "007", None): ("policy.py", "7"),
        ("Łukasz", "l@example.org", None): ("policy.py", "7"),
        ("Cy", "3", None): "A notebook cannot be graded",
    },
    "blackboard": {("Ann Lee", "a_lee", None): ("policy.py", "7"), (None, "bo", None): ("hw.zip/policy.py", "5")},
    None: {
        "hw_1_1001_policy.py": ("hw_1_1001_policy.py", None),
        "hw_1_1001_cut.txt": "no Python file",
        "weights.npz": "no Python file",
        "ann": ("policy.py", "7"),
        "bo": "policy.py, task4/policy.py",
        "cy.zip": ("cy.zip/mine.py", "2"),
        "di.zip": "clash: di.zip/CUT.txt, di.zip/cut.txt",
    },
}


def opened(submission):
    """The file that is graded and the cut.txt beside it, or the error."""
    try:
        spec = open_submission(submission, None, None, Path(tempfile.mkdtemp(dir=".")).resolve())
    except InputError as error:
        return submission.problem or str(error)
    assert spec.path.read_text() == LOADS
    cut = spec.path.with_name("cut.txt")
    return spec.text, cut.read_text() if cut.exists() else None


@pytest.mark.parametrize("export", ["export", "export.zip"])
@pytest.mark.parametrize("site", EXPORTS)
def test_each_student_has_one_submission_with_their_own_files(chase, tmp_path, site, export):
    files = EXPORTS[site] | {".DS_Store": "", "__MACOSX/._x": ""}
    write(*((".", {export: files}) if export.endswith("zip") else (export, files)))
    found = [
        ((*student, one.late) if site else one.name, opened(one))
        for one in list_submissions([export], site, "policy.py", tmp_path)
        for student in one.students
    ]
    assert len(found) == len(EXPECTED[site])
    for who, outcome in found:
        expected = EXPECTED[site][who]
        assert expected in outcome if isinstance(expected, str) else outcome == expected


def test_a_file_whose_own_name_ends_in_a_number_is_found_under_it(chase, tmp_path):
    names = ["policy.py", "q-50000.npy", "q-1.npy", "q-2.npy", "w-3.pt"]
    write("export", {f"lee_101_{9000 + number}_{name}": "" for number, name in enumerate(names)})
    (one,) = list_submissions(["export"], "canvas", "policy.py", tmp_path)
    assert {part.name for part in one.parts} == {*names, "w.pt"}


@pytest.mark.parametrize(
    ("uploaded", "own"), [("q-1.pkl.gz", "q.pkl.gz"), ("q-2.npy", "q.npy"), ("v1.2-3.pt", "v1.2.pt"), ("q-1", "q")]
)
def test_a_repeated_upload_is_found_under_its_own_name(chase, tmp_path, uploaded, own):
    write("export", {"lee_101_9001_policy.py": "", f"lee_101_9002_{uploaded}": ""})
    (one,) = list_submissions(["export"], "canvas", "policy.py", tmp_path)
    assert {part.name for part in one.parts} == {"policy.py", uploaded, own}


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("twin", ["readme.md", "README.md"])
def test_names_that_clash_cost_only_their_own_student(chase, tmp_path, twin):
    write(".", {"export.zip": {"ann/policy.py": LOADS, "ann/README.md": "", "bo/policy.py": LOADS}})
    with zipfile.ZipFile("export.zip", "a") as export:
        export.writestr(f"ann/{twin}", "")
    ann, bo = list_submissions(["export.zip"], None, "policy.py", tmp_path)
    assert f"clash: README.md, {twin}" in opened(ann)
    assert opened(bo) == ("policy.py", None)


@pytest.mark.slow
def test_an_entry_that_the_site_did_not_name_has_a_row_and_no_mark(chase):
    write("export", {"lee_101_9001_policy.py": LOADS, "lee_101_9002_cut.txt": "7", "handed in by mail.py": LOADS})
    write(".", {"book.csv": "Student,ID,HW (5)\nLee,101,\n"})
    done = chase("grade export --site canvas --marks 10 30 --points 5 --gradebook book.csv --json")
    lee, stray = done.rows
    assert (lee["id"], lee["error"]) == ("101", None)
    assert (stray["submission"], stray["id"], stray["mark"]) == ("handed in by mail.py", None, None)
    assert "canvas does not name files so" in stray["error"]
    assert "1 scored, 1 failed" in done.err and "None" not in done.err


@pytest.mark.slow
def test_the_wrong_site_is_refused(chase):
    write("export", EXPORTS["moodle"])
    chase("grade export --site blackboard").refused("no submissions named as blackboard")
    write("bare", {"submission_1/policy.py": ""})
    chase("grade bare --site gradescope").refused("submission_metadata.yml")


def test_a_zip_stays_in_its_place_and_within_its_size(chase, tmp_path, monkeypatch):
    write("export", {"a.zip": {"../../policy.py": LOADS, str(tmp_path / "b.py"): ""}, "cut.zip": "PK"})
    escaping, cut = list_submissions(["export"], None, "policy.py", tmp_path)
    assert opened(escaping) == ("a.zip/policy.py", None)
    assert not list(tmp_path.glob("*.py"))
    assert "cannot be unpacked" in opened(cut)
    monkeypatch.setattr(submissions, "MOST_BYTES", Path("export/a.zip").stat().st_size + 1)
    assert "holds more than" in opened(escaping)


def chosen_file(tmp_path, names, file):
    write(tmp_path / "export" / "ann", dict.fromkeys(names, ""))
    (submission,) = list_submissions([str(tmp_path / "export")], None, file, tmp_path)
    return open_submission(submission, file, None, tmp_path / "copy").text


@pytest.mark.parametrize(
    "copy", ["policy (1).py", "Policy(2).PY", "policy - Copy.py", "Copy of policy.py", "policy-2.py"]
)
def test_a_copy_of_the_file_is_never_passed_over_in_silence(tmp_path, copy):
    with pytest.raises(ValueError, match="2 files that could be graded"):
        chosen_file(tmp_path, ["policy.py", "policy_network.py", copy], "policy.py")


def test_one_hand_in_serves_several_tasks(tmp_path):
    names = ["hw/Task1/policy.py", "hw/task1/policy_network.py", "hw/subtask1/policy.py", "hw/task3/policy.py"]
    assert chosen_file(tmp_path / "a", names, "task1/policy.py") == names[0]
    with pytest.raises(ValueError, match=r"it has no task2/policy\.py"):
        chosen_file(tmp_path / "b", names[:1], "task2/policy.py")
