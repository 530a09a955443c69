import random

import pytest
from msgspec.structs import replace
from scipy import stats

from tests.support.results import sample
from tpsgui.analysis.bills import request_cost
from tpsgui.analysis.statistics import student_factor
from tpsgui.measure.timeline import Cost, Price
from tpsgui.prompts.traffic import AverageRequest, Logged, Traffic

PRICE = Price(3.0, 12.0, 0.3)
LOG = Traffic(9000, 2000, 0, 0, 0, AverageRequest(4000, 3000, 200))
TRUE_USD = (1000 * 3 + 3000 * 0.3 + 200 * 12) / 1e6


def sent(conversation, tokens, repeated, output, *, turn=0, marker=0, cached=None, warnings=()):
    """At a vendor that counts as the log does, and caches all that repeats."""
    counts = {
        "billed_input_tokens": tokens + marker,
        "billed_output_tokens": output,
        "cached_tokens": repeated + (marker if turn else 0) if cached is None else cached,
        "warnings": warnings,
    }
    logged = Logged(conversation, turn, tokens, repeated, output)
    return sample(figures=counts, logged=logged, marker_tokens=marker).at_price(PRICE)


def short_chats(**fields):
    return [sent(n, 900 + n * n, 500 + 7 * n, 20 + n % 5, **fields) for n in range(12)]


@pytest.mark.parametrize("turn", [0, 1])
def test_a_sample_unlike_its_log_gives_the_logs_cost_less_the_markers(turn):
    cost = request_cost(short_chats(marker=9, turn=turn), LOG)
    assert cost.usd == pytest.approx(TRUE_USD)
    split = cost.split
    parts = (split.input_usd, split.cached_input_usd, split.output_usd)
    assert parts == pytest.approx((0.003, 0.0009, 0.0024))
    assert cost.uncached_usd == pytest.approx(0.012 + 0.0024)
    assert (cost.low_usd, cost.high_usd) == pytest.approx((0.98 * TRUE_USD, 1.02 * TRUE_USD))


def test_total_charges_are_scaled_by_the_prices_that_they_show():
    charged = [replace(each, cost=Cost(each.cost.usd, "stream")) for each in short_chats()]
    cost = request_cost(charged, LOG)
    assert cost.usd == pytest.approx(TRUE_USD)
    assert cost.split is cost.uncached_usd is None


def test_without_a_log_it_is_the_mean_with_failures_added():
    failed = replace(sample(error="cut"), cost=Cost(0.3, "own"))
    samples = [sample(usd=1.0), sample(usd=2.0), sample(), failed]
    for traffic in (None, LOG):  # samples of an earlier release know no log
        cost = request_cost(samples, traffic)
        assert (cost.usd, cost.is_estimate) == (pytest.approx(1.6), True)
        assert cost.high_usd - cost.usd == pytest.approx(stats.t.ppf(0.975, 1) * 0.5)
    assert request_cost([sample(), failed], None) is None


def test_sending_the_same_conversations_again_adds_no_certainty():
    samples = [sent(n, 1000, 800, 50, cached=800 * (n % 2)) for n in range(10)]
    once, thrice = request_cost(samples, LOG), request_cost(samples * 3, LOG)
    assert (thrice.usd, thrice.high_usd) == pytest.approx((once.usd, once.high_usd))
    assert (thrice.requests, thrice.conversations) == (30, 10)


def test_a_sample_without_repeats_or_logged_replies_is_scaled_by_what_is_known():
    log = replace(LOG, average=AverageRequest(4000, 3000, None))
    samples = [sent(n, 1000, 0, 50) for n in range(3)]
    samples = [replace(s, logged=replace(s.logged, output_tokens=None)) for s in samples]
    assert request_cost(samples, log).usd == pytest.approx((4000 * 3 + 50 * 12) / 1e6)


def test_one_conversation_leaves_the_range_open_and_cut_replies_are_counted():
    samples = [sent(0, 1000, 500, 50), sent(0, 1200, 1000, 50, turn=1, warnings=("hit_ceiling",))]
    cost = request_cost(samples, LOG)
    assert (cost.low_usd, cost.high_usd, cost.cut_replies) == (0, 2 * cost.usd, 1)


def test_the_range_holds_the_truth_when_whole_conversations_miss_the_cache():
    chance, held = random.Random(1), 0
    truth_usd = TRUE_USD + 0.3 * 3000 * 2.7 / 1e6
    for _ in range(100):
        hits = [chance.random() > 0.3 for _ in range(25)]
        samples = [
            sent(n, 4000, 3000, 200, turn=turn, cached=3000 * hit)
            for n, hit in enumerate(hits)
            for turn in range(3)
        ]
        cost = request_cost(samples, LOG)
        held += cost.low_usd <= truth_usd <= cost.high_usd
    assert 90 <= held < 100


@pytest.mark.parametrize("degrees", [1, 5, 30, 5000])
def test_students_factor(degrees):
    assert student_factor(degrees) == pytest.approx(stats.t.ppf(0.975, degrees))
