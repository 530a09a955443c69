import threading

from tests.support.chat import reply
from tests.support.racing import until
from tests.support.window import click, dialog_of, on_qt_loop, opened, type_into
from tpsgui.model.plan import Plan, Slo
from tpsgui.ui.bench.load_form import RATE, LoadForm


def test_the_form_gives_back_each_kind_of_load(qtbot):
    qtbot.addWidget(form := LoadForm())
    for load in (
        {"concurrency": [1, 8], "rounds": 5},
        {"rate": [0.5, 12], "arrivals": "constant", "duration_s": 7.5},
        {"rate": "search", "max_rate": 30},
        {"arrivals": "trace"},
    ):
        form.set_plan(Plan(["a/b"], **load))
        assert form.applied_to(Plan(["a/b"], rate=99)) == Plan(["a/b"], **load)


@on_qt_loop
async def test_a_lane_that_stops_answering_shows_on_the_live_tab(serve):
    answering = threading.Event()
    server = serve(answering, reply("Hello"))
    async with opened(server.lane()) as window:
        window.show_screen(window.bench)
        form, view = window.bench.form, window.bench.view
        form.warmup.setValue(0)
        form.slo.set_slo(Slo(first_answer_s=0.1))
        form.load.kind.setCurrentIndex(RATE)
        type_into(form.load.rate, "10")
        type_into(form.load.duration, "0.5")
        click(form.start_button)
        click((await dialog_of(window)).accept_button)
        await until(lambda: "Buckling" in view.live.accessibleDescription())
        await until(view.live.isVisible)
        window.repaint()
        answering.set()
        await until(lambda: "Finished · 5 requests" in view.status.text())
        assert "The highest rate held" in view.details.toPlainText() and not view.live.isVisible()
