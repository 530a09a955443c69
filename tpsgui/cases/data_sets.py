"""Questions that need several fields, such as a passage or options, and their expected answers."""

import math
import re
from contextlib import suppress
from datetime import date, datetime
from string import ascii_uppercase
from typing import Any

from tpsgui.cases.rows import Fields, UnknownLayout, Unusable, is_blank, plain_name, unpacked
from tpsgui.prompts.case import Expected, ExpectedCall
from tpsgui.protocols.fields import at, string_at
from tpsgui.system.errors import UserError

_PASSAGES = ("passage", "context", "article", "paragraph", "document", "story", "premise")
_OPTION_LISTS = ("options", "choices", "endings")
_OPTION_COLUMNS = ("{}", "option_{}", "option {}", "option{}", "op{}", "choice_{}", "choice {}")
_ANSWERS = ("answer", "answerkey", "answer_idx", "answer_index", "label", "gold", "target", "cop")
_NO_PART_OF_A_QUESTION = re.compile(
    r"answer|solution|expla|rationale|reason|cot|response|output|completion|reference|target|label"
    r"|gold|expected|note|comment|tag|categor|topic|keyword|source|url|meta|rubric|criteri|ideal"
)
_LONG_TEXT = 120
_FINAL_NUMBER = re.compile(r"####\s*(-?\d{1,3}(?:,\d{3})+(?:\.\d+)?|-?\d+(?:\.\d+)?)\s*$")
_NUMERIC_DATE = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4})|(\d\d?)(/)(\d\d?)/(\d\d)")
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2}[,.]\d{3}")


def question_of(fields: Fields, text: str, is_whole: bool) -> tuple[str, Expected | None]:
    """`text` with its passage and options. One that `is_whole` takes no passage."""
    if not is_whole and (name := fields.first(_PASSAGES)):
        text = f"{as_text(fields.take(name))}\n\n{text}"
    options, labels = _options(fields)
    if not is_whole:
        _check_unused(fields)
    if not options:
        return text, _final_number(fields)
    text = f"{text}\n\n{_lettered(options)}\n\nAnswer with the letter of the right option."
    return text, _right_letter(fields, options, labels)


def as_text(value: Any) -> str:
    """One field of several that make a prompt."""
    if isinstance(value, dict):
        return "\n".join(f"{name}: {as_text(inner)}" for name, inner in value.items())
    if isinstance(value, list):
        return "\n".join(map(as_text, value))
    return "" if value is None else str(value).strip()


def _lettered(options: list[str]) -> str:
    return "\n".join(
        f"{letter}. {text}" for letter, text in zip(ascii_uppercase, options, strict=False)
    )


def _options(fields: Fields) -> tuple[list[str], list[str]]:
    """Their texts, and the names that the file gives them, if any."""
    given: Any = None
    if name := fields.first(_OPTION_LISTS):
        given = unpacked(fields.peek(name))
        if isinstance(at(given, "text"), list):  # ARC
            given = dict(
                zip(map(str, given.get("label") or ascii_uppercase), given["text"], strict=False)
            )
        elif string_at(given, 0, "text"):
            given = {str(at(each, "label") or n): at(each, "text") for n, each in enumerate(given)}
    elif len(fields.names) > 2:
        given = _option_columns(fields)
    options = list(given.values()) if isinstance(given, dict) else given
    if not (isinstance(options, list) and 2 <= len(options) <= len(ascii_uppercase)):
        return [], []
    fields.take(name)
    return list(map(as_text, options)), list(given) if isinstance(given, dict) else []


def _option_columns(fields: Fields) -> list[Any]:
    for form in _OPTION_COLUMNS:
        if form.format("a") in fields and form.format("b") in fields:
            names = [form.format(letter) for letter in "abcdefghij"]
            return [each for name in names if not is_blank(each := fields.take(name))]
    return []


def _check_unused(fields: Fields) -> None:
    """A question that is sent without what it asks about would be graded all the same."""
    for name, value in fields.unused.items():
        is_long = isinstance(value, str | dict) and len(as_text(value)) > _LONG_TEXT
        is_listed = isinstance(value, list) and len(value) > 1 and not isinstance(value[0], int)
        if (is_long or is_listed or plain_name(name) in _OPTION_LISTS) and not (
            is_blank(value) or _NO_PART_OF_A_QUESTION.search(name.lower())
        ):
            names = [each for each, inner in fields.row.value.items() if not is_blank(inner)]
            raise UnknownLayout(f'"{name[:60]}" may be part of each question.', names)


def _right_letter(fields: Fields, options: list[str], labels: list[str]) -> str | None:
    letters = list(ascii_uppercase[: len(options)])
    for name in (name for name in _ANSWERS if name in fields):
        value = fields.peek(name)
        given = as_text(value)
        if given in labels:
            letter = letters[labels.index(given)]
        elif given.strip("().").upper() in letters:
            letter = given.strip("().").upper()
        elif given in options and (type(value) is not int or fields.row.in_table):
            letter = letters[options.index(given)]
        elif given.isdecimal() and not fields.row.in_table:  # data sets count from 0
            if int(given) >= len(options):
                raise UserError(f'"{name}" is {given}, but options count from 0. Give its letter.')
            letter = letters[int(given)]
        else:
            continue
        for each in _ANSWERS:
            fields.take(each)
        return letter
    return None


def _final_number(fields: Fields) -> Expected | None:
    """GSM8K ends each worked answer with #### and the number."""
    if not (final := _FINAL_NUMBER.search(string_at(fields.peek("answer")))):
        return None
    fields.take("answer")
    digits = final[1].replace(",", "")
    return float(digits) if "." in digits else int(digits)


def expected_of(fields: Fields) -> Expected | None:
    value, in_table = fields.take("expected"), fields.row.in_table
    if in_table and string_at(unpacked(value), "tool"):
        value = unpacked(value)
    if is_blank(value):
        return None
    if isinstance(value, str):
        return _cell_text(value.strip(), fields.row.delimiter) if in_table else value.strip()
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return value
    if string_at(value, "tool") and value.keys() <= {"tool", "arguments"}:
        arguments = value.get("arguments")
        if arguments is None or isinstance(arguments, dict):
            return ExpectedCall(value["tool"], arguments)
    if type(value) is bool or isinstance(value, date):
        return str(value).lower()
    raise Unusable('"expected" must be text, a number, or an object of "tool" and "arguments".')


def _cell_text(text: str, delimiter: str | None) -> str:
    """A spreadsheet saves dates and numbers in its user's own spelling."""
    if delimiter == ";" and _THOUSANDS_OR_DECIMALS.fullmatch(text):
        raise UserError(
            f'The expected answer "{text}" could have thousands or decimals. '
            f"Write it as {re.sub('[,.]', '', text)} or as {text.replace(',', '.')}0."
        )
    if not (found := _NUMERIC_DATE.fullmatch(text)):
        return text
    first, sign, second, year = (each for each in found.groups() if each)
    readings = set()
    for day, month in [(first, second)] if sign == "." else [(first, second), (second, first)]:
        with suppress(ValueError):
            form = "%d %m %Y" if len(year) == 4 else "%d %m %y"
            readings.add(datetime.strptime(f"{day} {month} {year}", form).date())
    if len(readings) > 1:
        one, other = sorted(readings)
        raise UserError(
            f'The expected answer "{text}" could be {one} or {other}. Write one of those.'
        )
    return str(readings.pop()) if readings else text
