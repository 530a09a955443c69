"""A preview of a race's result card, to copy or to save as a picture or a video."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QApplication, QComboBox, QLabel, QWidget

from tpsgui.model.names import timeline_names
from tpsgui.model.round import Round
from tpsgui.reports.race.choices import SHAPES, PictureOptions
from tpsgui.reports.race.frames import Film
from tpsgui.system.errors import UserError
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, choose_file
from tpsgui.ui.kit.layouts import STRETCH, Tabs, row, size_on_screen
from tpsgui.ui.kit.widgets import button, show_message


class PictureDialog(Dialog):
    def __init__(
        self, parent: QWidget, context: Context, record: Round, colours: Sequence[int]
    ) -> None:
        super().__init__(parent, "Share a picture or video", "Save picture…", "Close")
        self.suffix = ".png"
        self.options = PictureOptions()
        self._context, self._record = context, record
        self._colours = tuple(colours) if len(colours) == len(record.lanes) else ()
        self._card = QImage()
        self.preview = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.preview.setAccessibleName("Preview of the result card")
        self.preview.setFixedSize(size_on_screen(self, QSize(800, 600)) - QSize(0, 150))
        self.shapes = Tabs([shape.capitalize() for shape in SHAPES], self._choose_shape)
        self.names = QComboBox()
        self.names.setAccessibleName("Names to show")
        only = (
            f"Name only {title[:40]}"
            for title in timeline_names(record.lanes, with_addresses=False)
        )
        self.names.addItems(["Name every lane", *only])
        self.names.currentIndexChanged.connect(lambda: self._show())
        self.logo_button = button("", lambda: context.spawn(self._switch_logo()))
        self.copy_button = button("Copy picture", self._copy)
        self.add_button("Save video…", partial(self._save_as, ".mp4"))
        self.add_button("Save GIF…", partial(self._save_as, ".gif"))
        choices = row(self.shapes, STRETCH, self.names, self.logo_button, self.copy_button)
        self.lay_out(choices, self.preview)
        self.shapes.choose(list(SHAPES).index(context.settings.shape))
        self._show()

    def check(self) -> None:
        Film(self._record, self.options)

    def _show(self) -> None:
        settings, named = self._context.settings, self.names.currentIndex() - 1
        self.options = PictureOptions(
            settings.shape, settings.logo, named >= 0, named, self._colours
        )
        name = Path(settings.logo).name[:20].replace("&", "&&")
        self.logo_button.setText(f"Remove {name}" if name else "Add your logo…")
        try:
            self._card, problem = Film(self._record, self.options).card(), ""
        except UserError as error:
            self._card, problem = QImage(), str(error)
        show_message(self.problem, problem, "danger")
        self.copy_button.setEnabled(not problem)
        self.copy_button.setText("Copy picture")
        picture, sharpness = QPixmap.fromImage(self._card), self.devicePixelRatioF()
        if not problem:
            picture = picture.scaled(
                self.preview.size() * sharpness,
                Qt.AspectRatioMode.KeepAspectRatio,
                Qt.TransformationMode.SmoothTransformation,
            )
            picture.setDevicePixelRatio(sharpness)
        self.preview.setPixmap(picture)

    def _choose_shape(self, index: int) -> None:
        self._context.change(shape=list(SHAPES)[index])
        self._show()

    async def _switch_logo(self) -> None:
        if self._context.settings.logo:
            self._context.change(logo="")
        elif path := await choose_file(self, "Choose a logo", "Images (*.png *.jpg *.jpeg *.svg)"):
            self._context.change(logo=str(path))
        self._show()

    def _copy(self) -> None:
        QApplication.clipboard().setImage(self._card)
        self.copy_button.setText("Copied")

    def _save_as(self, suffix: str) -> None:
        self.suffix = suffix
        self.accept()
        if self.isVisible():  # it was refused
            self.suffix = ".png"
