"""Markdown read line by line as it streams, so that later text never changes an earlier line.

Raw HTML stays text, and images are named but never loaded.
"""

import functools
import re
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from pygments.lexer import Lexer

Kind = Literal["prose", "heading", "quote", "rule", "table", "code", "call", "aside"]
Span = tuple[str, frozenset[str]]
"""A piece of text and its styles, such as "strong" or "keyword"."""

_LONGEST_BLOCK = 1200  # a block is laid out afresh whenever it grows
_DEEPEST_INDENT = 4
_PLAIN: frozenset[str] = frozenset()
_FENCE = re.compile(r"(\s*)(`{3,}|~{3,})([^`]*)$")
_RULE = re.compile(r"\s*([-*_])(?:\s*\1){2,}\s*$")
_TABLE_RULE = re.compile(r"\s*\|[\s|:-]*$")
_LEADER = re.compile(r"(\s*)(?:(#{1,6})\s+|(>)[> ]*|([-*+]|\d{1,9}[.)])\s+)")
_ONLY_MARKS = re.compile(r"\s*[-#*_`~>]*\s*$")
_INLINE_MARK = re.compile(r"[*_`~\[\\&]")
_OPEN_EMPHASIS = re.compile(r"(?<![^\s(])(\*{1,3})[^\s*][^*]*$")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_LONG_QUOTE = re.compile(r"\"\"\"|'''|(?<!\S)/\*|\*/")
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


class Block(NamedTuple):
    """One line of the source, or one part of a very long line."""

    kind: Kind
    source: str
    spaced: bool = False
    """Whether a gap stands above it."""
    marker: str = ""
    """A list item's bullet or number."""
    indent: int = 0
    language: str = ""
    open_quote: str = ""
    """The mark of a string or comment that an earlier line of code left open."""
    columns: int = 0
    first: bool = False
    """Whether it opens a table or a block of code."""
    continued: bool = False
    """Whether it is a later part of a very long line."""
    growing: bool = False


class MarkdownStream:
    def __init__(self, verbatim: Kind | None = None) -> None:
        """With `verbatim`, every line is of that kind and marks mean nothing."""
        self._verbatim = verbatim
        self._done: list[Block] = []
        self._rest = ""
        self._spaced = True
        self._continued = False
        self._fence = self._language = self._open_quote = ""
        self._fence_indent = 0

    def add(self, text: str) -> None:
        *lines, rest = (self._rest + text.replace("\r", "")).split("\n")
        for line in lines:
            self._end_line(self._without_long_start(line))
        self._rest = self._without_long_start(rest)

    def end(self) -> None:
        if self._rest:
            self.add("\n")

    def blocks(self) -> list[Block]:
        # A line of marks alone could yet become a fence, a bullet or bold text.
        undecided = _ONLY_MARKS.match(self._rest) or self._is_fence(self._rest)
        last = None if undecided else self._block(self._rest)
        return [*self._done, last._replace(growing=True)] if last else self._done[:]

    def _without_long_start(self, line: str) -> str:
        while len(line) > _LONGEST_BLOCK:
            cut = line.rfind(" ", _LONGEST_BLOCK // 2, _LONGEST_BLOCK) + 1 or _LONGEST_BLOCK
            self._end_line(line[:cut])
            line, self._continued = line[cut:], bool(self._done)
        return line

    def _is_fence(self, line: str) -> re.Match[str] | None:
        found = None if self._verbatim or self._continued else _FENCE.match(line)
        if found and self._fence and (found[3].strip() or not found[2].startswith(self._fence)):
            return None
        return found

    def _end_line(self, line: str) -> None:
        if fence := self._is_fence(line):
            self._fence, self._fence_indent = "" if self._fence else fence[2], len(fence[1])
            self._language = "".join(fence[3].lower().split()[:1])
            self._open_quote, self._spaced = "", True
        elif block := self._block(line):
            self._done.append(block)
            self._spaced = False
            for mark in _LONG_QUOTE.findall(line) if self._fence else ():
                if not self._open_quote and mark != "*/":
                    self._open_quote = mark
                elif mark == self._open_quote[::-1]:
                    self._open_quote = ""
        elif not line.strip():
            self._spaced = True
        self._continued = False

    def _block(self, line: str) -> Block | None:
        spaced, before = self._spaced, self._done[-1] if self._done else None
        if self._continued and before:
            return before._replace(
                source=line, spaced=False, marker="", first=False, continued=True
            )
        if self._fence:
            code = line.removeprefix(" " * self._fence_indent).expandtabs(4)
            quote, language = self._open_quote, self._language
            return Block("code", code, spaced, language=language, open_quote=quote, first=spaced)
        if not line.strip():
            return None
        if self._verbatim:
            return Block(self._verbatim, line, spaced)
        if _RULE.match(line):
            return Block("rule", "", True)
        if line.lstrip().startswith("|"):
            if _TABLE_RULE.match(line):
                return None
            source = line.strip().removeprefix("|").removesuffix("|")
            above = 0 if spaced or before is None else before.columns
            columns = max(above, len(_CELL_BORDER.split(source)))
            return Block("table", source, not above, columns=columns, first=not above)
        depth = min(_DEEPEST_INDENT, (len(line) - len(line.lstrip()) + 1) // 3)
        if (leader := _LEADER.match(line)) is None:
            return Block("prose", line.lstrip(), spaced, indent=depth)
        source = line[leader.end() :]
        if leader[2]:
            return Block("heading", source, True)
        if leader[3]:
            return Block("quote", source, spaced, indent=1)
        return Block("prose", source, spaced, "•" if leader[4] in "-*+" else leader[4], depth + 1)


@functools.cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default", {"html": False})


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


def _highlighted(block: Block) -> list[Span]:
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
    bare = source.rstrip("* ")
    opened = _OPEN_EMPHASIS.search(bare, bare.rfind("`") + 1)
    if opened:
        return bare + opened[1]
    return re.sub(r"(?<=\s)\*+$", "", source)


def _inline(source: str, growing: bool) -> list[Span]:
    if not _INLINE_MARK.search(source):
        return [(source, _PLAIN)]
    found: list[Span] = []
    styles: list[str] = []
    for token in _parser().parseInline(_closed(source) if growing else source)[0].children or ():
        if token.nesting > 0:
            styles.append(token.tag)
        elif token.nesting < 0:
            styles.pop()
        elif token.type == "image":
            found.append((f"[image: {token.content or token.attrs['src']}]", _PLAIN))
        else:
            found.append((token.content, frozenset(filter(None, (*styles, token.tag)))))
    return found


def cells(block: Block) -> list[list[Span]]:
    """The block's styled text. Only a table's row has more than one cell."""
    if block.kind in ("code", "call"):
        return [_highlighted(block)]
    if block.kind == "aside":
        return [[(block.source, _PLAIN)]]
    if block.kind == "table":
        return [_inline(cell.strip(), block.growing) for cell in _CELL_BORDER.split(block.source)]
    return [_inline(block.source, block.growing)]


def shown_text(block: Block) -> str:
    """The block without its marks, and with tabs between cells."""
    if block.kind in ("code", "call"):
        return block.source
    return "\t".join("".join(text for text, _ in cell) for cell in cells(block))
