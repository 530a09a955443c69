"""A rule for each form of expected answer. Each says right, wrong, or None if it cannot tell."""

from typing import Any

import msgspec
import regex

from tpsgui.grading import answer_text as prose
from tpsgui.grading.choices import labels_beside, lettered_options
from tpsgui.grading.formatted import gives_formatted, with_minus_signs
from tpsgui.prompts.prompt import Prompt

NOT_JSON = object()

_ANSWER_KEYS = ("final_answer", "answer", "result", "total")
_FENCED = regex.compile(r"(?s)```(?:json\w*)?\s*+([\[{].*?)```", regex.IGNORECASE)
_CODE = r"(?:(?=[\d_-]*+[A-Za-z][A-Za-z_-]*+\d)[\w-]++|0\d++)"
_CODES = regex.compile(rf"(?a)(?=.{{4}}|0){_CODE}(?:[, ]+{_CODE})*")
_FORMULA = regex.compile(r"\\[a-z]|\^")


def is_right(
    answer: str, expected: str | float, prompt: Prompt, labels: frozenset[str] = frozenset()
) -> bool | None:
    """`labels` are those of the case's file, from `labels_of`."""
    if not answer.strip():
        return False
    value = _json_in(answer)
    if isinstance(expected, str) and isinstance(whole := decoded(expected), dict | list):
        if value is NOT_JSON and (inner := regex.search(r"(?s)^[^\[{]*+(.*[\]}])", answer)):
            value = decoded(inner[1])
        return same_json(value, whole) or (value is NOT_JSON and prose.gives_text(answer, expected))
    if not (fields := _fields(value)):
        return _prose_is_right(answer, expected, prompt, labels)
    if len(fields) > 1:  # a long field is the reasoning, which may mention anything
        most_words = len(str(expected).split())
        fields = [field for field in fields if len(field.split()) <= most_words] or fields[-1:]
    found = [_prose_is_right(field, expected, prompt, labels) for field in fields[:100]]
    return True if True in found else None if None in found else False


def _prose_is_right(
    answer: str, expected: str | float, prompt: Prompt, labels: frozenset[str]
) -> bool | None:
    number = prose.as_number(expected) if isinstance(expected, str) else expected
    if number is not None:
        return _is_number(answer, number, prompt.text)
    wanted = str(expected).strip()
    for words in (("yes", "no"), ("true", "false")):
        if (word := wanted.lower().rstrip(".")) in words:
            return _is_only(word, prose.yes_or_no(answer, words))
    if letter := regex.fullmatch(r"\(?([A-J])[.)]?", wanted):
        options = lettered_options(prompt.text)
        given = prose.option_letters(answer) or {
            name for name, text in options.items() if prose.gives_text(answer, text)
        }
        return _is_only(letter[1], given) if given else False
    if _FORMULA.search(wanted):
        stated = prose.stated_answer(answer) or prose.plain(answer)
        return _formula(stated) == _formula(prose.plain(wanted)) or None
    label = wanted.lower()
    if rivals := labels - {label} if label in labels else labels_beside(wanted, prompt):
        given = {each for each in {label, *rivals} if prose.gives_text(answer, each)}
        # "very positive" gives "positive" too.
        given -= {a for a in given for b in given if a != b and a in b}
        return _is_only(label, given)
    if prose.gives_text(answer, wanted):
        return True
    found = gives_formatted(answer, wanted, prompt.text)
    return False if found is None and _CODES.fullmatch(wanted) else found


def _is_number(answer: str, expected: float, question: str) -> bool | None:
    if _FORMULA.search(prose.stated_answer(answer) or ""):
        return None
    if abs(expected) >= 1e300:
        return None
    if expected < 0:
        answer = with_minus_signs(answer)
    if prose.same_number(prose.final_number(answer, question), expected):
        return True
    return None if prose.mentions_number(answer, expected) else False


def _is_only(expected: str, given: set[str]) -> bool | None:
    if given and expected not in given:
        return False
    return given == {expected} or None


def _formula(text: str) -> str:
    return str(regex.sub(r"[\s$]|\.$|^\s*\w\s*=", "", text))


def _json_in(answer: str) -> Any:
    """The whole answer, or else its last code fence if no answer is stated after that."""
    if isinstance(value := decoded(answer), dict | list):
        return value
    fences = list(_FENCED.finditer(answer))
    if fences and prose.stated_answer(answer[fences[-1].end() :]) is None:
        return decoded(fences[-1][1])
    return NOT_JSON


def _fields(value: Any) -> list[str]:
    """The values nearest the top, or the one under a key such as "answer"."""
    level = [value] if isinstance(value, dict | list) else []
    while level and all(isinstance(each, dict | list) for each in level):
        level = [inner for each in level for inner in _parts(each)]
    return [str(each) for each in level if not isinstance(each, dict | list)]


def _parts(value: dict[str, Any] | list[Any]) -> list[Any]:
    if isinstance(value, list):
        return value
    named = {key.lower().replace(" ", "_"): inner for key, inner in value.items()}
    return [named[key] for key in _ANSWER_KEYS if key in named][:1] or list(value.values())


def decoded(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return NOT_JSON


def same_json(found: Any, wanted: Any) -> bool:
    """Apart from the order of keys, letter case and the space around text."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        same_keys = found.keys() == wanted.keys()
        return same_keys and all(same_json(found[key], wanted[key]) for key in wanted)
    if isinstance(found, list) and isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(same_json, found, wanted))
    if isinstance(found, str) and isinstance(wanted, str):
        return found.strip().casefold() == wanted.strip().casefold()
    return isinstance(found, bool) == isinstance(wanted, bool) and bool(found == wanted)
