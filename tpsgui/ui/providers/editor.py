"""One provider's address and key: edit, save and test."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QPushButton, QWidget

from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.providers.keys import KEYRING, MEMORY, clean_key
from tpsgui.providers.model_cache import cache_models
from tpsgui.providers.models import NoModelList, fetch_models
from tpsgui.providers.provider import Provider
from tpsgui.providers.saved import Endpoint
from tpsgui.system.addresses import crosses_network_unencrypted, origin
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background
from tpsgui.text.phrases import counted
from tpsgui.ui.consent import may_send_unencrypted
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import confirm
from tpsgui.ui.kit.layouts import STRETCH, boxed, column, form, row
from tpsgui.ui.kit.widgets import button, label, show_message
from tpsgui.ui.providers.headers import HeadersEditor

NO_KEYRING = (
    "No system keyring took the key, so it is held in memory only and is gone when tpsgui closes."
)


def _about(provider: Provider | None) -> str:
    if provider is None:
        return "Any server that speaks one of these protocols."
    about = f"{provider.protocol.title}. In a terminal, its lanes are {provider.name}/MODEL."
    return f"{about}\n{provider.preset.note}".strip()


class ProviderEditor(QWidget):
    saved = Signal(str)
    removed = Signal()
    lane_wanted = Signal(str)
    connected = Signal(object, str)
    """The provider was saved and its test did not fail. With the outcome in words."""

    def __init__(self, context: Context, provider: Provider | None, brief: bool = False) -> None:
        """With no provider, it makes a new endpoint. `brief` asks only what a first race needs."""
        super().__init__()
        self._context, self._provider = context, provider
        self._warned_of = ""
        self._tasks: list[asyncio.Task[None]] = []
        self._catalog, self._keys = context.racer.catalog, context.racer.keys
        saved = provider.saved if provider else Endpoint()
        preset = provider.preset if provider and provider.is_preset else None

        self.name = QLineEdit(
            provider.title if provider else "", placeholderText="such as Acme Cloud", maxLength=60
        )
        self.protocol = QComboBox()
        for protocol in PROTOCOLS.values():
            self.protocol.addItem(protocol.title, protocol.name)
        self.protocol.setCurrentIndex(max(0, self.protocol.findData(saved.protocol)))
        self.base_url = QLineEdit(saved.base_url, placeholderText="http://localhost:8000/v1")
        self.answers: dict[str, QLineEdit] = {}
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.key.setAccessibleName("API key")
        self.key_env = QLineEdit(saved.key_env, placeholderText="optional, such as MY_API_KEY")
        self.key_source = label(role="muted", wrap=True)
        self.forget_button = self._button("Forget the key", self._forget_key)
        self.headers = HeadersEditor(saved)

        fields: dict[str, QWidget] = {"Name": self.name, "Protocol": self.protocol}
        if provider and preset:
            fields = {}
            self.base_url.setPlaceholderText(provider.base_url or preset.base_url)
            for question in preset.asks:
                example = f"{'optional, ' if question.optional else ''}such as {question.example}"
                hint = provider.answer(question) or example
                answer = QLineEdit(saved.answers.get(question.name, ""), placeholderText=hint)
                fields[question.title] = self.answers[question.name] = answer
        key = boxed(column(row(self.key, self.forget_button), self.key_source, gap=4))
        fields |= {"Base URL": self.base_url, "API key": key}
        needed = dict(fields)
        if preset:  # few keys need a header, so those fields move below the key
            for title in (question.title for question in preset.asks if question.header):
                fields[title] = fields.pop(title)
                del needed[title]
            if (
                provider
                and (provider.needs_key or provider.cloud or not provider.base_url)
                and not preset.address_env
            ):
                del needed["Base URL"]
        else:
            fields["Key variable"] = self.key_env
        fields["Extra headers"] = self.headers

        self.save_button = self._button(
            "Connect" if brief else "Save and test", self._save_and_test, "primary"
        )
        self.lane_button = self._button("Add a lane…", self._add_lane)
        self.remove_button = self._button("Reset" if preset else "Remove", self._remove)
        self.outcome = label(wrap=True)
        self.outcome.hide()
        for field in (self.name, self.base_url, self.key, *self.answers.values()):
            field.returnPressed.connect(self.save_button.click)
        self.key.textChanged.connect(lambda: self._show_key_source())
        self.heading = label(provider.title if provider else "New endpoint", "heading")
        self.about = label(_about(provider), "muted", wrap=True)
        self._others = boxed(row(self.lane_button, STRETCH, self.remove_button))
        if brief:
            self._fold(fields, [fields[title] for title in fields if title not in needed])
        else:
            buttons = row(self.save_button, self._others)
            buttons.setStretch(1, 1)
            self.setLayout(
                column(
                    self.heading, self.about, form(fields), buttons, self.outcome, STRETCH, gap=12
                )
            )
        empty = (each for each in self.answers.values() if each in needed.values())
        self.setFocusProxy(
            self.name
            if provider is None
            else self.key
            if provider.base_url
            else next(empty, self.key)
        )
        self.setMaximumWidth(760)
        self._show_key_source()

    def _fold(self, fields: dict[str, QWidget], rare: list[QWidget]) -> None:
        """Lays the fields out with the rare ones behind a button."""

        def show_rare(shown: bool) -> None:
            for field in rare:
                layout.setRowVisible(field, shown)

        self.more_button = button("More settings", role="quiet")
        self.more_button.setCheckable(True)
        self.more_button.toggled.connect(show_rare)
        actions = column(row(self.save_button, self.more_button, STRETCH), self.outcome)
        self.setLayout(layout := form(fields | {"": boxed(actions)}))
        show_rare(False)

    @property
    def has_changes(self) -> bool:
        typed = self.key.text() or any(self.headers.secret().values())
        if typed or not self._provider:
            return True
        return self._endpoint(self._provider.name) != self._provider.saved

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """The work is cancelled if the editor is discarded."""
        self._tasks.append(self._context.spawn(work))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter has saved the fields, and must not also close a dialog around them."""
        event.setAccepted(event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter))

    def discard(self) -> None:
        for task in self._tasks:
            task.cancel()
        self.hide()
        self.deleteLater()

    def _button(
        self, text: str, work: Callable[[], Awaitable[None]], role: str = ""
    ) -> QPushButton:
        async def run() -> None:
            result.setEnabled(False)
            try:
                await work()
            except UserError as error:
                show_message(self.outcome, str(error), "danger")
            result.setEnabled(True)
            self._show_key_source()

        result = button(text, lambda: self.spawn(run()), role)
        return result

    def _endpoint(self, name: str) -> Endpoint:
        title = self.name.text().strip()
        is_preset = self._provider and self._provider.is_preset
        return Endpoint(
            "" if is_preset else self.protocol.currentData(),
            self.base_url.text().strip(),
            {name: text for name, field in self.answers.items() if (text := field.text().strip())},
            self.key_env.text().strip(),
            self.headers.plain(),
            tuple(self.headers.secret()),
            "" if is_preset or title == name else title,
        )

    async def _add_lane(self) -> None:
        if provider := await self.save() if self.has_changes else self._provider:
            self.lane_wanted.emit(provider.name)

    async def save(self) -> Provider | None:
        """None if the user thought better of it."""
        known = self._provider
        name = known.name if known else self._catalog.name_for(self.name.text().strip())
        provider = self._catalog.checked(name, self._endpoint(name))
        key = clean_key(self.key.text(), provider) if self.key.text() else ""
        has_secret = key or self.headers.secret() or self._keys.source(provider)
        exposed = has_secret and crosses_network_unencrypted(provider.base_url)
        if exposed and not await may_send_unencrypted(
            self, self._context, origin(provider.base_url)
        ):
            return None
        if not key:
            self._check_key_follows(provider)
        kept = await in_background(partial(self._save, provider, key, self.headers.secret()))
        self._provider = provider
        self.heading.setText(provider.title)
        self.name.setText(provider.title)
        self.about.setText(_about(provider))
        self.base_url.setText(provider.saved.base_url)
        self.key.clear()
        self.headers.hide_secrets()
        self._show_key_source()
        self.saved.emit(name)
        if not kept:
            self._context.message.emit(NO_KEYRING)
        return provider

    def _check_key_follows(self, changed: Provider) -> None:
        """Said once. Saving again goes on without a key."""
        before = self._provider
        if before is None or self._warned_of == changed.base_url:
            return
        if self._keys.source(before) in (KEYRING, MEMORY) and not self._keys.source(changed):
            self._warned_of = changed.base_url
            self.key.setFocus()
            raise UserError(
                f"Not saved yet. The key was saved for {origin(before.base_url)} and goes nowhere "
                "else. Paste it for the new address, or save again to do without one."
            )

    async def _save_and_test(self) -> None:
        if (provider := await self.save()) is None:
            return
        prefix = "Saved. "
        show_message(self.outcome, f"{prefix}Testing…")
        try:
            names = await in_background(
                lambda: fetch_models(provider, self._keys.credentials(provider))
            )
        except NoModelList as error:
            show_message(self.outcome, f"{prefix}{error} Check line-up tries the key.")
            self.connected.emit(provider, self.outcome.text())
            return
        except UserError as error:
            raise UserError(f"{prefix}The test failed. {error}") from None
        listed = f"The server answered, and lists {counted(len(names), 'model')}."
        if not provider.preset.offers_models:
            listed = "The server accepted the key."
        if provider.preset.public_models:
            listed += " Its list is public, so only Check line-up or a race can prove the key."
        cache_models(provider, names)
        show_message(self.outcome, prefix + listed, "good")
        self.connected.emit(provider, listed)

    def _save(self, provider: Provider, key: str, secret_headers: dict[str, str]) -> bool:
        """Whether every secret reached the keyring."""
        kept = [self._keys.save_header(provider, n, v) for n, v in secret_headers.items() if v]
        if key:
            kept.append(self._keys.save(provider, key))
        kept.append(self._catalog.save_secrets(provider))
        self._catalog.save(provider)
        return all(kept)

    async def _forget_key(self) -> None:
        if provider := self._provider:
            await in_background(lambda: self._keys.forget_key(provider))
            show_message(self.outcome, "The key was deleted.")
            self.saved.emit(provider.name)

    async def _remove(self) -> None:
        if (provider := self._provider) is None:
            return
        action = "Reset" if provider.is_preset else "Remove"
        question = "Its settings and saved keys are deleted."
        if any(lane.provider == provider.name for lane in self._context.settings.lanes):
            question += " A lane of the race uses it."
        if await confirm(self, f"{action} {provider.title}?", question, action):
            await in_background(lambda: self._keys.forget_all(provider.name))
            self._catalog.remove(provider.name)
            self.removed.emit()

    def _show_key_source(self) -> None:
        provider = self._provider
        source = self._keys.source(provider) if provider else None
        is_saved = source in (KEYRING, MEMORY)
        if self.key.text():
            text = "It goes to the system keyring when you save."
        elif source:
            text = f"In use: the key from {source}."
        elif provider and provider.needs_key:
            text = f"No key yet. Paste one to keep it in the keyring, or set {provider.key_env[0]}."
        else:
            text = "No key is sent. Paste one if the server needs it."
        show_message(self.key_source, text, "warning" if source == MEMORY else "muted")
        self.key.setPlaceholderText("Paste a key to use instead" if source else "Paste a key")
        self.forget_button.setVisible(is_saved)
        self.lane_button.setVisible(provider is not None)
        self.remove_button.setVisible(bool(provider and (is_saved or provider.saved != Endpoint())))
