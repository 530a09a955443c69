from pathlib import Path

from msgspec.structs import replace

from tests.support.racing import until
from tests.support.window import choose, click, dialog_of, on_qt_loop, opened, pick_file, type_into
from tpsgui.measure.timeline import Price
from tpsgui.model.plan import Checks, Plan, PlanLane, Slo, Workload
from tpsgui.model.plan_file import read_plan
from tpsgui.model.presets import SLOS
from tpsgui.ui.bench.questions import Question

SAMPLE_PLAN = Path(__file__).parents[2] / "docs" / "sample-plan.toml"


@on_qt_loop
async def test_each_question_asks_for_little_and_makes_its_plan(tmp_path):
    async with opened() as window:
        window.show_screen(window.bench)
        form = window.bench.form
        cards, fastest = form.questions.cards, form.plan()
        assert not form.slo.isVisible() and not form.workload.temperature.isVisible()

        click(cards[Question.PEAK])
        assert form.load.rate.isVisible()
        type_into(form.load.rate, "12")
        assert form.plan() == replace(fastest, rate=12, slo=SLOS["Chat"], prefer="cost")

        click(cards[Question.SOUND])
        assert form.plan() == replace(fastest, workload=Workload(suite="vendor-check"))

        click(cards[Question.BUY])
        click(window.bench.traffic.back_button)
        type_into(form.workload.file, log := str(tmp_path / "log.jsonl"))
        type_into(form.monthly_requests, "5000")
        assert form.load.rate.isVisible()
        bought = replace(fastest, rate=12, slo=SLOS["Chat"], prefer="cost", monthly_requests=5000)
        assert form.plan() == replace(bought, workload=Workload(prompts=log))
        form.all_settings.setChecked(True)
        assert form.workload.temperature.isVisible()
        assert form.plan() == replace(bought, workload=Workload(prompts=log))

        form.workload.file.clear()
        click(cards[Question.FASTEST])
        assert form.plan() == replace(fastest, monthly_requests=5000)


@on_qt_loop
async def test_a_loaded_plan_keeps_and_shows_its_keys():
    base = Plan([PlanLane("demo/sprinter")], slo=Slo(total_s=3, attainment=0.999))
    checked = replace(
        base, workload=Workload(suite="vendor-check"), checks=Checks(min_correct=0.57)
    )
    async with opened() as window:
        window.show_screen(window.bench)
        form = window.bench.form
        for plan in (read_plan(SAMPLE_PLAN), base, replace(base, prefer="speed"), checked):
            form.set_plan(plan)
            assert form.plan() == plan
            assert form.checks.isVisible() == bool(plan.checks) and form.slo.isVisible()


@on_qt_loop
async def test_an_slo_proposes_cost_and_prices_are_set_from_the_lanes():
    async with opened() as window:
        window.show_screen(window.bench)
        form = window.bench.form
        type_into(form.slo.limits["total_s"], "4")
        assert form.plan().prefer == "cost"
        click(form.lanes.prices_button)
        dialog = await dialog_of(window)
        type_into(dialog.lanes[0].input, "0.5")
        type_into(dialog.lanes[0].output, "2")
        click(dialog.accept_button)
        await until(lambda: "$0.50" in form.lanes.list.item(0, 2).text())
        assert form.plan().plan_lanes[0].price == Price(0.5, 2)


@on_qt_loop
async def test_a_rerun_shows_dated_changes_and_a_run_is_regraded(tmp_path):
    cases = tmp_path / "cases.csv"
    cases.write_text(
        "prompt,expected\n" + "".join(f"What is {n} + 1?,{n + 1}\n" for n in range(12))
    )
    async with opened() as window:
        window.show_screen(window.bench)
        bench = window.bench
        for runs, percent in enumerate((100, 0), 1):
            lane = PlanLane(f"demo/sprinter:ttft=0,tps=5000,right={percent}", "Acme")
            click(bench.new_button)
            bench.form.set_plan(Plan([lane], rounds=12, workload=Workload(prompts=str(cases))))
            click(bench.form.start_button)
            click((await dialog_of(window)).accept_button)
            await until(lambda n=runs: [r.state for r in bench.list.runs] == ["complete"] * n)
            await until(lambda: bench.view.isVisible() and "Finished" in bench.view.status.text())
        bench.list.selectAll()
        await until(bench.changes.isVisible)
        page = bench.changes.page.toPlainText()
        assert "Acme (simulated) got worse: right answers went from 100% to 0%." in page
        assert "Right answers\n100%\n0%\nWorse" in page
        click(bench.changes.locations_button)
        await until(bench.comparison.isVisible)
        click(bench.changes_button)
        await until(bench.changes.isVisible)

        bench.list.clearSelection()
        bench.list.setCurrentRow(0)
        await until(bench.view.isVisible)
        news = []
        bench._context.news.connect(news.append)
        cases.write_text("prompt,expected\nWhat is 3 + 1?,14\n")
        choose(bench.more_button, "Regrade from a file…")
        await pick_file(window, cases)
        await until(lambda: news == ["Changed 1 expected answer and 1 grade."])
