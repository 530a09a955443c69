"""Markdown read line by line as it streams, so that later text never changes an earlier line."""

import re
from itertools import pairwise
from typing import Literal, NamedTuple

BlockKind = Literal["prose", "heading", "quote", "rule", "table", "code", "math", "call", "aside"]

# As in Pandoc, a closing $ has no space before it and no digit after it, so prices stay prose.
MATH = re.compile(r"\\\(.*?\\\)|\\\[.*?\\\]|\$\$.+?\$\$|\$(?![\s$])[^$`]*?(?<![\s\\])\$(?!\d)")

_LONGEST_BLOCK = 1200  # a block is laid out afresh whenever it grows
_DEEPEST_INDENT = 4
_FENCE = re.compile(r"(\s*)(`{3,}|~{3,})([^`]*)$")
_RULE = re.compile(r"\s*([-*_])(?:\s*\1){2,}\s*$")
_TABLE_RULE = re.compile(r"\s*\|[\s|:-]*$")
_LEADER = re.compile(r"(\s*)(?:(#{1,6})\s+|(>)[> ]*|([-*+]|\d{1,9}[.)])\s+)")
_ONLY_MARKS = re.compile(r"\s*[-#*_`~>]*\s*$")
_CELL_PART = re.compile(rf"`[^`]*`|(?!\$\d)(?:{MATH.pattern})|\\.|\|")
_LONG_QUOTE = re.compile(r"\"\"\"|'''|(?<!\S)/\*|\*/")
_DISPLAY_MATH = re.compile(r"\s*(?:(\$\$|\\\[)|\\begin(\{[a-zA-Z*]+\}))")


def table_cells(row: str) -> list[str]:
    """A bar within code or mathematics is no border."""
    borders = [found.start() for found in _CELL_PART.finditer(row) if found[0] == "|"]
    return [row[start + 1 : end] for start, end in pairwise([-1, *borders, len(row)])]


def _end_of_math(line: str) -> str:
    """What will close the formula that this line opens and leaves open, if it does."""
    if (opened := _DISPLAY_MATH.match(line)) is None:
        return ""
    end = {"$$": "$$", "\\[": "\\]"}.get(opened[1]) or f"\\end{opened[2]}"
    return "" if end in line[opened.end() :] else end


class TextBlock(NamedTuple):
    """One line of the source, or one part of a very long line."""

    kind: BlockKind
    source: str
    spaced: bool = False
    """Whether a gap stands above it."""
    marker: str = ""
    """A list item's bullet or number."""
    indent: int = 0
    language: str = ""
    open_quote: str = ""
    """The mark of a string or comment that an earlier line of code left open."""
    row: int = 0
    """Its place in its table."""
    first: bool = False
    """Whether it opens a table or a block of code."""
    continued: bool = False
    """Whether it is a later part of a very long line."""
    growing: bool = False


class MarkdownStream:
    def __init__(self, verbatim: BlockKind | None = None) -> None:
        """With `verbatim`, every line is of that kind and marks mean nothing."""
        self._verbatim = verbatim
        self._done: list[TextBlock] = []
        self._rest = ""
        self._spaced = True
        self._continued = False
        self._fence = self._language = self._open_quote = self._math_end = ""
        self._fence_indent = 0

    def add(self, text: str) -> None:
        *lines, rest = (self._rest + text.replace("\r", "")).split("\n")
        for line in lines:
            self._end_line(self._without_long_start(line))
        self._rest = self._without_long_start(rest)

    def end(self) -> None:
        if self._rest:
            self.add("\n")

    def blocks(self) -> list[TextBlock]:
        # A line of marks alone could yet become a fence, a bullet or bold text.
        undecided = (not self._math_end and _ONLY_MARKS.match(self._rest)) or self._is_fence(
            self._rest
        )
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
            if block.kind == "math":
                ended = self._math_end and self._math_end in line
                self._math_end = "" if ended else self._math_end or _end_of_math(line)
            for mark in _LONG_QUOTE.findall(line) if self._fence else ():
                if not self._open_quote and mark != "*/":
                    self._open_quote = mark
                elif mark == self._open_quote[::-1]:
                    self._open_quote = ""
        elif not line.strip():
            self._spaced, self._math_end = True, ""  # no formula holds an empty line
        self._continued = False

    def _block(self, line: str) -> TextBlock | None:
        spaced, before = self._spaced, self._done[-1] if self._done else None
        if self._continued and before:
            return before._replace(
                source=line, spaced=False, marker="", first=False, continued=True
            )
        if self._fence:
            code = line.removeprefix(" " * self._fence_indent).expandtabs(4)
            quote, language = self._open_quote, self._language
            return TextBlock(
                "code", code, spaced, language=language, open_quote=quote, first=spaced
            )
        if not line.strip():
            return None
        if self._verbatim:
            return TextBlock(self._verbatim, line, spaced)
        if self._math_end or _end_of_math(line):
            return TextBlock("math", line.strip(), spaced)
        if _RULE.match(line):
            return TextBlock("rule", "", True)
        if line.lstrip().startswith("|"):
            if _TABLE_RULE.match(line):
                return None
            source = line.strip().removeprefix("|").removesuffix("|")
            row = before.row + 1 if before and before.kind == "table" and not spaced else 0
            return TextBlock("table", source, not row, row=row, first=not row)
        depth = min(_DEEPEST_INDENT, (len(line) - len(line.lstrip()) + 1) // 3)
        if (leader := _LEADER.match(line)) is None:
            return TextBlock("prose", line.lstrip(), spaced, indent=depth)
        source = line[leader.end() :]
        if leader[2]:
            return TextBlock("heading", source, True)
        if leader[3]:
            return TextBlock("quote", source, spaced, indent=1)
        return TextBlock(
            "prose", source, spaced, "•" if leader[4] in "-*+" else leader[4], depth + 1
        )
