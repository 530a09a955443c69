import json
from contextlib import closing

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from tests.support.racing import until
from tests.support.server import response
from tests.support.window import click, dialog_of, on_qt_loop, opened, type_into
from tpsgui.bench.estimates import set_up
from tpsgui.bench.forecast import forecast_of
from tpsgui.measure.timeline import Price
from tpsgui.model.plan import Plan, PlanLane, Slo
from tpsgui.providers.saved import Endpoint
from tpsgui.run.services import Services
from tpsgui.run.setup import Options
from tpsgui.ui.bench.purchase_bar import _lack
from tpsgui.ui.bench.questions import Question
from tpsgui.ui.dropped_logs import dropped_logs


def files(*paths):
    source = QMimeData()
    source.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    return source


def drop(window, source):
    nothing = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, source, *nothing))


@pytest.mark.parametrize(
    ("name", "on_window", "on_prompt"),
    [("day.jsonl.2", True, True), ("day.CSV", True, False), ("cat.png", False, False)],
)
def test_which_drops_are_logs(name, on_window, on_prompt):
    source = files(f"/logs/{name}")
    assert (bool(dropped_logs(source)), bool(dropped_logs(source, True))) == (on_window, on_prompt)


@on_qt_loop
async def test_a_dropped_log_proposes_the_purchase(tmp_path):
    rows = (
        {
            "timestamp": 1_790_000_000 + n * (0.5 if n < 120 else 5),
            "model": "gpt-4o-2024-08-06",
            "messages": [{"role": "user", "content": f"Question {n}"}],
        }
        for n in range(400)
    )
    (log := tmp_path / "day.jsonl").write_text('ut"}]}\n' + "\n".join(map(json.dumps, rows)))
    prices = {"input_usd_per_million": 1, "output_usd_per_million": 2}
    lanes = [PlanLane(f"openai-chat/{m}@http://127.0.0.1:9/v1", **prices) for m in ("x", "gpt-4o")]
    async with opened() as window:
        window.show_screen(bench := window.bench)
        bench.form.lanes.set_lanes(lanes)
        window.show_screen(window.race)
        drop(window, files(log))
        view, bar = bench.traffic, bench.traffic.bar
        await until(lambda: "never over $" in bar.forecast.text())
        assert view.isVisible() and view.headline.text().startswith("400 requests, over")
        assert "1 row was left out" in view.omissions.text()
        assert bar.incumbent.currentText() == "gpt-4o, which made this log"
        plan = bar.plan()
        assert (plan.rate, plan.duration_s, plan.slo) == (2, 75, Slo(first_answer_s=2))
        assert plan.prefer == "cost" and plan.monthly_requests > 400
        assert [lane.incumbent for lane in plan.plan_lanes] == [False, True]
        assert "Sends 150 requests to each of 2 vendors" in bar.forecast.text()
        assert view.panels[1].view.chart.series

        click(view.left_out_button)
        click((await dialog_of(window)).accept_button)
        type_into(bar.rate, "10")
        assert bar.plan().duration_s == 60
        click(bar.settings_button)
        await until(bench.form.isVisible)
        assert bench.form.plan() == bar.plan()


@on_qt_loop
async def test_the_simulated_log_needs_no_key():
    async with opened() as window:
        window.show_screen(bench := window.bench)
        click(bench.form.questions.cards[Question.BUY])
        click(bench.traffic.sample_button)
        await until(lambda: bench.traffic.bar.forecast.text().endswith("all simulated."))
        click(bench.traffic.bar.start_button)
        assert (await dialog_of(window)).cap.number() > 0


@on_qt_loop
async def test_a_local_server_needs_a_price_and_saved_prices_are_shown(tmp_path, serve):
    (log := tmp_path / "day.jsonl").write_text('{"prompt": "Hello"}\n')
    lanes = [PlanLane("mine/own"), PlanLane("mine/priced")]
    async with opened() as window:
        racer, endpoint = window.context.racer, Endpoint("openai-chat", serve(response(404)).url)
        racer.catalog.save(racer.catalog.checked("mine", endpoint))
        racer.prices.set(lanes[1].as_lane(), Price(3, 12, 0.3))
        window.show_screen(bench := window.bench)
        bench.form.lanes.set_lanes(lanes)
        click(bench.form.lanes.prices_button)
        dialog = await dialog_of(window)
        assert [each.price() for each in dialog.lanes] == [None, Price(3, 12, 0.3)]
        dialog.reject()
        drop(window, files(log))
        await until(lambda: bench.traffic.bar.forecast.text().endswith("a price for mine/own."))
        (bar := bench.traffic.bar).lanes.pop(0)
        type_into(bar.rate, "5")
        await until(lambda: bar.forecast.text().endswith("must answer 30 different requests."))
        assert bar.forecast.text().startswith("Sends the log again and again (300 requests)")


async def test_a_lane_without_a_price_is_named_once():
    plan = Plan(["openai-chat/m@http://127.0.0.1:9/v1", "ollama/x"])
    with closing(Services(print)) as services:
        forecast = forecast_of(await set_up(services, plan, Options()))
    assert _lack(forecast) == "Set a price for openai-chat/m@http://127.0.0.1:9/v1 and ollama/x."
