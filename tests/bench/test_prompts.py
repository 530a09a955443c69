import pytest
from openpyxl import Workbook

from tpsgui.bench.plans.plan import Plan, Workload
from tpsgui.bench.workloads import prompt_files
from tpsgui.bench.workloads.prompt_files import read_prompts
from tpsgui.bench.workloads.prompts import Openings, synthetic_bodies
from tpsgui.system.errors import UserError

PROMPTS = ["One, two; three", "Écris"]


@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize("length", [25, 50, 51, 500, 1000, 100_000])
def test_synthetic_prompts_have_their_length(count_tokens, length, cached):
    plan = Plan(["a/b"], workload=Workload(length, output_tokens=1000, cached=cached))
    for body in synthetic_bodies(plan, count_tokens):
        assert abs(count_tokens(Openings(cached).of(7) + body) - length) <= 1
        assert "at least 800 words" in body


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.txt", "One, two; three\r\n\r\nÉcris\r\n"),
        ("p.txt", "One, two; three\n---\nÉcris"),
        ("p.csv", "Prompt\nOne, two; three\nÉcris"),
        ("p.CSV", 'Prompts\n\nid; PROMPT \n1;"One, two; three"\n;\n2;Écris\n'),
        ("p.tsv", "prompt\tid\nOne, two; three\t1\nÉcris\t2"),
        ("p.jsonl", '{"Prompt": "One, two; three"}\n\n"Écris"\n'),
        ("p.json", '[{"prompt": "One, two; three"}, "Écris"]'),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode("utf-8-sig"))
    assert read_prompts(tmp_path / name) == PROMPTS


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    workbook = Workbook()
    sheet = workbook.create_sheet()
    for row in (["Our tests"], [], ["id", "Prompt"], [1, PROMPTS[0]], [], [2, PROMPTS[1]]):
        sheet.append(row)
    workbook.save(tmp_path / "p.xlsx")
    assert read_prompts(tmp_path / "p.xlsx") == PROMPTS


@pytest.mark.parametrize(
    ("name", "data", "complaint"),
    [
        ("p.csv", b"id,text\n1,a", "no column"),
        ("p.csv", b"id,prompt\n1,a, b", "Line 2 has more cells"),
        ("p.csv", b'id,prompt\n1,"a\n2,b', "quotes are wrong"),
        ("p.jsonl", b'"a"\n{"text": "b"}', "line 2"),
        ("p.txt", b"caf\xe9", "not UTF-8"),
        ("p.txt", b"a" * 101, "limit"),
        ("p.xlsx", b"prompt", "not a sound xlsx"),
    ],
)
def test_a_doubtful_file_is_refused(tmp_path, monkeypatch, name, data, complaint):
    monkeypatch.setattr(prompt_files, "MAX_FILE_BYTES", 100)
    (tmp_path / name).write_bytes(data)
    with pytest.raises(UserError, match=complaint):
        read_prompts(tmp_path / name)
