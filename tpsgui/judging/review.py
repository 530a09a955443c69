"""A blind review: a person's votes on a fixed number of one vendor's pairs, drawn at random."""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from tpsgui.analysis.ballots import is_finished, reviews_of
from tpsgui.analysis.pairs import Pair, drawn_place
from tpsgui.decision.decision import Decision
from tpsgui.judging.questions import pairs_to_check
from tpsgui.judging.texts import PairTexts
from tpsgui.model.votes import VERSION, Score, Vote

REVIEW_PAIRS = 40


@dataclass
class Review:
    """It saves nothing itself: `vote` and `undo` return what is to be saved."""

    reviewer: str
    number: int
    pairs: list[Pair]
    """Those that have a vote come first."""
    votes: list[Vote]

    @property
    def pair(self) -> Pair | None:
        """The one to vote on. None once the review is finished."""
        return self.pairs[len(self.votes)] if len(self.votes) < len(self.pairs) else None

    def is_on_the_left(self, pair: Pair) -> bool:
        """An expected answer is named as such, and always stands on the left."""
        side = drawn_place("side", self.reviewer, pair.lane, pair.case, pair.request)
        return pair.against != "expected" and side[0] < 128

    def vote(self, for_left: Score) -> Vote:
        """+1 if the left answer is better, and -1 if the right one is."""
        pair = self.pair
        assert pair
        is_left = self.is_on_the_left(pair)
        vote = Vote(
            version=VERSION,
            voter=self.reviewer,
            case=pair.case,
            lane=pair.lane,
            against=pair.against,
            score=0 if not for_left else 1 if (for_left > 0) == is_left else -1,
            cast_s=time.time(),
            shown_first=is_left,
            review=self.number,
            planned=len(self.pairs),
        )
        self.votes.append(vote)
        return vote

    def undo(self) -> Vote:
        return self.votes.pop().withdrawn(time.time())


def drawn(
    pairs: Sequence[Pair], seen: Sequence[Pair], reviewer: str, known_cases: Collection[int] = ()
) -> list[Pair]:
    """Each conversation gives one pair before any gives a second. Reviewers get their own order.

    Known cases come late: the reviewer has read their reference, and could tell the sides apart.
    """
    taken, rounds = Counter(pair.conversation for pair in seen), {}
    known = {pair.conversation for pair in pairs if pair.case in known_cases}

    def turn_place(pair: Pair) -> tuple[bool, bytes]:
        return pair.case in known_cases, drawn_place(reviewer, pair.lane, pair.case)

    for pair in sorted(pairs, key=turn_place):
        rounds[pair] = taken[pair.conversation]
        taken[pair.conversation] += 1

    def place(pair: Pair) -> tuple[int, bool, bytes]:
        shuffled = drawn_place(reviewer, "conversation", pair.conversation, rounds[pair])
        return rounds[pair], pair.conversation in known, shuffled

    return sorted(pairs, key=place)


def _review_of(pairs: list[Pair], votes: Sequence[Vote], reviewer: str) -> Review | None:
    """The reviewer's unfinished one, or else a new one. None if every pair has a person's vote."""
    subject = pairs[0].lane, pairs[0].against
    by_people = [v for v in votes if not v.judge and (v.lane, v.against) == subject]
    reviews, by_case = reviews_of(by_people), {pair.case: pair for pair in pairs}
    own = [review for review in reviews if review[0].voter == reviewer]
    begun = next((review for review in own if not is_finished(review)), [])
    begun = [vote for vote in begun if vote.case in by_case]
    done = {v.case for each in reviews if is_finished(each) or each in own for v in each}
    seen = [pair for pair in pairs if pair.case in done]
    known = {vote.case for vote in votes if vote.voter == reviewer and vote.lane != pairs[0].lane}
    fresh = drawn([pair for pair in pairs if pair.case not in done], seen, reviewer, known)
    planned = begun[-1].planned if begun else REVIEW_PAIRS
    if len(fresh) < planned - len(begun) and begun:  # others have since voted on the rest
        fresh += [pair for pair in seen if not any(v.case == pair.case for r in own for v in r)]
    chosen = ([by_case[vote.case] for vote in begun] + fresh)[:planned]
    number = begun[0].review if begun else 1 + max((r[0].review for r in own), default=0)
    return Review(reviewer, number, chosen, begun) if len(chosen) > len(begun) else None


def reviews_on_offer(decision: Decision, texts: PairTexts, reviewer: str) -> Iterator[Review]:
    """Of one run. First comes the vendor that would win, then others that wait for votes."""
    votes = decision.contest.runs[0].results.votes
    vendors = {vendor.entrant.lane: vendor for vendor in decision.vendors}

    def urgency(pairs: list[Pair]) -> tuple[bool, bool, bool, int]:
        vendor = vendors[pairs[0].lane]
        rules = vendor.checked.graded
        is_settled = pairs[0].against == "expected" and not (rules and rules.verdict == "unsettled")
        is_due = vendor is decision.leader or (vendor.awaits_review and not decision.choice.vendor)
        return not is_due, vendor.outcome == "fail", is_settled, decision.vendors.index(vendor)

    for pairs in sorted(pairs_to_check(decision.contest), key=urgency):
        held = list(filter(texts.holds, pairs))
        if held and (review := _review_of(held, votes, reviewer)):
            yield review
