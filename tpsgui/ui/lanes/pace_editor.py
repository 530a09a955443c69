"""The type and pace of a simulated lane."""

from msgspec.structs import replace
from PySide6.QtWidgets import QComboBox, QWidget

from tpsgui.demo.pace import model_with_pace, pace_of, script
from tpsgui.ui.kit.inputs import spin_box
from tpsgui.ui.kit.layouts import column, form
from tpsgui.ui.kit.widgets import label


class PaceEditor(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.type_box = QComboBox()
        for name, demo_type in script().types.items():
            self.type_box.addItem(demo_type.title, name)
        self.ttft_ms = spin_box(0, 0, 60_000, " ms")
        self.tokens_per_s = spin_box(1, 1, 5000, " tokens/s")
        self.reasoning_tokens = spin_box(0, 0, 100_000, " tokens")
        self.stall_ms = spin_box(0, 0, 600_000, " ms")
        self.answer_tokens = spin_box(0, 0, 200_000, " tokens")
        self.answer_tokens.setSpecialValueText("the whole sample answer")
        boxes = {
            "First token after": self.ttft_ms,
            "Speed": self.tokens_per_s,
            "Thinks for": self.reasoning_tokens,
            "Stalls for": self.stall_ms,
            "Answer length": self.answer_tokens,
        }
        note = label("A simulated lane: a server on this computer keeps this pace.", "muted")
        self.setLayout(column(form({"Type": self.type_box, **boxes}), note))
        self.type_box.activated.connect(lambda: self.set_model(self.type_box.currentData()))
        self.set_model(self.type_box.currentData())

    def model(self) -> str:
        pace = replace(
            self._pace,  # what has no box, such as the size of chunks, stays
            ttft_ms=self.ttft_ms.value(),
            tokens_per_s=self.tokens_per_s.value(),
            reasoning_tokens=self.reasoning_tokens.value(),
            stall_ms=self.stall_ms.value(),
            answer_tokens=self.answer_tokens.value(),
        )
        return model_with_pace(self.type_box.currentData(), pace)

    def set_model(self, model: str) -> None:
        self._pace = pace = pace_of(model)
        self.type_box.setCurrentIndex(self.type_box.findData(model.partition(":")[0]))
        self.ttft_ms.setValue(pace.ttft_ms)
        self.tokens_per_s.setValue(pace.tokens_per_s)
        self.reasoning_tokens.setValue(pace.reasoning_tokens)
        self.stall_ms.setValue(pace.stall_ms)
        self.answer_tokens.setValue(pace.answer_tokens)
