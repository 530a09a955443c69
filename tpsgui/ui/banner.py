"""Messages that belong to no single lane: a strip for trouble, and a toast for news."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLabel, QWidget

from tpsgui.ui.kit.layouts import Card, row
from tpsgui.ui.kit.widgets import button, label

_MOST_MESSAGES = 3
_NEWS_MS = 4000


class Banner(Card):
    def __init__(self) -> None:
        super().__init__(role="banner")
        self.setAccessibleName("Messages")
        self._messages: list[str] = []
        self.text = label(wrap=True)
        layout = row(self.text, button("Dismiss", self.dismiss, "quiet"))
        layout.setStretch(0, 1)
        self.hold(layout, down_px=6)
        self.hide()

    def add(self, message: str) -> None:
        if message not in self._messages:
            self._messages = [*self._messages, message][-_MOST_MESSAGES:]
        self.text.setText("\n".join(self._messages))
        self.show()

    def dismiss(self) -> None:
        self._messages = []
        self.text.clear()
        self.hide()


class Toast(QLabel):
    """Good news, briefly. It floats, so that nothing moves under the pointer."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", "news")
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._expiry = QTimer(self, singleShot=True, interval=_NEWS_MS)
        self._expiry.timeout.connect(self.hide)
        self.hide()

    def show_news(self, news: str) -> None:
        self.setText(news)
        self.adjustSize()
        room = self.window().size()
        self.move((room.width() - self.width()) // 2, room.height() - self.height() - 70)
        self.raise_()
        self.show()
        self._expiry.start()
