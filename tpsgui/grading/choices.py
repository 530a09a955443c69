"""The choices that a prompt or a file of cases offers, which make an answer one of a few."""

from collections import Counter
from collections.abc import Iterable, Iterator

import regex

from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import Prompt

_LONGEST_READ = 4000
"""Characters from each end of a text, where its instructions are."""
_MOST_LABELS = 20

_LETTERED = regex.compile(r"(?m)^\W{0,2}([A-J])[.):] +(\S.*)$")
_BULLETS = regex.compile(r"(?m)(?:^ *(?:[-*•]|\d+[.)]) +\W*(?P<label>\w[\w ]*+).*\n?){2,}")
_SERIES = regex.compile(
    r"(?P<lead>(?::|\bone of|\[) *)?(?P<label>\b\w[\w-]*+(?: (?!or\b)[\w-]++){0,2}?)"
    r"(?:(?P<joint>,? or |, ?| ?[/|] ?)(?P<label>\w[\w-]*+(?: (?!or\b)[\w-]++){0,2}))+"
)


def lettered_options(question: str) -> dict[str, str]:
    return dict(_LETTERED.findall(question[-_LONGEST_READ:]))


def labels_of(cases: Iterable[Case]) -> frozenset[str]:
    """The expected answers, if a few short ones keep coming back, as in sorting tickets."""
    uses = Counter(c.expected.strip().lower() for c in cases if isinstance(c.expected, str))
    labels = frozenset(text for text in uses if 0 < len(text.split()) <= 3 and text[0].isalpha())
    are_few = 2 <= len(labels) <= min(_MOST_LABELS, sum(uses[label] for label in labels) / 2)
    return labels if are_few else frozenset()


def labels_beside(expected: str, prompt: Prompt) -> set[str]:
    """The others of a list that holds the expected answer. Empty if there is no such list."""
    schema = prompt.answer_schema.schema_json if prompt.answer_schema else ""
    wanted = expected.lower()
    for text in (schema, prompt.system, prompt.text):
        if len(text) > 2 * _LONGEST_READ:
            text = f"{text[:_LONGEST_READ]}\n{text[-_LONGEST_READ:]}"
        if wanted not in (text := regex.sub(r"[\"'`]|\*\*", "", text.lower())):
            continue
        for labels in _lists(text, len(wanted.split())):
            if wanted in labels:
                return labels - {wanted}
    return set()


def _lists(text: str, words: int) -> Iterator[set[str]]:
    for found in _BULLETS.finditer(text):
        yield {label.strip() for label in found.captures("label")}
    for found in _SERIES.finditer(text):
        first, *middle, last = found.captures("label")
        if found["lead"]:
            yield {first, *middle, last}
        if any(joint.strip() != "," for joint in found.captures("joint")):
            # The sentence runs into the first and the last, so they are cut to the usual length.
            yield {" ".join(first.split()[-words:]), *middle, " ".join(last.split()[:words])}
