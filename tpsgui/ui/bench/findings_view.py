"""A benchmark's tables and caveats, as a page of text."""

from collections.abc import Iterable, Sequence
from html import escape

from PySide6.QtWidgets import QTextBrowser

from tpsgui.bench.analysis.slo import SPOILED_TITLE, STATUS_TITLES
from tpsgui.bench.analysis.table_parts import Table
from tpsgui.drawing.theme import Theme
from tpsgui.text.formatting import lane_letter


def _table(table: Table, theme: Theme) -> str:
    sides = ["right" if title.startswith(">") else "left" for title in table.columns]
    colours = (theme.good, theme.danger, theme.warning)
    outcomes = dict(zip(STATUS_TITLES.values(), colours, strict=True))
    outcomes[SPOILED_TITLE] = theme.warning

    def line(tag: str, cells: Sequence[str], lane: int | None = None) -> str:
        texts = [escape(cell) for cell in cells]
        if table.columns[-1] == "SLO" and (colour := outcomes.get(cells[-1])):
            texts[-1] = f'&nbsp;<b style="color: {colour}">{texts[-1]}</b>'
        if lane is not None:
            texts[0] = (
                f'<b style="color: {theme.lane(lane)}">{lane_letter(lane)}</b>&nbsp; {texts[0]}'
            )
        parts = (
            f'<{tag} align="{side}">{text}</{tag}>' for side, text in zip(sides, texts, strict=True)
        )
        return f"<tr>{''.join(parts)}</tr>"

    head = line("th", [title.lstrip(">") for title in table.columns])
    body = "".join(line("td", *each) for each in zip(table.rows, table.lanes, strict=True))
    return (
        f'<h3>{escape(table.title)}</h3><table width="99%" cellspacing="0">{head}{body}</table>'
        f'<p class="note">{escape(table.note)}</p>'
    )


def details_page(tables: Iterable[Table], caveats: Sequence[str], theme: Theme) -> str:
    first, *others = [_table(table, theme) for table in tables] or [""]
    items = "".join(f"<li>{escape(caveat)}</li>" for caveat in caveats)
    return first and f"{first}<h3>Caveats</h3><ul>{items}</ul>{''.join(others)}"


class FindingsView(QTextBrowser):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setPlaceholderText("Figures appear as requests finish.")
        self.document().setIndentWidth(18)
        self._shown = ""

    def show_page(self, page: str, theme: Theme) -> None:
        if page == self._shown:
            return
        self._shown, scrolled = page, self.verticalScrollBar().value()
        self.document().setDefaultStyleSheet(f"""
            h3 {{ font-size: large; font-weight: 600; margin-top: 18px; margin-bottom: 2px; }}
            p {{ margin-top: 4px; margin-bottom: 4px; }}
            li {{ margin-bottom: 3px; }}
            table {{ border-collapse: collapse; }}
            th, .note {{ color: {theme.muted}; font-size: 12px; font-weight: 400; }}
            th, td {{ padding: 5px 8px; border-bottom: 1px solid {theme.border}; }}
        """)
        self.setHtml(page)
        self.verticalScrollBar().setValue(scrolled)
