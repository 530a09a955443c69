"""A field for any model's name, above the provider's own list, which narrows as you type."""

import asyncio

from PySide6.QtCore import QEvent, QObject, QStringListModel, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QListView, QSizePolicy, QWidget

from tpsgui.providers.model_cache import cache_models, cached_models
from tpsgui.providers.provider import Provider
from tpsgui.system.addresses import crosses_network_unencrypted, origin
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background
from tpsgui.text.phrases import counted
from tpsgui.ui.context import Context
from tpsgui.ui.kit.layouts import column
from tpsgui.ui.kit.widgets import label


class ModelPicker(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._names: list[str] = []
        self._filter = self._status = self._queried = ""
        self._loading: asyncio.Task[None] | None = None
        self.field = QLineEdit(placeholderText="Search, or type any model's name")
        self.field.setAccessibleName("Model")
        self.field.textEdited.connect(self._narrow)
        self.field.installEventFilter(self)
        self._model = QStringListModel(self)
        self.list = QListView(uniformItemSizes=True)
        self.list.setAccessibleName("The provider's models")
        self.list.setProperty("role", "boxed")
        self.list.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setMinimumHeight(70)
        self.list.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.list.setModel(self._model)
        self.list.selectionModel().currentChanged.connect(
            lambda index: self.field.setText(index.data() or self.field.text())
        )
        self.status = label(role="muted", wrap=True)
        self.setLayout(layout := column(self.field, self.list, self.status, gap=5))
        layout.setStretchFactor(self.list, 1)
        self.setFocusProxy(self.field)

    def show_known(self, provider: Provider | None, status: str) -> None:
        """The list as it was last fetched. Nothing is sent."""
        self.stop()
        self._show(cached_models(provider) if provider else [], status)

    def load(self, provider: Provider | None, problem: str = "") -> None:
        self.show_known(provider, problem or "Asking for the model list…")
        if provider:
            self._loading = self._context.spawn(self._load(provider))

    def take_only_model(self) -> None:
        if len(self._names) == 1 and not self.field.text():
            self.field.setText(self._names[0])

    def settle_search(self) -> None:
        """Part of a listed name is more often a search than a model, so it is queried once."""
        text, matches = self.field.text().strip(), self._model.stringList()
        if not matches or text in self._names or text != self._filter.strip() or not text:
            return
        if " " in text:
            if len(matches) > 1:
                raise UserError("Pick one of the models that match.")
            self.field.setText(matches[0])
        elif text != self._queried:
            self._queried = text
            raise UserError(
                f"“{text}” is not listed. Pick a match, or confirm to send it as typed."
            )

    def stop(self) -> None:
        if self._loading:
            self._loading.cancel()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            return QApplication.sendEvent(self.list, event)
        return False

    async def _load(self, provider: Provider) -> None:
        from tpsgui.providers.models import fetch_models  # httpx would slow the launch

        try:
            credentials = await in_background(
                lambda: self._context.racer.keys.credentials(provider)
            )
            allowed = origin(provider.base_url) in self._context.unencrypted_allowed
            if (
                credentials.secrets
                and crosses_network_unencrypted(provider.base_url)
                and not allowed
            ):
                raise UserError("The list was not fetched, as the key would travel unencrypted.")
            names = await in_background(lambda: fetch_models(provider, credentials))
        except UserError as error:
            self._show(self._names, f"{error} You can still type a name.")
        else:
            cache_models(provider, names)
            self._show(names, f"{counted(len(names), 'model')} listed.")
            self.take_only_model()

    def _show(self, names: list[str], status: str) -> None:
        self._names, self._status = names, status
        self._narrow(self._filter if self.field.text() else "")

    def _narrow(self, text: str) -> None:
        self._filter = text
        words = text.lower().split()
        self._model.setStringList([n for n in self._names if all(w in n.lower() for w in words)])
        unlisted = self._names and not self._model.rowCount()
        self.status.setText(
            "No listed model matches. The name is sent as typed." if unlisted else self._status
        )
