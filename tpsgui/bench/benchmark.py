"""A benchmark under way: starting, resuming, pausing and ending it."""

import asyncio
import time
from contextlib import closing, nullcontext, suppress
from datetime import datetime
from typing import Self

from filelock import BaseFileLock
from msgspec.structs import replace

from tpsgui.bench.budget import Budget
from tpsgui.bench.dispatcher import POLL_S, Dispatcher
from tpsgui.bench.estimates import Estimates, set_up, with_thinking_budgets
from tpsgui.bench.forecast import cap_to_finish_usd, forecast_of
from tpsgui.bench.live import Strip
from tpsgui.bench.progress import RunProgress, RunStatus
from tpsgui.bench.resuming import plan_to_resume, prompts_check, require_same_prompts
from tpsgui.bench.schedulers import Pass
from tpsgui.bench.workloads.prompts import with_system_text
from tpsgui.model.loads import load_of
from tpsgui.model.names import lane_names
from tpsgui.model.passes import Timetable, planned_requests, repeat_count
from tpsgui.model.plan import Plan
from tpsgui.model.plan_file import checked
from tpsgui.model.redaction import (
    with_edited_lanes,
)
from tpsgui.model.results import Results, Sample
from tpsgui.model.run import Run, RunState
from tpsgui.run.private_text import PrivateText
from tpsgui.run.services import Services
from tpsgui.run.setup import Options
from tpsgui.run.writer import ResultWriter
from tpsgui.store import held, run_lock
from tpsgui.store.saved_run import SavedRun, cases_digest
from tpsgui.system.errors import UserError
from tpsgui.system.power import StayAwake
from tpsgui.system.threads import in_background
from tpsgui.text.formatting import usd
from tpsgui.text.phrases import listed

_ENDINGS = {
    "complete": "Finished.",
    "interrupted": "Stopped. What had finished is saved.",
    "capped": "Stopped at the spending cap, which counts each request in flight at the most it "
    "can cost.",
}


class Benchmark:
    """Made by `create`, `begin` or `resume`, which lock its id until `run` returns."""

    def __init__(
        self,
        services: Services,
        estimates: Estimates,
        saved: SavedRun,
        samples: list[Sample],
        lock: BaseFileLock,
    ) -> None:
        """Waits for the disk."""
        self.id, self.setup, self.plan = saved.id, estimates.setup, estimates.setup.plan
        self.forecast = forecast_of(estimates)
        """Of the whole plan, even after a resume."""
        self._run, self._lock, self._history = saved.run, lock, services.history
        kept = self.setup.cases if self.plan.workload.prompts and not self._run.private else []
        self._cases_digest = cases_digest(kept)
        self._names = lane_names(self._run)
        self._timetable = Timetable(self.plan, self._run.created_s)
        self._progress = RunProgress(estimates, self._run.set_aside)
        self._budget = Budget(estimates, saved.id, saved.spent_usd)
        for sample in samples:
            self._progress.add(sample)
            self._budget.recall(sample)
        self._writer = writer = ResultWriter(
            services.history, self._run, self.setup.cases, self._budget.charge_usd
        )
        writer.spent_usd, writer.not_before_s = saved.spent_usd, saved.not_before_s
        if self._run.private and self.plan.workload.prompts:
            services.private_text = PrivateText(self.id, self.plan, self.setup.cases)
            writer.on_outcome = services.private_text.add
        self._dispatcher = Dispatcher(services, estimates, self._budget, writer, self._progress)
        self._state: RunState = "running"
        self._repeat = self._next_repeat()
        self._pass: Pass | None = None
        """None while a schedule waits."""

    @classmethod
    async def create(cls, services: Services, plan: Plan, options: Options) -> "Benchmark":
        return await cls.begin(services, await set_up(services, checked(plan), options))

    @classmethod
    async def begin(cls, services: Services, estimates: Estimates) -> Self:
        """From a forecast's estimates, once the user has agreed to it."""
        setup = estimates.setup

        def work() -> tuple[SavedRun, BaseFileLock]:
            run = setup.new_run()
            for target in setup.targets:  # a resumed run sends the prompts' keys again
                if not (run.private or target.simulated):
                    services.vault.save_masked(target.provider.base_url, setup.prompt_masks)
            lock, writer = (
                run_lock.acquire(run.id),
                ResultWriter(services.history, run, setup.cases),
            )
            with closing(writer):
                writer.begin().result()
            if run.private:
                services.history.change(run.id, replace, prompts_check=prompts_check(setup, run.id))
            return services.history.open(run.id), lock

        saved, lock = await in_background(work)
        return await in_background(lambda: cls(services, estimates, saved, [], lock))

    @classmethod
    async def resume(
        cls,
        services: Services,
        id_or_prefix: str,
        options: Options,
        spending_cap_usd: float | None = None,
        plan: Plan | None = None,
    ) -> "Benchmark":
        """The cap is for the whole run. `plan` has the text that a private run did not keep."""
        history = services.history
        run_id = (await in_background(lambda: history.open(id_or_prefix, "benchmark"))).id
        lock = await in_background(lambda: run_lock.acquire(run_id))
        try:
            saved = await in_background(lambda: history.open(run_id))
            cases = await in_background(lambda: list(saved.cases()))
            if plan:
                plan = with_edited_lanes(with_system_text(plan), services.secrets.masked)
                plan = with_thinking_budgets(plan, services.catalog)[0]  # as it was saved
            estimates = await set_up(
                services, plan_to_resume(saved, plan, spending_cap_usd), options, cases
            )
            cap_usd = estimates.setup.plan.spending_cap_usd

            def capped(run: Run) -> Run:
                return replace(run, plan=replace(run.plan, spending_cap_usd=cap_usd))

            def work() -> "Benchmark":
                require_same_prompts(estimates.setup, saved)
                lost_usd = held.left_by_crash_usd(run_id)
                spent_usd = saved.spent_usd + lost_usd
                history.change(run_id, capped, state="running", spent_usd=spent_usd)
                held.HeldFile(run_id).close(keep=False)
                found = cls(
                    services, estimates, history.open(run_id), saved.results().samples, lock
                )
                found._budget.presumed_usd = lost_usd
                return found

            return await in_background(work)
        except BaseException:
            lock.release()
            raise

    async def run(self) -> Results:
        """Raises UserError if a fault of this computer stops it. It can then be resumed."""
        dispatcher, awake = self._dispatcher, StayAwake()
        try:
            awake.begin()
            await self._run_passes()
        except BaseException:
            dispatcher.stop()
            raise
        finally:
            awake.end()
            dispatcher.close()
            self._state = (
                "complete" if self._repeat is None else dispatcher.stopped or "interrupted"
            )
            try:
                with suppress(UserError) if dispatcher.failure else nullcontext():
                    self._save_ending()
            finally:
                self._lock.release()
        if dispatcher.failure:
            raise dispatcher.failure
        return self.results()

    def pause(self) -> None:
        """Requests in flight run to their end."""
        self._dispatcher.paused = True

    def unpause(self) -> None:
        self._dispatcher.paused = False

    def cancel(self) -> None:
        """Requests in flight are dropped, and a resumed run sends them again."""
        self._dispatcher.stop()

    def results(self) -> Results:
        run = self._brought_up_to_date(self._run)
        return Results.of(run, self._state, self._progress.samples.copy(), self._cases_digest)

    @property
    def status(self) -> RunStatus:
        progress, repeat, running = self._progress, self._repeat, self._state == "running"
        remaining_s, next_at = 0.0, None
        if repeat is not None and running:
            last = repeat_count(self.plan) - 1
            remaining_s = max(
                0.0, self._timetable.due_s(last) - time.time()
            ) + progress.remaining_s(last)
            if repeat and self._pass is None:
                next_at = datetime.fromtimestamp(self._timetable.due_s(repeat)).astimezone()
        return RunStatus(
            self._sentence(next_at),
            len(progress.samples),
            progress.most_requests(repeat),
            progress.errors,
            self._budget.spent_usd,
            progress.some_unpriced,
            remaining_s,
            self._dispatcher.paused and running,
            next_at,
            tuple(self._dispatcher.notices),
        )

    def strips(self) -> list[Strip]:
        """How each lane is doing now."""
        dispatcher, now_s = self._dispatcher, time.perf_counter()
        return [
            dispatcher.live_load.strip(
                index,
                name,
                self._progress.totals[index],
                dispatcher.unfinished(index),
                now_s,
            )
            for index, name in enumerate(self._names)
        ]

    def _sentence(self, next_at: datetime | None) -> str:
        dispatcher, repeats = self._dispatcher, repeat_count(self.plan)
        if self._state == "complete" and (skipped := self.results().skipped_passes):
            return self._ending(f"Finished, but skipped {skipped:,} of its {repeats:,} passes.")
        if self._state != "running":
            return self._ending(_ENDINGS[self._state])
        if dispatcher.stopped:
            return "Stopping."
        if dispatcher.paused:
            return "Pausing once the requests in flight end." if dispatcher.in_flight else "Paused."
        if next_at:
            return f"Waiting for the next pass, at {next_at:%H:%M on %A}."
        is_busy = dispatcher.in_flight or dispatcher.has_waiting
        heeds_waits = not (load_of(self.plan).keeps_a_timetable and is_busy)
        for lane, until_s in self._writer.not_before_s.items() if heeds_waits else ():
            if (wait_s := until_s - time.time()) > 0.5 and not self._progress.is_set_aside(
                lane, self._repeat or 0
            ):
                return f"Waiting {wait_s:,.0f} s, as {self._run.lanes[lane].label} asked."
        which = f"Pass {(self._repeat or 0) + 1} of {repeats}. " if repeats > 1 else ""
        return which + (self._pass.phase if self._pass else "Starting.")

    def _ending(self, sentence: str) -> str:
        budget = self._budget
        sentences = [sentence]
        if budget.is_over:
            spent, cap = usd(budget.spent_usd), usd(budget.cap_usd)
            sentences.append(f"It spent {spent}, over its cap of {cap}.")
            if names := [self._names[lane] for lane in budget.overcharging_lanes]:
                sentences.append(f"{listed(names)} billed more than the token limit allows.")
        if budget.presumed_usd >= 0.005:
            sentences.append(
                f"The spending includes {usd(budget.presumed_usd)} that may have been billed for "
                "requests that ended without a count."
            )
        return " ".join(sentences)

    def _brought_up_to_date(self, run: Run) -> Run:
        progress, budget, cap_usd = self._progress, self._budget, None
        if self._state == "capped":
            done, planned = len(progress.samples), planned_requests(self.plan)
            each_usd = max(
                (self.forecast.likely_usd or 0.0) / planned,
                sum(lane.spent_usd for lane in progress.totals.values()) / max(1, done),
                budget.mean_reply_usd,
            )
            left_usd = each_usd * (planned - done + self.forecast.warmups)
            spent_usd = max(budget.spent_usd, budget.cap_usd or 0.0)
            cap_usd = cap_to_finish_usd(budget.ceilings, spent_usd, left_usd)
        return replace(run, set_aside=tuple(progress.set_aside), cap_to_finish_usd=cap_usd)

    def _next_repeat(self) -> int | None:
        return self._timetable.next_repeat(time.time(), self._progress.settled_by_pass)

    async def _run_passes(self) -> None:
        dispatcher = self._dispatcher
        while not dispatcher.stopped:
            self._repeat, self._pass = (repeat := self._next_repeat()), None
            if repeat is None:
                return
            if dispatcher.paused or (repeat and time.time() < self._timetable.due_s(repeat)):
                await asyncio.sleep(POLL_S)
            else:
                self._pass = Pass(self.setup, dispatcher, self._progress, repeat)
                await self._pass.run()
        await dispatcher.all_saved()
        if self._progress.settled_by_pass.total() == planned_requests(self.plan):
            self._repeat = None  # the stop came too late to cut anything off

    def _save_ending(self) -> None:
        """If a damaged history lost some of its requests, the run stays open to a resume."""
        whole = self._history.open(self.id).request_count >= len(self._progress.samples)
        state = self._state if whole else "interrupted"
        no_check = {"prompts_check": ""} if state == "complete" else {}
        self._history.change(self.id, self._brought_up_to_date, state=state, **no_check)
