"""A strip under the top bar for trouble that belongs to no single lane."""

from tpsgui.ui.widgets import Card, button, label, row

_MOST_MESSAGES = 3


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
        self.hide()
