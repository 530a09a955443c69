"""Changing a saved benchmark's terms: SLO, volume, incumbent, preference and prices."""

from msgspec.structs import replace
from PySide6.QtWidgets import QComboBox, QWidget

from tpsgui.measure.timeline import Price
from tpsgui.model.names import lane_names
from tpsgui.model.results import Results
from tpsgui.model.terms import Terms
from tpsgui.model.terms_check import checked_terms
from tpsgui.text.phrases import shortened
from tpsgui.ui.bench.goals_form import SloForm
from tpsgui.ui.bench.prices_dialog import LanePricesDialog
from tpsgui.ui.kit.inputs import OptionalNumber, with_unit
from tpsgui.ui.kit.layouts import STRETCH, column, form, row
from tpsgui.ui.kit.widgets import label

_NOTE = (
    "The decision follows, and nothing is sent. What was measured stays as it is, and reports say "
    "that the terms were changed."
)


def _own_price(results: Results, lane: int) -> Price | float | None:
    """From the terms or the plan, or else the saved price as the lane's requests were charged."""
    planned = results.terms.applied_to(results.plan).plan_lanes[lane]
    if planned.usd_per_hour is not None:
        return planned.usd_per_hour
    costs = (sample.cost for sample in results.samples if sample.lane == lane)
    charged = (cost.bill.price for cost in costs if cost and cost.bill and cost.source == "own")
    return planned.price or next(charged, None)


class TermsDialog(LanePricesDialog):
    def __init__(self, parent: QWidget, results: Results) -> None:
        names, terms = [shortened(name, 60) for name in lane_names(results)], results.terms
        prices = [(name, _own_price(results, lane)) for lane, name in enumerate(names)]
        super().__init__(parent, "Change the terms", prices, "as it ran")
        self._results = results
        self.slo, self.incumbent, self.prefer = SloForm(), QComboBox(), QComboBox()
        self.slo.set_slo(terms.slo)
        self.monthly_requests = OptionalNumber("Requests a month", "unknown")
        self.monthly_requests.set_number(terms.monthly_requests)
        self.incumbent.addItems(["None of these", *names])
        self.incumbent.setCurrentIndex(0 if terms.incumbent is None else terms.incumbent + 1)
        self.prefer.addItems(["The cheapest that passes", "The fastest that passes"])
        self.prefer.setCurrentIndex(int(terms.prefer == "speed"))
        purchase = {
            "Volume": with_unit(self.monthly_requests, "requests a month"),
            "Vendor today": self.incumbent,
            "Prefer": self.prefer,
        }
        sides = (
            column(label("Service level (SLO)", "strong"), self.slo, STRETCH),
            column(label("Your purchase", "strong"), form(purchase), STRETCH),
        )
        self._is_reset = False
        if results.later_terms:
            self.add_button("Back to the plan's terms", self._reset)
        self.lay_out_with(_NOTE, row(*sides, gap=28))

    def _reset(self) -> None:
        self._is_reset = True
        self.accept()

    def terms(self) -> Terms:
        plan = self._results.plan
        if self._is_reset:
            return Terms.of(plan)
        terms = replace(
            self._results.terms,
            slo=self.slo.slo(),
            monthly_requests=self.monthly_requests.whole_number(),
            incumbent=index - 1 if (index := self.incumbent.currentIndex()) else None,
            prefer="speed" if self.prefer.currentIndex() else "cost",
        )
        for lane, price in self.changed_prices().items():
            terms = terms.with_price(lane, price, plan)
        return checked_terms(terms, plan)

    def check(self) -> None:
        self.terms()
