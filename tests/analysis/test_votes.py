"""Deciding by votes, on made-up samples."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

from tests.support.decisions import choice, said, statuses
from tests.support.results import results, sample
from tpsgui.analysis.preference import ScoredPair, by_people, corrected, preference
from tpsgui.analysis.statistics import highest_share
from tpsgui.decision.changes import JUDGED_QUALITY, UNSETTLED_SHARE, compare
from tpsgui.decision.compared import verdict_on
from tpsgui.decision.decision import decide
from tpsgui.grading.grade import Grade
from tpsgui.model.plan import Checks, Workload
from tpsgui.model.terms import Terms
from tpsgui.model.votes import VERSION, Vote
from tpsgui.prompts.traffic import Logged
from tpsgui.wording.bench.changes import changes_page
from tpsgui.wording.bench.page import decision_page

CASES = 120
WELL_FORMED, BROKEN = (Grade(mark, form_only=True) for mark in ("well_formed", "invalid_json"))


def run(votes=(), grade=lambda lane, case: None, has_reply=True, **plan):
    """Lane 0 is the cheapest, and lane 2 the dearest."""
    samples = [
        sample(lane, n, usd=1 + lane, grade=grade(lane, n), logged=Logged(n, 0, 9, 0, 9, has_reply))
        for lane in range(3)
        for n in range(CASES)
    ]
    plan = {"prefer": "cost", "workload": Workload(prompts="log.jsonl")} | plan
    return replace(results(samples, **plan), votes=list(votes))


def cast(lane, scores, against="log", **fields):
    fields = {"voter": "ann", "planned": len(scores), "cast_s": 1} | fields
    return [
        Vote(version=VERSION, case=case, lane=lane, against=against, score=score, **fields)
        for case, score in enumerate(scores)
    ]


def judged(by_lane, controls=(-1,) * 20, against="log"):
    own = {"voter": "j/j", "judge": "j/j", "against": against}
    return [
        vote
        for lane, scores in {None: controls, **by_lane}.items()
        for first in (True, False)
        for vote in cast(lane, scores, shown_first=first, planned=2 * len(scores), **own)
    ]


def right(decision):
    return {vendor.label: vendor.rulings["right"].outcome for vendor in decision.vendors}


def outcome(scores, conversations=None):
    pairs = zip(conversations or range(len(scores)), scores, strict=True)
    return verdict_on([ScoredPair(*each) for each in pairs], 0.1).outcome


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([0] * 20, "undecided"),
        ([0] * 30, "pass"),
        ([0] * 39 + [-1], "undecided"),
        ([0] * 35 + [-1] * 5, "fail"),
        ([-1], "undecided"),
        ([0] * 920 + [-1] * 80, "pass"),
    ],
)
def test_few_and_unanimous_votes(scores, expected):
    assert outcome(scores) == expected


def test_the_bound_is_the_bayesian_bootstraps_and_with_two_scores_clopper_and_pearsons():
    assert preference([0] * 37 + [-1] * 3, range(40)).low == pytest.approx(
        -highest_share(3, 40), abs=0.001
    )
    scores = [0] * 25 + [-1] * 6 + [1] * 4 + [-0.5] * 5
    means = np.random.default_rng(1).dirichlet(np.ones(41), 40_000) @ [*scores, -1]
    assert preference(scores, range(40)).low == pytest.approx(np.quantile(means, 0.05), abs=0.003)


def test_turns_of_one_conversation_count_for_less():
    scores = [-1] * 5 + [0] * 115
    assert outcome(scores) == "pass"
    assert outcome(scores, [n // 5 for n in range(120)]) == "undecided"
    assert outcome([0] * 120, [n // 60 for n in range(120)]) == "undecided"


def test_a_good_judge_narrows_peoples_range_and_a_useless_one_leaves_it():
    chance = random.Random(1)
    truth = [chance.choice((-1, 0, 1)) for _ in range(400)]
    good = [ScoredPair(n, s if n < 40 else None, s) for n, s in enumerate(truth)]
    useless = [ScoredPair(each.conversation, each.people, 1) for each in good]
    assert corrected(good).width < 0.5 * by_people(good).width
    assert corrected(useless).width == pytest.approx(by_people(good).width)


def test_well_formed_calls_alone_pass_nobody():
    found = decide(run(grade=lambda lane, case: WELL_FORMED if case < 10 else None))
    assert choice(found) is None and set(right(found).values()) == {"undecided"}
    assert said(found).headline == "lane0 leads, but nobody has checked its answers."
    assert "100%" not in decision_page(found).text


def test_broken_calls_count_against_a_vendor_whatever_the_votes():
    def graded(broken):
        return lambda lane, case: BROKEN if lane == 0 and case < broken else WELL_FORMED

    assert statuses(decide(run(grade=graded(30))))["lane0"] == "Broken calls or JSON"
    assert right(decide(run(cast(0, [0] * 40), graded(2))))["lane0"] == "undecided"


def test_reviews_lead_from_the_cheapest_to_the_first_that_is_as_good():
    junk = cast(0, [-1, 0, 0, 0] * 10)
    found = decide(run(junk))
    assert (found.leader.label, choice(found)) == ("lane1", None)
    found = decide(run(junk + cast(1, [0] * 40)))
    page = decision_page(found)
    cells = {row[0].text: row[3] for row in page.vendors.rows}
    assert choice(found) == 1 and "MODEL-JUDGED" not in page.mark
    assert str(cells["lane1"]) == "As good (40 of 120 checked)"
    assert str(cells["lane0"]) == "Worse in 25% (better in 0%; 40 of 120 checked)"
    assert cells["lane0"].link.requests == [list(range(1, 41, 4))]


def test_an_unfinished_review_counts_for_nothing_and_an_open_one_says_how_many_more():
    found = decide(run(cast(0, [0] * 35, planned=40)))
    assert choice(found) is None and "35 of its 40 votes" in said(found).summary
    found = decide(run(cast(0, [0] * 39 + [-1])))
    assert choice(found) is None and "about 10 more votes" in said(found).summary


def test_the_reference_is_the_incumbent_then_the_log_then_the_dearest():
    def reference(made):
        standard = decide(made).vendors[0].checked.standard
        return standard.kind, standard.entrant and standard.entrant.lane

    assert reference(run()) == ("log", None)
    assert reference(run().with_terms(Terms(prefer="cost", incumbent=1))) == ("incumbent", 1)
    assert reference(run(has_reply=False)) == ("rival", 2)
    voted = run(cast(0, [0] * 40)).with_terms(Terms(prefer="cost", incumbent=1))
    assert reference(voted) == ("log", None) and choice(decide(voted)) == 0


def test_the_dearest_is_not_recommended_before_anyone_has_seen_its_answers():
    made = run(has_reply=False, prefer="speed", monthly_requests=1000)
    quick = [sample(2, n, 0.1, usd=3) for n in range(CASES)]
    made = replace(made, samples=made.samples[: 2 * CASES] + quick)
    assert decide(made).leader.label == "lane2" and choice(decide(made)) is None
    assert choice(decide(replace(made, votes=cast(0, [0] * 40, against=2)))) == 2


def test_a_judge_decides_only_if_it_passes_the_controls():
    votes = {0: [-1, 0, 0] * 40, 1: [0] * CASES}
    found = decide(run(judged(votes)))
    page = decision_page(found)
    assert choice(found) == 1 and "MODEL-JUDGED" in page.mark
    assert "model-judged by j. It got 40 of 40 control votes right" in page.text
    found = decide(run(judged(votes, [-1] * 15 + [0] * 5)))
    assert choice(found) is None and "judge j is not used" in said(found).summary


def test_a_judge_that_has_not_finished_decides_nothing():
    found = decide(run(judged({0: [0] * CASES})[:-1]))
    assert choice(found) is None and "has not finished" in said(found).summary
    assert "model-judged" not in decision_page(found).text.lower()


def test_people_overrule_a_judge_that_misses_junk():
    lenient = judged({0: [0] * CASES, 1: [0] * CASES})
    assert choice(decide(run(lenient + cast(0, [0] * 39 + [-1])))) == 0
    found = decide(run(lenient + cast(0, [-1, 0, 0, 0] * 10)))
    assert choice(found) == 1 and "agrees with people on 30 of 40" in decision_page(found).text


def test_an_answer_gains_nothing_by_making_the_judge_unreadable():
    votes = judged({0: [None, 0, 0] * 40, 1: [0] * CASES})
    assert right(decide(run(votes)))["lane0"] == "undecided"


def free_text(unsettled):
    return lambda lane, case: Grade("unsettled" if lane == 0 and case < unsettled else "right")


def test_unsettled_cases_leave_it_open_only_where_they_could_change_it():
    assert choice(decide(run(grade=free_text(2)))) == 0
    assert choice(decide(run(grade=free_text(30)))) is None
    for score, lane in ((0, 0), (-1, 1)):
        votes = cast(0, [score] * 30, "expected")
        assert choice(decide(run(votes, free_text(30)))) == lane
    strict = decide(run(grade=free_text(2), checks=Checks(min_correct=0.99)))
    assert right(strict)["lane0"] == "undecided"


def test_compare_reports_a_collapse_in_quality():
    def verdicts(found, metric):
        return {each.lane: each.verdict for each in found.changes if each.metric == metric}

    sound = run(judged({0: [0] * CASES, 1: [0] * CASES}))
    found = compare(sound, run(judged({0: [-1, 0, 0] * 40, 1: [0] * CASES})))
    assert verdicts(found, JUDGED_QUALITY) == {"lane0": "worse", "lane1": "same"}
    assert "(model-judged) went from 0 to −33" in changes_page(found).headline
    assert "is not compared" in " ".join(changes_page(compare(sound, run())).notes)
    found = compare(run(grade=free_text(2)), run(grade=free_text(40)))
    assert verdicts(found, UNSETTLED_SHARE) == {"lane0": "worse"}
