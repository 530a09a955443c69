import re

from PySide6.QtCore import QUrl

from tests.support.window import choose, click, dialog_of, on_qt_loop, opened
from tpsgui.system.paths import manual_dir
from tpsgui.ui.manual import page_html, pages


def test_every_link_and_picture_of_the_manual_is_in_the_manual():
    assert set(pages()) == set(manual_dir().glob("*.md"))
    for page in pages():
        for name, anchor in re.findall(
            r'(?:href|src)="(?!http)([^"#]*)#?([^"]*)"', page_html(page)
        ):
            target = page.parent / name if name else page
            # `resources/` is beside `docs/` in an installed package too. Animations are left out.
            shipped = ".." not in name.removeprefix("../resources/") and not name.endswith(".gif")
            assert target.exists() and shipped, (page, name)
            assert not anchor or f'name="{anchor}"' in page_html(target), (page, anchor)


@on_qt_loop
async def test_help_opens_the_manual_and_its_links_lead_there_and_back():
    async with opened() as window:
        choose(window.help_button, "Manual")
        manual = await dialog_of(window)
        first = manual.browser.toPlainText()
        manual.browser.anchorClicked.emit(QUrl("figures.md#cost"))
        assert manual.contents.currentItem().text() == "Figures"
        assert manual.browser.verticalScrollBar().value() > 0
        click(manual.back_button)
        assert manual.browser.toPlainText() == first and "##" not in first
        manual.close()
