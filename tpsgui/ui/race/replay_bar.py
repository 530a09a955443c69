"""Takes the prompt bar's place while a saved race plays."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QComboBox, QSizePolicy, QSlider, QWidget

from tpsgui.drawing.fonts import font
from tpsgui.drawing.scene import recorded_note
from tpsgui.ui.kit.layouts import GAP_PX, Card, boxed, column, row
from tpsgui.ui.kit.menus import add_shortcut
from tpsgui.ui.kit.widgets import ElidedLabel, button, label
from tpsgui.ui.race.player import Player
from tpsgui.ui.race.start_button import StartButton

_SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
_SLIDER_STEPS = 10_000


class ReplayBar(QWidget):
    moved = Signal()
    close_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._player: Player | None = None
        self._frames = 0
        self.title = ElidedLabel()
        self.title.setFont(font(15))
        self.recorded = ElidedLabel("warning")
        self.back_button = button("‹ Step", lambda: self._step(False), "quiet", "Comma")
        self.forward_button = button("Step ›", lambda: self._step(True), "quiet", "Full stop")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_SLIDER_STEPS)
        self.slider.setSingleStep(_SLIDER_STEPS // 100)
        self.slider.setPageStep(_SLIDER_STEPS // 10)
        self.slider.setAccessibleName("Position in the race")
        self.clock = label()
        self.clock.setFont(font(12, steady_digits=True))
        self.clock.setFixedSize(132, 20)  # or each new reading would lay the whole window out again
        self.clock.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.speed_box = QComboBox()
        self.speed_box.setAccessibleName("Playback speed")
        self.speed_box.setProperty("role", "small")
        self.speed_box.addItems([f"{speed:g}×" for speed in _SPEEDS])
        self.close_button = button("Close the replay", self.close_wanted.emit, "quiet", "Esc")
        self.play_button = StartButton()

        self.slider.valueChanged.connect(self._scrub)
        self.slider.sliderPressed.connect(self._pause)
        self.speed_box.currentIndexChanged.connect(self._change_speed)
        self.play_button.clicked.connect(self._play_or_pause)
        add_shortcut(self, ["Space"], self._play_or_pause)
        add_shortcut(self, [","], self.back_button.click).setAutoRepeat(True)
        add_shortcut(self, ["."], self.forward_button.click).setAutoRepeat(True)
        names = row(self.title, self.recorded, gap=16)
        names.setStretch(0, 1)
        position = boxed(row(self.slider, self.clock))
        position.setBackgroundRole(QPalette.ColorRole.Base)
        position.setAutoFillBackground(True)  # or every widget beneath would repaint in each frame
        controls = (self.back_button, self.forward_button, position, self.speed_box)
        card = Card()
        card.hold(column(names, row(*controls, self.close_button), gap=7), 14, 8)
        self.setLayout(row(card, self.play_button, gap=GAP_PX))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def attach(self, player: Player | None) -> None:
        self._player = player
        if player:
            self.title.setText(player.race.name)
            self.recorded.setText(recorded_note(player.race))
            self.speed_box.setCurrentIndex(_SPEEDS.index(1.0))

    def show_position(self) -> None:
        if player := self._player:
            replay, self._frames = player.replay, self._frames + 1
            if player.running and self._frames % 2 and self.play_button.text() == "Pause":
                return  # 30 times a second will do
            with QSignalBlocker(self.slider):
                self.slider.setValue(
                    round(_SLIDER_STEPS * replay.position_s / (replay.duration_s or 1))
                )
            self.clock.setText(f"{replay.position_s:.3f} of {replay.duration_s:.3f} s")
            self.play_button.show_action("Pause" if player.running else "Play", "Space")

    def _pause(self) -> None:
        if self._player:
            self._player.pause()

    def _play_or_pause(self) -> None:
        if player := self._player:
            (player.pause if player.running else player.play)()
            self.moved.emit()

    def _step(self, forward: bool) -> None:
        if self._player:
            self._player.pause()
            self._player.replay.step(forward)
            self.moved.emit()

    def _scrub(self, value: int) -> None:
        if self._player:
            self._player.replay.seek(self._player.replay.duration_s * (value / _SLIDER_STEPS))
            self.moved.emit()

    def _change_speed(self, index: int) -> None:
        if self._player:
            self._player.speed = _SPEEDS[index]
