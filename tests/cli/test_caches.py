"""A log of conversations through a benchmark: cache modes, costs, and prices set afterwards."""

import json
from pathlib import Path

import pytest

from tests.support import chat
from tests.support.server import head
from tpsgui.cli.main import main

SYSTEM = "You answer for the Zanzibar bicycle shop. " * 20
TOOL = {"type": "function", "function": {"name": "find_order", "description": "Quetzal lookup"}}
PRICES = "input_usd_per_million = 2.5, output_usd_per_million = 10"
CACHE_PRICES = f"{PRICES}, cached_input_usd_per_million = 0.25, cache_write_usd_per_million = 3"
HIT_USD = (6000 * 0.25 + 100 * 2.5 + 2 * 10) / 1e6
WRITE_USD = (6000 * 3 + 100 * 2.5 + 2 * 10) / 1e6
BILLED_USD = HIT_USD - 9 * 2.5 / 1e6  # less the marker
FULL_USD = (6100 * 2.5 + 2 * 10) / 1e6


@pytest.fixture(autouse=True)
def _quick_start_in_a_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def vendor(serve):
    """Caches a system prompt and tools, which it counts as 6,000 of each request's 6,100 tokens."""
    seen = set()

    def answer(request):
        prefix = json.dumps([request.json["messages"][0], request.json.get("tools")])
        cached = 6000 * (prefix in seen)
        seen.add(prefix)
        details = {"cached_tokens": cached, "cache_write_tokens": 6000 - cached}
        usage = chat.usage(2, 6100, prompt_tokens_details=details)
        return [head(), chat.chunk("It shipped"), chat.chunk(finish="stop"), usage, chat.DONE]

    return serve(answer)


def row(number, system=SYSTEM, **more):
    turns = [("system", system), ("user", f"Xylem {number}"), ("assistant", "Yes"), ("user", "So?")]
    messages = [{"role": role, "content": text} for role, text in turns if text]
    return {"messages": messages, "tools": [TOOL], "expected": "shipped", **more}


def plan(server, top="", workload="", prices=CACHE_PRICES, lanes=1, rows=None):
    rows = rows or [row(number) for number in range(4)]
    Path("log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    listed = ", ".join([f'{{ lane = "{server.lane()}", {prices} }}'] * lanes)
    Path("plan.toml").write_text(
        f'lanes = [{listed}]\nrounds = 4\n{top}\n[workload]\nprompts = "log.jsonl"\n{workload}'
    )
    return "plan.toml"


def systems(server):
    return [request.json["messages"][0]["content"] for request in server.requests]


def test_a_log_runs_with_its_prefix_cached_and_priced(vendor, json_of):
    path = plan(vendor, "monthly_requests = 1000000")
    output = json_of("bench", path, "--report", "report.html")
    (summary,) = output["summary"]
    assert systems(vendor) == [SYSTEM] * 5
    assert len({request.json["messages"][1]["content"] for request in vendor.requests}) == 5
    assert (output["cache"], summary["cache_hit_rate"]) == ("prefix", pytest.approx(6000 / 6100))
    assert summary["cost"]["per_month_usd"] == pytest.approx(BILLED_USD * 1e6)
    assert [each["cached_tokens"] for each in output["requests"]] == [6000] * 4
    assert "cached_prompt" not in summary["warnings"]
    assert "could cache what repeats" in Path("report.html").read_text()


@pytest.mark.parametrize(
    ("workload", "mode", "hits"),
    [('cache = "none"', "none", 0), ("cached = true", "exact", 3), ("", "prefix", 3)],
)
def test_each_mode_without_a_warm_up(vendor, json_of, workload, mode, hits):
    output = json_of("bench", plan(vendor, "warmup = 0", workload))
    (summary,) = output["summary"]
    assert (output["cache"], summary["cache_hits"]) == (mode, hits)
    assert summary["cache_ttft_without_hit_s"] == pytest.approx(
        output["requests"][0]["ttft_s"] if hits else summary["ttft_s"]["p50"]
    )
    costs = [each["cost_usd"] for each in output["requests"]]
    assert costs == pytest.approx([WRITE_USD] * (4 - hits) + [HIT_USD] * hits)
    assert (vendor.requests[0].json["messages"] == row(0)["messages"]) == (mode == "exact")


def test_lanes_on_one_model_do_not_fill_each_others_cache(vendor, json_of):
    output = json_of("bench", plan(vendor, "warmup = 0\none_at_a_time = true", lanes=2))
    assert [each["cache_hits"] for each in output["summary"]] == [3, 3]
    assert len(set(systems(vendor))) == 2


def test_warm_ups_fill_every_shared_prefix(vendor, json_of):
    path = plan(vendor, rows=[row(n, f"Shop {n % 2}") for n in range(4)])
    assert json_of("bench", path, "--dry-run")["warmups"] == 2
    assert json_of("bench", path)["summary"][0]["cache_hits"] == 4


def test_the_forecast_counts_on_hits_but_its_ceiling_on_writes(vendor, json_of):
    plain, priced = (
        json_of("bench", plan(vendor, workload="max_tokens = 1", prices=prices), "--dry-run")
        for prices in (PRICES, CACHE_PRICES)
    )
    assert priced["likely_usd"] < 0.3 * plain["likely_usd"]
    assert priced["most_usd"] == pytest.approx(1.2 * plain["most_usd"], rel=0.01)


def test_the_plan_and_the_file_never_override_each_other_silently(vendor, json_of):
    Path("system.txt").write_text("From the file.\n")
    rows = [row(0, max_tokens=50), row(1, "", max_tokens=500, temperature=1)]
    workload = 'system_file = "system.txt"\nmax_tokens = 100\ntemperature = 0'
    path = plan(vendor, "warmup = 0", workload, rows=rows)
    assert json_of("bench", path, "--dry-run")["notes"][1:5] == [
        "The file's own system prompt is sent in place of the plan's for 1 prompt.",
        "The file's token limit, below the plan's 100, holds for 1 prompt.",
        "The plan's token limit of 100 lowers the file's own for 1 prompt.",
        "The plan's temperature of 0 replaces the file's for 1 prompt.",
    ]
    json_of("bench", path)
    assert systems(vendor)[:2] == [SYSTEM, "From the file."]
    assert [request.json["max_tokens"] for request in vendor.requests[:2]] == [50, 100]


def test_a_private_run_resumes_in_the_mode_that_it_began_with(vendor, json_of):
    Path("system.txt").write_text("Be brief.")
    path = plan(vendor, workload='system_file = "system.txt"\nmax_tokens = 9')
    assert main(["bench", path, "--private", "--cap", "0.01"]) != 2
    (listed,) = json_of("history")
    assert listed["state"] == "capped"
    output = json_of("bench", path, "--resume", listed["id"], "--cap", "5")
    assert (output["state"], output["cache"]) == ("complete", "prefix")


@pytest.mark.parametrize("flags", [[], ["--private"]])
def test_prices_and_volume_change_after_a_run_and_travel_with_it(vendor, json_of, flags):
    output = json_of("bench", plan(vendor, prices=PRICES), *flags)
    run_id = output["id"]
    assert any("no rate for cached tokens" in caveat for caveat in output["caveats"])
    change = ["--run", run_id, "--cached", "0.25", "--monthly-requests", "1000000"]
    assert main(["price", "A", "2.5", "10", *change]) == 0
    assert main(["export", run_id, "run.tpsgui"]) == main(["history", "delete", run_id]) == 0
    assert main(["import", "run.tpsgui"]) == main(["report", run_id, "--out", "r.html"]) == 0
    output = json_of("history", "show", run_id)
    assert output["summary"][0]["cost"]["per_month_usd"] == pytest.approx(BILLED_USD * 1e6)
    assert output["requests"][0]["cost_usd"] == pytest.approx(HIT_USD)
    assert "$1,74" in Path("r.html").read_text()
    assert main(["price", "A", "--run", run_id, "--forget"]) == 0
    assert json_of("history", "show", run_id)["requests"][0]["cost_usd"] == pytest.approx(FULL_USD)
    assert main(["price", "B", "1", "1", "--run", run_id]) == 2
    assert len(vendor.requests) == 5


def test_a_key_in_an_expected_answer_is_not_saved(vendor, json_of):
    key = "sk-" + "aB3dE9fG" * 4
    rows = [row(0, expected=key), row(1, expected={"tool": "t", "arguments": {"k": [key]}})]
    json_of("bench", plan(vendor, rows=rows), "--allow-key-in-prompt", "--report", "r.json")
    assert key not in Path("r.json").read_text()


@pytest.mark.parametrize(
    ("workload", "prices", "complaint"),
    [
        ('cache = "all"', PRICES, '"none", "prefix" or "exact"'),
        ('cache = "none"\ncached = true', PRICES, "Keep one"),
        ('system = "a"\nsystem_file = "b"', PRICES, "Keep one system prompt"),
        ('system_file = "missing.txt"', PRICES, "Cannot read"),
        ("", "cached_input_usd_per_million = 1", "input_usd_per_million and"),
    ],
)
def test_a_contradictory_plan_is_refused(vendor, capsys, workload, prices, complaint):
    assert main(["bench", plan(vendor, workload=workload, prices=prices)]) == 2
    assert complaint in capsys.readouterr().err


def test_a_saved_price_with_cache_rates_applies_to_later_runs(vendor, json_of):
    assert main(["price", vendor.lane(), "2.5", "10", "--cached", "0.25"]) == 0
    output = json_of("bench", plan(vendor, prices='label = "Own"'))
    assert output["requests"][0]["cost_usd"] == pytest.approx(HIT_USD)
