"""Rows of extra HTTP headers. A secret one's value goes to the keyring and is never shown again."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from tpsgui.providers.headers import looks_secret
from tpsgui.providers.saved import Endpoint
from tpsgui.ui.kit.layouts import STRETCH, column, row
from tpsgui.ui.kit.widgets import button


class HeaderRow(QWidget):
    def __init__(self, name: str, value: str, secret: bool) -> None:
        super().__init__()
        self.name = QLineEdit(name, placeholderText="Name")
        self.name.setAccessibleName("Header name")
        self.value = QLineEdit(value, placeholderText="saved" if secret else "Value")
        self.value.setAccessibleName("Header value")
        self.secret = QCheckBox("Secret")
        self.remove_button = button("Remove", role="quiet")
        self.secret.toggled.connect(self._conceal)
        self.secret.setChecked(secret)
        self.name.textChanged.connect(self._insist_on_secret)
        self._insist_on_secret()
        self.setLayout(row(self.name, self.value, self.secret, self.remove_button))

    def _conceal(self, secret: bool) -> None:
        self.value.setEchoMode(QLineEdit.EchoMode.Password if secret else QLineEdit.EchoMode.Normal)

    def _insist_on_secret(self) -> None:
        """A header named like a key must not end up in a file."""
        insist = looks_secret(self.name.text())
        self.secret.setChecked(insist or self.secret.isChecked())
        self.secret.setEnabled(not insist)


class HeadersEditor(QWidget):
    def __init__(self, saved: Endpoint) -> None:
        super().__init__()
        self.rows: list[HeaderRow] = []
        self._layout = column(row(button("+ Add a header", self.add_row, "quiet"), STRETCH), gap=5)
        self.setLayout(self._layout)
        for name, value in saved.headers.items():
            self.add_row(name, value)
        for name in saved.secret_headers:
            self.add_row(name, secret=True)

    def add_row(self, name: str = "", value: str = "", secret: bool = False) -> None:
        line = HeaderRow(name, value, secret)
        line.remove_button.clicked.connect(lambda: self._remove(line))
        self._layout.insertWidget(len(self.rows), line)
        self.rows.append(line)

    def plain(self) -> dict[str, str]:
        return self._values(secret=False)

    def secret(self) -> dict[str, str]:
        """An empty value means the saved one."""
        return self._values(secret=True)

    def hide_secrets(self) -> None:
        for line in self.rows:
            if line.secret.isChecked():
                line.value.clear()
                line.value.setPlaceholderText("saved")

    def _values(self, secret: bool) -> dict[str, str]:
        lines = (line for line in self.rows if line.secret.isChecked() == secret)
        pairs = ((line.name.text().strip(), line.value.text().strip()) for line in lines)
        return {name: value for name, value in pairs if name or value}

    def _remove(self, line: HeaderRow) -> None:
        self.rows.remove(line)
        line.deleteLater()
