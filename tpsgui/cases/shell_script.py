"""The curl command in a pasted script, and the texts that the script feeds it. Nothing is run."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from tpsgui.cases.shell_words import Word, shell_words
from tpsgui.system.errors import UserError

STANDARD_INPUT = "@-"

_HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-?[ \t]*(?P<quote>['"\\]?)(?P<end>[A-Za-z_]\w*)['"]?(?P<rest>[^\n]*)\n"""
    r"""(?P<text>.*?)(?:\n[ \t]*(?P=end)\b|\Z)""",
    re.DOTALL,
)
_QUOTED = r"""(?:'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\.)++"""
_SINGLE_QUOTED_OR_HERE_DOCUMENT = re.compile(
    rf"#[^\n]*|{_HERE_DOCUMENT.pattern}|'[^']*+'", re.DOTALL
)
# What may come before the command: comments, variables, and whatever writes its body.
_PRELUDE = re.compile(
    rf"\s*+(?:(?:export +)?(?P<variable>\w+)=(?P<value>{_QUOTED})(?=[\s;]);?"
    rf"|(?:[$>] *)?(?:echo|printf +'%s') +(?P<echoed>{_QUOTED})\s*+\\?\s*+\|(?:\s*+\\)?"
    rf"|(?:[$>] *)?cat\b(?P<cat>[^\n|]*+)(?:\|(?:\s*+\\)?|\n)"
    r"|(?:#|```|export |set |\w+=)[^\n]*+\n)",
    re.DOTALL,
)
_CURL = re.compile(r"\s*+(?:[$>] *)?(curl(?:\.exe)?\s)")
_HERE_STRING = re.compile(rf"<<< *({_QUOTED})", re.DOTALL)
_VARIABLE = re.compile(r"\$\{?[A-Za-z_]\w*\}?|\$\(")
_MARK = "\0{}\0"
_MARKED = re.compile(r"\0(\d+)\0")
_CAT_OF_MARK = re.compile(r'"?\$\(\s*cat\s*(\0\d+\0)\s*\)"?')


@dataclass
class ShellScript:
    command: str = ""
    texts: dict[str, Word] = field(default_factory=dict)
    """By the word that stands for each: "@-", "@FILE" or "$VARIABLE"."""

    def text_for(self, word: Word) -> Word:
        return self.texts.get(re.sub(r"^\$\{(\w+)\}$", r"$\1", word.text), word)


def find_curl(pasted: str) -> ShellScript | None:
    """None if the text is not a curl command, after any lines that prepare one."""
    if "curl" not in pasted:
        return None
    documents: list[Word] = []

    def take_out(found: re.Match[str]) -> str:
        if found["end"] is None:
            return found[0]
        text, is_literal = found["text"], bool(found["quote"])
        variables = () if is_literal else tuple(_VARIABLE.findall(re.sub(r"\\.", "", text)))
        documents.append(
            Word(text if is_literal else re.sub(r"\\([$`\\])", r"\1", text), variables)
        )
        return _MARK.format(len(documents) - 1) + found["rest"]

    def named(found: re.Match[str]) -> str:
        """A document inside $(cat …) becomes a variable of its own."""
        name = f"$HERE_DOCUMENT_{len(script.texts)}"
        script.texts[name] = documents[int(found[1].strip("\0"))]
        return f'"{name}"'

    script, text, at = ShellScript(), pasted.replace("\r\n", "\n").replace("\0", ""), 0
    if "<<" in text:
        text = _CAT_OF_MARK.sub(named, _SINGLE_QUOTED_OR_HERE_DOCUMENT.sub(take_out, text))
    while not (curl := _CURL.match(text, at)):
        if not (line := _PRELUDE.match(text, at)):
            return None
        at = line.end()
        if line["cat"] and (mark := _MARKED.search(line["cat"])):
            file = re.search(r">\s*[\"']?([^\s\"'\0]+)", line["cat"])
            script.texts[f"@{file[1]}" if file else STANDARD_INPUT] = documents[int(mark[1])]
        elif quoted := line["value"] or line["echoed"]:
            with suppress(UserError):
                name = f"${line['variable']}" if line["value"] else STANDARD_INPUT
                script.texts[name] = script.text_for(shell_words(quoted)[0])
    command = text[curl.start(1) :].strip().removesuffix("```")
    if mark := _MARKED.search(command):
        script.texts[STANDARD_INPUT] = documents[int(mark[1])]
    elif STANDARD_INPUT in command and (here := _HERE_STRING.search(command)):
        script.texts[STANDARD_INPUT] = script.text_for(shell_words(here[1])[0])
    script.command = _MARKED.sub(" ", command)
    return script
