"""What a plan holds its lanes to: the service level, and checks on the answers."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from tpsgui.model.plan import Checks, Slo
from tpsgui.model.presets import SLOS
from tpsgui.ui.kit.inputs import OptionalNumber, with_unit
from tpsgui.ui.kit.layouts import form

_NONE, _CUSTOM = "None", "Custom"
_LIMITS = {
    "first_answer_s": ("First answer", "s or less"),
    "ttft_s": ("First token", "s or less"),
    "total_s": ("Whole reply", "s or less"),
    "tokens_per_s": ("Speed", "standard tokens/s or more"),
}


class SloForm(QWidget):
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
        self.setLayout(
            form(
                {
                    "Preset": self.preset,
                    **fields,
                    "Met by": with_unit(self.attainment, "% of requests"),
                }
            )
        )
        self.preset.textActivated.connect(
            lambda title: self.set_slo(self.slo() if title == _CUSTOM else SLOS.get(title))
        )
        for field in (*self.limits.values(), self.attainment):
            field.textEdited.connect(self._name_preset)

    def slo(self) -> Slo | None:
        limits = {
            name: n for name, field in self.limits.items() if (n := field.number()) is not None
        }
        percent = self.attainment.number()
        return (
            Slo(**limits, attainment=(95 if percent is None else percent) / 100) if limits else None
        )

    def set_slo(self, slo: Slo | None) -> None:
        for name, field in self.limits.items():
            field.set_number(getattr(slo, name, None))
        self.attainment.set_number(100 * slo.attainment if slo else None)
        self._name_preset()

    def _name_preset(self) -> None:
        slo = self.slo()
        titles = (title for title, preset in SLOS.items() if preset == slo)
        self.preset.setCurrentText(next(titles, _CUSTOM) if slo else _NONE)


class ChecksForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.contains = QLineEdit(placeholderText="any text")
        self.pattern = QLineEdit(placeholderText="a regular expression")
        self.min_characters = OptionalNumber("Least length in characters", "any")
        self.valid_json = QCheckBox("Is valid JSON")
        self.setLayout(
            form(
                {
                    "Contains": self.contains,
                    "Matches": self.pattern,
                    "Length": with_unit(self.min_characters, "characters or more"),
                    "": self.valid_json,
                }
            )
        )

    def checks(self) -> Checks | None:
        checks = Checks(
            self.contains.text(),
            self.pattern.text(),
            self.valid_json.isChecked(),
            self.min_characters.whole_number() or 0,
        )
        return None if checks == Checks() else checks

    def set_checks(self, checks: Checks | None) -> None:
        checks = checks or Checks()
        self.contains.setText(checks.contains)
        self.pattern.setText(checks.pattern)
        self.min_characters.set_number(checks.min_characters or None)
        self.valid_json.setChecked(checks.valid_json)
