from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from tests.support import chat, votes
from tests.support.racing import until
from tests.support.window import choose, click, dialog_of, on_qt_loop, opened
from tpsgui.bench.benchmark import Benchmark
from tpsgui.run.setup import Options


async def with_a_purchase(window, serve, tmp_path, private=False):
    plan = votes.purchase(serve(votes.vendor), tmp_path)
    results = await (
        await Benchmark.create(window.context.racer, plan, Options(private=private))
    ).run()
    window.show_screen(window.bench)
    window.bench.driver.started.emit(results.id)
    await until(window.bench.view.summary.review_button.isVisible)
    return window.bench.view.summary


def words_of(dialog):
    return " ".join(each.text() for each in dialog.findChildren(QLabel))


async def next_dialog(window, last):
    await until(
        lambda: (
            not any(each is last and each.isVisible() for each in window.findChildren(type(last)))
        )
    )
    dialog = await dialog_of(window)
    await until(dialog.isActiveWindow)
    return dialog


def vote(dialog, count):
    """As a careful person would. Returns the sides on which the vendor's answers stood."""
    sides = set()
    for _ in range(count):
        left, right = (view.toPlainText() for view in dialog.view.answers)
        sides.add("way to you" in left)
        is_junk = {Qt.Key.Key_Right: left, Qt.Key.Key_Left: right}
        key = next((key for key, text in is_junk.items() if votes.JUNK in text), Qt.Key.Key_Down)
        QTest.keyClick(dialog, key)
    return sides


@on_qt_loop
async def test_votes_alone_lead_past_the_junk_even_in_a_private_run(serve, tmp_path):
    async with opened() as window:
        summary = await with_a_purchase(window, serve, tmp_path, private=True)
        click(summary.review_button)
        review = await dialog_of(window)
        await until(review.isActiveWindow)
        assert "junk" not in words_of(review) and vote(review, 20) == {True, False}
        QTest.keyClick(review, Qt.Key.Key_Left)
        QTest.keyClick(review, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
        review.reject()
        await until(lambda: "20 of its 40 votes" in summary.page.text)
        click(summary.review_button)
        review = await next_dialog(window, review)
        assert review.count.text() == "Pair 21 of 40"
        vote(review, 20)
        reveal = await next_dialog(window, review)
        assert "That was junk. Its answers fail." in words_of(reveal)
        click(reveal.accept_button)
        vote(review := await next_dialog(window, reveal), 40)
        click((await next_dialog(window, review)).accept_button)
        await until(lambda: summary.page.advice.headline.startswith("Choose fair"))
        assert not summary.review_button.isVisible()


@on_qt_loop
async def test_a_judge_asks_first_and_a_click_opens_the_pairs_that_were_lost(serve, tmp_path):
    judge = serve(votes.judge)
    async with opened() as window:
        summary = await with_a_purchase(window, serve, tmp_path)
        choose(window.bench.more_button, "Ask a judge…")
        dialog = await dialog_of(window)
        dialog.picker.set_judge(votes.priced(judge.lane("sound"), "", 1))
        await until(dialog.accept_button.isEnabled)
        assert judge.origin in dialog.notes.text() and "$" in dialog.cost.text()
        assert dialog.cap.number() and not judge.requests
        click(dialog.accept_button)
        await until(lambda: summary.page.advice.headline.startswith("Choose fair"))
        await until(lambda: "Finished" in window.bench.view.status.text())
        click(next(each for each in summary.table.buttons if each.cell.link.are_pairs))
        lost = await dialog_of(window)
        assert lost.count.text() == "1 of 14" and "It names the parcel." in lost.votes.text()
        assert lost.view.answers[0].toPlainText().strip() == votes.JUNK
        lost.accept()


@on_qt_loop
async def test_a_judge_that_failed_the_controls_is_not_proposed_again(serve, tmp_path):
    async with opened() as window:
        summary = await with_a_purchase(window, serve, tmp_path)
        click(summary.judge_button)
        dialog = await dialog_of(window)
        dialog.picker.set_judge(votes.priced(serve(votes.judge).lane("first"), "", 1))
        await until(dialog.accept_button.isEnabled)
        click(dialog.accept_button)
        await until(lambda: "is not used" in summary.page.text and summary.judge_button.isVisible())
        click(summary.judge_button)
        assert (await next_dialog(window, dialog)).picker.judge() is None


@on_qt_loop
async def test_an_answer_does_not_give_its_model_away(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(votes, "vendor", lambda _: chat.reply("Fair or Junk, it left."))
    async with opened() as window:
        click((await with_a_purchase(window, serve, tmp_path)).review_button)
        dialog = await dialog_of(window)
        assert "••• or •••, it left." in [view.toPlainText() for view in dialog.view.answers]
        dialog.reject()
