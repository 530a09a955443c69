"""A plan's load: a number of workers, a rate, a search for capacity, or a trace."""

import re
from typing import cast

from msgspec.structs import replace
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from tpsgui.model.plan import (
    DEFAULT_MAX_RATE,
    DEFAULT_ROUNDS,
    MAX_CONCURRENCY,
    ROUNDS_WITH_SLO_AND_FEW_WORKERS,
    ArrivalPattern,
    Plan,
)
from tpsgui.system.errors import UserError
from tpsgui.ui.kit.inputs import NumberList, OptionalNumber, with_unit
from tpsgui.ui.kit.layouts import form
from tpsgui.ui.kit.widgets import tooltip

WORKERS, RATE, SEARCH = range(3)
_KINDS = ("A number of requests at once", "A rate of arrivals", "Search for the highest rate")
_ARRIVALS = {
    "poisson": "At random, like real users",
    "constant": "Evenly spaced",
    "trace": "At the times in the prompt file",
}


class LoadForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.kind, self.arrivals = QComboBox(), QComboBox()
        self.kind.addItems(_KINDS)
        for key, title in _ARRIVALS.items():
            self.arrivals.addItem(title, key)
        rounds_hint = f"{DEFAULT_ROUNDS}, or up to {ROUNDS_WITH_SLO_AND_FEW_WORKERS} with an SLO"
        self.rounds = OptionalNumber("Rounds", rounds_hint)
        self.concurrency = NumberList("Concurrency", "1, or a sweep: 1, 8, 64")
        self.concurrency.setToolTip(
            tooltip(f"Requests in flight for each lane, up to {MAX_CONCURRENCY:,}.")
        )
        self.rate = QLineEdit(placeholderText="your peak, or steps up to it: 4, 8, 12")
        self.max_rate = OptionalNumber("Highest rate", str(DEFAULT_MAX_RATE), decimals=True)
        self.duration = OptionalNumber("Seconds in each stage", "automatic", decimals=True)
        rows: dict[str, tuple[QWidget, tuple[int, ...]]] = {
            "Load": (self.kind, (WORKERS, RATE, SEARCH)),
            "Concurrency": (self.concurrency, (WORKERS,)),
            "Rounds": (self.rounds, (WORKERS,)),
            "Requests/s": (self.rate, (RATE,)),
            "Up to": (with_unit(self.max_rate, "requests a second"), (SEARCH,)),
            "Arrivals": (self.arrivals, (RATE, SEARCH)),
            "Each stage": (with_unit(self.duration, "seconds"), (RATE, SEARCH)),
        }
        self._rows = list(rows.values())
        self._layout = form({title: field for title, (field, _) in rows.items()})
        self.setLayout(self._layout)
        self._shows_all = True
        self.kind.currentIndexChanged.connect(self._show_fields)
        self._show_fields()

    @property
    def is_set(self) -> bool:
        """Whether it asks for more than the usual rounds of one request at a time."""
        given = self.rounds.text() or self.concurrency.text()
        return self.kind.currentIndex() != WORKERS or bool(given)

    def show_all(self, everything: bool) -> None:
        """Otherwise the arrivals show only if they are not the usual ones."""
        self._shows_all = everything
        self._show_fields()

    def _show_fields(self) -> None:
        for field, kinds in self._rows:
            wanted = self._shows_all or field is not self.arrivals or self.arrivals.currentIndex()
            self._layout.setRowVisible(field, bool(wanted) and self.kind.currentIndex() in kinds)

    def _rates(self) -> float | list[float] | None:
        """A comma inside a number could be a decimal point, so only one before a space divides."""
        words = re.split(r"[,;]?\s+|;", self.rate.text().strip(" ,;"))
        if words == [""] and self.arrivals.currentData() == "trace":
            return None
        if not all(re.fullmatch(r"\d*\.?\d+", word) for word in words):
            raise UserError("Requests/s: give a number such as 0.5, or several such as 4, 8, 12.")
        return [*map(float, words)] if words[1:] else float(words[0])

    def applied_to(self, plan: Plan) -> Plan:
        kind = self.kind.currentIndex()
        plan = replace(plan, rate=None, arrivals="poisson", duration_s=None, max_rate=None)
        if kind == WORKERS:
            concurrency = self.concurrency.value() or 1
            return replace(plan, concurrency=concurrency, rounds=self.rounds.whole_number())
        return replace(
            plan,
            concurrency=1,
            rounds=None,
            rate="search" if kind == SEARCH else self._rates(),
            arrivals=cast(ArrivalPattern, self.arrivals.currentData()),
            duration_s=self.duration.number(),
            max_rate=self.max_rate.number() if kind == SEARCH else None,
        )

    def set_plan(self, plan: Plan) -> None:
        kind = RATE if plan.rate or plan.arrivals == "trace" else WORKERS
        self.kind.setCurrentIndex(SEARCH if plan.rate == "search" else kind)
        self.rounds.set_number(plan.rounds)
        self.concurrency.set_value(None if plan.concurrency == 1 else plan.concurrency)
        given = plan.rate if isinstance(plan.rate, list) else [plan.rate]
        self.rate.setText(", ".join(f"{n:.12g}" for n in given if isinstance(n, int | float)))
        self.arrivals.setCurrentIndex(self.arrivals.findData(plan.arrivals))
        self.duration.set_number(plan.duration_s)
        self.max_rate.set_number(plan.max_rate)
