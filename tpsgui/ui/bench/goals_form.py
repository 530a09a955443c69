"""What a plan holds its lanes to: the service level, and checks on the answers."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from tpsgui.model.plan import Checks, Slo
from tpsgui.model.presets import SLOS
from tpsgui.system.errors import UserError
from tpsgui.ui.context import Context
from tpsgui.ui.kit.inputs import OptionalNumber, with_unit
from tpsgui.ui.kit.layouts import form
from tpsgui.ui.review.judge_picker import JudgePicker

_NONE, _CUSTOM = "None", "Custom"
_LIMITS = {
    "first_answer_s": ("First answer", "s or less"),
    "ttft_s": ("First token", "s or less"),
    "total_s": ("Whole reply", "s or less"),
    "tokens_per_s": ("Speed", "standard tokens/s or more"),
}


class SloForm(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.preset = QComboBox()
        self.preset.addItems([_NONE, *SLOS, _CUSTOM])
        self.limits = {
            name: OptionalNumber(title, "any", decimals=True)
            for name, (title, _) in _LIMITS.items()
        }
        self.attainment = OptionalNumber("Share of requests that must meet it", "95", decimals=True)
        fields = {
            title: with_unit(self.limits[name], unit) for name, (title, unit) in _LIMITS.items()
        }
        self._met_by = with_unit(self.attainment, "% of requests")
        self._form = form({"Preset": self.preset, **fields, "Met by": self._met_by})
        self._limit_rows = list(zip(self.limits.values(), fields.values(), strict=True))
        self._shows_all = True
        self.setLayout(self._form)
        self.preset.textActivated.connect(self._choose_preset)
        for field in (*self.limits.values(), self.attainment):
            field.textEdited.connect(self._name_preset)
            field.textEdited.connect(self.edited)

    def show_all(self, everything: bool) -> None:
        """Otherwise a preset shows only the limits that it sets."""
        self._shows_all = everything
        everything = everything or self.preset.currentText() not in SLOS
        for field, line in self._limit_rows:
            self._form.setRowVisible(line, everything or bool(field.text()))
        self._form.setRowVisible(self._met_by, everything)

    def _choose_preset(self, title: str) -> None:
        if title != _CUSTOM:
            self.set_slo(SLOS.get(title))
        self.show_all(self._shows_all)
        self.edited.emit()

    def slo(self) -> Slo | None:
        limits = {
            name: n for name, field in self.limits.items() if (n := field.number()) is not None
        }
        percent = self.attainment.number()
        return (
            Slo(**limits, attainment=round((95 if percent is None else percent) / 100, 8))
            if limits
            else None
        )

    def set_slo(self, slo: Slo | None) -> None:
        for name, field in self.limits.items():
            field.set_number(getattr(slo, name, None))
        self.attainment.set_number(100 * slo.attainment if slo else None)
        self._name_preset()
        self.show_all(self._shows_all)

    def _name_preset(self) -> None:
        slo = self.slo()
        titles = (title for title, preset in SLOS.items() if preset == slo)
        self.preset.setCurrentText(next(titles, _CUSTOM) if slo else _NONE)


class ChecksForm(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.judge = JudgePicker(context)
        self.margin = OptionalNumber("Most loss accepted", f"{100 * Checks().margin:g}", True)
        self.contains = QLineEdit(placeholderText="any text")
        self.pattern = QLineEdit(placeholderText="a regular expression")
        self.min_characters = OptionalNumber("Least length in characters", "any")
        self.min_correct = OptionalNumber("Least share of right answers", "any", decimals=True)
        self.valid_json = QCheckBox("Is valid JSON")
        self.setLayout(
            form(
                {
                    "Judged by": self.judge,
                    "Most loss": with_unit(self.margin, "more losses than wins in 100 cases"),
                    "Right answers": with_unit(self.min_correct, "% of cases or more"),
                    "Contains": self.contains,
                    "Matches": self.pattern,
                    "Length": with_unit(self.min_characters, "characters or more"),
                    "": self.valid_json,
                }
            )
        )

    @property
    def is_set(self) -> bool:
        fields = (self.margin, self.min_correct, self.contains, self.pattern, self.min_characters)
        is_chosen = self.valid_json.isChecked() or self.judge.judge() is not None
        return is_chosen or any(field.text() for field in fields)

    def checks(self) -> Checks | None:
        percent = self.min_correct.number()
        if percent is not None and percent > 100:
            raise UserError("Right answers: give a share of at most 100%.")
        if (margin := self.margin.number()) is not None and not 0 < margin < 100:
            raise UserError("Most loss: give a number between 0 and 100.")
        checks = Checks(
            self.contains.text(),
            self.pattern.text(),
            self.valid_json.isChecked(),
            self.min_characters.whole_number() or 0,
            round(percent / 100, 8) if percent else None,
            self.judge.judge(),
            round(margin / 100, 8) if margin else Checks().margin,
        )
        return None if checks == Checks() else checks

    def set_checks(self, checks: Checks | None) -> None:
        checks = checks or Checks()
        self.judge.set_judge(checks.judge_lane)
        self.margin.set_number(None if checks.margin == Checks().margin else 100 * checks.margin)
        self.min_correct.set_number(checks.min_correct and 100 * checks.min_correct)
        self.contains.setText(checks.contains)
        self.pattern.setText(checks.pattern)
        self.min_characters.set_number(checks.min_characters or None)
        self.valid_json.setChecked(checks.valid_json)
