"""Tables and sentences as Qt's rich text, for the window and for paper. Words stay text."""

import html
from collections.abc import Iterable

from tpsgui.drawing.theme import Theme
from tpsgui.text.formatting import lane_letter
from tpsgui.text.phrases import printable
from tpsgui.wording.table import TICKS, Heading, Table, TableCell

_LONGEST_UNBROKEN = 24
"""Characters. It holds a range of dollars; a longer phrase would be broken inside a word."""


def escaped(text: str) -> str:
    return html.escape(printable(text)).replace("\n", "<br>")


def style_sheet(theme: Theme, body_pt: float) -> str:
    def size(factor: float) -> str:
        return f"font-size: {body_pt * factor:.2f}pt;"

    return f"""
        body, p, li, td {{ color: {theme.text}; {size(1)} }}
        .title, .title span {{ {size(1.9)} font-weight: 600; margin-top: 2px; }}
        .section {{ {size(1.55)} font-weight: 600; margin-top: 26px; margin-bottom: 0; }}
        .heading {{ {size(1.15)} font-weight: 600; margin-top: 16px; margin-bottom: 2px; }}
        .lead {{ {size(1.12)} color: {theme.muted}; }}
        p {{ margin-top: 4px; margin-bottom: 4px; }}
        ul {{ margin-top: 2px; margin-bottom: 2px; }}
        li {{ margin-bottom: 2px; }}
        th, .note {{ color: {theme.muted}; {size(0.88)} font-weight: 400; }}
        .ruled {{ border-collapse: collapse; }}
        .ruled th, .ruled td {{ padding: 4px 6px; border-bottom: 1px solid {theme.border}; }}
    """


def paragraph(text: str, role: str = "") -> str:
    """The roles are the classes of the style sheet."""
    return f'<p class="{role}">{escaped(text)}</p>' if text else ""


def bullets(title: str, items: Iterable[str]) -> str:
    listed = "".join(f"<li>{escaped(item)}</li>" for item in items)
    return f"{paragraph(title, 'heading')}<ul>{listed}</ul>"


def coloured(text: str, colour: str, strong: bool = True) -> str:
    return f'<span style="color: {colour}; font-weight: {600 if strong else 400}">{text}</span>'


def lane_text(lane: int, name: str, theme: Theme) -> str:
    return f"{coloured(lane_letter(lane), theme.lane(lane))}&nbsp; {name}"


def _cell(cell: TableCell, heading: Heading, theme: Theme) -> str:
    text = escaped(cell.text)
    if heading.is_figure and len(cell.text) <= _LONGEST_UNBROKEN:
        text = text.replace(" ", "&nbsp;")
    if cell.tone:
        text = coloured(text, getattr(theme, cell.tone), cell.tone != "muted")
    if cell.tick:
        mark, tone = TICKS[cell.tick]
        text = f"{coloured(mark, getattr(theme, tone))}&nbsp;{text}"
    if cell.lane is not None:
        text = lane_text(cell.lane, text, theme)
    if cell.note:
        text += f'<br><span class="note">{escaped(cell.note)}</span>'
    figure = ' align="right"' if heading.is_figure else ""
    return f"<td{figure}>{text}</td>"


def _heading(heading: Heading) -> str:
    text = "<br>".join(map(escaped, filter(None, (heading.text, heading.note))))
    return f'<th align="{"right" if heading.is_figure else "left"}" valign="bottom">{text}</th>'


def table_text(table: Table, theme: Theme, titled: bool = True) -> str:
    head = "".join(map(_heading, table.headings))
    rows = (zip(row, table.headings, strict=True) for row in table.rows)
    body = "".join(f"<tr>{''.join(_cell(*each, theme) for each in row)}</tr>" for row in rows)
    return (
        (paragraph(table.title, "heading") if titled else "")
        + f'<table class="ruled" width="100%"><thead><tr>{head}</tr></thead>{body}</table>'
        + paragraph(table.note, "note")
    )
