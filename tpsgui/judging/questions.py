"""All that a judge is asked about a run: every pair in both orders, with controls mixed in."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tpsgui.analysis.ballots import FEWEST_CONTROL_VOTES
from tpsgui.analysis.pairs import CONTROL_PAIRS, MOST_PAIRS, Pair, drawn_place
from tpsgui.decision.compared import standard_of
from tpsgui.decision.contest import Contest
from tpsgui.judging.request import judge_prompts, message_text
from tpsgui.judging.texts import PairText, PairTexts
from tpsgui.model.votes import VERSION, Reference, Vote
from tpsgui.prompts.prompt import Prompt
from tpsgui.system.errors import UserError

_CANDIDATES = 200


@dataclass(frozen=True)
class JudgeQuestion:
    vote: Vote
    """Not yet cast."""
    prompt: Prompt


def pairs_to_check(contest: Contest) -> list[list[Pair]]:
    """Of one run: for each vendor, its open cases and its unsettled ones."""
    (run,) = contest.runs
    references: list[Reference | None] = [standard_of(contest).reference_in(0), "expected"]
    found = (
        run.pairing.pairs(entrant.lane, against)
        for entrant in contest.entrants
        for against in references
        if against is not None
    )
    return [pairs for pairs in found if pairs]


def _controls(pairs: Sequence[Pair], texts: PairTexts) -> Iterator[tuple[Pair, PairText]]:
    """The reference, against the nearest in length of the longer replies to other questions."""
    known = [
        (pair, texts.of(pair)) for pair in [*{p.case: p for p in pairs}.values()][:_CANDIDATES]
    ]
    said = [(message_text(text.reference), pair, text) for pair, text in known]
    by_length = sorted(said, key=lambda each: len(each[0]))
    for words, pair, text in said:
        others = (
            other.reference
            for their_words, their_pair, other in by_length
            if len(their_words) >= len(words)
            and len(their_words.split()) >= len(words.split())
            and their_words.casefold() != words.casefold()
            and their_pair.conversation != pair.conversation
            and other.prompt.last_turn_text != text.prompt.last_turn_text
        )
        if words and (decoy := next(others, None)):
            yield pair, dataclasses.replace(text, answer=decoy)


def questions(contest: Contest, texts: PairTexts, name: str, judge: str) -> list[JudgeQuestion]:
    """The controls are among the first, so that little is spent on a judge that fails them."""

    def asked(some: Sequence[tuple[Pair, PairText]], is_control: bool) -> Iterator[JudgeQuestion]:
        for pair, text in some:
            for shown_first, prompt in judge_prompts(text).items():
                vote = Vote(
                    version=VERSION,
                    voter=name,
                    judge=judge,
                    case=pair.case,
                    lane=None if is_control else pair.lane,
                    against=some[0][0].against if is_control else pair.against,
                    shown_first=shown_first,
                    planned=2 * len(some),
                    score=None,
                    cast_s=0.0,
                )
                yield JudgeQuestion(vote, prompt)

    groups = [[*filter(texts.holds, pairs)][:MOST_PAIRS] for pairs in pairs_to_check(contest)]
    if not (pairs := [pair for group in groups for pair in group]):
        raise UserError(
            "There is nothing to judge: rules have settled every answer, or no answer has another "
            "to be compared with."
        )
    controls = [*_controls(pairs, texts)][:CONTROL_PAIRS]
    if 2 * len(controls) < FEWEST_CONTROL_VOTES:
        raise UserError(
            "This benchmark has too few different questions and answers to test a judge on. "
            "Run it with a file of more prompts, or review the answers in the window."
        )
    real = [q for group in groups for q in asked([(p, texts.of(p)) for p in group], False)]
    real.sort(key=lambda each: drawn_place(each.vote.case))  # a case's requests share a prefix
    opening = [*asked(controls, True), *real[: 2 * len(controls)]]
    opening.sort(key=lambda each: drawn_place(each.vote.key))
    return opening + real[2 * len(controls) :]
