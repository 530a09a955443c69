"""A benchmark's recommendation and tables, as a page of text."""

from collections.abc import Iterable, Sequence
from html import escape

from PySide6.QtWidgets import QTextBrowser

from tpsgui.bench.analysis import Analysis, analyse
from tpsgui.bench.analysis.decision import Decision
from tpsgui.bench.analysis.locations import Locations
from tpsgui.bench.analysis.slo import SPOILED_TITLE, STATUS_TITLES
from tpsgui.bench.analysis.table_parts import Table
from tpsgui.drawing.theme import Theme
from tpsgui.measure.formatting import lane_letter
from tpsgui.model.results import Results

SUMMARY_TABLES = (
    "capacity",
    "summary",
    "slo",
    "cost",
    "prices",
    "cache",
    "load",
    "throttling",
    "verdicts",
)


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


def _page(advice: Decision, tables: Iterable[Table], caveats: list[str], theme: Theme) -> str:
    def bullets(sentences: list[str]) -> str:
        return f"<ul>{''.join(f'<li>{escape(each)}</li>' for each in sentences)}</ul>"

    return (
        f"<h2>{escape(advice.headline)}</h2>{bullets(advice.sentences)}"
        + "".join(_table(table, theme) for table in tables)
        + f"<h3>Caveats</h3>{bullets(caveats)}"
    )


def summary_page(analysis: Analysis, tables: Sequence[Table], theme: Theme) -> str:
    shown = (table for key in SUMMARY_TABLES for table in tables if table.key == key)
    return _page(analysis.recommendation, shown, analysis.caveats, theme)


def comparison_page(all_results: Sequence[Results], theme: Theme) -> str:
    locations = Locations([analyse(results) for results in all_results])
    return _page(locations.recommendation, [locations.table], locations.caveats, theme)


def details_page(tables: Sequence[Table], theme: Theme) -> str:
    return "".join(_table(table, theme) for table in tables if table.key not in SUMMARY_TABLES)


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
            h2 {{ font-size: x-large; font-weight: 600; margin-bottom: 4px; }}
            h3 {{ font-size: large; font-weight: 600; margin-top: 18px; margin-bottom: 2px; }}
            p {{ margin-top: 4px; margin-bottom: 4px; }}
            li {{ margin-bottom: 3px; }}
            table {{ border-collapse: collapse; }}
            th, .note {{ color: {theme.muted}; font-size: 12px; font-weight: 400; }}
            th, td {{ padding: 5px 8px; border-bottom: 1px solid {theme.border}; }}
        """)
        self.setHtml(page)
        self.verticalScrollBar().setValue(scrolled)
