import gzip
import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from openpyxl import Workbook

from tpsgui.cases import files
from tpsgui.cases.log import LogSource, RequestLog, candidate_fields
from tpsgui.cases.rows import UnknownLayout
from tpsgui.prompts.case import Case, ExpectedCall, Lengths
from tpsgui.prompts.prompt import Message, Prompt
from tpsgui.system.errors import UserError

PROMPTS = ["One, two; three", "Écris"]


def read_cases(path, *fields):
    """Without what each case knows of its place in the log."""
    log = RequestLog(LogSource((path,), tuple(filter(None, fields))))
    cases = [replace(case, logged=None, warmth=None, reply=None) for case in log.all_cases()]
    return SimpleNamespace(cases=cases, notes=log.notes.sentences(), has_prefixes=log.has_prefixes)


def texts(path):
    return [case.prompt.text for case in read_cases(path).cases]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.txt", "One, two; three\r\n\r\nÉcris\r\n"),
        ("p.txt", "One, two; three\n---\nÉcris"),
        ("p.csv", "Prompt\nOne, two; three\nÉcris"),
        ("p.CSV", 'Prompts\n\nid; PROMPT \n1;"One, two; three"\n;\n2;Écris\n'),
        ("p.tsv", "prompt\tid\nOne, two; three\t1\nÉcris\t2"),
        ("p.jsonl", '{"Prompt": "One, two; three"}\n\n"Écris"\n'),
        ("p.ndjson", '{"prompt": "One, two; three"}\r\n"Écris"'),
        ("p.log", '{"prompt": "One, two; three"}\n"Écris"'),
        ("p.jsonl.2026-03-02", '{"prompt": "One, two; three"}\n"Écris"'),
        ("p.json", '[{"prompt": "One, two; three"}, "Écris"]'),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode("utf-8-sig"))
    assert texts(tmp_path / name) == PROMPTS


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    workbook = Workbook()
    sheet = workbook.create_sheet()
    for row in (["Our tests"], [], ["id", "Prompt"], [1, PROMPTS[0]], [], [2, PROMPTS[1]]):
        sheet.append(row)
    workbook.save(tmp_path / "p.xlsx")
    assert texts(tmp_path / "p.xlsx") == PROMPTS


@pytest.mark.parametrize(
    ("name", "data", "complaint"),
    [
        ("p.csv", b"id,text\n1,a", "no column"),
        ("p.csv", b"id,prompt\n1,a, b", "Line 2 has more cells"),
        ("p.csv", b'id,prompt\n1,"a\n2,b', "quotes are wrong"),
        ("p.jsonl", b'"a"\n{"text": "b"}', "line 2"),
        ("p.txt", b"caf\xe9", "not UTF-8"),
        ("p.txt", b"a" * 101, "limit"),
        ("p.yaml", b"- prompt: a", ".yaml file cannot be read"),
        ("p.log", b"[09:00] Started", ".log file cannot be read unless it holds JSON"),
        ("p.pdf", b"%PDF\xff\0", ".pdf file cannot be read"),
        ("p.jsonl", b'{"prompt": "a', "not valid JSON"),
        ("p.json", b'[\n{"prompt": "a"},\n{"prompt": "b', "not valid JSON"),
        ("p.json", b'[{"prompt": "a"},\n{\n"prompt" "b"\n}]', "not valid JSON.*line 3"),
        ("p.csv", b"prompt\n#N/A", "line 2.*#N/A"),
        ("p.csv", b"prompt,Prompt\na,b", "twice"),
        ("p.csv", b"Timestamp,Request tokens,Response tokens\n0,1.000,5", "without separators"),
        ("p.txt.gz", gzip.compress(b"a" * 101, mtime=0), "limit"),
        ("p.txt.gz", gzip.compress(b"abc", mtime=0)[:-9], "not a whole gzip"),
        ("p.jsonl", b'{"messages": []}', "no prompts.*no last turn"),
        ("p.xlsx", b"prompt", "not a sound xlsx"),
    ],
)
def test_a_doubtful_file_is_refused(tmp_path, monkeypatch, name, data, complaint):
    monkeypatch.setattr(files, "MAX_ROW_BYTES", 100)
    (tmp_path / name).write_bytes(data)
    with pytest.raises(UserError, match=complaint):
        read_cases(tmp_path / name)


def lines(*rows):
    return "\n".join(map(json.dumps, rows))


def user(text):
    return {"role": "user", "content": text}


def test_a_log_that_is_cut_off_anywhere_in_its_last_line_loses_only_that_line(tmp_path):
    last = json.dumps({"messages": [user("Écris")], "max_tokens": 50}, ensure_ascii=False).encode()
    for length in range(1, len(last)):
        (tmp_path / "p.log").write_bytes(b'{"prompt": "a"}\n' + last[:length])
        file = read_cases(tmp_path / "p.log")
        assert file.cases == [Case(Prompt("a"))]
        assert file.notes == ["Skipped: A line is cut off, or is not valid JSON (line 2)."]


def test_lines_cut_off_within_a_log_are_named(tmp_path):
    whole, cut = '{"prompt": "a"}\n', '{"messages": [\n'
    (tmp_path / "p.jsonl").write_text(whole + (cut + whole) * 2)
    file = read_cases(tmp_path / "p.jsonl")
    assert len(file.cases) == 3
    assert file.notes == ["Skipped: A line is cut off, or is not valid JSON (line 2 and 1 other)."]


SYSTEM, REPLY = {"role": "system", "content": "s"}, {"role": "assistant", "content": "r"}
SPOKEN = [
    {"from": who, "value": text} for who, text in [("human", "a"), ("gpt", "r"), ("human", "b")]
]
TRACED = [
    Case(Prompt("", max_tokens=4), at_s=0, lengths=Lengths(10, 4)),
    Case(Prompt("", max_tokens=6), at_s=1.5, lengths=Lengths(20, 6)),
]
LAYOUTS = {
    "log.jsonl": (
        lines(
            {
                "messages": [SYSTEM, user("a")],
                "max_tokens": 5.0,
                "user": "u",
                "expected": {"tool": "t"},
            }
        ),
        [Case(Prompt("a", "s", 5), expected=ExpectedCall("t"))],
        ["Not sent: user (line 1)."],
    ),
    "tuning-as-text.txt": (
        lines({"messages": [user("a"), REPLY]}, {"messages": [REPLY]}),
        [Case(Prompt("a"))],
        [
            "Skipped: The conversation has no last turn by the user, or it is empty (line 2).",
            "Not sent: the assistant's turn at the end (line 1).",
        ],
    ),
    "batch.jsonl": (
        lines(
            {"custom_id": "x", "method": "POST", "url": "/", "body": {"model": "m", "input": "a"}}
        ),
        [Case(Prompt("a"), "x")],
        [],
    ),
    "sharegpt.json": (
        json.dumps([{"conversations": SPOKEN}]),
        [Case(Prompt("b", earlier=(Message("user", "a"), Message("assistant", "r"))))],
        [],
    ),
    "mt.jsonl": (
        lines({"turns": ["a", "b"]}),
        [Case(Prompt("a"))],
        ["Not sent: every turn after the first (line 1)."],
    ),
    "alpaca.json": (
        json.dumps([{"instruction": "a", "input": text, "output": "c"} for text in ("b", "")]),
        [Case(Prompt("a\n\nb")), Case(Prompt("a"))],
        ['Not used: "output" (entry 1 and 1 other).'],
    ),
    "sums.jsonl": (
        lines({"question": "a", "answer": "so\n#### -2,500"}),
        [Case(Prompt("a"), expected=-2500)],
        [],
    ),
    "table.csv": (
        "System,prompt,expected\ns,{{name}},007\nSystem,prompt,expected\ns,,\n",
        [Case(Prompt("{{name}}", "s"), expected="007")],
        [
            "Skipped: The prompt is empty (line 4).",
            "Sent as written: the unfilled variable {{name}} (line 2).",
        ],
    ),
    "excel.txt": ('id\tprompt\n7\t"a\nb"\n', [Case(Prompt("a\nb"), "7")], []),
    "titled.txt": ('Ours\t\n"id"\t"prompt"\n7\ta', [Case(Prompt("a"), "7")], []),
    "commas.txt": ("id,prompt\n7,a", [Case(Prompt("a"), "7")], []),
    "prose.txt": ("Reply, question, reply", [Case(Prompt("Reply, question, reply"))], []),
    "mooncake.jsonl": (
        lines({"timestamp": 250, "input_length": 9, "output_length": 2, "hash_ids": [4]}),
        [Case(Prompt("", max_tokens=2), at_s=0, lengths=Lengths(9, 2, (4,)))],
        [],
    ),
    "azure.csv": (
        "TIMESTAMP,ContextTokens,GeneratedTokens\n"
        "2025-01-02 00:00:00.5000000,20,6\n2025-01-01 23:59:59.0000000,10,4",
        TRACED,
        [],
    ),
    "burst.csv": (
        "Timestamp,Request tokens,Response tokens\n5,10,4\n6,9,0\n6.5,20,6",
        TRACED,
        ["Skipped: A length of 0 tokens marks a request that failed (line 3)."],
    ),
    "one.curl": ("""curl http://a.test/v1/responses -d '{"input":"a"}'""", [Case(Prompt("a"))], []),
}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(tmp_path, name, packed):
    text, cases, notes = LAYOUTS[name]
    path = tmp_path / (name + ".gz" * packed)
    path.write_bytes(gzip.compress(text.encode()) if packed else text.encode())
    found = read_cases(path)
    assert (found.cases, found.notes) == (cases, notes)
    assert found.has_prefixes == name.startswith(("log", "tun", "batch", "share", "one", "moon"))


@pytest.mark.parametrize(
    ("name", "text", "fields"),
    [
        ("p.csv", "Our tickets\nno;Body text\n1;a", ["no", "Body text"]),
        ("p.jsonl", '{"n": 1, "by": "x", "asked": {"text": "a"}}', ["by", "asked.text"]),
    ],
)
def test_the_user_picks_the_field_of_another_layout(tmp_path, name, text, fields):
    (path := tmp_path / name).write_text(text)
    with pytest.raises(UnknownLayout, match=fields[1]) as refusal:
        read_cases(path)
    assert refusal.value.fields == candidate_fields(path) == fields
    assert read_cases(path, fields[1]).cases == [Case(Prompt("a"))]


def test_an_uncalculated_formula_is_refused(tmp_path):
    workbook = Workbook()
    for row in (["prompt"], ["a"], ['=A2&"b"']):
        workbook.active.append(row)
    workbook.save(tmp_path / "p.xlsx")
    with pytest.raises(UserError, match=r"row 3.*never calculated"):
        read_cases(tmp_path / "p.xlsx")


def test_equal_system_prompts_and_tools_are_held_once(tmp_path):
    rows = ({"system": "Be brief.", "tools": [{"name": "t"}], "messages": [user(x)]} for x in "ab")
    (path := tmp_path / "p.jsonl").write_text(lines(*rows))
    first, second = (case.prompt for case in read_cases(path).cases)
    assert first.system is second.system and first.tools is second.tools


# For each case: its turns, last text, expected answer and time.
SAMPLES = {
    "chat-log.jsonl": [
        (5, "And B22?", ExpectedCall("find_order", {"order_id": "B22"}), None),
        (1, "How many wheels has a tricycle?", "3", None),
    ],
    "fine-tuning.jsonl": [(1, "Do you mend tyres?", None, None)],
    "batch.jsonl": [(1, "When do you open?", None, None)],
    "sharegpt.json": [(3, "Another?", None, None)],
    "turns.jsonl": [(1, "Describe a harbour.", None, None)],
    "instructions.json": [(1, "Translate into French.\n\nGood morning", None, None)],
    "questions.jsonl": [(1, "A crate holds 12 jars. How many are in 100 crates?", 1200, None)],
    "with-columns.csv": [(1, "What colour is a ripe lemon?", "yellow", None)],
    "saved-from-excel.txt": [(1, "Name a river.", None, None), (1, "Name a lake.", None, None)],
    "trace.jsonl": [(1, "", None, at_s) for at_s in (0, 0.5, 2)],
    "trace.csv": [(1, "", None, at_s) for at_s in (0, 0.5, 2)],
    "request.curl": [(5, "And B22?", None, None)],
}


@pytest.mark.parametrize("name", SAMPLES)
def test_sample_files(name):
    if not (folder := os.environ.get("TPSGUI_PROMPT_FILES")):
        pytest.skip("TPSGUI_PROMPT_FILES does not name a folder of sample prompt files")
    cases = read_cases(Path(folder, name)).cases
    read = [(len(c.prompt.messages), c.prompt.text, c.expected, c.at_s) for c in cases]
    assert read == SAMPLES[name]


def test_an_empty_earlier_turn_is_named(tmp_path):
    turns = [{"from": "Human"}, {"from": "GPT", "value": "Oak."}, {"from": "human", "value": "So?"}]
    (tmp_path / "p.jsonl").write_text(json.dumps({"conversations": turns}))
    notes = read_cases(tmp_path / "p.jsonl").notes
    assert notes == ["Sent as written: an earlier turn that is empty (line 1)."]


def test_block_ids_as_spreadsheets_and_pandas_write_them(tmp_path):
    row = {"timestamp": 0, "input_length": 900, "output_length": 5, "hash_ids": [1.0, "2"]}
    (tmp_path / "p.jsonl").write_text(json.dumps(row))
    assert read_cases(tmp_path / "p.jsonl").cases[0].lengths == Lengths(900, 5, (1, 2))


LOGGED = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]


@pytest.mark.parametrize(
    ("name", "value", "field"),
    [
        ("request", {"messages": LOGGED}, "request"),
        ("request", LOGGED, "request"),
        ("body", {"messages": LOGGED}, ""),
        ("messages", LOGGED, ""),
    ],
)
def test_a_request_logged_as_json_text_is_read_as_a_request(tmp_path, name, value, field):
    text = json.dumps(value)
    (tmp_path / "log.jsonl").write_text(json.dumps({name: text}))
    (tmp_path / "log.csv").write_text('{}\n"{}"'.format(name, text.replace('"', '""')))
    assert read_cases(tmp_path / "log.jsonl", field).cases == [Case(Prompt("Hi", "Be brief."))]
    assert read_cases(tmp_path / "log.csv", name).cases == [Case(Prompt("Hi", "Be brief."))]


def test_other_json_text_in_a_chosen_field_is_the_prompt(tmp_path):
    (path := tmp_path / "p.jsonl").write_text(json.dumps({"ask": '[{"role": "chef"}]'}))
    assert read_cases(path, "ask").cases == [Case(Prompt('[{"role": "chef"}]'))]


def test_other_events_among_a_logs_requests_are_skipped_with_a_note(tmp_path):
    rows = [{"messages": LOGGED}, {"event": "health"}, {"messages": LOGGED}]
    (path := tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    found = read_cases(path)
    assert len(found.cases) == 2
    assert found.notes == ["Skipped: A row of the log holds no request (line 2)."]


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        (19.99 * 1.0825, '"$"#,##0.00', 21.64),
        (2.675, "0.00", 2.68),
        (1 / 3, "0.0000", 0.3333),
        (0.0004, "0.00", 0.0004),
        (1234.5678, "0.00E+00", 1234.5678),
        (1 / 8, "General", 0.125),
    ],
)
def test_an_expected_number_has_the_decimals_that_its_cell_shows(tmp_path, value, form, shown):
    workbook = Workbook()
    workbook.active.append(["prompt", "expected"])
    workbook.active.append(["How much?", value])
    workbook.active["B2"].number_format = form
    workbook.save(tmp_path / "p.xlsx")
    assert float(read_cases(tmp_path / "p.xlsx").cases[0].expected) == shown


@pytest.mark.parametrize("line", ["\n", ",\r\n", "a,b\r"])
def test_too_many_lines_are_counted_before_they_are_read(tmp_path, monkeypatch, line):
    monkeypatch.setattr(files, "_ROWS_BEFORE_COUNTING", 10)
    monkeypatch.setattr(files, "MAX_ROWS", 1000)
    text = "prompt,id\n" + line * 20 + "a row, that would, be refused\n" + line * 1000
    (path := tmp_path / "p.csv.gz").write_bytes(gzip.compress(text.encode()))
    with pytest.raises(UserError, match="limit of 1,000 rows"):
        read_cases(path)


@pytest.mark.parametrize("read_at_once", [1, 7, 1 << 20])
def test_a_json_list_is_read_whole_up_to_the_limit(tmp_path, monkeypatch, read_at_once):
    monkeypatch.setattr(files, "_ROWS_BEFORE_COUNTING", 10)
    monkeypatch.setattr(files, "MAX_ROWS", 60)
    monkeypatch.setattr("tpsgui.cases.json_rows._READ_AT_ONCE", read_at_once)

    def prompts_of(texts):
        listed = json.dumps([{"prompt": text} for text in texts], separators=(" , ", ":"))
        (path := tmp_path / "p.json.gz").write_bytes(gzip.compress(listed.encode()))
        return [case.prompt.text for case in read_cases(path).cases]

    texts = [f'Is "{number}", [this] one?' for number in range(61)]
    assert prompts_of(texts[:60]) == texts[:60]
    with pytest.raises(UserError, match="limit of 60 rows"):
        prompts_of(texts)


def test_long_blank_lines_have_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_ROW_BYTES", 1000)
    (path := tmp_path / "p.txt").write_text("Hello\n" + (" " * 99 + "\n") * 11)
    with pytest.raises(UserError, match="blank space"):
        read_cases(path)
