"""Asks the user what a tool returns, when a lane calls one that has no fixed result."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from tpsgui.measure.timeline import ToolCall
from tpsgui.model.names import timeline_names
from tpsgui.run.race import Race
from tpsgui.text.phrases import printable, shortened
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, accepted
from tpsgui.ui.kit.menus import add_shortcut
from tpsgui.ui.kit.widgets import label
from tpsgui.ui.race.request.fields import text_box
from tpsgui.wording.call_text import indented_json


class ResultDialog(Dialog):
    def __init__(self, parent: QWidget, lane_name: str, call: ToolCall) -> None:
        super().__init__(parent, "Type a tool's result", "Send the result", "End this lane")
        self.setMinimumWidth(560)
        arguments = text_box("Arguments", indented_json(call.arguments_json), code=True)
        arguments.setReadOnly(True)
        arguments.setFixedHeight(96)
        self.field: QPlainTextEdit = text_box("Result", "", "What the tool returns")
        self.field.setFixedHeight(96)
        note = (
            "The lane's clock is stopped while you type. "
            "Any lane that makes the same call gets the same result."
        )
        title = f"{lane_name} calls {shortened(printable(call.name), 60)}"
        self.lay_out(label(title, "strong"), arguments, self.field, label(note, "muted", wrap=True))
        add_shortcut(self, ["Ctrl+Return", "Ctrl+Enter"], self.accept)
        self.field.setFocus()


def ask_for_results(parent: QWidget, context: Context, race: Race) -> None:
    """For as long as the race runs, one question at a time."""
    asking = False

    async def ask() -> None:
        nonlocal asking
        try:
            while calls := race.unanswered_calls():
                lane, call = calls[0]
                names = timeline_names([each.timeline for each in race.lanes])
                dialog = ResultDialog(parent, names[race.lanes.index(lane)], call)
                if await accepted(dialog):
                    race.give_result(call, dialog.field.toPlainText())
                else:
                    race.stop(lane)
        finally:
            asking = False

    def on_result_needed() -> None:
        nonlocal asking
        if not asking:
            asking = True
            context.spawn(ask())

    race.on_result_needed = on_result_needed
