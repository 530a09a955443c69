"""Qt's widgets in a theme's colours."""

from pathlib import Path
from string import Template

from PySide6.QtGui import QColor, QPalette

from tpsgui.drawing.theme import Theme
from tpsgui.system.paths import resource


def stylesheet(theme: Theme) -> str:
    template = Template(resource("style.qss").read_text(encoding="utf-8"))
    return template.substitute(vars(theme), icons=Path(str(resource("icons"))).as_posix())


def palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    result = QPalette(QColor(theme.raised), QColor(theme.page))
    colours = {
        theme.text: (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        theme.card: (role.Base, role.AlternateBase, role.ToolTipBase),
        theme.muted: (role.PlaceholderText,),
        theme.accent: (role.Highlight, role.Accent),
        theme.lane(0): (role.Link,),
        "white": (role.HighlightedText,),
    }
    for colour, roles in colours.items():
        for each in roles:
            result.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        result.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.muted))
    return result
