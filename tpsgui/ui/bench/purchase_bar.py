"""The few terms of a purchase, and what running it would send and cost."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from tpsgui.bench.forecast import Forecast, forecast
from tpsgui.bench.proposal import at_rate, maker_of, with_incumbent
from tpsgui.cases.log import RequestLog
from tpsgui.measure.timeline import Lane
from tpsgui.model.plan import Checks, Plan, PlanLane, Slo
from tpsgui.model.plan_file import checked
from tpsgui.prompts.traffic import Logged
from tpsgui.providers.provider import DEMO
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError
from tpsgui.text.formatting import rough_duration, usd
from tpsgui.text.phrases import counted, listed, shortened
from tpsgui.ui.bench.lane_list import LaneList, planned_names
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, accepted
from tpsgui.ui.kit.inputs import OptionalNumber
from tpsgui.ui.kit.layouts import STRETCH, Card, boxed, column, row
from tpsgui.ui.kit.widgets import button, label, show_message, tooltip
from tpsgui.ui.review.judge_picker import JudgePicker

_TYPING_S = 0.3
_FEWEST_TO_PASS = 30
"""Even if every vote is a tie."""


def _titled(title: str, field: QWidget, unit: QWidget | None = None) -> QWidget:
    line = row(field, unit, gap=6) if unit else row(field)
    return boxed(column(label(title, "muted"), line, gap=4))


def _sample_of(expected: Forecast) -> list[Logged]:
    setup = expected.estimates.setup
    return [case.logged for case in setup.cases if case.logged]


def _without_price(expected: Forecast) -> list[str]:
    """A server of the buyer's own is free to try, but without a price it cannot be compared."""
    estimates = expected.estimates
    lanes = zip(
        estimates.setup.plan.plan_lanes, estimates.setup.targets, estimates.lanes, strict=True
    )
    unpriced = (
        target.label
        for planned, target, found in lanes
        if not (found.price or target.simulated) and planned.usd_per_hour is None
    )
    return list(dict.fromkeys([*unpriced, *(estimates.judge.unpriced if estimates.judge else [])]))


def _lack(expected: Forecast) -> str:
    """What would keep the run from recommending anybody."""
    if unpriced := _without_price(expected):
        return f"Set a price for {listed(unpriced)}."
    cases = expected.estimates.setup.cases
    if len(cases) < _FEWEST_TO_PASS and all(case.expected is None for case in cases):
        return f"To be recommended, a vendor must answer {_FEWEST_TO_PASS} different requests."
    return ""


def _forecast_text(expected: Forecast) -> str:
    plan, sample = expected.estimates.setup.plan, _sample_of(expected)
    sent = counted(expected.requests // len(plan.lanes), "request")
    if len(sample) < expected.requests // len(plan.lanes):
        sent = f"the log again and again ({sent})"
    elif (conversations := len({each.conversation for each in sample})) < len(sample):
        sent = f"{counted(conversations, 'conversation')} ({sent})"
    vendors = f"each of {len(plan.lanes)} vendors" if plan.lanes[1:] else "one vendor"
    takes = f"About {rough_duration(expected.duration_s)}"
    if lack := _lack(expected):
        return f"Sends {sent} to {vendors}. {takes}. {lack}"
    if expected.likely_usd and expected.proposed_cap_usd:
        takes += f" and {usd(expected.likely_usd)}; never over {usd(expected.proposed_cap_usd)}"
    is_simulated = all(lane.as_lane().provider == DEMO for lane in plan.plan_lanes)
    return f"Sends {sent} to {vendors}. {takes}{', all simulated' if is_simulated else ''}."


class PurchaseBar(Card):
    sample_drawn = Signal(list)
    """With the input tokens of each request that would be sent."""

    def __init__(
        self,
        context: Context,
        race_lanes: Callable[[], Sequence[Lane]],
        options: Callable[[], Options],
    ) -> None:
        super().__init__(role="well")
        self._context, self._race_lanes, self._options = context, race_lanes, options
        self._log: RequestLog | None = None
        self._proposed = Plan([])
        self.lanes: list[PlanLane] = []
        self._forecasting: asyncio.Task[None] | None = None
        self.vendors_button = button("", lambda: context.spawn(self._edit_vendors()))
        self.incumbent = QComboBox(minimumContentsLength=14)
        self.incumbent.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.incumbent.setAccessibleName("Your vendor today")
        self.first_answer_s = OptionalNumber("Seconds to the first answer", "any", decimals=True)
        self.rate = OptionalNumber("Requests a second at the peak", "", decimals=True)
        self.monthly_requests = OptionalNumber("Requests a month", "unknown")
        self.judge = JudgePicker(context)
        self.judge.setMinimumContentsLength(14)
        self.judge.changed.connect(self._forecast_soon)
        self._attainment = label(role="muted")
        self.forecast = label(wrap=True)
        self.settings_button = button("All settings")
        self.start_button = button("Start…", role="primary")
        widths_px: dict[QLineEdit, int] = {self.first_answer_s: 52, self.rate: 60}
        for field, width_px in (widths_px | {self.monthly_requests: 100}).items():
            field.setFixedWidth(width_px)
            field.textEdited.connect(self._forecast_soon)
        self.incumbent.activated.connect(self._choose_incumbent)
        terms = row(
            _titled("Vendors and prices", self.vendors_button),
            incumbent := _titled("Your vendor today", self.incumbent),
            _titled("Answers must start within", self.first_answer_s, self._attainment),
            _titled("At a peak of", self.rate, label("a second", "muted")),
            _titled("Requests a month", self.monthly_requests),
            judge := _titled("Answers are judged by", self.judge),
            gap=16,
        )
        terms.setStretchFactor(incumbent, 5)
        terms.setStretchFactor(judge, 4)
        actions = row(self.forecast, self.settings_button, self.start_button)
        actions.setStretch(0, 1)
        self.hold(column(terms, actions, gap=10), 14, 10)

    def propose(self, plan: Plan, log: RequestLog) -> None:
        self._proposed, self._log = plan, log
        slo = plan.slo or Slo()
        self.first_answer_s.set_number(slo.first_answer_s)
        self._attainment.setText(f"s, for {slo.attainment:.0%}")
        self.rate.set_number(plan.rate if isinstance(plan.rate, float | int) else None)
        self.monthly_requests.set_number(plan.monthly_requests)
        self.judge.set_judge(plan.checks.judge_lane if plan.checks else None)
        self._show_lanes(plan.plan_lanes)

    def plan(self) -> Plan:
        plan, rate = self._proposed, self.rate.number()
        if not self.lanes:
            raise UserError("Add the vendors to compare.")
        if not (rate and self._log):
            raise UserError("Give the requests a second at your peak.")
        slo = replace(plan.slo or Slo(), first_answer_s=self.first_answer_s.number())
        checks = replace(plan.checks or Checks(), judge=self.judge.judge())
        plan = replace(
            plan if rate == plan.rate else at_rate(plan, self._log, rate),
            lanes=[*self.lanes],
            checks=None if checks == Checks() else checks,
            slo=None if slo == Slo(attainment=slo.attainment) else slo,
            monthly_requests=self.monthly_requests.whole_number(),
        )
        return checked(plan)

    def _show_lanes(self, lanes: Sequence[PlanLane]) -> None:
        self.lanes = list(lanes)
        names = planned_names(lanes, self._context.racer.catalog)
        maker = maker_of(self._log, lanes) if self._log else None
        self.vendors_button.setText(f"{counted(len(lanes), 'vendor')}…")
        self.vendors_button.setToolTip(tooltip("\n".join(names)))
        self.judge.propose_for(lanes)
        self.incumbent.clear()
        self.incumbent.addItem("None of these")
        for at, name in enumerate(names):
            made = ", which made this log" if at == maker else ""
            self.incumbent.addItem(shortened(name, 40) + made)
            if lanes[at].incumbent:
                self.incumbent.setCurrentIndex(at + 1)
        self._forecast_soon()

    def _choose_incumbent(self, index: int) -> None:
        self.lanes = with_incumbent(self.lanes, index - 1)
        self._forecast_soon()

    async def _edit_vendors(self) -> None:
        lanes = LaneList(self._context, self._race_lanes)
        lanes.set_lanes(self.lanes)
        dialog = Dialog(self, "Vendors and prices", "Use these")
        dialog.setMinimumWidth(820)
        dialog.lay_out(label("Vendors and prices", "heading"), lanes, STRETCH)
        if await accepted(dialog):
            self._show_lanes(lanes.lanes)

    def _forecast_soon(self) -> None:
        if self._forecasting:
            self._forecasting.cancel()
        self._forecasting = self._context.spawn(self._forecast())

    async def _forecast(self) -> None:
        show = partial(show_message, self.forecast)
        show("Working out the cost…", "muted")
        await asyncio.sleep(_TYPING_S)
        try:
            expected = await forecast(self._context.racer, self.plan(), self._options())
        except UserError as error:
            show(str(error), "danger")
        else:
            show(_forecast_text(expected), "warning" if _lack(expected) else "")
            self.sample_drawn.emit([each.input_tokens for each in _sample_of(expected)])
