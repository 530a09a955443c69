"""Exports, data sets and traces as buyers have them."""

import gzip
import json
import os
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from tpsgui.cases.log import LogSource, RequestLog
from tpsgui.cases.rows import UnknownLayout
from tpsgui.cases.traces import UnknownUnit
from tpsgui.cli.main import main
from tpsgui.grading.rules import is_right
from tpsgui.prompts.prompt import Message, Prompt
from tpsgui.prompts.traffic import AverageRequest, Traffic
from tpsgui.system.errors import UserError
from tpsgui.wording.traffic import traffic_facts

AT, AT_S = "2027-01-15T08:00:00+00:00", 1_800_000_000
MESSAGES = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
BODY = {"model": "m", "messages": MESSAGES}
ANSWER = {"choices": [{"message": {"role": "assistant", "content": "Hello"}}]}
COUNTS = {"prompt_tokens": 17, "completion_tokens": 3}


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def read(tmp_path, text, name="log.jsonl", **answers):
    (tmp_path / name).write_text(text)
    return RequestLog(LogSource((tmp_path / name,), **answers))


def profile_of(capsys, *paths):
    assert main(["traffic", "--json", *map(str, paths)]) == 0
    return json.loads(capsys.readouterr().out)


def span(attributes):
    pairs = [
        {
            "key": f"gen_ai.{key}",
            "value": {"stringValue" if type(value) is str else "intValue": str(value)},
        }
        for key, value in (
            attributes | {"usage.input_tokens": 17, "usage.output_tokens": 3}
        ).items()
    ]
    found = {"spanId": "1", "startTimeUnixNano": f"{AT_S}000000000", "attributes": pairs}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [found]}]}]}


def parts(role, text):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


LITELLM = {"call_type": "acompletion", "response": ANSWER, **COUNTS}
STREAM = "".join(
    f"data: {json.dumps(event)}\n\n"
    for event in (
        {"choices": [{"delta": {"content": "Hello"}, "finish_reason": "stop"}]},
        {"choices": [], "usage": COUNTS},
    )
)
EXPORTS = {
    "LiteLLM spend": LITELLM | {"startTime": AT, "messages": {}, "proxy_server_request": BODY},
    "LiteLLM payload": LITELLM
    | {"startTime": float(AT_S), "status": "success", "messages": MESSAGES},
    "Helicone": {
        "request_id": "1",
        "request_created_at": AT,
        "response_status": 200,
        "request_body": BODY,
        "response_body": ANSWER,
        **COUNTS,
    },
    "OpenTelemetry": span(
        {
            "system_instructions": json.dumps([{"type": "text", "content": "Be brief."}]),
            "input.messages": parts("user", "Hi"),
            "output.messages": parts("assistant", "Hello"),
        }
    ),
    "OpenTelemetry older": span(
        {f"prompt.{n}.{key}": each[key] for n, each in enumerate(MESSAGES) for key in each}
        | {"completion.0.role": "assistant", "completion.0.content": "Hello"}
    ),
    "Bedrock": {
        "schemaType": "ModelInvocationLog",
        "timestamp": AT,
        "modelId": "m",
        "input": {
            "inputBodyJson": {"system": "Be brief.", "messages": MESSAGES[1:]},
            "inputTokenCount": 17,
        },
        "output": {
            "outputBodyJson": {"content": [{"type": "text", "text": "Hello"}]},
            "outputTokenCount": 3,
        },
    },
    "Langfuse": {
        "id": "trace",
        "observations": [
            {"type": "GENERATION", "traceId": "t", "startTime": AT, "input": json.dumps(MESSAGES)}
            | {"output": "Hello", "usageDetails": {"input": 17, "output": 3}}
        ],
    },
    "HAR": {
        "log": {
            "entries": [
                {
                    "startedDateTime": AT,
                    "request": {"url": "https://a.test/", "postData": {"text": json.dumps(BODY)}},
                    "response": {"status": 200, "content": {"text": STREAM}},
                }
            ]
        }
    },
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_request_time_reply_and_counts(tmp_path, name, indent):
    log = read(tmp_path, json.dumps(EXPORTS[name], indent=indent), "export.json")
    (case,), traffic = log.all_cases(), log.traffic
    assert (case.prompt, case.reply) == (Prompt("Hi", "Be brief."), Message("assistant", "Hello"))
    assert (traffic.first_at, traffic.input_tokens, traffic.output_tokens) == (AT, 17, 3)
    assert log.tool == name.split()[0]


@pytest.mark.parametrize(
    ("name", "requests", "conversations", "tools"),
    [
        ("langfuse-observations-langgraph.jsonl", 2, 1, 1),
        ("langfuse-observations-microsoft-agent.jsonl", 1, 1, 1),
        ("openinference-spans.jsonl", 2, 1, 0),
        ("otel-tempo.json", 1, 1, 10),
        ("langsmith-runs.json", 1, 1, 0),
        ("bedrock-converse.jsonl", 1, 1, 0),
    ],
)
def test_real_exports(name, requests, conversations, tools):
    if not (folder := os.environ.get("TPSGUI_LOGS")):
        pytest.skip("TPSGUI_LOGS does not name a folder of real exports")
    log = RequestLog(LogSource((Path(folder, name),)))
    assert (log.traffic.requests, log.traffic.conversations) == (requests, conversations)
    assert all(case.reply and len(case.prompt.tools) == tools for case in log.all_cases())


def asking(text, **more):
    return {"messages": [{"role": "user", "content": text}], **more}


def test_rows_that_cannot_be_sent_are_counted_and_never_stop_the_file(tmp_path):
    texts = ("a", "b... (litellm_truncated 90 chars)", "redacted-by-litellm", "c")
    rows = [LITELLM | asking(text, startTime=AT_S + n) for n, text in enumerate(texts)]
    rows.append(rows[0] | {"call_type": "aembedding"})
    log = read(tmp_path, lines(rows[0])[20:] + lines(*rows))
    assert [case.prompt.text for case in log.all_cases()] == ["a", "c"]
    assert log.traffic.left_out == 4 == len(log.notes.omissions)


def test_rotated_files_make_one_log_in_any_order(tmp_path, capsys):
    first = asking("a", timestamp=AT_S, usage=COUNTS)
    later = [*first["messages"], {"role": "assistant", "content": "r"}, *asking("b")["messages"]]
    (old := tmp_path / "log.2.gz").write_bytes(gzip.compress(lines(first).encode()))
    rows = (
        first | {"messages": later, "timestamp": AT_S + 30},
        first | {"timestamp": AT_S + 86_000},
    )
    (new := tmp_path / "log.1").write_text(lines(*rows))
    profile = profile_of(capsys, str(new), str(old))
    assert 0 < profile.pop("repeated_share") < 0.3
    assert profile == {
        "requests": 3,
        "conversations": 2,
        "left_out": 0,
        "input_tokens": 51,
        "output_tokens": 9,
        "first_at": AT,
        "last_at": "2027-01-16T07:53:20+00:00",
        "peak_rate": 2 / 60,
        "monthly_requests": 91,
    }


def test_what_a_file_does_not_say_is_null(tmp_path, capsys):
    (path := tmp_path / "p.txt").write_text("a\nb")
    unknown = {key for key, value in profile_of(capsys, str(path)).items() if value is None}
    assert unknown == {"first_at", "last_at", "peak_rate", "monthly_requests", "output_tokens"}
    assert main(["traffic", str(path)]) == 0
    assert "Busiest" not in capsys.readouterr().out


def test_parquet(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = [BODY | {"timestamp": AT, "usage": COUNTS}, BODY | {"timestamp": None, "usage": None}]
    parquet.write_table(arrow.Table.from_pylist(rows), tmp_path / "log.parquet")
    log = RequestLog(LogSource((tmp_path / "log.parquet",)))
    assert [case.prompt for case in log.all_cases()] == [Prompt("Hi", "Be brief.")] * 2


@pytest.mark.parametrize(
    "row",
    [
        {"question": "Q?", "options": ["x", "y"], "answer": "B", "answer_index": 1},
        {"question": "Q?", "choices": ["x", "y"], "answer": 1},
        {"question": "Q?", "choices": {"text": ["x", "y"], "label": ["1", "2"]}, "answerKey": "2"},
        {"question": "Q?", "A": "x", "B": "y", "answer": "B"},
    ],
)
def test_a_question_is_sent_with_its_options(tmp_path, row):
    (case,) = read(tmp_path, lines(row)).all_cases()
    assert case.prompt.text.startswith("Q?\n\nA. x\nB. y\n") and case.expected == "B"


def test_a_question_is_sent_with_its_passage_or_the_user_is_asked(tmp_path):
    passage = "Otters hold hands. " * 9 + "So."
    (case,) = read(tmp_path, lines({"question": "Q?", "context": passage})).all_cases()
    assert case.prompt.text == f"{passage}\n\nQ?"
    with pytest.raises(UnknownLayout) as asked:
        read(tmp_path, odd := lines({"evidence": passage, "question": "Q?"}))
    assert read(tmp_path, odd, fields=asked.value.fields).all_cases()[0].prompt == case.prompt


def trace(step, blocks=2, **more):
    row = {"input_length": 1000, "output_length": 5, **more}
    return lines(
        *(row | {"timestamp": n * step, "hash_ids": [*range(n, n + blocks)]} for n in range(30))
    )


@pytest.mark.parametrize(("step", "second_s"), [(250, 0.25), (0.25, 0.25), (1, 1)])
def test_a_traces_unit_of_time_is_worked_out(tmp_path, step, second_s):
    assert read(tmp_path, trace(step)).all_cases()[1].at_s == second_s


def test_a_trace_in_a_doubtful_unit_is_asked_about(tmp_path):
    with pytest.raises(UnknownUnit, match="seconds or in milliseconds"):
        read(tmp_path, trace(10))
    assert read(tmp_path, trace(10), time_unit="s").all_cases()[1].at_s == 10


def test_a_trace_with_small_blocks_or_its_own_text(tmp_path):
    second = read(tmp_path, trace(10, blocks=63, parent_chat_id=-1)).all_cases()[1]
    assert (second.at_s, second.lengths.block_tokens) == (10, 16)
    assert read(tmp_path, trace(250, text_input="Hi")).all_cases()[0].prompt == Prompt(
        "Hi", max_tokens=5
    )


def test_a_cell_that_says_prompt_is_no_header(tmp_path):
    log = read(tmp_path, "n,question,sort\n1,Why?,riddle\n2,How?,prompt\n3,Who?,quiz\n", "q.csv")
    assert [case.prompt.text for case in log.all_cases()] == ["Why?", "How?", "Who?"]


@pytest.mark.parametrize(
    "time",
    ["2027/01/15 8:00:30", "15.01.2027 08:00:30", "15 Jan 2027 08:00:30 GMT", "46402.333680556"],
)
def test_a_log_that_a_spreadsheet_saved(tmp_path, time):
    traffic = read(tmp_path, f"Timestamp;Prompt;Prompt Tokens\n{time};Hi;1.200", "log.csv").traffic
    assert (traffic.first_at[:19], traffic.input_tokens) == ("2027-01-15T08:00:30", 1200)


@pytest.mark.parametrize(
    ("cell", "right", "wrong"),
    [
        ("25,00 %", ["It is 25 percent.", "0.25", "25,0 %"], ["0.25%", "30%"]),
        ("0,5", ["0.5", "It is 0,5."], ["5"]),
        ("1.234,56 €", ["1234.56", "€1,234.56"], ["1.23"]),
        ("1 200", ["1200"], ["200"]),
        ("1.2E+03", ["1,200"], ["1.2"]),
        (
            "15.03.2024",
            ["On March 15, 2024.", "15th of March 2024", "3/15/2024"],
            ["16 March 2024"],
        ),
        ("4 Mar 2024", ["2024-03-04"], ["3/4/2024", "It was not 2024-03-04."]),
    ],
)
def test_an_expected_answer_that_a_spreadsheet_formatted(tmp_path, cell, right, wrong):
    (case,) = read(tmp_path, f"prompt;expected\nWhat?;{cell}", "q.csv").all_cases()
    assert [each for each in right + wrong if is_right(each, case.expected, case.prompt)] == right


@pytest.mark.parametrize("cell", ["1,200", "1.200", "3/4/2024"])
def test_an_expected_answer_with_two_readings_is_refused(tmp_path, cell):
    with pytest.raises(UserError, match=f"line 2.*{cell}.*Write"):
        read(tmp_path, f"prompt;expected\nWhat?;{cell}", "q.csv")


def test_reading_can_be_cancelled(tmp_path):
    def cancel(share):
        if share > 0.2:
            raise InterruptedReading

    class InterruptedReading(Exception):
        pass

    (path := tmp_path / "log.jsonl").write_text(lines(asking("a" * 200)) * 400)
    with pytest.raises(InterruptedReading):
        RequestLog(LogSource((path,)), cancel)


def test_an_average_that_counts_calls_left_out_says_so():
    traffic = Traffic(1, 1, 1, 25, None, AverageRequest(328, 0, None))
    log = SimpleNamespace(traffic=traffic, tool="", notes=SimpleNamespace(omissions=Counter()))
    expected = "25; with the calls that were left out, 328 a request"
    assert traffic_facts(log)["Input tokens"] == expected
