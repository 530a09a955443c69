"""Choosing who votes on the answers: people, or a judge model."""

from collections.abc import Sequence

from msgspec.structs import asdict, replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from tpsgui.measure.timeline import Lane
from tpsgui.model.plan import PlanLane
from tpsgui.providers.provider import DEMO
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import accepted
from tpsgui.ui.lanes.dialog import LaneDialog

SIMULATED_JUDGE = PlanLane(f"{DEMO}/judge")


class JudgePicker(QComboBox):
    changed = Signal()

    def __init__(self, context: Context, no_judge: str = "People, in a blind review") -> None:
        super().__init__()
        self.setAccessibleName("Answers are judged by")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(26)
        self._context, self._no_judge = context, no_judge
        self._judge: PlanLane | None = None
        self._offered: list[PlanLane] = []
        self._raced_providers: set[str] = set()
        self.activated.connect(self._chosen)
        self._list()

    def judge(self) -> PlanLane | None:
        return self._judge

    def set_judge(self, judge: PlanLane | None) -> None:
        self._judge = judge
        self._list()
        self.changed.emit()

    def propose_for(self, raced: Sequence[PlanLane], known: Sequence[PlanLane] = ()) -> None:
        """Judges favour their own model, so those of the line-up must be from outside the run."""
        lanes = [each.as_lane() for each in raced]
        models = {lane.model for lane in lanes}
        self._raced_providers = {lane.provider for lane in lanes}
        line_up = self._context.settings.lanes
        outside = [lane for lane in line_up if lane.provider != DEMO and lane.model not in models]
        is_simulated = bool(lanes) and all(lane.provider == DEMO for lane in lanes)
        self._offered = [*known, *([SIMULATED_JUDGE] if is_simulated else [])]
        self._offered += map(PlanLane.of, outside)
        self._list()

    @property
    def proposed(self) -> PlanLane | None:
        return next(iter(self._offered), None)

    @property
    def _choices(self) -> list[PlanLane | None]:
        lanes = [*self._offered, *filter(None, [self._judge])]
        return [None, *{lane.lane: lane for lane in lanes}.values()]

    def _list(self) -> None:
        def title(lane: PlanLane | None) -> str:
            if lane is None:
                return self._no_judge
            return "A simulated judge" if lane == SIMULATED_JUDGE else lane.label or lane.lane

        self.clear()
        self.addItems([*map(title, self._choices), "Choose a model…"])
        self.setCurrentIndex(self._choices.index(self._judge))

    def _chosen(self, index: int) -> None:
        if index < len(self._choices):
            self.set_judge(self._choices[index])
        else:
            self._list()
            self._context.spawn(self._choose_model())

    async def _choose_model(self) -> None:
        judge, providers = self._judge, self._context.racer.catalog.all()
        first = next(name for name in providers if name not in self._raced_providers)
        draft = judge.as_lane() if judge and judge != SIMULATED_JUDGE else Lane(first, "")
        prices = {draft.price_key: judge.price} if judge and judge.price else {}
        dialog = LaneDialog(self, self._context, draft, False, prices)
        dialog.setWindowTitle("Choose a judge")
        if await accepted(dialog):
            lane, price = PlanLane.of(dialog.lane()), dialog.options.prices.price()
            self.set_judge(replace(lane, **asdict(price)) if price else lane)
