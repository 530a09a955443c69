"""What changed between two saved benchmarks, by date."""

from collections.abc import Sequence
from html import escape

from PySide6.QtWidgets import QWidget

from tpsgui.bench.analysis.comparison import Change, compare, date_of
from tpsgui.bench.analysis.wording import load_words, setting_text
from tpsgui.drawing.theme import Theme
from tpsgui.model.results import Results
from tpsgui.store.history import RunSummary
from tpsgui.ui.bench.findings_view import FindingsView
from tpsgui.ui.kit.layouts import STRETCH, column, row
from tpsgui.ui.kit.widgets import button, label


def is_rerun(runs: Sequence[RunSummary]) -> bool:
    """Two runs are a before and an after, unless they name different locations."""
    return len(runs) == 2 and len({run.location for run in runs} - {""}) < 2


def changes_page(runs: Sequence[Results], theme: Theme) -> str:
    """It takes a while, so call it off the window's thread."""
    found = compare(*sorted(runs, key=lambda run: run.created_s))
    if not found.changes:
        return "<p>The two runs have no lane in common at the same load and prompt length.</p>"
    staged = len({change.setting for change in found.changes}) > 1
    lengths_differ = len({change.setting.input_length for change in found.changes}) > 1
    colours = {"worse": theme.danger, "better": theme.good}

    def line(tag: str, names: list[str], figures: list[str], verdict: str) -> str:
        cells = [f'<{tag} align="left">{escape(text)}</{tag}>' for text in names]
        cells += [f'<{tag} align="right">{escape(text)}</{tag}>' for text in figures]
        return f'<tr>{"".join(cells)}<{tag} align="right">{verdict}</{tag}></tr>'

    def change_line(each: Change) -> str:
        words = setting_text if lengths_differ else load_words
        lane, stage = each.name, [words(each.setting)] * staged
        verdict = (each.verdict or "cannot tell").capitalize()
        if colour := colours.get(each.verdict or ""):
            verdict = f'<b style="color: {colour}">{verdict}</b>'
        return line("td", [lane, *stage, each.title], [each.old_text, each.new_text], verdict)

    dates = [f"Before: {date_of(found.old)}", f"After: {date_of(found.new)}"]
    head = line("th", ["Vendor", *["Stage"] * staged, "Figure"], dates, "Change")
    ordered = sorted(found.changes, key=lambda c: (c.verdict != "worse", c.verdict != "better"))
    notes = "".join(f'<p class="note">{escape(note)}</p>' for note in found.notes)
    return (
        f"<h2>{escape(found.headline)}</h2>{notes}"
        f'<table width="99%" cellspacing="0">{head}{"".join(map(change_line, ordered))}</table>'
    )


class ChangesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.locations_button = button("Compare as locations")
        self.page = FindingsView("Changes")
        top = row(label("What changed", "heading"), STRETCH, self.locations_button)
        self.setLayout(column(top, self.page, gap=12))
