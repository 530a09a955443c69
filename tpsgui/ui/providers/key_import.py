"""Importing keys from a `.env` file."""

from pathlib import Path

from PySide6.QtCore import QDir
from PySide6.QtWidgets import QCheckBox, QFileDialog, QGridLayout, QWidget

from tpsgui.providers.env_file import EnvFile, FoundKey, read_env_file
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, accepted
from tpsgui.ui.kit.layouts import scrolling
from tpsgui.ui.kit.menus import without_mnemonic
from tpsgui.ui.kit.widgets import label
from tpsgui.wording.hosts import found_key, imported

IMPORT_KEYS = "Import keys from a .env file…"
_MOST_SKIPPED = 4


class _Review(Dialog):
    def __init__(self, parent: QWidget, file: EnvFile) -> None:
        super().__init__(parent, "Import keys", "Import")
        self._boxes: dict[QCheckBox, FoundKey] = {}
        grid = QGridLayout()
        grid.setSpacing(12)
        for line, found in enumerate(file.found):
            box = QCheckBox(without_mnemonic(found.provider.title))
            box.setChecked(True)
            self._boxes[box] = found
            grid.addWidget(box, line, 0)
            grid.addWidget(
                label(found_key(found), "warning" if found.replaces_key else "muted"), line, 1
            )
        grid.setColumnStretch(1, 1)
        note = "Each goes to the system keyring, and is sent only to the address shown."
        self.lay_out(label("Keys in the file", "strong"), label(note), scrolling(grid))
        self.accept_button.setFocus()

    @property
    def chosen(self) -> list[FoundKey]:
        return [found for box, found in self._boxes.items() if box.isChecked()]

    def check(self) -> None:
        if not self.chosen:
            raise UserError("Tick at least one provider.")


async def _choose_env_file(parent: QWidget) -> Path | None:
    dialog = QFileDialog(parent, "Import keys from a .env file")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setFilter(dialog.filter() | QDir.Filter.Hidden)  # as a name that starts with a dot is
    return Path(dialog.selectedFiles()[0]) if await accepted(dialog) else None


async def import_keys(parent: QWidget, context: Context, path: Path | None = None) -> str:
    """What was done, or nothing if cancelled. It asks first about new addresses and old keys."""
    if not (path := path or await _choose_env_file(parent)):
        return ""
    catalog, keys = context.racer.catalog, context.racer.keys
    file = read_env_file(path, catalog, keys)
    chosen = file.found
    if any(found.is_new_address or found.replaces_key for found in chosen):
        review = _Review(parent, file)
        if not await accepted(review):
            return ""
        chosen = review.chosen
    kept = await in_background(lambda: [found.save(catalog, keys) for found in chosen])
    notes = [imported(chosen), *file.skipped[:_MOST_SKIPPED]]
    if len(file.skipped) > _MOST_SKIPPED:
        notes.append(f"{len(file.skipped) - _MOST_SKIPPED} more were skipped.")
    if not all(kept):
        notes.insert(1, "No system keyring took them, so they last until tpsgui closes.")
    return " ".join(notes)
