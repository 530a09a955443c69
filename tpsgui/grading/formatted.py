"""Expected answers as a spreadsheet formats them: percentages, dates and local numbers."""

import re
from contextlib import suppress
from datetime import date

from tpsgui.grading import answer_text as prose

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\b(?:\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[./]\d\d?[./]\d{{4}}"
    rf"|(?:{_DAY}(?: of)?[ -]{_MONTH}|{_MONTH} {_DAY}),?[ -]\d{{4}})\b",
    re.IGNORECASE,
)
_LOCAL_NUMBER = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:[. ']\d{3})+(?:,\d+)?|\d+,\d+)(?!\d|[.,]\d)")
_UNITS = re.compile(r"^[$€£] ?| ?(?:[$€£%]|percent)$")
_LONGEST_READ = 4000


def _with_decimal_points(text: str) -> str:
    return _LOCAL_NUMBER.sub(lambda found: re.sub("[. ']", "", found[0]).replace(",", "."), text)


def gives_formatted(answer: str, expected: str, question: str) -> bool:
    """Whether the answer gives the same date or number, in this or another spelling."""
    answer, expected = prose.plain(answer[-_LONGEST_READ:]), prose.plain(expected).strip()
    if _DATE.fullmatch(expected):
        last, wanted = ["", *_DATE.findall(answer)][-1], _dates(expected)
        return len(wanted) == 1 and _dates(last) == wanted and prose.gives_text(answer, last)
    digits = re.sub(r"(?i)(?<=\d)e\+", "e", _UNITS.sub("", expected))
    if (number := prose.as_number(digits)) is None:
        number = prose.as_number(_with_decimal_points(digits))
    if number is None:
        return False
    numbers = [number]
    if expected.endswith("%") and not re.search(r"(?i)%|per ?cent", answer):
        numbers.append(number / 100)
    # The answer's own commas are decimal only if it has them where the expected answer does.
    readings = [answer, _with_decimal_points(answer)] if "," in digits else [answer]
    found = [prose.final_number(reading, question) for reading in readings]
    return any(prose.same_number(each, wanted) for each in found for wanted in numbers)


def _dates(text: str) -> set[date]:
    """Two where the day and the month could be either way round."""
    numbers = list(map(int, re.findall(r"\d+", text)))
    if named := re.search(_MONTH, text.lower()):
        orders = [(numbers[1], _MONTHS.index(named[0][:3]) + 1, numbers[0])]
    elif len(numbers) != 3:
        return set()
    else:
        first, second, third = numbers
        orders = [(first, second, third)] if first > 31 else [(third, second, first)]
        orders += [(third, first, second)] if first <= 31 and "/" in text else []
    dates = set()
    for order in orders:
        with suppress(ValueError):
            dates.add(date(*order))
    return dates
