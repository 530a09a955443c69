from tests.support.decisions import choice, decided, said
from tests.support.results import results, sample
from tpsgui.analysis.findings import Findings
from tpsgui.decision.decision import decide
from tpsgui.model.plan import Slo
from tpsgui.reports.bench.summary_json import summary_json
from tpsgui.wording.bench.page import decision_page


def rounds(lane, count, wait_s, failing=(), **fields):
    return [
        sample(
            lane, n, wait_s * (1 + n / 1000), error="rate_limit" if n in failing else None, **fields
        )
        for n in range(count)
    ]


def test_a_lane_that_barely_answers_is_set_aside():
    terse = rounds(0, 20, 0.1, usd=0.0001, standard_output_tokens=10)
    found = decided(terse + rounds(1, 20, 0.5, usd=0.002))
    assert choice(found) == 1 and "wrote about 10 of the 200 tokens" in " ".join(
        said(found).sentences
    )


def test_a_steady_but_trifling_gap_wins_nothing():
    analysis = Findings(results(rounds(0, 40, 0.5) + rounds(1, 40, 0.502)))
    assert [verdict.winner for verdict in analysis.verdicts] == [None] * len(analysis.verdicts)
    assert choice(decide(analysis.results)) is None


def test_one_failure_does_not_hand_the_choice_to_a_far_slower_lane():
    assert choice(decided(rounds(0, 12, 0.2, failing=[3]) + rounds(1, 12, 12.0))) == 0
    assert choice(decided(rounds(0, 12, 0.2, failing=range(6)) + rounds(1, 12, 12.0))) == 1


def test_an_open_verdict_names_the_closest_rival_and_the_failure():
    found = decided(rounds(0, 8, 0.2, failing=[3]) + rounds(1, 8, 2.0) + rounds(2, 8, 30.0))
    assert "lane1 when it answered, but lost 1 of 8 rounds" in " ".join(said(found).sentences)


def test_the_choice_must_hold_under_load():
    idle = rounds(0, 60, 0.2) + rounds(1, 60, 0.6)
    loaded = rounds(0, 60, 5.0, concurrency=8) + rounds(1, 60, 0.6, concurrency=8)
    assert choice(decided(idle + loaded, concurrency=[1, 8], slo=Slo(first_answer_s=1))) == 1
    found = decided(idle + loaded, concurrency=[1, 8])
    assert said(found).headline == "lane1 is the fastest vendor that passes every test."
    assert [row[4].text for row in decision_page(found).vendors.rows] == ["2.61 s", "7.14 s"]


def test_too_few_rounds_are_not_called_a_close_race():
    assert said(decided(rounds(0, 5, 0.2) + rounds(1, 5, 2.0))).headline.startswith(
        "Too few rounds"
    )
    assert choice(decided(rounds(0, 6, 0.2) + rounds(1, 6, 2.0))) == 0
    assert said(decided(rounds(0, 6, 0.2) + rounds(1, 6, 0.2))).headline.startswith("Too close")


def test_a_missed_slo_names_the_limit():
    samples = rounds(0, 20, 2.0) + rounds(1, 20, 0.2, speed=10) + rounds(2, 20, 0.2, range(9))
    sentences = said(decided(samples, slo=Slo(first_answer_s=1, tokens_per_s=50))).sentences
    assert [sentence.partition("Most often, ")[2] for sentence in sentences] == [
        "replies started answering too late.",
        "replies wrote too slowly.",
        "requests were refused by a quota (429).",
    ]


def test_a_lane_that_skips_work_is_never_chosen_or_first_unremarked():
    cut = {"warnings": ("prompt_truncated",)}
    samples = [sample(0, n, 0.1, figures=cut) for n in range(20)]
    analysis = Findings(results(samples + [sample(1, n, 0.5) for n in range(20)]))
    assert choice(decide(analysis.results)) == 1
    assert "lane0 is set aside because it read only part of the prompt in 20 of 20 requests." in (
        said(decide(analysis.results)).sentences
    )
    won = [v for v in summary_json(decide(analysis.results))["verdicts"] if v["winner"] == "lane0"]
    assert won and all("read only part of the prompt" in v["detail"] for v in won)


def test_slow_replies_that_come_buffered_are_scored_by_the_time_observed():
    speeds = ("tokens_per_s", "standard_tokens_per_s", "answer_standard_tokens_per_s")
    buffered = dict.fromkeys(speeds) | {"warnings": ("buffered",), "total_s": 9.0}
    samples = [sample(0, n, 0.5, 150, figures=buffered if n % 4 else {}) for n in range(60)]
    analysis = Findings(results(samples + [sample(1, n, 0.5, 100) for n in range(60)]))
    winners = {verdict.metric: verdict.winner for verdict in analysis.verdicts}
    assert (winners["time_for_answer_s"], winners["standard_tokens_per_s"]) == (1, 1)


def test_a_few_buffered_replies_do_not_make_a_long_wait_count_as_slow_writing():
    buffered = {"standard_tokens_per_s": None, "warnings": ("buffered",)}
    samples = [
        sample(
            lane, n // 8, wait_s, speed, concurrency=8, worker=n % 8, figures=() if n % 4 else lumps
        )
        for lane, wait_s, speed, lumps in ((0, 20, 120, buffered), (1, 0.1, 100, ()))
        for n in range(240)
    ]
    verdicts = Findings(results(samples, concurrency=8)).verdicts
    (speed,) = [each for each in verdicts if each.metric == "standard_tokens_per_s"]
    assert (speed.winner, round(speed.ratio, 2)) == (0, 1.2)


def test_calls_are_not_timed_against_prose():
    samples = [sample(0, n, 0.1, figures={"call_done_s": 0.3}) for n in range(20)]
    analysis = Findings(results(samples + [sample(1, n) for n in range(20)]))
    assert not any(verdict.winner is not None for verdict in analysis.verdicts)
