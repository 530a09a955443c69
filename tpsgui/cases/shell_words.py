"""Splitting a pasted command into words, as a POSIX shell or Windows cmd would. Nothing is run.

`shlex` knows neither `$'…'` nor cmd, and browsers copy requests in both.
"""

import re
from typing import NamedTuple

from tpsgui.protocols.fields import well_formed
from tpsgui.system.errors import UserError

_POSIX_PIECE = re.compile(
    r"""(?P<continuation>[\\`][ \t]*\n)|(?P<space>\s+)|\$'(?P<ansi>(?:[^'\\]++|\\.)*+)'"""
    r"""|'(?P<single>[^']*)'|"(?P<double>(?:[^"\\]++|\\.)*+)"|\\(?P<escaped>.)"""
    r"""|(?P<end>[|;<>]|&(?=[&\s]))|(?P<bare>\$\([^)]*\)|[^\s'"\\$|;<>&]+|\$(?!')|&)""",
    re.DOTALL,
)
_COMMENT = re.compile(r"#.*")
_EXPANSION = re.compile(r"\\.|(\$\{?[A-Za-z_]\w*\}?|\$\(|`)", re.DOTALL)
_ANSI_ESCAPE = re.compile(
    rb"\\(?:x([0-9a-fA-F]{1,2})|([0-3]?[0-7]{1,2})|u([0-9a-fA-F]{1,4})|U(00[01][0-9a-fA-F]{5})|(.))",
    re.DOTALL,
)
_ANSI_LETTERS = dict(zip(b"abefnrtv\\'\"?", b"\a\b\x1b\f\n\r\t\v\\'\"?", strict=True))
_BROWSERS_CMD = re.compile(r"""[^'"]*\s\^\"""")
_CMD_CONTINUATION = re.compile(r"\s\^[ \t]*\n")
_UNCLOSED = "A quote in the command is never closed. Part of it may be missing."


class Word(NamedTuple):
    text: str
    variables: tuple[str, ...] = ()
    """What a shell would have filled in, such as `$MODEL`. It stays in the text as written."""


def shell_words(command: str) -> list[Word]:
    """The words of the first command, up to any pipe, redirection or semicolon."""
    command = command.replace("\r\n", "\n")
    if _BROWSERS_CMD.match(command):
        return _browsers_cmd_words(command)
    if _CMD_CONTINUATION.search(command.partition("'")[0]):
        return _cmd_words(command)
    return _posix_words(command)


def _posix_words(command: str) -> list[Word]:
    words: list[Word] = []
    pieces: list[str] = []
    variables: list[str] = []
    at, command = 0, command + "\n"
    while at < len(command):
        if not pieces and (comment := _COMMENT.match(command, at)):
            at = comment.end()
        if not (piece := _POSIX_PIECE.match(command, at)):
            raise UserError(_UNCLOSED)
        kind = piece.lastgroup or ""
        text, at = piece[kind], piece.end()
        if kind in ("space", "end"):
            words += [Word("".join(pieces), tuple(variables))] if pieces else []
            pieces, variables = [], []
            if kind == "end":
                break
        elif kind == "double":
            variables += filter(None, _EXPANSION.findall(text))
            pieces.append(re.sub(r'\\(?:\n|([$`"\\]))', r"\1", text))
        elif kind == "ansi":
            pieces.append(_ansi_text(text))
        elif kind != "continuation":
            if kind == "bare" and (found := _EXPANSION.match(command, piece.start())):
                variables.append(found[1])
            pieces.append(text)
    return words


def _ansi_text(quoted: str) -> str:
    def unescaped(escape: re.Match[bytes]) -> bytes:
        hexadecimal, octal, short, long, letter = escape.groups()
        if letter:
            return bytes([_ANSI_LETTERS[letter[0]]]) if letter[0] in _ANSI_LETTERS else escape[0]
        if short or long:
            return chr(int(short or long, 16)).encode(errors="surrogatepass")
        return bytes([int(hexadecimal, 16) if hexadecimal else int(octal, 8)])

    try:
        data = _ANSI_ESCAPE.sub(unescaped, quoted.encode())
        return well_formed(data.decode(errors="surrogatepass"))
    except ValueError:
        raise UserError("The command spells out bytes that are not UTF-8 text.") from None


def _browsers_cmd_words(command: str) -> list[Word]:
    """Browsers put a caret before each special character, and a backslash before \\ and "."""
    plain = re.sub(r"\^\n?(.)", r"\1", command, flags=re.DOTALL)
    words = []
    for quoted, bare in re.findall(r'"((?:[^"\\]++|\\.)*+)"|(\S+)', plain, re.DOTALL):
        if bare.startswith('"'):
            raise UserError(_UNCLOSED)
        words.append(Word(bare or re.sub(r'\\(["\\])', r"\1", quoted)))
    return words


def _cmd_words(command: str) -> list[Word]:
    """Backslashes escape only where they lead up to a quote."""
    words, text, quoted = [], "", False
    plain = _CMD_CONTINUATION.sub(" ", command) + " "
    for piece in re.finditer(r'(\\*)"("?)|\^(.)|\s|\\+|[^\s"\\^]+|\^', plain):
        if (slashes := piece[1]) is not None:
            quotes = 1 + len(piece[2]) - len(slashes) % 2
            doubled = quoted and quotes == 2
            text += "\\" * (len(slashes) // 2) + '"' * (len(slashes) % 2 + doubled)
            quoted ^= quotes == 1
        elif quoted or not piece[0].isspace():
            text += piece[0] if quoted else piece[3] or piece[0]
        elif text:
            words.append(Word(text, tuple(re.findall(r"%[A-Za-z_]\w+%", text))))
            text = ""
    if quoted:
        raise UserError(_UNCLOSED)
    return words
