"""Adding lanes by model: type its name, see who serves it, and add every host that is ready."""

import asyncio
from collections.abc import Collection, Coroutine, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from tpsgui.measure.timeline import Lane, Price
from tpsgui.providers.hosts import Hosts
from tpsgui.providers.model_search import LONGEST_QUERY, HostedModel
from tpsgui.providers.offers import Offer
from tpsgui.store.history import History
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_LANES
from tpsgui.system.threads import in_background
from tpsgui.text.phrases import counted, listed
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, accepted
from tpsgui.ui.kit.layouts import STRETCH, Card, column, row, size_on_screen
from tpsgui.ui.kit.menus import without_mnemonic
from tpsgui.ui.kit.widgets import ElidedLabel, button, label, show_message, tooltip
from tpsgui.ui.lanes.dialog import LaneDialog
from tpsgui.ui.lanes.host_table import HostTable
from tpsgui.ui.providers.editor import NO_KEYRING
from tpsgui.ui.providers.key_import import IMPORT_KEYS, import_keys
from tpsgui.wording.hosts import last_race, readiness

_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
_CHIPS = 3
_CHIP_MARGINS_PX = 120  # around its title: the padding, the gap and the count of hosts


def _last_races(history: History) -> dict[str, str]:
    """By lane's spec."""
    summaries = sorted(history.leaderboard(), key=lambda each: each.last_at)
    latest = {f"{each.provider}/{each.model}": each.key for each in summaries if each.n}
    points = {spec: history.trend(key)[-1] for spec, key in latest.items()}
    return {
        spec: last_race(point.standard_tokens_per_s, point.standard_is_estimate, point.at)
        for spec, point in points.items()
        if point.standard_tokens_per_s
    }


class HostsDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        context: Context,
        kept: Sequence[Lane],
        draft: Lane,
        prices: dict[str, Price] | None = None,
    ) -> None:
        """`kept` are the lanes that the new ones will follow. The rest is for a `LaneDialog`."""
        super().__init__(parent, "Add lanes", "Add lanes")
        self.lanes: list[Lane] = []
        """The result."""
        self.entered_price: Price | None = None
        """Of the last lane, if it was chosen by provider."""
        self._prices = prices
        self.hosts: Hosts | None = None
        self._context, self._kept, self._draft = context, kept, draft
        self._found: list[HostedModel] = []
        self._offers: list[Offer] = []
        self._picked_title = ""
        self._ticks: dict[str, bool] = {}
        """By spec, where the user overruled the usual choice."""
        self._raced: dict[str, str] = {}
        self._tasks: list[asyncio.Task[None]] = []
        self._arrange()
        self.search.textChanged.connect(self._query_changed)
        self.search.installEventFilter(self)
        self.table.ticked.connect(self._tick)
        self.table.key_entered.connect(lambda name, key: self._spawn(self._save_keys({name: key})))
        self.table.set_up_wanted.connect(lambda name: self._spawn(self._by_provider(name)))
        self.finished.connect(self._cancel_tasks)
        self.setAcceptDrops(True)
        self._spawn(self._load())

    def _arrange(self) -> None:
        self.search = QLineEdit(maxLength=LONGEST_QUERY)
        self.search.setPlaceholderText("Type a model, such as gpt-oss-120b or llama 3.3 70b")
        self.search.setAccessibleName("Model")
        self.search.setProperty("role", "large")
        self.search.setAcceptDrops(False)
        self.chips = [button("", partial(self._pick_chip, n), "chip") for n in range(_CHIPS)]
        for chip in self.chips:
            chip.setCheckable(True)
            chip.hide()
        self.heading, self.summary = ElidedLabel("heading"), ElidedLabel("faded")
        self.summary.setText("Loading the price list…")
        self.table = HostTable()
        self.note = label(role="good", wrap=True)
        self.note.hide()
        self.import_button = button(IMPORT_KEYS, lambda: self._spawn(self._import_keys()))
        self.server_button = button(
            "Add your own server…", lambda: self._spawn(self._by_provider(new_endpoint=True))
        )
        self.provider_button = button(
            "Choose by provider…",
            lambda: self._spawn(self._by_provider()),
            tip="One lane with its own settings, a local server, or a simulated lane",
        )
        card = Card()
        card.hold(column(column(self.heading, self.summary, gap=2), self.table), 18, 14)
        card.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.lay_out(
            self.search,
            row(*self.chips, STRETCH),
            card,
            self.note,
            left_buttons=(self.import_button, self.server_button, self.provider_button),
        )
        self.resize(size_on_screen(self, QSize(1100, 640)))
        self.search.setFocus()

    @property
    def model(self) -> HostedModel | None:
        picked = (each for each in self._found if each.title == self._picked_title)
        return next(picked, self._found[0] if self._found else None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """From the search field, the arrows step through the models that match."""
        is_press = isinstance(event, QKeyEvent) and event.type() is QEvent.Type.KeyPress
        step = _STEPS.get(event.key(), 0) if isinstance(event, QKeyEvent) and is_press else 0
        if step and self.model:
            self._pick(max(0, min(self._found.index(self.model) + step, len(self._found) - 1)))
        return bool(step)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self._spawn(self._import_keys(Path(event.mimeData().urls()[0].toLocalFile())))

    def accept(self) -> None:
        """Keys that were pasted and not yet saved are saved first."""

        async def save_first() -> None:
            await self._save_keys(typed)
            Dialog.accept(self)

        if typed := {name: f.text() for name, f in self.table.key_fields.items() if f.text()}:
            self._spawn(save_first())
        else:
            super().accept()

    def check(self) -> None:
        if self.lanes:
            return
        ticked, ready = self._ticked(), self.hosts.ready if self.hosts else set()
        if not ticked and self._already_added():
            raise UserError("These hosts are lanes already. Tick one to add it again.")
        if not ticked:
            raise UserError("No host is ticked. Paste a key, import yours, or choose by provider.")
        keyless = (
            o.provider for o in ticked if o.provider.key_env and o.provider.name not in ready
        )
        if titles := listed(dict.fromkeys(provider.title for provider in keyless)):
            raise UserError(f"Set up or untick {titles}.")
        if len(self._kept) + len(ticked) > MAX_LANES:
            over = len(self._kept) + len(ticked) - MAX_LANES
            raise UserError(f"A race takes at most {MAX_LANES} lanes. Untick {over}.")
        self.lanes = [offer.lane for offer in ticked]

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        async def run() -> None:
            try:
                await work
            except UserError as error:
                show_message(self.problem, str(error), "danger")

        task = self._context.spawn(run())
        task.add_done_callback(lambda _: work.close())  # it may be cancelled before it starts
        self._tasks.append(task)

    def _cancel_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _load(self) -> None:
        racer = self._context.racer
        self.hosts = await in_background(lambda: Hosts(racer.catalog, racer.keys, racer.prices))
        self._refresh()
        self._raced = await in_background(lambda: _last_races(racer.history))
        self._show()

    def _refresh(self, only: Collection[str] | None = None) -> None:
        if hosts := self.hosts:
            hosts.reload()
            self._spawn(hosts.refresh(self._show, only, self._context.unencrypted_allowed))
            self._show()

    async def _import_keys(self, path: Path | None = None) -> None:
        if outcome := await import_keys(self, self._context, path):
            show_message(self.note, outcome, "good")
            self.problem.hide()
            self._refresh()
        self.search.setFocus()

    async def _save_keys(self, pasted: dict[str, str]) -> None:
        racer = self._context.racer
        for name, key in pasted.items():
            if not await in_background(partial(racer.keys.save, racer.catalog.get(name), key)):
                show_message(self.note, NO_KEYRING, "warning")
            if field := self.table.key_fields.get(name):
                field.clear()
        self.problem.hide()
        self.search.setFocus()
        self._refresh(only=pasted)

    async def _by_provider(self, name: str = "", new_endpoint: bool = False) -> None:
        model = next((each.model for each in self._offers if each.provider.name == name), "")
        draft = Lane(name, model) if name else self._draft
        dialog = LaneDialog(self, self._context, draft, True, self._prices)
        if new_endpoint:
            dialog.add_endpoint()
        if not await accepted(dialog):
            self._refresh()  # a key or an endpoint may have been saved all the same
            return
        lane, self.entered_price = dialog.lane(), dialog.options.prices.price()
        self._refresh(only=())
        # Hosts that were on offer come along only with another host of the same model.
        joins = self.model and self.search.text() and self.model.distance(lane.model) == 0
        others = [o.lane for o in self._ticked() if joins and o.provider.name != lane.provider]
        self.lanes = [*others, lane][-(MAX_LANES - len(self._kept)) :]
        Dialog.accept(self)

    def _query_changed(self) -> None:
        self._picked_title = ""
        self.problem.hide()
        self._show()

    @property
    def _first_chip(self) -> int:
        return self._found.index(self.model) // _CHIPS * _CHIPS if self.model else 0

    def _pick_chip(self, number: int) -> None:
        self._pick(self._first_chip + number)

    def _pick(self, index: int) -> None:
        self._picked_title = self._found[index].title
        self._show()

    def _tick(self, spec: str, is_ticked: bool) -> None:
        self._ticks[spec] = is_ticked
        self._picked_title = self.model.title if self.model else ""
        self._show_ticks()

    def _already_added(self) -> list[str]:
        present = {lane.spec for lane in self._kept}
        return [offer.provider.title for offer in self._offers if offer.lane.spec in present]

    def _ticked(self) -> list[Offer]:
        if not (self.hosts and self.model):
            return []
        ready, present = self.hosts.ready, {lane.spec for lane in self._kept}
        usual = [
            offer
            for offer in self.model.best_offers(self.search.text())
            if offer.provider.name in ready and offer.lane.spec not in present
        ]
        return [each for each in self._offers if self._ticks.get(each.lane.spec, each in usual)]

    def _show(self) -> None:
        if (hosts := self.hosts) is None:
            return
        query, ready = self.search.text().strip(), hosts.ready
        self._found = hosts.search(query)
        model, shown = self.model, self._found[self._first_chip :]
        self._show_chips(shown[:_CHIPS], model)
        best = model.best_offers(query) if model else []
        self._offers = sorted(
            model.offers if model else [],
            key=lambda offer: (
                offer.provider.name not in ready,
                offer not in best,
                not offer.provider.base_url,
            ),
        )
        self.heading.setText(model.title if model else "No known host serves that model")
        self.summary.setText(self._summary(hosts, model))
        self.table.show_offers(self._offers, hosts, self._raced)
        self._show_ticks()

    def _show_chips(self, models: Sequence[HostedModel], picked: HostedModel | None) -> None:
        """Names differ in the middle, so short ones lend their room to long ones."""
        metrics = self.chips[0].fontMetrics()
        room_px = self.width() - len(models) * _CHIP_MARGINS_PX
        by_length = sorted(zip(self.chips, models, strict=False), key=lambda c: len(c[1].title))
        for done, (chip, model) in enumerate(by_length):
            share_px = room_px // (len(models) - done)
            title = metrics.elidedText(model.title, Qt.TextElideMode.ElideMiddle, share_px)
            room_px -= metrics.horizontalAdvance(title)
            chip.setText(without_mnemonic(f"{title} · {counted(len(model.hosts), 'host')}"))
            chip.setToolTip(tooltip(model.title))
            chip.setChecked(model is picked)
        for number, chip in enumerate(self.chips):
            chip.setVisible(number < len(models))

    def _summary(self, hosts: Hosts, model: HostedModel | None) -> str:
        if model:
            said = [readiness(len(model.hosts & hosts.ready), len(model.hosts - hosts.ready))]
        else:
            said = ["Check the spelling, or choose by provider to send any name."]
        unlisted = hosts.problems.keys() - (model.hosts if model else set())
        if added := self._already_added():
            said.append(f"Already added: {listed(dict.fromkeys(added))}.")
        for words, names in (("Still asking", hosts.waiting), ("No model list from", unlisted)):
            if names:
                said.append(f"{words} {listed(sorted(hosts.providers[n].title for n in names))}.")
        return " ".join(said)

    def _show_ticks(self) -> None:
        ticked = self._ticked()
        numbers = {offer.lane.spec: len(self._kept) + n for n, offer in enumerate(ticked)}
        self.table.show_ticks(numbers, self._context.theme)
        self.accept_button.setText(f"Add {counted(len(ticked), 'lane')}" if ticked else "Add lanes")
