"""A benchmark under way."""

import asyncio
import dataclasses
import time
import uuid
from datetime import datetime
from functools import partial

from filelock import BaseFileLock
from msgspec.structs import replace

from tpsgui import __version__
from tpsgui.bench.plans import layout
from tpsgui.bench.plans.masked import with_masked_lanes
from tpsgui.bench.plans.plan import Plan
from tpsgui.bench.plans.plan_file import checked
from tpsgui.bench.plans.timetable import Timetable
from tpsgui.bench.preparing.forecast import forecast_of
from tpsgui.bench.preparing.setup import Setup, set_up
from tpsgui.bench.preparing.token_limits import with_thinking_budgets
from tpsgui.bench.results import BenchLane, Heading, Results, RunState, Sample
from tpsgui.bench.running.budget import Budget
from tpsgui.bench.running.keeper import Keeper
from tpsgui.bench.running.progress import Progress, Status, slot_of
from tpsgui.bench.running.resuming import plan_to_resume
from tpsgui.bench.running.rounds import Rounds
from tpsgui.bench.running.sender import NAP_S, Sender
from tpsgui.bench.saved import claims
from tpsgui.bench.saved.records import heading_without_text, masked_heading
from tpsgui.bench.saved.runs import Runs, Saved
from tpsgui.bench.workloads.prompts import synthetic_bodies
from tpsgui.race.entries import Options
from tpsgui.race.racer import Racer
from tpsgui.system.secrets import SecretFinder, without_masks
from tpsgui.system.threads import in_background

_ENDINGS = {
    "complete": "Finished.",
    "interrupted": "Stopped. What had finished is saved.",
    "capped": "Stopped before the spending cap could be passed.",
}


class Benchmark:
    """Made by `create` or `resume`, which claim its id until `run` returns."""

    def __init__(
        self,
        racer: Racer,
        setup: Setup,
        bodies: list[str],
        saved: Saved,
        samples: list[Sample],
        claim: BaseFileLock,
    ) -> None:
        self.id = saved.heading.id
        self.plan = setup.plan
        self.forecast = forecast_of(setup)
        """Of the whole plan, even after a resume."""
        self._heading = saved.heading
        self._claim = claim
        self._runs = Runs(racer.history)
        self._timetable = Timetable(self.plan, saved.heading.created_s)
        self._progress = Progress(setup)
        self._budget = Budget(setup, saved.spent_usd)
        for sample in samples:
            self._progress.add(sample)
            self._budget.learn(slot_of(sample), sample.cost.usd if sample.cost else 0.0)
        keeper = Keeper(self._runs, saved.heading, setup, bodies, saved.spent_usd)
        self._not_before_s = keeper.not_before_s = saved.not_before_s
        self._sender = Sender(racer, setup, bodies, self._budget, keeper, self._progress.add)
        self._state: RunState = "running"
        self._rounds = Rounds(self.plan, self._sender, self._progress.slots)
        self._repeat = self._next_repeat()
        self._waiting = False

    @classmethod
    async def create(
        cls, racer: Racer, plan: Plan, options: Options, remove_keys: bool = False
    ) -> "Benchmark":
        """`remove_keys` takes any keys out of the prompts before they are sent."""
        setup = await set_up(racer, with_masked_lanes(checked(plan), racer.secrets.masked), options)
        if remove_keys:
            setup = await in_background(partial(_without_prompt_keys, setup))

        def work() -> "Benchmark":
            bodies = setup.own_bodies or synthetic_bodies(setup.plan, setup.count_tokens)
            finder = _finder_for(setup)
            heading, runs = masked_heading(_new_heading(setup), finder), Runs(racer.history)
            for entry in setup.entries:  # a resumed run sends the prompts' keys again
                if not (remove_keys or heading.private or entry.timeline.simulated):
                    racer.vault.save_masked(entry.timeline.endpoint, entry.prompt_masks)
            claim = claims.claim(heading.id)
            runs.begin(heading, [] if heading.private else [*map(finder.text, bodies)])
            return cls(racer, setup, bodies, runs.saved(heading.id), [], claim)

        return await in_background(work)

    @classmethod
    async def resume(
        cls,
        racer: Racer,
        id_or_prefix: str,
        options: Options,
        spending_cap_usd: float | None = None,
        plan: Plan | None = None,
    ) -> "Benchmark":
        """The cap is for the whole run. `plan` has the text that a private run did not keep."""
        runs = Runs(racer.history)
        run_id = (await in_background(lambda: runs.saved(id_or_prefix))).heading.id
        claim = await in_background(lambda: claims.claim(run_id))
        try:
            saved, kept = await in_background(lambda: (runs.saved(run_id), runs.bodies(run_id)))
            plan = plan and with_thinking_budgets(plan, racer.catalog)[0]  # as it was saved
            # Without a keyring, secrets come from the plan given, or from an old run's own record.
            finder = await in_background(lambda: runs.saved_secrets(run_id))
            given, plan = plan, plan_to_resume(saved, plan, spending_cap_usd)
            for lane in saved.heading.lanes:
                racer.vault.hold_masked(lane.endpoint, finder.found)
            if given:
                with_masked_lanes(given, racer.secrets.masked)
            plan = with_masked_lanes(plan, racer.secrets.masked)
            setup = await set_up(racer, plan, options, kept)

            def work() -> "Benchmark":
                bodies = kept or setup.own_bodies or synthetic_bodies(plan, setup.count_tokens)
                capped = replace(saved.heading.plan, spending_cap_usd=plan.spending_cap_usd)
                runs.reopen(replace(saved.heading, plan=capped))
                samples = runs.results(run_id).samples
                return cls(racer, setup, bodies, runs.saved(run_id), samples, claim)

            return await in_background(work)
        except BaseException:
            claim.release()
            raise

    async def run(self) -> Results:
        """Raises UserError if the disk or the measuring process fails. It can then be resumed."""
        sender = self._sender
        try:
            await self._run_repeats()
        except BaseException:
            sender.stop()
            raise
        finally:
            sender.close()
            state: RunState = (
                "complete" if self._repeat is None else sender.stopped or "interrupted"
            )
            try:
                if not sender.failure:
                    self._runs.end(self.id, state)
            finally:
                self._state = state
                self._claim.release()
        if sender.failure:
            raise sender.failure
        return self.results()

    def pause(self) -> None:
        """Requests in flight run to their end."""
        self._sender.paused = True

    def unpause(self) -> None:
        self._sender.paused = False

    def cancel(self) -> None:
        """Requests in flight are dropped, and a resumed run sends them again."""
        self._sender.stop()

    def results(self) -> Results:
        return self._heading.results(self._state, self._progress.samples.copy())

    @property
    def status(self) -> Status:
        progress, repeat, running = self._progress, self._repeat, self._state == "running"
        planned, remaining_s, next_at = len(progress.samples), 0.0, None
        if repeat is not None:
            repeats = layout.repeat_count(self.plan)
            size = layout.planned_requests(self.plan) // repeats
            planned += (repeats - repeat) * size - progress.by_repeat[repeat]
        if repeat is not None and running:
            last = layout.repeat_count(self.plan) - 1
            wait_s = max(0.0, self._timetable.due_s(last) - time.time())
            remaining_s = wait_s + progress.remaining_s(last)
            if self._waiting:
                next_at = datetime.fromtimestamp(self._timetable.due_s(repeat)).astimezone()
        return Status(
            self._sentence(next_at),
            len(progress.samples),
            planned,
            progress.errors,
            self._budget.spent_usd,
            progress.some_unpriced,
            remaining_s,
            self._sender.paused and running,
            next_at,
        )

    def _sentence(self, next_at: datetime | None) -> str:
        if self._state != "running":
            return _ENDINGS[self._state]
        if self._sender.stopped:
            return "Stopping."
        if self._sender.paused:
            return (
                "Pausing once the requests in flight end." if self._sender.in_flight else "Paused."
            )
        if next_at:
            return f"Waiting for the next pass, at {next_at:%H:%M on %A}."
        for lane, until_s in self._not_before_s.items():
            if (wait_s := until_s - time.time()) > 0.5:
                return f"Waiting {wait_s:,.0f} s, as {self._heading.lanes[lane].label} asked."
        repeats = layout.repeat_count(self.plan)
        which = f"Pass {(self._repeat or 0) + 1} of {repeats}. " if repeats > 1 else ""
        return which + self._rounds.phase

    def _next_repeat(self) -> int | None:
        return self._timetable.next_repeat(time.time(), self._progress.by_repeat)

    async def _run_repeats(self) -> None:
        sender = self._sender
        while not sender.stopped:
            self._repeat = repeat = self._next_repeat()
            if repeat is None:
                return
            self._waiting = bool(repeat) and time.time() < self._timetable.due_s(repeat)
            if self._waiting or sender.paused:
                await asyncio.sleep(NAP_S)
            else:
                await self._rounds.run(repeat)
        if len(self._progress.samples) == layout.planned_requests(self.plan):
            self._repeat = None  # the stop came too late to cut anything off


def _finder_for(setup: Setup) -> SecretFinder:
    return SecretFinder(key for entry in setup.entries for key in entry.credentials.secrets)


def _without_prompt_keys(setup: Setup) -> Setup:
    finder, workload = _finder_for(setup), setup.plan.workload
    texts = (workload.prompt, workload.system, *setup.own_bodies)
    prompt, system, *bodies = (without_masks(finder.text(text)) for text in texts)
    plan = replace(setup.plan, workload=replace(workload, prompt=prompt, system=system))
    return dataclasses.replace(setup, plan=plan, own_bodies=bodies)


def _new_heading(setup: Setup) -> Heading:
    keeping, now = setup.entries[0].keeping, datetime.now().astimezone()
    lanes = [
        BenchLane(t.label, t.provider_title, t.protocol, t.endpoint, t.simulated)
        for t in (entry.timeline for entry in setup.entries)
    ]
    when = (now.isoformat(timespec="microseconds"), now.tzname() or "")
    heading = Heading(
        str(uuid.uuid4()), setup.plan, lanes, *when, keeping.location, __version__, private=False
    )
    return heading_without_text(heading) if keeping.private else heading
