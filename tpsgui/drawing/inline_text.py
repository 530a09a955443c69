"""The styled text within a block: emphasis, code and its colours, and mathematics.

Mathematics stays exactly as it was written. Raw HTML stays text, and images are never loaded.
"""

import functools
import re
from typing import TYPE_CHECKING
from unicodedata import east_asian_width

from tpsgui.drawing.markdown import MATH, TextBlock, table_cells

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from pygments.lexer import Lexer

StyledText = tuple[str, frozenset[str]]
"""A piece of text and its styles, such as "strong" or "keyword"."""

_PLAIN: frozenset[str] = frozenset()
_INLINE_MARK = re.compile(r"[*_`~\[\\&$]")
_OPEN_MATH = re.compile(r"(?:\\[(\[]|\$\$|\$(?=[A-Za-z\\])).*")
_TEX_ESCAPE = re.compile(r"\\[\\{}%,;:!&^]")
_OPEN_EMPHASIS = re.compile(r"(?<![A-Za-z0-9)\]*\\])(\*{1,3})[^\s*][^*]*$")
_PRODUCT = re.compile(r"(?<=[A-Za-z0-9)\]])\*{1,2}(?=[A-Za-z0-9(])")
_LINE_BREAK_TAG = re.compile(r"\s*<br ?/?>\s*")
_TOKEN_STYLES = {
    "Comment": "comment",
    "Literal.String": "string",
    "Literal.Number": "string",
    "Keyword": "keyword",
    "Operator.Word": "keyword",
    "Name.Tag": "keyword",
    "Name.Function": "strong",
    "Name.Class": "strong",
}


def _as_written(state: "StateInline", silent: bool) -> bool:
    """Mathematics, and the backslashes and stars that Markdown would take out of formulas."""
    where = (state.src, state.pos, state.posMax)
    math = MATH.match(*where) or (state.env["growing"] and _OPEN_MATH.match(*where))
    found = math or _TEX_ESCAPE.match(*where)
    if not found and not state.delimiters:
        found = _PRODUCT.match(*where)
    if found and not silent:
        state.push("text_special", "math" if math else "", 0).content = found[0]
    state.pos += len(found[0]) if found else 0
    return bool(found)


def _emphasis(state: "StateInline", silent: bool) -> bool:
    """CommonMark wants a space outside a mark that has punctuation inside. CJK has no spaces."""
    from markdown_it.rules_inline import emphasis

    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if state.src[start] == "*" and any(east_asian_width(c) in "WF" for c in before + after):
        for mark in state.delimiters[known:]:
            mark.open, mark.close = bool(after.strip()), bool(before.strip())
    return True


@functools.cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"html": False}).disable("text_join")
    parser.inline.ruler.before("escape", "as_written", _as_written)
    parser.inline.ruler.at("emphasis", _emphasis)
    return parser


@functools.lru_cache(maxsize=64)
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


def load_parsers() -> None:
    """Or the first bold word and the first line of code would each hold up a race's frames."""
    _parser()
    for language in ("python", "javascript", "json", "bash"):
        _lexer(language)


@functools.cache
def _token_style(token_type: object) -> frozenset[str]:
    name = str(token_type).removeprefix("Token.")
    return frozenset(style for start, style in _TOKEN_STYLES.items() if name.startswith(start))


def _highlighted(block: TextBlock) -> list[StyledText]:
    if not block.language or (lexer := _lexer(block.language)) is None:
        return [(block.source, _PLAIN)]
    if block.open_quote == "/*":  # most lexers know a comment only once it has closed
        comment, close, code = block.source.partition("*/")
        rest = _highlighted(block._replace(source=code, open_quote=""))
        return [(comment + close, frozenset({"comment"})), *rest]
    found, at = [], -len(block.open_quote)
    for token_type, text in lexer.get_tokens(block.open_quote + block.source):
        start, at = max(0, at), at + len(text)
        found.append((block.source[start : max(0, at)], _token_style(token_type)))
    return [*found, (block.source[at:], _PLAIN)]


def _closed(source: str) -> str:
    """Closes the mark that a growing line has opened, so that its text is styled at once."""
    if source.count("`") % 2:
        return source[:-1] if source.endswith("`") else source + "`"
    outside_math = MATH.sub(lambda found: "x" * len(found[0]), source)
    if _OPEN_MATH.search(outside_math):
        return source
    bare = outside_math.rstrip("* ")
    opened = _OPEN_EMPHASIS.search(bare, bare.rfind("`") + 1)
    if opened and bare.count("*") % (2 * len(opened[1])):
        return source[: len(bare)] + opened[1]
    return re.sub(r"(?<=\s)\*+$", "", source)


def _inline(source: str, growing: bool) -> list[StyledText]:
    if not _INLINE_MARK.search(source):
        return [(source, _PLAIN)]
    found: list[StyledText] = []
    styles: list[str] = []
    (line,) = _parser().parseInline(_closed(source) if growing else source, {"growing": growing})
    for token in line.children or ():
        if token.nesting > 0:
            styles.append(token.tag)
        elif token.nesting < 0:
            styles.pop()
        elif token.type == "image":
            found.append((f"[image: {token.content or token.attrs['src']}]", _PLAIN))
        else:
            found.append((token.content, frozenset(filter(None, (*styles, token.tag)))))
    return found


def cells(block: TextBlock) -> list[list[StyledText]]:
    """The block's styled text. Only a table's row has more than one cell."""
    if block.kind in ("code", "call"):
        return [_highlighted(block)]
    if block.kind == "aside":
        return [[(block.source, _PLAIN)]]
    if block.kind == "math":
        return [[(block.source, frozenset({"math"}))]]
    if block.kind == "table":
        *whole, last = (
            _LINE_BREAK_TAG.sub(" ", each).strip() for each in table_cells(block.source)
        )
        return [*(_inline(each, False) for each in whole), _inline(last, block.growing)]
    return [_inline(block.source, block.growing)]


def shown_text(block: TextBlock) -> str:
    """The block without its marks, and with tabs between cells."""
    if block.kind in ("code", "call"):
        return block.source
    return "\t".join("".join(text for text, _ in cell) for cell in cells(block))
