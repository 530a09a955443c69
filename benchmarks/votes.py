"""Error rates of deciding by votes: python -m benchmarks.votes [LABELLED_VOTES]

Simulated runs have 120 cases in conversations of 1 to 8 turns. The simulated judge prefers the
sound answer, and in one vote of ten picks a side at random. The labelled file has a row for each
pair, with the `people`'s and the `judges`' votes as 1, 0.5 or 0, and its `set` and `pair`.
"""

import json
import os
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from tpsgui.analysis.ballots import judge_record
from tpsgui.analysis.pairs import CONTROL_PAIRS, Pair
from tpsgui.analysis.preference import ScoredPair, by_people, corrected
from tpsgui.decision.compared import verdict_on
from tpsgui.judging.review import REVIEW_PAIRS, drawn
from tpsgui.model.votes import VERSION, Vote

CASES, MARGIN, RUNS = 120, 0.1, 2000
VENDORS = {"a third junk": 1 / 3, "equal": 0, "at the margin": MARGIN}


def simulated_cases(chance, junk_share, junk_by_conversation=False):
    """Each pair, with its true score."""
    found = {}
    while len(found) < CASES:
        conversation, is_junk = len(found), chance.random() < junk_share
        for _ in range(min(chance.randint(1, 8), CASES - len(found))):
            is_junk = is_junk if junk_by_conversation else chance.random() < junk_share
            found[Pair(len(found), 0, "log", conversation, len(found) + 1)] = -int(is_junk)
    return found


def noisy(chance, score, error_share):
    return chance.choice((-1, 1)) if chance.random() < error_share else score


def record_of(scores):
    each = {"version": VERSION, "voter": "j", "judge": "j/j", "lane": None, "against": "log"}
    votes = [
        Vote(**each, case=n, score=score, cast_s=0, planned=len(scores))
        for n, score in enumerate(scores)
    ]
    return judge_record(votes)


def judged(chance, cases):
    judge = record_of([noisy(chance, -1, 0.1) for _ in range(2 * CONTROL_PAIRS)])
    if not judge.is_trusted:
        return "undecided"
    scored = [
        ScoredPair(pair.conversation, judge=fmean(noisy(chance, score, 0.1) for _ in "ab"))
        for pair, score in cases.items()
    ]
    return verdict_on(scored, MARGIN, judge.acuity).outcome


def reviewed(chance, cases, error_share=0.0, reviews=1):
    """Further reviews follow only while it is undecided."""
    order = drawn(list(cases), [], str(chance.random()))
    scored = [ScoredPair(p.conversation, noisy(chance, cases[p], error_share)) for p in order]
    outcomes = (
        verdict_on(scored[: REVIEW_PAIRS * n], MARGIN).outcome for n in range(1, reviews + 1)
    )
    return next((each for each in outcomes if each != "undecided"), "undecided")


def error_rates(runs=RUNS):
    voters = {
        "judge": judged,
        "a person's 40 votes": reviewed,
        "up to three reviews": lambda chance, cases: reviewed(chance, cases, reviews=3),
        "40 votes, 1 in 20 at random": lambda chance, cases: reviewed(chance, cases, 0.05),
    }
    vendors = [(name, share, False) for name, share in VENDORS.items()]
    vendors.append(("at the margin, whole conversations", MARGIN, True))
    for voter, outcome in voters.items():
        for name, *kind in vendors:
            chance = random.Random(f"{voter} {name}")
            found = Counter(outcome(chance, simulated_cases(chance, *kind)) for _ in range(runs))
            shares = (f"{key} {found[key] / runs:6.1%}" for key in ("pass", "undecided", "fail"))
            print(f"{voter:28} {name:35}", *shares, sep="  ", flush=True)


def labelled_groups(path):
    """By set, pair of models and judge: each pair's score by people and by that judge."""
    groups = defaultdict(list)
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        for judge, votes in row["judges"].items():
            scores = (2 * fmean(each) - 1 for each in (row["people"], votes))
            groups[row["set"], row["pair"] or "", judge].append(tuple(scores))
    return groups


def coverage(path, draws=300):
    totals = []
    for name, rows in labelled_groups(path).items():
        chance, truth, found = random.Random(str(name)), fmean(p for p, _ in rows), []
        for _ in range(draws):
            seen = set(chance.sample(range(len(rows)), REVIEW_PAIRS))
            pairs = [ScoredPair(n, p if n in seen else None, j) for n, (p, j) in enumerate(rows)]
            with_judge, alone = corrected(pairs), by_people(pairs)
            found.append(
                (with_judge.low <= truth <= with_judge.high, with_judge.width, alone.width)
            )
        totals.append([fmean(column) for column in zip(*found, strict=True)])
        print(
            f"{' '.join(name):55}", "holds {:.1%}, width {:.3f}, alone {:.3f}".format(*totals[-1])
        )
    means = (fmean(column) for column in zip(*totals, strict=True))
    print(f"{'all':55}", "holds {:.1%}, width {:.3f}, alone {:.3f}".format(*means))


if __name__ == "__main__":
    error_rates()
    if folder := os.environ.get("TPSGUI_LABELLED") or sys.argv[1:]:
        coverage(Path(sys.argv[1]) if sys.argv[1:] else Path(folder) / "votes.jsonl")
