"""What the search for local servers found."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from tpsgui.providers.discovery import LocalServer
from tpsgui.ui.kit.dialogs import Dialog
from tpsgui.ui.kit.layouts import STRETCH, row
from tpsgui.ui.kit.widgets import button, label


class LocalServersDialog(Dialog):
    def __init__(self, parent: QWidget, servers: Sequence[LocalServer]) -> None:
        super().__init__(parent, "Local servers", "Close", reject="")
        self.chosen = ""
        lines = []
        for server in servers:
            line = row(label(str(server), "muted" if server.models is None else "good"), STRETCH)
            if server.models is not None:
                line.addWidget(button("Add a lane…", partial(self._choose, server.provider.name)))
            lines.append(line)
        advice = "For a server on another port, change its base URL or add an endpoint."
        self.lay_out(label("Servers on this computer", "strong"), *lines, label(advice, "muted"))

    def _choose(self, provider: str) -> None:
        self.chosen = provider
        self.accept()
