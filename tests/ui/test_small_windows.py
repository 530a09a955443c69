import pytest
from PySide6.QtWidgets import QPushButton, QScrollArea

from tests.support.racing import until
from tests.support.window import click, on_qt_loop, opened

FULL_HD_AT_200_PERCENT = (960, 505)


async def shrink(window, size):
    window.resize(*size)
    await until(
        lambda: window.race.width() < size[0] and window.race.board.height() < size[1] - 100
    )


@on_qt_loop
async def test_four_lanes_and_the_standings_fit():
    async with opened() as window:
        await shrink(window, FULL_HD_AT_200_PERCENT)
        board = window.race.board
        await until(lambda: board.grid.verticalScrollBar().maximum() == 0)
        assert len(board.panes) == 4 and board.standings.isVisible()
        standings = board.standings
        for size in (FULL_HD_AT_200_PERCENT, (850, 505)):
            await shrink(window, size)
            await until(
                lambda: board.rect().contains(
                    standings.mapTo(board, standings.rect().bottomRight())
                )
            )


@pytest.mark.parametrize("screen", ["race", "bench", "history", "providers"])
@on_qt_loop
async def test_no_button_is_cut_and_nothing_scrolls_sideways(screen):
    async with opened() as window:
        await shrink(window, FULL_HD_AT_200_PERCENT)
        window.show_screen(getattr(window, screen))

        def faults():
            buttons = [each for each in window.findChildren(QPushButton) if each.text()]
            cut = [b.text() for b in buttons if b.isVisible() and b.width() < b.sizeHint().width()]
            areas = window.findChildren(QScrollArea)
            return cut + [each for each in areas if each.horizontalScrollBar().isVisible()]

        window.repaint()
        await until(lambda: not faults())


@on_qt_loop
async def test_the_prompts_options_fold_away_and_say_that_they_are_set():
    async with opened() as window:
        bar = window.race.prompt_bar
        assert bar.max_tokens.isVisible() and not bar.options_button.isVisible()
        bar.max_tokens.setText("50")
        await shrink(window, FULL_HD_AT_200_PERCENT)
        assert not bar.max_tokens.isVisible() and bar.options_button.text() == "Options ✓"
        click(bar.options_button)
        assert bar.max_tokens.isVisible()


@on_qt_loop
async def test_a_long_provider_form_scrolls_and_keeps_its_fields_whole():
    async with opened() as window:
        await shrink(window, FULL_HD_AT_200_PERCENT)
        window.show_screen(window.providers)
        click(window.providers.add_button)
        editor = window.providers.editor
        for _ in range(6):
            editor.headers.add_row()
        await until(lambda: editor.height() > window.height())
        assert editor.name.height() >= editor.name.minimumSizeHint().height()
