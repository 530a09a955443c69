"""The manual's viewer. It shows the Markdown pages that come with tpsgui, with no network."""

import html
import re
from pathlib import Path

from markdown_it import MarkdownIt
from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QImageReader, QTextDocument
from PySide6.QtWidgets import QListWidget, QTextBrowser, QWidget

from tpsgui.drawing.fonts import font
from tpsgui.drawing.theme import Theme
from tpsgui.system.paths import manual_dir
from tpsgui.ui.kit.dialogs import BareDialog
from tpsgui.ui.kit.layouts import GAP_PX, Card, column, row, size_on_screen
from tpsgui.ui.kit.menus import add_shortcut
from tpsgui.ui.kit.widgets import button

_PAGES = (
    *("presenting", "vendors", "diagnosis", "racing", "providers", "requests", "traffic"),
    *("benchmarks", "verdicts", "history", "figures", "command-line", "installing", "methods"),
    *("performance", "architecture"),
)
_PICTURE_PX = 720
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_STYLE = """
    a {{ color: {link}; }}
    h2, h3 {{ margin-top: 24px; }}
    p, li {{ line-height: 125%; }}
    code {{ font-family: monospace; font-size: 13px; }}
    pre {{ background: {theme.page}; white-space: pre-wrap; }}
    table {{ border-collapse: collapse; margin: 8px 0; }}
    th, td {{ border-bottom: 1px solid {theme.border}; padding: 5px 12px 5px 0; }}
    th {{ color: {theme.muted}; text-align: left; }}
"""


def pages() -> list[Path]:
    return [manual_dir() / f"{name}.md" for name in _PAGES]


def page_html(path: Path) -> str:
    """Headings get the anchors that GitHub gives them, so that links work in both."""
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".md":
        return f"<h1>{html.escape(path.name)}</h1><pre>{html.escape(text)}</pre>"

    def anchored(heading: re.Match[str]) -> str:
        words = html.unescape(re.sub("<.*?>", "", heading[2])).lower()
        anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        return f'<h{heading[1]}><a name="{anchor}"></a>{heading[2]}</h{heading[1]}>'

    page = re.sub(r"<h(\d)>(.*?)</h\1>", anchored, _MARKDOWN.render(text))
    page = page.replace("<p><img ", '<p style="line-height: 100%"><img ')
    return page.replace("\n</code></pre>", "</code></pre>")


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        path = manual_dir() / (QUrl(name).toLocalFile() or QUrl(name).path())
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return page_html(path)
        # Scaled here, because Qt's own scaling of a picture in text is coarse.
        picture, sharpness = QImage(str(path)), self.devicePixelRatioF()
        width_px = min(_PICTURE_PX, QImageReader(str(path)).size().width())
        picture = picture.scaledToWidth(
            round(width_px * sharpness), Qt.TransformationMode.SmoothTransformation
        )
        picture.setDevicePixelRatio(sharpness)
        return picture


class Manual(BareDialog):
    def __init__(self, parent: QWidget, theme: Theme) -> None:
        super().__init__(parent)
        self.setWindowTitle("tpsgui manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._pages = pages()
        self.contents = QListWidget(self)
        self.contents.ensurePolished()  # or its rows are measured without the style's padding
        self.contents.setAccessibleName("Pages of the manual")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for path in self._pages:
            self.contents.addItem(path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# "))
        self.browser = browser = _Browser(openLinks=False)
        browser.setAccessibleName("Manual")
        browser.document().setDefaultStyleSheet(_STYLE.format(theme=theme, link=theme.lane(0)))
        browser.document().setDocumentMargin(16)
        browser.setFont(font(14))
        self.back_button = button("Back", browser.backward)
        self.back_button.setEnabled(False)
        side = Card(column(self.contents, self.back_button))
        side.setFixedWidth(240)
        layout = row(side, Card(column(browser)), gap=GAP_PX)
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)
        self.resize(size_on_screen(self, QSize(1080, 820)))

        browser.anchorClicked.connect(self.follow)
        browser.backwardAvailable.connect(self.back_button.setEnabled)
        browser.sourceChanged.connect(self._mark_page)
        self.contents.currentRowChanged.connect(
            lambda index: self.follow(QUrl.fromLocalFile(self._pages[index]))
        )
        add_shortcut(self, ["Alt+Left"], browser.backward)
        self.contents.setCurrentRow(0)

    def follow(self, link: QUrl) -> None:
        """The system opens web addresses and files that are not text."""
        url = self.browser.source().resolved(link)
        if url.isLocalFile() and url.path().endswith((".md", ".toml", ".json", ".jsonl", ".csv")):
            self.browser.setSource(url, QTextDocument.ResourceType.HtmlResource)
        else:
            QDesktopServices.openUrl(url)

    def _mark_page(self, url: QUrl) -> None:
        path = Path(url.toLocalFile())
        self.contents.blockSignals(True)
        self.contents.setCurrentRow(self._pages.index(path) if path in self._pages else -1)
        self.contents.blockSignals(False)
