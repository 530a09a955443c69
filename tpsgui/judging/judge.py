"""A judge model at work on a saved benchmark. Each vote is saved, so it can stop and resume."""

import asyncio
import time
from collections import deque
from contextlib import ExitStack
from functools import partial
from typing import Literal

from msgspec.structs import replace

from tpsgui.analysis.ballots import Ballots, JudgeRecord, judge_record
from tpsgui.analysis.findings import Findings
from tpsgui.bench.budget import Budget
from tpsgui.bench.ceilings import Ceilings
from tpsgui.bench.dispatcher import LONGEST_WAIT_S, POLL_S
from tpsgui.bench.estimates import Estimates, set_up_judge
from tpsgui.bench.forecast import cap_to_finish_usd
from tpsgui.bench.retry_after import retry_after_s
from tpsgui.decision.contest import Contest
from tpsgui.engine.messages import Report
from tpsgui.judging.questions import JudgeQuestion, questions
from tpsgui.judging.request import verdict_in
from tpsgui.judging.texts import PairTexts
from tpsgui.measure.events import End
from tpsgui.model.plan import PlanLane
from tpsgui.model.results import Results
from tpsgui.model.run import Request
from tpsgui.model.votes import Score, Vote
from tpsgui.prompts.case import Case
from tpsgui.run.executor import Executor, LiveRequest
from tpsgui.run.services import Services
from tpsgui.run.setup import Options
from tpsgui.store import held, run_lock
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background
from tpsgui.text.failures import failure_message

JudgingEnd = Literal["complete", "interrupted", "capped", "untrusted"]

_ATTEMPTS = 3
_MOST_FAILURES_IN_A_ROW = 8
_WORTH_ANOTHER_TRY = ("connection", "server", "cut", "rate_limit", "stream", "timeout")
_ABOUT_THE_REQUEST = ("bad_request",)
_FIRST_PAUSE_S = 0.5
_TOKENS_GOOD_FOR_S = 120.0
_LONGEST_REPLY_KEPT = 2000


def known_judges(results: Results) -> list[PlanLane]:
    """Those that have voted on the run, the latest first, and then the plan's."""
    planned = results.plan.judge
    used = (
        planned
        if planned and judge.lane == planned.as_lane().spec
        else PlanLane(judge.lane, "" if judge.name == judge.lane else judge.name)
        for judge in Ballots(results.votes).judges
    )
    return [*used, *filter(None, [planned])]


class Judging:
    """Made by `prepare`, which sends nothing."""

    def __init__(
        self,
        services: Services,
        results: Results,
        estimates: Estimates,
        left: list[JudgeQuestion],
        planned: int,
    ) -> None:
        self.estimates, self.planned, self.left = estimates, planned, len(left)
        self.run_id = results.id
        self.name = left[0].vote.voter if left else estimates.setup.targets[0].label
        self._services, self._results, self._questions = services, results, left
        self._votes = {v.key: v for v in results.votes if v.judge and v.voter == self.name}
        self._due = deque(range(len(left)))
        self._ended: dict[LiveRequest, asyncio.Future[float]] = {}
        self._end: JudgingEnd | None = None
        self._failure: UserError | None = None
        self._failures_in_a_row = 0
        self._not_before_s, self._signed_in_s = 0.0, time.time()
        self._controls_left = sum(each.vote.lane is None for each in left)
        self._note_controls()

    @classmethod
    async def prepare(
        cls, services: Services, run_id: str, lane: PlanLane, options: Options
    ) -> "Judging":
        """Raises UserError if the run cannot be judged, or not by that lane."""
        results = await in_background(lambda: services.history.open(run_id, "benchmark").results())
        if results.state != "complete":
            raise UserError(f"Benchmark {results.id[:8]} is not complete. Finish it first.")
        masked = services.secrets.masked(lane.as_lane())

        def work() -> list[JudgeQuestion]:
            contest = Contest([Findings(results)])
            return questions(contest, PairTexts(services, results), masked.name, masked.spec)

        every = await in_background(work)
        cast = {vote.key for vote in results.votes if vote.score is not None}
        left = [each for each in every if each.vote.key not in cast]
        cases = [Case(each.prompt) for each in left or every[:1]]
        estimates = await set_up_judge(services, results.plan, lane, options, cases)
        return cls(services, results, estimates, left, len(every))

    @property
    def spent_usd(self) -> float:
        """By this judge on this run, in every sitting."""
        return sum(vote.cost_usd for vote in self._votes.values())

    @property
    def likely_usd(self) -> float | None:
        """Of what is left to ask. None without a price."""
        if self.estimates.lanes[0].price is None:
            return None
        return sum(self.estimates.likely_usd(0, case) for case in range(len(self._questions)))

    @property
    def proposed_cap_usd(self) -> float | None:
        """One under which it should finish. None if it is free, or its price is not known."""
        if not (likely_usd := self.likely_usd):
            return None
        return cap_to_finish_usd(Ceilings(self.estimates), self.spent_usd, likely_usd)

    @property
    def cap_of_plan_usd(self) -> float | None:
        """A plan's cap covers its own judge too, which gets what the run left of it."""
        plan, lane = self._results.plan, self.estimates.setup.targets[0].lane
        if not (plan.spending_cap_usd and plan.judge and plan.judge.as_lane().spec == lane.spec):
            return None
        return max(1e-9, plan.spending_cap_usd - self._services.history.open(self.run_id).spent_usd)

    @property
    def record(self) -> JudgeRecord | None:
        return judge_record([*self._votes.values()]) if self._votes else None

    def set_cap(self, cap_usd: float | None) -> None:
        """Of all its sittings on this run. Raises UserError if its price is not known."""
        self.estimates = self.estimates.with_cap(cap_usd)

    def stop(self) -> None:
        """Requests in flight are dropped, and a later sitting sends them again."""
        self._end = self._end or "interrupted"
        if self._ended:
            self._executor.cancel(list(self._ended))

    async def run(self) -> JudgingEnd:
        """Raises UserError if the judge keeps failing. It can then be resumed."""
        run_id, setup = self._results.id, self.estimates.setup
        with ExitStack() as cleanup:
            cleanup.callback((await in_background(lambda: run_lock.acquire(run_id))).release)
            if self._questions and (lost_usd := held.left_by_crash_usd(run_id)):
                await self._save(self._questions[0].vote.withdrawn(time.time()), lost_usd)
            self._budget = Budget(self.estimates, run_id, self.spent_usd)
            cleanup.callback(self._budget.close)
            self._executor = Executor(self._services.engine, setup, self._on_report)
            cleanup.callback(self.stop)
            await asyncio.gather(*(self._work() for _ in range(setup.plan.concurrencies[0])))
            if self._failure:
                raise self._failure
            return self._end or ("untrusted" if self._has_failed_controls else "complete")

    def _note_controls(self) -> None:
        """Those that got no vote before are asked again first, and may yet redeem it."""
        record = None if self._controls_left else self.record
        self._has_failed_controls = bool(record and not record.is_trusted)

    async def _work(self) -> None:
        while self._due and not (self._end or self._has_failed_controls):
            try:
                await self._ask(number := self._due.popleft())
            except UserError as error:
                self._failure = self._failure or error
                self.stop()
                return
            if self._questions[number].vote.lane is None:
                self._controls_left -= 1
                self._note_controls()

    async def _ask(self, number: int) -> None:
        question, spent_usd = self._questions[number], 0.0
        vote, kind = question.vote.withdrawn(time.time()), None
        for attempt in range(_ATTEMPTS):
            if (sent := await self._send(number)) is None:
                break
            live, charge_usd = sent
            spent_usd, end = spent_usd + charge_usd, live.tally.end
            assert end
            if end.status == "cancelled":
                break
            vote, kind = self._vote(question, live, end), end.error_kind
            if kind not in _WORTH_ANOTHER_TRY:
                break
            self._not_before_s = max(self._not_before_s, time.time() + _FIRST_PAUSE_S * 2**attempt)
        if vote.fault == "failed" and (self._end or self._keeps_failing(kind)):
            if not self._end:
                self._failure = UserError(f"The judge {self.name} keeps failing. {vote.reply}")
                self.stop()
            vote = vote.withdrawn(time.time())
        if vote.fault != "withdrawn" or spent_usd:
            await self._save(vote, spent_usd)
        if vote.fault != "withdrawn":
            self.left -= 1
        if vote.fault in ("", "unreadable"):
            self._failures_in_a_row = 0

    def _keeps_failing(self, error_kind: str | None) -> bool:
        """A judge that has answered before may refuse one conversation, as for its length."""
        has_answered = any(vote.score is not None for vote in self._votes.values())
        if not (has_answered and error_kind in _ABOUT_THE_REQUEST):
            self._failures_in_a_row += 1
        return self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW

    def _vote(self, question: JudgeQuestion, live: LiveRequest, end: End) -> Vote:
        vote = replace(question.vote, cast_s=time.time())
        if end.status != "ok":
            return replace(vote, fault="failed", reply=failure_message(end) or "")
        reply = live.timeline.texts()[1]
        vote = replace(vote, reply=reply[:_LONGEST_REPLY_KEPT])
        if (better := verdict_in(reply, question.prompt)) is None:
            return replace(vote, fault="unreadable")
        score: Score = (
            0 if better == "tie" else 1 if (better == "first") == vote.shown_first else -1
        )
        return replace(vote, score=score)

    async def _save(self, vote: Vote, charge_usd: float) -> None:
        before = self._votes.get(vote.key)
        vote = replace(vote, cost_usd=charge_usd + (before.cost_usd if before else 0.0))
        self._votes[vote.key] = vote
        await in_background(partial(self._services.history.cast, self._results.id, [vote]))

    async def _send(self, number: int) -> tuple[LiveRequest, float] | None:
        """The ended request and its charge. None if the judge was stopped before it left."""
        request, budget = Request(0, number), self._budget
        await self._renew_sign_in()
        while not self._end and (time.time() < self._not_before_s or not budget.allows([request])):
            if not (self._ended or budget.allows([request])):
                self._end = "capped"
            await asyncio.sleep(POLL_S)
        if self._end:
            return None
        live = self._executor.create(request)
        budget.hold([live])
        self._ended[live] = asyncio.Future()
        try:
            self._executor.send([live])
            asked_wait_s = await self._ended[live]
        finally:
            del self._ended[live]
        live.update()
        assert live.tally.end
        was_refused = budget.ceiling_was_refused(live, live.tally.end)
        budget.settle(live, charge_usd := budget.charge_usd(live))
        if (headers := live.tally.headers) and headers.status >= 400:
            asked_wait_s = max(asked_wait_s, retry_after_s(headers.headers, time.time()))
        if asked_wait_s > LONGEST_WAIT_S:
            raise UserError(f"The judge {self.name} asks for a long wait. Resume it later.")
        self._not_before_s = max(self._not_before_s, time.time() + asked_wait_s)
        return await self._send(number) if was_refused else (live, charge_usd)

    async def _renew_sign_in(self) -> None:
        setup = self.estimates.setup
        (target,) = setup.targets
        if target.provider.cloud and time.time() - self._signed_in_s > _TOKENS_GOOD_FOR_S:
            self._signed_in_s = time.time()
            renew = partial(self._services.credentials, target, setup.options)
            target.credentials = await in_background(renew)

    def _on_report(self, live: LiveRequest, report: Report) -> None:
        ended = self._ended.get(live)
        if ended and not ended.done() and isinstance(report.events[-1], End):
            ended.set_result(report.wait_s or 0.0)
