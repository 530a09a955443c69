import gzip

import pytest
from openpyxl import Workbook

from tests.faults.floods import DEEP
from tests.support.chat import reply
from tpsgui.system.limits import MB


@pytest.fixture
def server(serve):
    server = serve(reply("a"))
    yield server
    assert server.requests == []


@pytest.fixture
def huge(tmp_path):
    """Makes a file of 3 GB that takes no room on the disk."""

    def make(name):
        with (tmp_path / name).open("wb") as file:
            file.truncate(3072 * MB)
        return tmp_path / name

    return make


@pytest.fixture
def plan(tmp_path, server):
    def write(settings="", lanes=1):
        (tmp_path / "plan.toml").write_text(f"lanes = {[server.lane()] * lanes}\n{settings}")
        return tmp_path / "plan.toml"

    return write


def refusal(outcome):
    code, output, errors = outcome
    assert (code, output) == (2, ""), errors
    return errors


def test_too_many_lanes_or_streams(tpsgui, server, plan):
    assert "16 lanes" in refusal(tpsgui("race", "hi", "--lane", *[server.lane()] * 17))
    assert "16 lanes" in refusal(tpsgui("bench", plan(lanes=17)))
    assert "at most 2048" in refusal(tpsgui("bench", plan("concurrency = [2049]")))


def test_a_huge_prompt(tpsgui, server, huge, plan):
    with huge("prompt").open("rb") as prompt:
        assert "16 MB" in refusal(tpsgui("race", "-", "--lane", server.lane(), stdin=prompt.name))
    assert "input_tokens" in refusal(tpsgui("bench", plan("workload.input_tokens = 1000000000")))


def test_a_huge_plan_or_prompt_file(tpsgui, huge, plan):
    assert " MB" in refusal(tpsgui("bench", huge("huge.toml")))
    naming = f"workload.prompts = '{huge('prompts.txt').name}'"
    assert "not UTF-8" in refusal(tpsgui("bench", plan(naming)))


def test_a_huge_import(tpsgui, huge):
    assert "MB limit for an import" in refusal(tpsgui("import", huge("race.json")))


def test_deep_nesting_in_a_file_or_flag(tpsgui, server, plan, tmp_path):
    for name in ("deep.json", "deep.jsonl"):
        (tmp_path / name).write_bytes(DEEP)
    nested = '{"a":' + "[" * 600 + "]" * 600 + "}"
    assert "deep.json" in refusal(tpsgui("import", tmp_path / "deep.json"))
    assert "deep.jsonl" in refusal(tpsgui("bench", plan("workload.prompts = 'deep.jsonl'")))
    assert "plan.toml" in refusal(tpsgui("bench", plan("rounds = " + "[" * 20_000)))
    assert "JSON" in refusal(tpsgui("race", "hi", "--extra", nested, "--lane", server.lane()))


def test_prompt_files_past_their_limits(tpsgui, tmp_path):
    row = '{"timestamp": 0, "input_length": 900000000, "output_length": 5}'
    (tmp_path / "trace.jsonl").write_text(row)
    assert "limit of 2,000,000 tokens" in refusal(tpsgui("traffic", tmp_path / "trace.jsonl"))
    (tmp_path / "tiny.jsonl.gz").write_bytes(gzip.compress(b'"a"\n' * 10**6) * 200)
    assert "limit of 5,000,000 rows" in refusal(tpsgui("traffic", tmp_path / "tiny.jsonl.gz"))
    workbook = Workbook()
    workbook.active.append(["prompt"])
    for number in range(2, 500):
        workbook.active.cell(number, 16_000, "far")
    workbook.save(tmp_path / "wide.xlsx")
    assert "limit of 1,000 columns" in refusal(tpsgui("traffic", tmp_path / "wide.xlsx"))
