import json

import pytest

from tpsgui.bench.workloads.caching import sample_marker
from tpsgui.bench.workloads.prompts import cases_for, file_use_notes, read_workload
from tpsgui.model.plan import Plan, Workload
from tpsgui.model.run import Request, prompt_of
from tpsgui.model.trace_text import generated_prompt
from tpsgui.prompts.case import Case, Lengths
from tpsgui.prompts.prompt import Prompt


@pytest.mark.parametrize("cache", ["none", "exact"])
@pytest.mark.parametrize("length", [25, 50, 51, 500, 1000, 100_000])
def test_synthetic_prompts_have_their_length(count_tokens, length, cache):
    plan = Plan(["a/b"], workload=Workload(length, output_tokens=1000, cache=cache))
    for body in (case.prompt.text for case in cases_for(plan, count_tokens).cases):
        assert abs(count_tokens(sample_marker(plan) + body) - length) <= 1
        assert "at least 800 words" in body


def test_whole_cases_and_their_notes_come_from_a_file(tmp_path, count_tokens):
    rows = [{"ask": f"Q{n}", "expected": n, "at_s": n, "tag": "x"} for n in range(3)]
    (path := tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, rows)))
    plan = Plan(["a/b"], rounds=3, workload=Workload(prompts=str(path), field="ask"))
    found = cases_for(plan, count_tokens)
    read = [(case.prompt.text, case.expected, case.at_s) for case in found.cases]
    assert read == [(f"Q{n}", n, n) for n in range(3)]
    assert found.notes == ['Not used: "tag" (line 1 and 2 others).']


@pytest.mark.parametrize("length", [40, 512, 600, 6955])
def test_a_traced_request_has_its_recorded_lengths(count_tokens, length):
    plan = Plan(["a/b"], workload=Workload(prompts="trace.jsonl", max_tokens=4096))
    case = Case(Prompt("", max_tokens=50), lengths=Lengths(length, 50, tuple(range(14))))
    prompt = prompt_of("benchmark", plan, Request(0, 0, marker=sample_marker(plan)), case)
    assert abs(count_tokens(prompt.all_text()) - length) <= 6
    assert prompt.max_tokens == 50 and "at least 40 words" in prompt.text


def test_traced_requests_share_their_leading_blocks_and_no_more(count_tokens):
    first, second = (
        generated_prompt(Prompt(""), Lengths(2000, 5, ids), number).all_text()
        for number, ids in enumerate([(1, 2, 3, 4), (1, 2, 5, 6)])
    )
    parting = next(at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    assert 1024 <= count_tokens(first[:parting]) <= 1026


HOLDS = "The file holds 3 prompts."
REPEATS = "Prompts are sent more than once, which gives more cache hits than real use."


@pytest.mark.parametrize(
    ("rounds", "concurrency", "cache", "notes"),
    [
        (2, 1, "prefix", [f"{HOLDS} A fair sample of 2 is drawn from all of it."]),
        (3, 1, "prefix", [HOLDS]),
        (4, 1, "none", [HOLDS]),
        (4, 1, "prefix", [HOLDS]),
        (3, [1, 2], "exact", [HOLDS, REPEATS]),
    ],
)
def test_notes_say_once_how_a_file_is_used(
    tmp_path, count_tokens, rounds, concurrency, cache, notes
):
    (path := tmp_path / "p.txt").write_text("a\nb\nc")
    workload = Workload(prompts=str(path), cache=cache)
    plan = Plan(["a/b"], rounds=rounds, concurrency=concurrency, workload=workload)
    found = cases_for(plan, count_tokens)
    assert [*file_use_notes(plan, found), *found.notes] == notes


@pytest.mark.parametrize(("rounds", "mode"), [(None, "exact"), (200, "none")])
def test_the_vendor_check_adds_no_marker_unless_it_repeats_cases(count_tokens, rounds, mode):
    plan = Plan(["a/b"], rounds=rounds, workload=Workload(suite="vendor-check", max_tokens=64))
    plan, found = read_workload(plan, count_tokens)
    assert plan.workload.cache == mode
    assert ["cut before its answer" in note for note in found.notes] == [True]
