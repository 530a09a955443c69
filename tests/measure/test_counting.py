import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from tpsgui.measure.counting import TextCounter, estimate_tokens
from tpsgui.measure.events import Text

FRAGMENTS = [*" \n\r\t.,!/'_1aAé的。، \u0301😀", "  ", "the", "n't", "'s", "ing", "<|endoftext|>"]
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | st.characters(codec="utf-8"), max_size=40).map(
    "".join
)


def totals(pieces, count_tokens):
    counter, events = TextCounter(count_tokens), [Text(0, "answer", p) for p in pieces if p]
    for event in events:
        counter.count(event)
    return [sum(getattr(e, n) for e in events) for n in ("standard_tokens", "words", "characters")]


@settings(max_examples=200)
@given(text=TEXTS, cuts=st.sets(st.integers(0, 60)))
def test_pieces_add_up_to_the_joined_text(count_tokens, text, cuts):
    edges = [0, *sorted(cuts), None]
    for pieces in (text, [text[edges[n] : edges[n + 1]] for n in range(len(edges) - 1)]):
        assert totals(pieces, count_tokens) == [count_tokens(text), *totals([text], len)[1:]]


def test_words():
    assert totals(["Hel", "lo wor", "ld\n", "你好"], len)[1] == 4


def test_text_without_breaks_is_never_recounted_from_its_start():
    lengths = []
    totals(["abcdefgh"] * 2000, lambda text: lengths.append(len(text)) or 0)
    assert max(lengths) < 2000


@pytest.mark.parametrize(
    "text",
    [
        "A model reads the whole prompt first, and then writes its answer one token at a time.",
        "模型先读完整个提示，然后逐个生成回答。网络较慢时，第一个字出现得更晚，但之后的速度不受影响。",
        "モデルはまず入力をすべて読み、そのあと答えを少しずつ書いていきます。",
        "모델은 먼저 질문을 모두 읽고 나서 답을 조금씩 만들어 냅니다.",
        "Модель сначала читает весь запрос, затем постепенно пишет ответ.",
        "मॉडल पहले पूरा प्रश्न पढ़ता है और फिर धीरे धीरे उत्तर लिखता है।",
        "def mean(values):\n    return sum(values) / len(values)\n\nprint(mean([1, 22, 333]))\n",
    ],
    ids=["English", "Chinese", "Japanese", "Korean", "Russian", "Hindi", "Python"],
)
def test_the_estimate_is_near_the_vocabulary(count_tokens, text):
    assert estimate_tokens(text) == approx(count_tokens(text), rel=0.25)
