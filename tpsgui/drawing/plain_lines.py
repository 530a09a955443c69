"""The last lines of streaming Markdown, without its marks. Code keeps every character."""

import re
from collections import deque

_MOST_LINES = 60
_LONGEST_LINE = 2500
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})(.*)")
# A code span comes first, so that marks inside it are not seen. It may not be closed yet.
_MARKS = re.compile(
    r"(?P<ticks>`++)(?P<code>.*?)(?:(?<!`)(?P=ticks)(?!`)|$)"
    r"|(?<![\w)*])\*\*(?=\S|$)|(?<=\S)\*\*(?![\w(])|^\*(?=[^\s*])|(?<=\S)\*$|^#+ ",
    re.ASCII,
)


class PlainLines:
    def __init__(self) -> None:
        self._lines: deque[str] = deque(maxlen=_MOST_LINES)
        self._unfinished = ""
        self._fence = ""

    def add(self, text: str) -> None:
        *finished, rest = (self._unfinished + text).split("\n")
        for line in finished:
            if shown := self._shown(line[-2 * _LONGEST_LINE :]):
                self._lines.append(shown)
            if fence := self._fence_in(line):
                self._fence = "" if self._fence else fence
        # Cut seldom, since each cut rewraps the line.
        self._unfinished = rest[-_LONGEST_LINE // 2 :] if len(rest) > _LONGEST_LINE else rest

    def lines(self) -> list[str]:
        return [*self._lines, *filter(None, [self._shown(self._unfinished)])]

    def _fence_in(self, line: str) -> str:
        """The fence with which this line opens or closes a block of code."""
        if (found := _FENCE.match(line)) is None:
            return ""
        is_code = self._fence and (found[2].strip() or not found[1].startswith(self._fence))
        return "" if is_code else found[1]

    def _shown(self, line: str) -> str:
        if self._fence_in(line):
            return ""
        if self._fence:
            return line.rstrip().expandtabs(4)
        return _MARKS.sub(lambda found: found["code"] or "", line).rstrip()
