"""Starts and resumes benchmarks for the window, one at a time."""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from tpsgui.bench.benchmark import Benchmark
from tpsgui.bench.forecast import forecast
from tpsgui.judging.judge import Judging
from tpsgui.model.plan import Plan
from tpsgui.model.results import Results
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background
from tpsgui.ui.bench.forecast_dialog import ForecastDialog, resume_dialog
from tpsgui.ui.consent import may_send
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import accepted
from tpsgui.ui.review.judge_dialog import JudgeDialog
from tpsgui.wording.bench.votes import why_not_used


class Driver(QObject):
    started = Signal(str)
    ended = Signal(str)
    judge_started = Signal()

    def __init__(self, screen: QWidget, context: Context, options: Callable[[], Options]) -> None:
        super().__init__(screen)
        self.running: Benchmark | None = None
        self.judging: Judging | None = None
        self._is_starting = False
        self._screen, self._context, self._options = screen, context, options

    async def start(self, plan: Plan) -> bool:
        """False if the user thought better of it."""
        context = self._context
        with self._starting():
            context.save()  # private mode is read from the file
            uncapped = replace(plan, spending_cap_usd=None)  # the dialog settles the cap
            expected = await forecast(context.racer, uncapped, self._options())
            dialog = ForecastDialog(self._screen, expected, plan.spending_cap_usd)
            if not await accepted(dialog):
                return False
            estimates, setup = dialog.estimates, dialog.estimates.setup
            location = " ".join(dialog.location.text().split())
            setup.options = dataclasses.replace(setup.options, location=location)
            context.change(location=location)
            agreed = await may_send(self._screen, context, setup)
            if agreed and estimates.judge:
                agreed = await may_send(self._screen, context, estimates.judge.setup)
            if agreed:
                self._begin(await Benchmark.begin(context.racer, estimates))
            return agreed

    async def resume(self, results: Results, plan_on_screen: Callable[[], Plan]) -> None:
        """A private run kept none of its own text, which the plan on screen must supply."""
        with self._starting():
            dialog = resume_dialog(self._screen, results)
            if await accepted(dialog):
                plan = plan_on_screen() if results.private else None
                await self._resume(results.id, dialog.cap.number(), plan)

    async def carry_on(self) -> None:
        """A schedule that was running when the window closed goes on by itself."""
        context = self._context
        if not (run_id := context.settings.scheduled_benchmark):
            return
        context.change(scheduled_benchmark="")
        with self._starting():
            runs = await in_background(context.racer.history.benchmarks)
            if not any(run.id == run_id and run.state == "interrupted" for run in runs):
                return
            await self._resume(run_id, None, None)
            context.news.emit("A scheduled benchmark is running again. See Benchmark.")

    def stop(self) -> None:
        if self.running:
            self.running.cancel()
        if self.judging:
            self.judging.stop()

    async def judge(self, results: Results) -> None:
        with self._starting():
            dialog = JudgeDialog(self._screen, self._context, results, self._options())
            if not (await accepted(dialog) and (judging := dialog.judging)):
                return
            if not await may_send(self._screen, self._context, judging.estimates.setup):
                return
        try:
            await self._run_judge(judging)
        finally:
            self.ended.emit(results.id)

    async def _run_judge(self, judging: Judging) -> None:
        self.judging = judging
        self.judge_started.emit()
        try:
            end = await judging.run()
        finally:
            self.judging = None
        if end == "untrusted" and judging.record:
            self._context.message.emit(why_not_used(judging.record))
        elif end == "capped":
            self._context.message.emit("The judge stopped at its spending cap. It can be resumed.")

    def pause_or_continue(self) -> None:
        if benchmark := self.running:
            (benchmark.unpause if benchmark.status.paused else benchmark.pause)()

    @contextmanager
    def _starting(self) -> Iterator[None]:
        """Loading a benchmark takes a while, and no other may start meanwhile."""
        if self.judging:
            raise UserError("A judge is at work, and would disturb a benchmark. Stop it first.")
        if self.running or self._is_starting:
            doing = "running" if self.running else "starting"
            raise UserError(
                f"A benchmark is {doing}, and two would disturb each other. Stop it first."
            )
        self._is_starting = True
        try:
            yield
        finally:
            self._is_starting = False

    async def _resume(self, run_id: str, cap_usd: float | None, plan: Plan | None) -> None:
        self._begin(
            await Benchmark.resume(self._context.racer, run_id, self._options(), cap_usd, plan)
        )

    def _begin(self, benchmark: Benchmark) -> None:
        self.running = benchmark
        if benchmark.plan.schedule:
            self._context.change(scheduled_benchmark=benchmark.id)
        self._context.spawn(self._run(benchmark))
        self.started.emit(benchmark.id)

    async def _run(self, benchmark: Benchmark) -> None:
        try:
            results = await benchmark.run()
            if results.state == "complete" and (lane := benchmark.plan.judge):
                racer = self._context.racer
                judging = await Judging.prepare(racer, results.id, lane, benchmark.setup.options)
                judging.set_cap(judging.cap_of_plan_usd)
                self.running = None
                await self._run_judge(judging)
        except UserError as error:
            self._context.message.emit(str(error))
        finally:
            self.running = None
        # Not reached when the window closes, so that a schedule is taken up again.
        if benchmark.plan.schedule:
            self._context.change(scheduled_benchmark="")
        self.ended.emit(benchmark.id)
