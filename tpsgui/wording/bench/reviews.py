"""What is said when a review ends, and of the votes on one pair."""

import re
from collections.abc import Sequence

from tpsgui.analysis.findings import Findings
from tpsgui.analysis.pairs import Pair
from tpsgui.decision.decision import Decision
from tpsgui.model.votes import Vote
from tpsgui.text.phrases import counted, shortened
from tpsgui.wording.bench.advice import Adviser
from tpsgui.wording.bench.rulings import ruling_words
from tpsgui.wording.bench.votes import judge_name

_SCORES = {-1: "worse", 0: "about the same", 1: "better"}
_OUTCOMES = {"pass": "pass", "fail": "fail"}
_WHY = re.compile(r'"why"\s*:\s*"((?:[^"\\]|\\.)*)"')
_LONGEST_REASON = 300


def review_summary(decision: Decision, lane: int, votes: Sequence[Vote]) -> list[str]:
    """A title, and then sentences."""
    adviser, ballots = Adviser(decision), decision.contest.runs[0].ballots
    vendor = next(each for each in decision.vendors if each.entrant.lane == lane)
    name, scores = adviser.naming.name(vendor), [vote.score for vote in votes]
    outcome = _OUTCOMES.get(vendor.rulings["right"].outcome, "are undecided")
    tally = (
        f"Of {counted(len(votes), 'pair')}, you found it better in {scores.count(1)}, worse in "
        f"{scores.count(-1)} and about the same in {scores.count(0)}."
    )
    judged = [(v.score, ballots.by_judge.get((lane, v.against, v.case))) for v in votes]
    if both := [own == int(theirs) for own, theirs in judged if theirs is not None]:
        tally += f" The judge voted as you did on {sum(both)} of {len(both)}."
    reason = f"In all, it {ruling_words(adviser.naming, vendor, 'right').reason}."
    return [f"That was {name}. Its answers {outcome}.", tally, reason, adviser.advice().headline]


def vote_texts(run: Findings, pair: Pair) -> list[str]:
    """Of people, and of the judge that is used."""
    subject, judge = (pair.lane, pair.against, pair.case), run.ballots.judge
    said = ["Rules: its tool call or JSON is broken."] if pair.ruled else []
    for vote in run.results.votes:
        if (vote.lane, vote.against, vote.case) != subject or vote.score is None:
            continue
        if not vote.judge:
            said.append(f"A reviewer: {_SCORES[vote.score]}.")
        elif judge and vote.voter == judge.name:
            why = found[1].replace('\\"', '"') if (found := _WHY.search(vote.reply)) else ""
            order = "first" if vote.shown_first else "second"
            said.append(
                f"Model-judged by {judge_name(judge)}, this answer {order}: {_SCORES[vote.score]}. "
                f"{shortened(why, _LONGEST_REASON)}".strip()
            )
    return said
