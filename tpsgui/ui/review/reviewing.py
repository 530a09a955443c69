"""Takes a reviewer through blind reviews of a saved benchmark, and shows lost pairs."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtWidgets import QWidget

from tpsgui.analysis.pairs import Pair
from tpsgui.decision.decision import Decision, decide
from tpsgui.judging.questions import pairs_to_check
from tpsgui.judging.review import Review, reviews_on_offer
from tpsgui.judging.texts import PairText, PairTexts
from tpsgui.model.names import lane_names
from tpsgui.model.results import Results
from tpsgui.model.votes import Vote
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background
from tpsgui.text.phrases import simulated_mark
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, accepted
from tpsgui.ui.kit.widgets import label
from tpsgui.ui.review.lost_pairs import LostPair, LostPairsDialog
from tpsgui.ui.review.review_dialog import ReviewDialog
from tpsgui.wording.bench.reviews import review_summary, vote_texts
from tpsgui.wording.table import Link

_UNDO = 2


class Reviewing:
    def __init__(
        self, parent: QWidget, context: Context, reload: Callable[[], Awaitable[None]]
    ) -> None:
        self._reload = reload
        self._parent, self._context, self._racer = parent, context, context.racer
        self._saver = ThreadPoolExecutor(1, "votes")  # in order, and the exit waits for it
        self._is_open = False

    async def review(self, run_id: str) -> None:
        """One vendor after another, for as long as the reviewer goes on."""
        if self._is_open:
            return
        if not self._context.settings.reviewer_id:
            self._context.change(reviewer_id=uuid.uuid4().hex[:12])
            self._context.save()
        self._is_open = True
        try:
            while await self._review_one(run_id):
                pass
        finally:
            self._is_open = False

    def _decision(self, run_id: str) -> Decision:
        return decide(self._racer.history.open(run_id).results())

    def _next(self, decision: Decision) -> tuple[Review, dict[Pair, PairText]] | None:
        texts = PairTexts(self._racer, decision.contest.runs[0].results)
        review = next(reviews_on_offer(decision, texts, self._context.settings.reviewer_id), None)
        return (review, {pair: texts.for_review(pair) for pair in review.pairs}) if review else None

    async def _review_one(self, run_id: str) -> bool:
        decision = await in_background(lambda: self._decision(run_id))
        if (found := await in_background(lambda: self._next(decision))) is None:
            raise UserError("There is nothing left to review: every answer has been checked.")
        review, texts = found
        mark = simulated_mark(each.simulated for each in decision.contest.entrants)
        saves: list[Future[None]] = []

        def save(vote: Vote) -> None:
            saves.append(self._saver.submit(self._racer.history.cast, run_id, [vote]))
            saves[-1].add_done_callback(self._tell_of_failure)

        while True:
            dialog = ReviewDialog(self._parent, self._context.theme, review, texts, save, mark)
            is_finished = await accepted(dialog)
            await asyncio.gather(*map(asyncio.wrap_future, saves))
            await self._reload()
            if not is_finished:
                return False
            if (choice := await self._reveal(run_id, review)) != _UNDO:
                return bool(choice)
            save(review.undo())

    def _tell_of_failure(self, saving: Future[None]) -> None:
        if error := saving.exception():
            self._context.message.emit(f"A vote was not saved. {error}")

    async def _reveal(self, run_id: str, review: Review) -> int:
        """1 to go on to another review, 0 to stop, or `_UNDO`."""
        decision = await in_background(lambda: self._decision(run_id))
        following = await in_background(lambda: self._next(decision))
        goes_on = decision.awaits_votes and following is not None
        title, *sentences = review_summary(decision, review.pairs[0].lane, review.votes)
        action, other = ("Next review", "See the result") if goes_on else ("See the result", "")
        dialog = Dialog(self._parent, "Review finished", action, other)
        dialog.setMinimumWidth(600)
        dialog.add_button("Undo the last vote", lambda: dialog.done(_UNDO))
        dialog.lay_out(label(title, "heading", True), *(label(s, wrap=True) for s in sentences))
        dialog.accept_button.setFocus()
        is_accepted = await accepted(dialog)
        return _UNDO if dialog.result() == _UNDO else int(is_accepted and goes_on)

    async def show_lost_pairs(self, results: Results, link: Link) -> None:
        def work() -> tuple[tuple[str, str], list[LostPair]]:
            contest, texts = decide(results).contest, PairTexts(self._racer, results)
            wanted, names = set(link.requests[0]), lane_names(results)
            pairs = [p for some in pairs_to_check(contest) for p in some if p.request in wanted]
            scores = contest.runs[0].ballots
            pairs.sort(key=lambda p: scores.by_judge.get((p.lane, p.against, p.case), -1))
            lost = [
                LostPair(pair.request, texts.of(pair), vote_texts(contest.runs[0], pair))
                for pair in filter(texts.holds, pairs)
            ]
            against = pairs[0].against
            other = names[against] if isinstance(against, int) else "The log's own reply"
            return (names[pairs[0].lane], other), lost

        names, lost = await in_background(work)
        if lost:
            await accepted(
                LostPairsDialog(self._parent, self._context.theme, link.title, names, lost)
            )
