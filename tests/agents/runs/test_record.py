import json

from hypothesis import given, settings
from hypothesis import strategies as st

from agents.runs.record import read_record
from tests.stored_files import STORED_RUNS, cut_or_spoil, same_or_named


@settings(max_examples=300)
@given(st.sampled_from(STORED_RUNS), st.data())
def test_a_damaged_record_reads_the_same_or_is_named(tmp_path_factory, run, data):
    def essentials(folder):
        record = read_record(folder)
        return record.rules, record.steps_done, record.finished, record.seconds, record.opponents.seating, record.seed

    content, folder = (run / "run.json").read_bytes(), tmp_path_factory.getbasetemp()
    if data.draw(st.booleans()):
        content = cut_or_spoil(data, content)
    else:
        whole = part = json.loads(content)
        while isinstance(part[key := data.draw(st.sampled_from(sorted(part)))], dict) and data.draw(st.booleans()):
            part = part[key]
        part[key] = data.draw(st.sampled_from([[[]], {"a": {}}, "", float("nan"), 1e400, ...]))
        if part[key] is ...:
            del part[key]
        content = json.dumps(whole).encode()
    (folder / "run.json").write_bytes(content)
    same_or_named(lambda: essentials(folder), essentials(run), "run.json")
