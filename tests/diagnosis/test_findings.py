import dataclasses
import json

import pytest
from msgspec.structs import replace

from tests.support.diagnoses import Endpoint, diagnosed
from tests.support.timelines import ending, figures, finished, stream, usage
from tpsgui.diagnosis.sharing import check_sharing
from tpsgui.measure.events import Detail, Text
from tpsgui.model.probe import Probe
from tpsgui.model.results import sample_of
from tpsgui.model.run import Outcome, Request
from tpsgui.reports.diagnosis_json import diagnosis_json
from tpsgui.wording.diagnosis.ticket import ticket_text


def lane_of(**settings):
    found = diagnosed(Endpoint(**settings))
    assert ticket_text(found, None).count("Remedy:") == len(found.lanes[0].causes)
    return json.loads(json.dumps(diagnosis_json(found, None)))["lanes"][0]


@pytest.mark.parametrize(
    ("settings", "causes", "suspected"),
    [
        ({}, [], []),
        ({"wait_s": 2, "jitter": 0.3}, [], []),
        ({"connect_s": 0.3}, ["network"], []),
        ({"connect_s": 0.3, "tokens": 200}, [], []),
        ({"cold_s": 1}, ["cold_start"], ["cold_start"]),
        ({"cold_s": 1, "reports_load": True}, ["cold_start"], []),
        ({"prefill_tokens_per_s": 2000}, [], []),
        ({"prefill_tokens_per_s": 2000, "prompt_tokens": 3000}, ["prefill"], []),
        ({"hidden_tokens": 50}, ["reasoning"], []),
        ({"lump_tokens": 20}, ["buffering"], []),
        ({"lump_tokens": 5}, [], []),
        ({"lump_tokens": 999, "tokens_per_s": 10}, ["decoding", "buffering"], []),
        ({"tokens_per_s": 12, "tokens": 3}, ["decoding"], []),
        ({"usual_tokens_per_s": 120}, ["decoding"], []),
        ({"usual_tokens_per_s": 80}, [], []),
        (
            {"hidden_tokens": 90, "slots": 2, "lump_tokens": 20},
            ["reasoning", "buffering", "queueing"],
            [],
        ),
    ],
)
def test_causes_are_named_gravest_first_and_the_parts_add_up(settings, causes, suspected):
    lane = lane_of(**settings)
    assert (lane["causes"], lane["suspected"]) == (causes, suspected)
    assert sum(lane["parts_s"].values()) == pytest.approx(lane["total_s"])


@pytest.mark.parametrize("slots", [1, 3, 4, 11, 15, 16])
def test_the_number_of_streams_is_exact(slots):
    found = lane_of(slots=slots, jitter=0.25)["streams_before_queueing"]
    assert found == (slots if slots < 16 else None)


def test_a_redirect_is_named_and_counted_once():
    found = diagnosed(Endpoint(redirect_s=0.5))
    assert dict(found.lanes[0].parts_s)["network"] == pytest.approx(0.5, abs=0.01)
    text = ticket_text(found, None)
    assert "A redirect adds 500 ms" in text and "Suspected" not in text


@pytest.mark.parametrize("answered", [True, False])
def test_a_ticket_leaves_out_a_prompt_that_an_error_quotes(answered):
    found = diagnosed(Endpoint())
    (lane,) = found.lanes
    error, checks = "HTTP 400: cannot parse 'A secret question'.", lane.checks if answered else None
    found.lanes[0] = dataclasses.replace(lane, failed=1, error=error, checks=checks)
    assert "HTTP 400: cannot parse '…'." in ticket_text(found, None)


def test_a_server_that_refuses_a_crowd_is_not_cleared_of_queueing():
    queueing = lane_of(refuses_above=2)["checks"]["queueing"]
    assert (queueing["standing"], queueing["refused_at"]) == ("unknown", 4)


@pytest.mark.parametrize("caches", [True, False])
def test_a_slow_prompt_is_a_cause_whether_or_not_it_is_cached(caches):
    lane = lane_of(prefill_tokens_per_s=3000, prompt_tokens=6000, caches=caches)
    assert (lane["causes"], lane["caches"]) == (["prefill"], caches)
    assert lane["prefill_tokens_per_s"] == pytest.approx(3000, rel=0.05)
    assert lane["parts_s"]["prefill"] == pytest.approx(2, rel=0.05)


def test_a_cause_that_could_not_be_checked_again_is_not_called_fixed():
    before = diagnosed(Endpoint(slots=2, lump_tokens=20))
    after = diagnosed(Endpoint(refuses_above=2, hidden_tokens=50))
    change = diagnosis_json(after, before)["lanes"][0]["before"]
    assert (change["fixed"], change["new"]) == (["buffering"], ["reasoning"])
    text = ticket_text(after, before)
    assert "Fixed: buffering. New: reasoning." in text and "secret" not in text
    assert "It has" not in text
    assert "It has 20 tokens (was 50)." in ticket_text(diagnosed(Endpoint(tokens=20)), before)


@pytest.mark.parametrize(
    ("rounds_s", "slowed"),
    [
        ([(1, 2, 1), (2, 1, 1.4), (1, 2, 1), (2, 1, 1)], [0, 1]),
        ([(1, 2), (1, 2), (1, 2), (1, 2)], [0, 1]),
        ([(1, 3), (1, 1), (3, 1), (1, 1.2)], []),
    ],
)
def test_lanes_slow_each_other_only_if_every_round_shows_it(rounds_s, slowed):
    def sample(lane, probe, block, time_s):
        return sample_of(Outcome(Request(lane, probe, block=block), finished(time_s, 100, 1)))

    samples = [sample(lane, Probe.CROWD, 0, 1) for lane in range(len(rounds_s[0]))]
    for block, times_s in enumerate(rounds_s):
        samples += [sample(lane, Probe.TOGETHER, block, s) for lane, s in enumerate(times_s)]
    assert [each.lane for each in check_sharing(samples) if each.is_slowed] == slowed


def test_a_race_warns_of_lumps_and_keeps_the_speed():
    lumps = [Text(0.7 + n // 25 / 2, "answer", " word") for n in range(225)]
    found = figures(lumps, usage(225), ending())
    assert (found.warnings, round(found.tokens_per_s)) == (("buffered",), 50)


@pytest.mark.parametrize(
    "text",
    [
        stream(0.7, 50, 225, chunk=25),
        stream(0.2, 500, 60) + stream(1.5, 500, 60),
        [replace(each, at_s=each.at_s + n // 50) for n, each in enumerate(stream(1, 80, 200))],
    ],
    ids=["large events", "one stall", "several stalls"],
)
def test_large_events_and_stalls_are_not_buffering(text):
    assert "buffered" not in figures(text, ending()).warnings


@pytest.mark.parametrize(("load_s", "warnings"), [(0.1, ()), (1.5, ("cold_start",))])
def test_a_race_warns_when_the_model_had_to_be_loaded(load_s, warnings):
    timings = Detail(0.0, timings={"load_s": load_s})
    assert figures(stream(1.7, 50, 50), timings, usage(50), ending()).warnings == warnings
