import json

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from tests.support import chat
from tests.support.racing import until
from tests.support.server import head
from tests.support.window import click, dialog_of, on_qt_loop, opened, pick_file, type_into


@on_qt_loop
async def test_a_file_of_unknown_layout_is_previewed_run_and_priced_afterwards(serve, tmp_path):
    details = {"cached_tokens": 900}
    usage = chat.usage(1, 1000, prompt_tokens_details=details)
    server = serve(head(), chat.chunk("Yes"), chat.chunk(finish="stop"), usage, chat.DONE)
    rows = [{"team": "sales", "ask": f"<b>Question {n}"} for n in range(3)]
    (tmp_path / "odd.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "system.txt").write_text("Be brief.")
    async with opened(server.lane()) as window:
        window.show_screen(window.bench)
        form, view = window.bench.form, window.bench.view
        workload = form.workload
        form.all_settings.setChecked(True)
        workload.kind.setCurrentText("My prompts from a file")
        workload.cache.setCurrentIndex(workload.cache.findData("prefix"))
        click(workload.system_button)
        await pick_file(window, tmp_path / "system.txt")
        await until(workload.system_file.isVisible)
        type_into(workload.file, str(tmp_path / "odd.jsonl"))
        click(workload.preview_button)
        preview = await dialog_of(window)
        await until(lambda: "Which fields" in preview.reader.heading.text())
        assert not preview.accept_button.isEnabled()
        (ask,) = preview.reader.fields.findItems("ask", Qt.MatchFlag.MatchExactly)
        ask.setCheckState(Qt.CheckState.Checked)
        QTest.keyClick(preview.reader.fields, Qt.Key.Key_Return)
        await until(preview.accept_button.isEnabled)
        assert [cells[1] for cells in preview.table.texts()] == [row["ask"] for row in rows]
        assert 'Not used: "team"' in preview.notes.toPlainText()
        shown = preview.case_view.toPlainText()
        assert "Be brief." in shown and "<b>Question 0" in shown
        click(preview.accept_button)
        await until(lambda: form.plan().workload.field == "ask")

        type_into(form.load.rounds, "3")
        click(form.start_button)
        click((await dialog_of(window)).accept_button)
        await until(lambda: "Finished · 3 of 3" in view.status.text())
        assert server.requests[-1].json["messages"][0]["content"] == "Be brief."

        click(view.terms_button)
        prices = await dialog_of(window)
        assert any(each.text() == "A  model" for each in prices.findChildren(QLabel))
        type_into(prices.lanes[0].cached, "1")
        click(prices.accept_button)
        assert "both prices" in prices.problem.text()
        type_into(prices.lanes[0].input, "10")
        type_into(prices.lanes[0].output, "100")
        type_into(prices.monthly_requests, "1000000")
        click(prices.accept_button)
        # $24,000 a year, less the nine tokens of each marker
        await until(lambda: "$22,900" in view.summary.page.text)
        assert "Compared with" not in view.summary.page.text
        assert len(server.requests) == 4
