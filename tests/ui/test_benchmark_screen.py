import threading

from msgspec.structs import replace
from PySide6.QtWidgets import QLineEdit

from tests.support import chat
from tests.support.racing import until
from tests.support.server import head
from tests.support.window import (
    choose,
    click,
    dialog_of,
    on_qt_loop,
    opened,
    pick_file,
    race,
    type_into,
)
from tpsgui.model.plan import Checks, Plan, PlanLane, Schedule, Slo, Workload
from tpsgui.model.plan_file import read_plan
from tpsgui.providers.lanes import parse_lane
from tpsgui.ui.bench.run_view import REQUESTS


def words(first_s):
    return [head(), first_s, chat.words(30, 0.003), chat.ending(30)]


async def start(window, rounds):
    window.show_screen(window.bench)
    form = window.bench.form
    type_into(form.load.rounds, str(rounds))
    form.warmup.setValue(0)
    click(form.start_button)
    click((await dialog_of(window)).accept_button)


async def status(window, text):
    await until(lambda: text in window.bench.view.status.text())


@on_qt_loop
async def test_repeating_a_race_ends_in_a_verdict_answers_and_a_report(serve, tmp_path):
    quick, slow = serve(words(0)), serve(words(0.15))
    async with opened(quick.lane("quick"), slow.lane("<i>slow")) as window:
        window.race.prompt_bar.editor.setPlainText("Count the stars.")
        await race(window)
        repeat = window.race.board.standings.repeat_button
        await until(repeat.isVisible)
        click(repeat)
        dialog = await dialog_of(window)
        assert len(quick.requests) == 1
        click(dialog.accept_button)
        await status(window, "Finished · 40 of 40")
        view = window.bench.view
        assert "<i>slow" in view.summary.page.text and "Verdicts" in view.details.toPlainText()
        assert len(view.charts.views) >= 2
        for tab in view.tabs.buttons[1:]:  # Live goes when the run ends
            click(tab)
            window.repaint()
        assert view.pages.currentIndex() == REQUESTS
        await until(lambda: "Count the stars." in view.requests.prompt.toPlainText())
        assert view.requests.position.text() == "40 of 40 requests"
        assert [text.toPlainText().count("word") for _, text in view.requests.columns] == [30, 30]
        click(view.tabs.buttons[1])
        click(next(b for b in view.summary.table.buttons if "<i>slow" in b.cell.link.title))
        assert view.pages.currentIndex() == REQUESTS
        assert view.requests.position.text() == "20 of 40 requests"
        choose(window.bench.report_button, "Withhold prompts and answers")
        menu = window.bench.report_button.menu()
        choose(
            window.bench.report_button, next(a.text() for a in menu.actions() if "HTML" in a.text())
        )
        await pick_file(window, tmp_path / "report.html")
        await until(lambda: "Saved" in window.toast.text())
    report = (tmp_path / "report.html").read_text()
    assert "&lt;i&gt;slow" in report and "Count the stars" not in report


@on_qt_loop
async def test_pause_stop_and_resume_after_a_restart_repeat_nothing(serve):
    go = threading.Event()
    server = serve(go, words(0))
    async with opened(server.lane()) as window:
        await start(window, 4)
        await until(lambda: server.requests and window.bench.view.pause_button.isVisible())
        click(window.bench.view.pause_button)
        go.set()
        await status(window, "Paused. 1 of 4")
        click(window.bench.view.stop_button)
        await status(window, "Stopped early")
    async with opened() as window:
        window.show_screen(window.bench)
        await until(window.bench.list.count)
        window.bench.list.setCurrentRow(0)
        await until(window.bench.view.resume_button.isVisible)
        click(window.bench.view.resume_button)
        click((await dialog_of(window)).accept_button)
        await status(window, "Finished · 4 of 4")
    assert len(server.requests) == 4


@on_qt_loop
async def test_a_schedule_goes_on_after_the_window_was_closed(serve):
    async with opened(serve(words(0)).lane()) as window:
        window.show_screen(window.bench)
        type_into(window.bench.form.every_minutes, "30")
        await start(window, 1)
        await status(window, "Waiting for the next pass")
        run_id = window.bench.driver.running.id
    async with opened() as window:
        await window.bench.driver.carry_on()
        assert window.bench.driver.running.id == run_id


@on_qt_loop
async def test_the_form_gives_back_the_plan_it_was_given(tmp_path):
    plan = Plan(
        [
            PlanLane(
                "groq/m", "Mine", effort="low", input_usd_per_million=1, output_usd_per_million=2
            )
        ],
        title="Q3",
        rounds=7,
        concurrency=[1, 8],
        timeout_s=45,
        spending_cap_usd=3,
        monthly_requests=10**9,
        workload=Workload([1000, 4000], output_tokens=300, system="Be brief.", temperature=0.2),
        slo=Slo(first_answer_s=0.8, total_s=20, attainment=0.99),
        checks=Checks("a", r"\d", True, 5),
        schedule=Schedule(15, 24),
    )
    async with opened() as window:
        window.show_screen(window.bench)
        form = window.bench.form
        form.set_plan(plan)
        assert form.plan() == plan
        type_into(form.title, "Q4")
        click(form.save_button)
        await pick_file(window, tmp_path / "plan.toml")
        await until((tmp_path / "plan.toml").exists)
        assert read_plan(tmp_path / "plan.toml") == replace(plan, title="Q4")
        type_into(form.workload.input_tokens, "1,000")
        click(form.start_button)
        await until(lambda: "thousands separators" in window.banner.text.text())


@on_qt_loop
async def test_repeating_a_race_asks_before_it_replaces_an_edited_plan(serve):
    async with opened(serve(words(0)).lane()) as window:
        window.show_screen(window.bench)
        type_into(window.bench.form.title, "Half done")
        window.show_screen(window.race)
        await race(window)
        repeat = window.race.board.standings.repeat_button
        await until(repeat.isVisible)
        click(repeat)
        question = await dialog_of(window)
        assert question.windowTitle() == "Replace the plan?"
        question.reject()
        await until(lambda: not window.findChildren(type(question)))
        assert window.bench.form.title.text() == "Half done"


@on_qt_loop
async def test_runs_get_their_locations_and_are_compared(serve):
    async with opened(serve(words(0)).lane()) as window:
        await start(window, 1)
        await status(window, "Finished")
        bench = window.bench
        choose(bench.more_button, "Set the location…")
        dialog = await dialog_of(window)
        type_into(dialog.findChild(QLineEdit), "Oslo")
        click(dialog.accept_button)
        await status(window, "Oslo")
        click(bench.new_button)
        click(bench.form.start_button)
        dialog = await dialog_of(window)
        type_into(dialog.location, "Lima")
        click(dialog.accept_button)
        await status(window, "Lima")
        bench.list.selectAll()
        await until(bench.comparison.isVisible)
        page = bench.comparison.details.toPlainText()
        assert all(words in page for words in ("Location", "Oslo", "Lima"))
        click(bench.comparison.summary.table.buttons[0])
        assert bench.comparison.requests.isVisible()
        assert bench.comparison.requests.place_box.count() == 2


@on_qt_loop
async def test_the_plan_follows_the_line_up_until_it_is_edited():
    def lanes_after_racing(window, spec):
        window.show_screen(window.race)
        window.race.session.set_lanes([parse_lane(spec)])
        window.show_screen(window.bench)
        return [lane.lane for lane in window.bench.form.lanes.lanes]

    async with opened() as window:
        assert lanes_after_racing(window, "demo/thinker") == ["demo/thinker"]
        assert lanes_after_racing(window, "demo/staller") == ["demo/staller"]
        type_into(window.bench.form.load.rounds, "7")
        assert lanes_after_racing(window, "demo/sprinter") == ["demo/staller"]
