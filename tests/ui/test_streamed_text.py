"""A reply looks right while it streams, and when it is whole."""

import pytest

from tpsgui.drawing.block_layout import TextStyle
from tpsgui.drawing.inline_text import cells, shown_text
from tpsgui.drawing.markdown import MarkdownStream
from tpsgui.drawing.text_painter import TextPainter
from tpsgui.drawing.theme import DARK

TABLE = """| Host | Notes on the service | Price | Tokens a day | Wait |
|---|---|---|---|---|
| Acme | Quick to start and steady under load | $1,234.56 | 12,345,678 | 120-350 ms |
| Borealis | Slower | **$0.30** | 987,654,321 | 1.25 s |
"""


def blocks_of(text):
    stream = MarkdownStream()
    stream.add(text)
    return stream.blocks()


def lines_of(text, width_px):
    """Each line of each cell as it is broken, with its left edge."""
    painter = TextPainter()
    painter.show(blocks_of(text), TextStyle(width_px, 14, DARK.lane(0), DARK))
    layouts = (c for n in range(len(painter.blocks)) for c in painter.layout(n).whole_cells())
    lines = ((cell, cell.lineAt(n)) for cell in layouts for n in range(cell.lineCount()))
    return [(c.text()[e.textStart() :][: e.textLength()], e.x()) for c, e in lines]


@pytest.mark.parametrize(
    "text",
    [
        r"So \(a_1 * b_2 * \{c\}\) and \[x_i \\ y_i\] hold.",
        r"Where $a_{n} *b* c_{m}$ and $$\sum_{i} *x* \, dx$$ too.",
        "\\[\n- a_1 * b\n| x | + 1 \\\\\n# y_2_\n\\]",
        "$$\n+ 2 *x* y\n$$",
        "\\begin{align*}\n- x &= 1 \\\\\n\\end{align*}",
        r"Bare \frac{1}{2} \\ 5\% and 2*3*4 or 2**10 and 3**2.",
    ],
)
def test_mathematics_stays_exactly_as_written_at_every_moment(text):
    for end in range(1, len(text) + 2):
        written = (text + "\n")[:end]
        shown = "\n".join(map(shown_text, blocks_of(written)))
        assert written.startswith(shown) and len(written) - len(shown) <= 2, written
    assert shown == text


@pytest.mark.parametrize(
    ("text", "bold"),
    [
        ("これは**「重要」**です", "「重要」"),
        ("**注意：**这是中文", "注意："),  # noqa: RUF001
        ("使用**HTTP/2(新)**协议", "HTTP/2(新)"),
        ("It costs $5, or **$10 a month** with tax", "$10 a month"),
        ("Take **$x$ and y** then", "$x$ and y"),
    ],
)
def test_bold_works_beside_cjk_prices_and_formulas(text, bold):
    for ending in ("", "\n"):
        (block,) = blocks_of(text + ending)
        assert "".join(part for part, styles in cells(block)[0] if "strong" in styles) == bold
        assert "*" not in shown_text(block)


def test_a_bar_in_a_formula_is_no_border_and_prices_are_no_formula():
    (row,) = blocks_of("| $|x|$ | `a|b` |$5|10$|\n")
    assert shown_text(row) == "$|x|$\ta|b\t$5\t10$"


@pytest.mark.parametrize("width_px", [150, 260, 340, 700])
def test_a_tables_numbers_are_never_split(qapp, width_px):
    lines = [text for text, _ in lines_of(TABLE, width_px)]
    for figure in ("$1,234.56", "12,345,678", "987,654,321", "120-350", "$0.30", "1.25"):
        assert any(figure in line for line in lines), lines


def test_long_code_breaks_between_tokens_and_goes_on_indented(qapp):
    code = "    result = client.chat.completions.create(model=name,messages=history,stream=True)"
    (first, left_px), *rest = lines_of(f"```python\n{code}\n```\n", 260)
    assert first.strip() and first + "".join(text for text, _ in rest) == code
    assert all(x > left_px + 4 * 7 for _, x in rest)
    for word in ("client", "completions", "create", "messages", "history", "stream"):
        assert any(word in text for text in (first, *(text for text, _ in rest)))


def test_a_name_too_long_for_a_narrow_pane_breaks_at_its_seams(qapp):
    code = "def fibonacci_sequence_of_whole_numbers(howManyTermsAreWantedInAll):"
    lines = [text for text, _ in lines_of(f"```python\n{code}\n```\n", 200)]
    assert len(lines) > 2 and "".join(lines) == code
    for word in ("fibonacci", "sequence", "whole", "numbers", "Many", "Terms", "Wanted"):
        assert any(word in line for line in lines), lines
