"""The Benchmark screen: saved runs on the left, and a plan or a run on the right."""

import asyncio
import time
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QStackedLayout, QStackedWidget, QWidget

from tpsgui.judging.texts import has_text
from tpsgui.model.plan import DEFAULT_ROUNDS, Plan, PlanLane, Workload
from tpsgui.model.presets import WORKLOADS
from tpsgui.model.results import Results
from tpsgui.system.threads import in_background
from tpsgui.ui.bench.changes_view import ChangesView, changes_text, is_rerun
from tpsgui.ui.bench.comparison_view import ComparisonView, comparison_pages
from tpsgui.ui.bench.driver import Driver
from tpsgui.ui.bench.plan_form import PlanForm
from tpsgui.ui.bench.purchase_bar import PurchaseBar
from tpsgui.ui.bench.questions import Question
from tpsgui.ui.bench.requests_view import RequestsView
from tpsgui.ui.bench.run_actions import RunActions
from tpsgui.ui.bench.run_list import RunList
from tpsgui.ui.bench.run_view import LIVE, REQUESTS, SUMMARY, Pages, RunView
from tpsgui.ui.bench.traffic_view import TrafficView
from tpsgui.ui.context import Context
from tpsgui.ui.copy_command import COPY_COMMAND, copy_command
from tpsgui.ui.kit.layouts import GAP_PX, Card, boxed, column, row
from tpsgui.ui.kit.menus import add_action, menu_button
from tpsgui.ui.kit.widgets import button, label
from tpsgui.ui.race.screen import RaceScreen
from tpsgui.ui.review.reviewing import Reviewing
from tpsgui.ui.sharing import import_file
from tpsgui.wording.table import Link

_RUNS, _TRAFFIC = range(2)
_STATUS_S = 0.25
# Analysis competes with the benchmark for this process, so it gets a small share of the time.
_REST_PER_ANALYSIS = 10


class BenchScreen(QWidget):
    def __init__(self, context: Context, race: RaceScreen) -> None:
        super().__init__()
        self._context, self._race = context, race
        self._history = context.racer.history
        self._results: Results | None = None
        self._suggested: Plan | None = None
        self._watching: asyncio.Task[None] | None = None
        self._actions = RunActions(self, context, self._reload)
        self._reviewing = Reviewing(self, context, partial(self._reload, page=SUMMARY))
        self.driver = Driver(self, context, lambda: race.session.options)
        self.form = PlanForm(context, lambda: race.session.lanes)
        self.report_button = menu_button("Report", self._fill_report_menu, "primary")
        self.more_button = menu_button("More", self._fill_more_menu, "")
        self.view = RunView(
            self.report_button,
            self.more_button,
            RequestsView(context, lambda: race.session.options),
        )
        self.comparison_button = menu_button("Report on all", self._fill_report_menu, "primary")
        self.changes = ChangesView(menu_button("Report", self._fill_changes_menu, "primary"))
        self.changes_button = button("Compare by date")
        comparison_buttons = boxed(row(self.changes_button, self.comparison_button))
        self.comparison = ComparisonView(
            comparison_buttons, RequestsView(context, lambda: race.session.options)
        )
        self.list = RunList()
        self.new_button = button("New benchmark", self._show_form)
        hint = label(
            "Select two to see what changed, or several to compare locations.", "muted", wrap=True
        )
        self.import_button = button("Import…", lambda: context.spawn(self._import()))
        side = Card(column(self.new_button, self.list, hint, self.import_button))
        side.setFixedWidth(220)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.form)
        self._stack.addWidget(self.view)
        self._stack.addWidget(self.comparison)
        self._stack.addWidget(self.changes)
        main = Card()
        main.hold(column(self._stack), 20, 14)
        bar = PurchaseBar(context, lambda: race.session.lanes, lambda: race.session.options)
        self.traffic, whole = TrafficView(context, bar), Card()
        whole.hold(column(self.traffic), 20, 12)
        self._views = QStackedLayout(self)
        self._views.addWidget(boxed(row(side, main, gap=GAP_PX)))
        self._views.addWidget(whole)
        self._connect()

    def _connect(self) -> None:
        spawn, driver, view = self._context.spawn, self.driver, self.view
        self.form.start_button.clicked.connect(lambda: spawn(self._start()))
        self.form.questions.chosen.connect(self._on_question)
        self.traffic.left.connect(self._leave_traffic)
        self.traffic.bar.start_button.clicked.connect(lambda: spawn(self._start_purchase()))
        self.traffic.bar.settings_button.clicked.connect(lambda: spawn(self._edit_purchase()))
        driver.started.connect(self._leave_traffic)
        self.form.copy_button.clicked.connect(lambda: spawn(self._copy_form()))
        view.pause_button.clicked.connect(driver.pause_or_continue)
        view.stop_button.clicked.connect(driver.stop)
        view.resume_button.clicked.connect(
            lambda: self._results and spawn(driver.resume(self._results, self.form.plan))
        )
        view.terms_button.clicked.connect(
            lambda: self._results and spawn(self._actions.change_terms(self._results))
        )
        view.summary.review_button.clicked.connect(lambda: spawn(self._review()))
        view.summary.judge_button.clicked.connect(lambda: spawn(self._judge()))
        view.pairs_wanted.connect(lambda link: spawn(self._show_pairs(link)))
        driver.judge_started.connect(lambda: spawn(self._reload(page=SUMMARY)))
        self.comparison.requests.replay_wanted.connect(view.requests.replay_wanted)
        view.pages.currentChanged.connect(self._show_requests)
        driver.started.connect(lambda run_id: spawn(self._reload(run_id, LIVE)))
        driver.ended.connect(lambda run_id: spawn(self._reload(page=SUMMARY)))
        self.changes_button.clicked.connect(lambda: self._show_chosen(by_date=True))
        self.changes.locations_button.clicked.connect(lambda: self._show_chosen(by_date=False))
        self.list.itemSelectionChanged.connect(self._show_chosen)
        self._context.theme_changed.connect(self._show_chosen)

    def showEvent(self, event: QShowEvent) -> None:
        form = self.form
        untouched = form.kept_plan is self._suggested and not form.has_changes
        if untouched or not form.lanes.lanes:
            form.set_plan(self._plan_from_race(next(iter(WORKLOADS.values()))))
            self._suggested = form.kept_plan
        self._context.spawn(self._reload())

    async def repeat_race(self) -> None:
        plan = self._race.plan_to_repeat()
        length = None if plan.workload.is_task else self._context.settings.answer_tokens
        workload = replace(plan.workload, output_tokens=length)
        plan = replace(plan, title="Repeated race", rounds=DEFAULT_ROUNDS, workload=workload)
        if await self._edit(plan):
            await self._start()

    def _plan_from_race(self, workload: Workload) -> Plan:
        settings = self._context.settings
        return Plan(
            [*map(PlanLane.of, self._race.session.lanes)],
            one_at_a_time=settings.one_at_a_time,
            timeout_s=settings.timeout_s,
            workload=workload,
        )

    async def _copy_form(self) -> None:
        await copy_command(self._context, "benchmark", self.form.plan(), self._race.session.options)

    async def _start(self) -> None:
        self.form.start_button.setEnabled(False)
        try:
            plan = self.form.plan()
            if await self.driver.start(plan):
                self.form.kept_plan = plan
        finally:
            self.form.start_button.setEnabled(True)

    def _on_question(self, question: Question) -> None:
        if question is Question.BUY:
            self.open_traffic([])

    def open_traffic(self, paths: list[Path]) -> None:
        """With the form's lanes. Without paths, it asks for a log."""
        form = self.form
        draft = replace(
            self._plan_from_race(Workload()),
            lanes=[*form.lanes.lanes],
            title=form.title.text().strip(),
            checks=form.checks.checks(),
        )
        self._views.setCurrentIndex(_TRAFFIC)
        self.traffic.open(draft, paths)

    def _leave_traffic(self) -> None:
        self._views.setCurrentIndex(_RUNS)

    async def _start_purchase(self) -> None:
        await self.driver.start(self.traffic.bar.plan())

    async def _edit_purchase(self) -> None:
        plan = self.traffic.bar.plan()
        if not self.form.workload.prompt.text() or await self.form.may_replace():
            self._show_form()
            self.form.set_plan(plan)
            self.form.all_settings.setChecked(True)

    async def _edit(self, plan: Plan) -> bool:
        self._show_form()
        if replacing := await self.form.may_replace():
            self.form.set_plan(plan)
        return replacing

    def _show_form(self) -> None:
        self._leave_traffic()
        self.list.clearSelection()
        self._stack.setCurrentWidget(self.form)

    async def _reload(self, run_id: str = "", page: int | None = None) -> None:
        runs = await in_background(self._history.benchmarks)
        self.list.show_runs(runs, [run_id] if run_id else [run.id for run in self.list.chosen()])
        if page is not None:
            self.view.tabs.choose(page)
        self._show_chosen()

    def _show_chosen(self, *, by_date: bool | None = None) -> None:
        if self._watching:
            self._watching.cancel()
        if len(chosen := self.list.chosen()) > 1:
            by_date = is_rerun(chosen) if by_date is None else by_date
            self._watching = self._context.spawn(self._compare([r.id for r in chosen], by_date))
        elif chosen:
            self._watching = self._context.spawn(self._watch(chosen[0].id, chosen[0].imported))
        else:
            self._stack.setCurrentWidget(self.form)

    async def _compare(self, run_ids: list[str], by_date: bool) -> None:
        found = await in_background(
            lambda: [self._history.open(each).results() for each in run_ids]
        )
        theme = self._context.theme_for(found[0].plan.plan_lanes)
        if by_date:
            page = await in_background(lambda: changes_text(found, theme))
            self.changes.page.show_page(page, theme)
            self._stack.setCurrentWidget(self.changes)
            return
        self.changes_button.setVisible(len(found) == 2)
        self.comparison.show_pages(await in_background(lambda: comparison_pages(found, theme)))
        self._stack.setCurrentWidget(self.comparison)

    async def _watch(self, run_id: str, imported: bool) -> None:
        next_analysis_s, analysed = 0.0, -1
        while (benchmark := self.driver.running) and benchmark.id == run_id:
            status = benchmark.status
            self.view.show_running(status)
            if not self.isVisible():
                return
            theme = self._context.theme_for(benchmark.plan.plan_lanes)
            self.view.live.show_strips(benchmark.strips(), theme)
            needed = analysed < 0 or self.view.pages.currentIndex() != LIVE
            if (
                needed
                and status.done != analysed
                and (began_s := time.monotonic()) >= next_analysis_s
            ):
                await self._show(benchmark.results())
                next_analysis_s = began_s + max(
                    1, _REST_PER_ANALYSIS * (time.monotonic() - began_s)
                )
                analysed = status.done
            await asyncio.sleep(_STATUS_S)
        results = await in_background(lambda: self._history.open(run_id).results())
        await self._show(results)
        resumable = not imported and results.state in ("interrupted", "capped")
        self.view.show_saved(results, resumable, has_text(self._context.racer, results))
        while (judging := self.driver.judging) and judging.run_id == run_id:
            self.view.show_judging(judging)
            await asyncio.sleep(_STATUS_S)

    async def _review(self) -> None:
        if self._results:
            await self._reviewing.review(self._results.id)

    async def _show_pairs(self, link: Link) -> None:
        if self._results:
            await self._reviewing.show_lost_pairs(self._results, link)

    async def _judge(self) -> None:
        if self._results:
            await self.driver.judge(self._results)

    async def _show(self, results: Results) -> None:
        theme = self._context.theme_for(results.plan.plan_lanes)
        pages = await in_background(partial(Pages.of, results, theme))
        another = self._results is None or self._results.id != results.id
        self._results = results
        self.view.show_pages(pages)
        self._stack.setCurrentWidget(self.view)
        if another:
            self._show_requests()

    def _show_requests(self) -> None:
        """Not with every new request, or rows would move under the pointer."""
        if self._results and self.view.pages.currentIndex() == REQUESTS:
            self.view.requests.show_results(self._results)

    def _fill_report_menu(self, menu: QMenu) -> None:
        self._actions.fill_report_menu(menu, self.list.chosen())

    def _fill_changes_menu(self, menu: QMenu) -> None:
        self._actions.fill_changes_menu(menu, self.list.chosen())

    def _fill_more_menu(self, menu: QMenu) -> None:
        if results := self._results:
            spawn, plan = self._context.spawn, results.terms.applied_to(results.plan)
            add_action(menu, "Edit as a new plan", lambda: spawn(self._edit(plan)))
            copy = partial(
                copy_command, self._context, "benchmark", plan, self._race.session.options
            )
            add_action(menu, COPY_COMMAND, lambda: spawn(copy()), not results.private)
            can_vote = results.state == "complete" and bool(results.plan.workload.prompts)
            can_vote = can_vote and has_text(self._context.racer, results)
            add_action(menu, "Review answers…", lambda: spawn(self._review()), can_vote)
            add_action(menu, "Ask a judge…", lambda: spawn(self._judge()), can_vote)
            running = bool(self.driver.running and self.driver.running.id == results.id)
            self._actions.add_changes(menu, results, running)

    async def _import(self) -> None:
        await import_file(self, self._context)
        await self._reload()
