"""A strip under the top bar for trouble that belongs to no single lane."""

from PySide6.QtCore import QTimer

from tpsgui.ui.widgets import Card, button, label, row, set_role

_MOST_MESSAGES = 3
_NEWS_MS = 6000


class Banner(Card):
    def __init__(self) -> None:
        super().__init__(role="banner")
        self.setAccessibleName("Messages")
        self._messages: list[str] = []
        self.text = label(wrap=True)
        layout = row(self.text, button("Dismiss", self.dismiss, "quiet"))
        layout.setStretch(0, 1)
        self.hold(layout, down_px=6)
        self._expiry = QTimer(self, singleShot=True, interval=_NEWS_MS)
        self._expiry.timeout.connect(self._show)
        self.hide()

    def add(self, message: str) -> None:
        if message not in self._messages:
            self._messages = [*self._messages, message][-_MOST_MESSAGES:]
        self._show()

    def show_news(self, news: str) -> None:
        self._show(news)
        self._expiry.start()

    def dismiss(self) -> None:
        self._messages = []
        self._show()

    def _show(self, *news: str) -> None:
        self.text.setText("\n".join([*self._messages, *news]))
        set_role(self, "banner" if self._messages else "card")
        self.setVisible(bool(self.text.text()))
