"""A lane's own settings. Whatever is left empty is not sent."""

import json

from msgspec.structs import replace
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from tpsgui.measure.timeline import Lane, Price
from tpsgui.providers.provider import Provider
from tpsgui.run.extra_json import parse_extra
from tpsgui.ui.kit.inputs import OptionalNumber
from tpsgui.ui.kit.layouts import boxed, column, form, row
from tpsgui.ui.kit.widgets import tooltip
from tpsgui.ui.lanes.price_fields import PriceFields


class LaneOptions(QWidget):
    def __init__(self, lane: Lane, price: Price | None) -> None:
        super().__init__()
        self.label_field = QLineEdit(lane.label, placeholderText="the model's name", maxLength=80)
        self.note = QLineEdit(lane.note, placeholderText="for reports: region, quantisation")
        self.note.setMaxLength(200)
        self.effort = QComboBox()
        self.effort.addItem(lane.effort, lane.effort)
        self.upstream = QLineEdit(lane.upstream, placeholderText="any; or one, such as groq")
        self.max_tokens = OptionalNumber("Token limit", "as for all lanes")
        self.max_tokens.set_number(lane.max_tokens)
        self.temperature = OptionalNumber("Temperature", "as for all lanes", decimals=True)
        self.temperature.set_number(lane.temperature)
        self.prices = prices = PriceFields(price)
        self._prices = boxed(
            column(row(prices.input, prices.output), row(prices.cached, prices.cache_write))
        )
        self._prices.setToolTip(
            tooltip(
                "Your own price, for every lane of this model and upstream. "
                "Without one, the provider's reported cost or its list price is used. "
                "Cached input and cache writes are charged as input unless you price them."
            )
        )
        self.extra = QPlainTextEdit(placeholderText='{"top_p": 0.9}', tabChangesFocus=True)
        self.extra.setPlainText(json.dumps(lane.extra, ensure_ascii=False) if lane.extra else "")
        self.extra.setFixedHeight(62)
        self._form = form(
            {
                "Label": self.label_field,
                "Note": self.note,
                "Reasoning": self.effort,
                "Upstream": self.upstream,
                "Token limit": self.max_tokens,
                "Temperature": self.temperature,
                "USD per million": self._prices,
                "Extra JSON": self.extra,
            }
        )
        self.setLayout(self._form)
        self.setFixedWidth(380)

    def offer(self, provider: Provider | None) -> None:
        """Show what this provider can use. None is the demo."""
        chosen = self.effort.currentData()
        self.effort.clear()
        self.effort.addItem("The model's default", "")
        for effort in dict.fromkeys(
            filter(None, (*(provider.efforts if provider else ()), chosen))
        ):
            self.effort.addItem("Thinking off" if effort == "off" else f"Effort: {effort}", effort)
        self.effort.setCurrentIndex(self.effort.findData(chosen))
        self._form.setRowVisible(self.upstream, bool(provider and provider.can_pin_upstream))
        for field in (self.effort, self.temperature, self._prices, self.extra):
            self._form.setRowVisible(field, provider is not None)

    def applied_to(self, lane: Lane) -> Lane:
        return replace(
            lane,
            label=self.label_field.text().strip(),
            note=self.note.text().strip(),
            effort="" if self.effort.isHidden() else self.effort.currentData(),
            upstream="" if self.upstream.isHidden() else self.upstream.text().strip(),
            max_tokens=self.max_tokens.whole_number(),
            temperature=None if self.temperature.isHidden() else self.temperature.number(),
            extra={} if self.extra.isHidden() else parse_extra(self.extra.toPlainText()),
        )
