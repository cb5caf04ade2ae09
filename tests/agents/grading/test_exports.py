import zipfile
from pathlib import Path

import pytest

from agents import Recorder
from agents.grading import submissions
from agents.grading.submissions import Submission, list_submissions, open_submission
from chase_env import InputError, Rules

TABLE = "--players 3 --counters 2"
LOADS = """
from chase_env import decode
cutoff = int(open("cutoff.txt").read())
def policy(obs):
    return decode(obs).card <= cutoff
def random_policy(obs):
    return 0.5
"""
TRAINS = "raise SystemExit('train.py was run')"
EXPORTS = {
    "canvas": {
        "studentone_101_9001_policy-1.py": LOADS,
        "studentone_101_9002_cutoff.txt": "7",
        "studentone_101_9003_train.py": TRAINS,
        "studenttwo_LATE_102_9004_hw3.zip": {"hw3/policy.py": LOADS, "hw3/cutoff.txt": "5", "__MACOSX/policy.py": ""},
        "studentthree_103_9005_hw3.ipynb": "{}",
    },
    "moodle": {
        "Participant_101_assignsubmission_file_/policy.py": LOADS,
        "Participant_101_assignsubmission_file_/cutoff.txt": "7",
        "Participant_101_assignsubmission_file_/train.py": TRAINS,
        "Participant_102_assignsubmission_file_/hw3.zip": {"hw3\\Policy.py": LOADS, "hw3\\cutoff.txt": "5"},
        "Participant_103_assignsubmission_file_/hw3.ipynb": "{}",
        "__MACOSX/._x": "",
    },
    "gradescope": {
        "submission_101/policy.py": LOADS,
        "submission_101/cutoff.txt": "7",
        "submission_101/old/policy.py": TRAINS,
        "submission_102/hw3/policy.py": LOADS,
        "submission_102/hw3/cutoff.txt": "5",
        "submission_103/hw3.ipynb": "{}",
        "submission_metadata.yml": "",
    },
}


def write(folder, files):
    for name, content in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
            continue
        with zipfile.ZipFile(path, "w") as archive:
            for member, text in content.items():
                archive.writestr(member, text)


@pytest.mark.slow
@pytest.mark.parametrize("layout", EXPORTS)
def test_each_student_gets_one_row_and_one_page(chase, layout):
    write("export", EXPORTS[layout] | {".DS_Store": ""})
    rows = chase("grade export --feedback feedback --json", TABLE).rows
    seven, five = chase("eval threshold:7 threshold:5 --json", TABLE).rows
    assert [row["win_rate"] for row in rows] == pytest.approx([seven["win_rate"], five["win_rate"], None])
    assert [row["notes"] for row in rows] == [["same_as:threshold:7"], ["same_as:threshold:5"], []]
    assert "hand in policy.py" in rows[2]["error"]
    assert {row["submission"] for row in rows} <= {entry.name for entry in Path("export").iterdir()}
    pages = [Path("feedback", f"{row['submission']}.html").read_text(encoding="utf-8") for row in rows]
    assert len(list(Path("feedback").glob("*.html"))) == 3
    assert f"{seven['win_rate']:.2%}" in pages[0]
    assert "after giving away" in pages[0]
    assert "hw3.ipynb" in pages[2]
    assert [[row["submission"] in page for row in rows].count(True) for page in pages] == [1, 1, 1]


def test_students_folders_may_be_named_one_by_one(tmp_path):
    write(tmp_path, EXPORTS["moodle"])
    folders = [str(folder) for folder in sorted(tmp_path.glob("*_file_"))]
    assert [one.spec for one in list_submissions(folders, "policy.py", None)] == folders


def test_a_zip_stays_in_its_place_and_within_its_size(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(".", {"a.zip": {"../../policy.py": "x" * 100, str(tmp_path / "b.py"): ""}, "cut.zip": "PK"})

    def unpack(name, scratch):
        (tmp_path / scratch).mkdir()
        return open_submission(Submission(name, str(tmp_path / name)), "policy.py", None, tmp_path / scratch)

    assert unpack("a.zip", "one").path.resolve() == tmp_path / "one" / "unpacked" / "policy.py"
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["a.zip", "cut.zip", "one"]
    with pytest.raises(InputError, match="cannot be unpacked"):
        unpack("cut.zip", "two")
    monkeypatch.setattr(submissions, "MOST_BYTES", 99)
    with pytest.raises(InputError, match="holds more than"):
        unpack("a.zip", "three")


@pytest.mark.slow
def test_notes_and_another_convention(chase):
    mine = "from chase_env import decode\ndef agent(obs): return decode(obs).card + decode(obs).position <= 7\n"
    key = "import agents, chase_env\nrules = chase_env.Rules(3, 2)\nkey = agents.AnswerKey(rules, 'threshold:6')\n"
    files = {"a/hw.py": mine + "policy = None", "b/hw.py": mine + key + "print(key.win_rate(agent))"}
    files |= {"c/hw.py": key + "agent = key.best", "d/hw.py": "agent = lambda obs: 0", "e/hw.py": LOADS}
    write("class", files)
    Path("cutoff.txt").write_text("7")  # The teacher's, which e did not hand in.
    with Recorder("class/f", Rules(3, 2)) as run:
        run.log(1, "best")
    rows = {row["submission"]: row for row in chase("grade class --file hw.py --name agent --json", TABLE).rows}
    assert {name: row["notes"] for name, row in rows.items()} == {
        "a": ["same_as:b"],
        "b": ["same_as:a"],
        "c": ["used_solver", "same_as:best", "same_as:f"],
        "d": ["one_action", "same_as:pass"],
        "e": [],
        "f": ["used_solver", "same_as:best", "same_as:c"],
    }
    assert "FileNotFoundError" in rows["e"]["error"]


def test_feedback_is_refused_before_grading_if_it_would_replace_a_teachers_file(chase):
    write(".", {"class/a.py": "", "feedback/a.py.html": "mine"})
    chase("grade class --feedback feedback").refused("would be lost", "--feedback")
