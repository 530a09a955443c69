"""Before a judge starts: which model, what it will cost, and where the text will go."""

import asyncio

from PySide6.QtWidgets import QWidget

from tpsgui.analysis.ballots import Ballots
from tpsgui.bench.judge_forecast import judge_notes
from tpsgui.judging.judge import Judging, known_judges
from tpsgui.model.plan import PlanLane
from tpsgui.model.results import Results
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError
from tpsgui.text.formatting import DASH, usd
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog
from tpsgui.ui.kit.inputs import OptionalNumber, with_unit
from tpsgui.ui.kit.layouts import STRETCH, form
from tpsgui.ui.kit.widgets import label, show_message
from tpsgui.ui.review.judge_picker import JudgePicker

_HOW = (
    "A model votes on every pair of answers, in both orders. Control pairs test it first, and a "
    "judge that fails them is not used. You can stop it and resume later."
)


def _judges_to_offer(results: Results) -> list[PlanLane]:
    """Not one that failed the controls, since its votes would not count."""
    judges = Ballots(results.votes).judges
    failed = {judge.lane for judge in judges if judge.was_tested and not judge.is_trusted}
    return [each for each in known_judges(results) if each.as_lane().spec not in failed]


class JudgeDialog(Dialog):
    def __init__(
        self, parent: QWidget, context: Context, results: Results, options: Options
    ) -> None:
        super().__init__(parent, "Ask a judge", "Start")
        self.setMinimumSize(620, 360)
        self._context, self._results, self._options = context, results, options
        self.judging: Judging | None = None
        self._preparing: asyncio.Task[None] | None = None
        self.picker = JudgePicker(context, "None chosen")
        self.picker.propose_for(results.plan.plan_lanes, _judges_to_offer(results))
        self.requests, self.cost = label(role="strong"), label(role="strong")
        for fact in (self.requests, self.cost):
            fact.setContentsMargins(0, 6, 0, 0)
        self.cap = OptionalNumber("Spending cap in US dollars", "none", decimals=True)
        self.notes = label(wrap=True)
        fields = {"Judge": self.picker, "Requests": self.requests, "Likely cost": self.cost}
        fields["Spending cap"] = with_unit(self.cap, "USD for this judge")
        heading, how = label("Ask a judge", "heading"), label(_HOW, "faded", wrap=True)
        self.lay_out(heading, how, form(fields), self.notes, STRETCH)
        self.picker.changed.connect(self._prepare_again)
        self.finished.connect(lambda: self._preparing and self._preparing.cancel())
        self.picker.set_judge(self.picker.proposed)

    def check(self) -> None:
        if self.judging is None:
            raise UserError("Choose a judge first.")
        if self.cap.number() == 0:
            raise UserError("A cap must be above 0. Leave it empty for none.")
        self.judging.set_cap(self.cap.number())

    def _prepare_again(self) -> None:
        if self._preparing:
            self._preparing.cancel()
        self.judging, lane = None, self.picker.judge()
        self.accept_button.setEnabled(False)
        self.requests.setText("Counting…" if lane else DASH)
        self.cost.setText(DASH)
        self.problem.hide()
        self.notes.setText("" if lane else "Choose a model that is not in this run.")
        self._preparing = self._context.spawn(self._prepare(lane)) if lane else None

    async def _prepare(self, lane: PlanLane) -> None:
        racer, results = self._context.racer, self._results
        try:
            judging = await Judging.prepare(racer, results.id, lane, self._options)
        except UserError as error:
            self.requests.setText(DASH)
            show_message(self.problem, str(error), "danger")
            return
        self.judging, likely_usd = judging, judging.likely_usd
        is_resumed = judging.left < judging.planned
        left = f"{judging.left:,} left of " if is_resumed else ""
        self.requests.setText(f"{left}{judging.planned:,}")
        free = judging.estimates.lanes[0].why_free
        self.cost.setText(free or ("unknown" if likely_usd is None else usd(likely_usd, True)))
        self.cap.set_number(judging.proposed_cap_usd)
        show_message(self.notes, "\n\n".join(judge_notes(judging.estimates, results.plan)))
        self.accept_button.setText("Resume" if is_resumed else "Start")
        self.accept_button.setEnabled(judging.left > 0)
