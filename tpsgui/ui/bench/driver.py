"""Starts and resumes benchmarks for the window, one at a time."""

from collections.abc import Callable

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from tpsgui.bench.plans.plan import Plan
from tpsgui.bench.preparing.forecast import forecast
from tpsgui.bench.results import Results
from tpsgui.bench.running.runner import Benchmark
from tpsgui.bench.saved.runs import Runs
from tpsgui.race.entries import Options
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background
from tpsgui.ui.bench.forecast_dialog import ForecastDialog, resume_dialog
from tpsgui.ui.consent import ask_about_prompt_keys, may_leave_computer
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import accepted


class Driver(QObject):
    started = Signal(str)
    ended = Signal(str)

    def __init__(self, screen: QWidget, context: Context, options: Callable[[], Options]) -> None:
        super().__init__(screen)
        self.running: Benchmark | None = None
        self._screen, self._context, self._options = screen, context, options

    async def start(self, plan: Plan) -> bool:
        """False if the user thought better of it."""
        context = self._context
        self._check_idle()
        expected = await forecast(context.racer, plan, self._options())
        dialog = ForecastDialog(
            self._screen, expected, plan.spending_cap_usd, context.settings.location
        )
        if not await accepted(dialog):
            return False
        plan = replace(plan, spending_cap_usd=dialog.cap.number())
        context.change(location=dialog.location.text().strip())
        context.save()  # private mode and the location are read from the file
        keys = await ask_about_prompt_keys(self._screen, context, expected.entries)
        if keys == "cancel" or not await may_leave_computer(
            self._screen, context, expected.entries
        ):
            return False
        self._begin(await Benchmark.create(context.racer, plan, self._options(), keys == "remove"))
        return True

    async def resume(self, results: Results, plan_on_screen: Callable[[], Plan]) -> None:
        """A private run kept none of its own text, which the plan on screen must supply."""
        self._check_idle()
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
        runs = await in_background(Runs(context.racer.history).all)
        if any(run.id == run_id and run.state == "interrupted" for run in runs):
            await self._resume(run_id, None, None)
            context.news.emit("A scheduled benchmark is running again. See Benchmark.")

    def stop(self) -> None:
        if self.running:
            self.running.cancel()

    def pause_or_continue(self) -> None:
        if benchmark := self.running:
            (benchmark.unpause if benchmark.status.paused else benchmark.pause)()

    def _check_idle(self) -> None:
        if self.running:
            raise UserError(
                "A benchmark is running, and two would disturb each other. Stop it first."
            )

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
            await benchmark.run()
        except UserError as error:
            self._context.message.emit(str(error))
        finally:
            self.running = None
        # Not reached when the window closes, so that a schedule is taken up again.
        if benchmark.plan.schedule:
            self._context.change(scheduled_benchmark="")
        self.ended.emit(benchmark.id)
