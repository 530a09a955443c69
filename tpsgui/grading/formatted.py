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
_BRACKETED_RESULT = re.compile(
    r"(?i)((?:^|[:=]|\b(?:is|was|be|of))[ *]{0,9})[$€£]?\(([$€£]?\d[\d.,]{0,30} ?%?)\)"
    r"(?![ *]{0,9}[\d(+×/])"
)
_IN_OTHER_TERMS = re.compile(
    r"(?i)\\[a-z]|\^|\b(?:\d+|one) (?:in|out of) \w|\b(?:half|(?:third|quarter|fifth|tenth)s?)\b"
)
_LONGEST_READ = 4000


def _with_decimal_points(text: str) -> str:
    return _LOCAL_NUMBER.sub(lambda found: re.sub("[. ']", "", found[0]).replace(",", "."), text)


def with_minus_signs(answer: str) -> str:
    """An accountant's (5) becomes -5 where it stands as a result, and not as an aside."""
    return _BRACKETED_RESULT.sub(r"\1-\2", answer)


def gives_formatted(answer: str, expected: str, question: str) -> bool | None:
    """Whether the answer gives the same date or number in any spelling. None if that is unclear."""
    answer, expected = prose.plain(answer[-_LONGEST_READ:]), prose.plain(expected).strip()
    if _DATE.fullmatch(expected):
        last, wanted = ["", *_DATE.findall(answer)][-1], _dates(expected)
        is_same = len(wanted) == 1 and _dates(last) == wanted and prose.gives_text(answer, last)
        return is_same or None
    bracketed = re.fullmatch(r"\((.+)\)", _UNITS.sub("", expected))
    digits = re.sub(r"(?i)(?<=\d)e\+", "e", _UNITS.sub("", bracketed[1] if bracketed else expected))
    if (number := prose.as_number(digits)) is None:
        number = prose.as_number(_with_decimal_points(digits))
    if number is None or abs(number) >= 1e300:
        return None
    numbers = [-abs(number) if bracketed else number]
    if "%" in expected and not re.search(r"(?i)%|per ?cent", answer):
        numbers.append(numbers[0] / 100)
    answer = with_minus_signs(answer) if numbers[0] < 0 else answer
    readings = [answer, _with_decimal_points(answer)]
    found = [prose.final_number(reading, question) for reading in readings]
    # The answer's own commas are decimal only if it has them where the expected answer does.
    certain = found if "," in digits else found[:1]
    if any(prose.same_number(each, wanted) for each in certain for wanted in numbers):
        return True
    numbers += [number] if bracketed else []  # (5) may name an option
    return None if _may_be_meant(readings, found, numbers, digits) else False


def _may_be_meant(
    readings: list[str], found: list[float | None], numbers: list[float], digits: str
) -> bool:
    """A cell shows its number rounded, and "3,4" could be a list of two."""
    answer, finals = readings[0], [each for each in found if each is not None]
    if not finals or _IN_OTHER_TERMS.search(prose.stated_answer(answer) or answer):
        return True
    parts = re.findall(r"\d+", digits)
    if len(parts) > 1 and set(parts) <= set(re.findall(r"\d+(?:[.,]\d+)*", answer)):
        return True
    half_step = 0.5 / 10 ** len(_with_decimal_points(digits).partition(".")[2][:15])
    return any(
        any(prose.mentions_number(reading, wanted) for reading in readings)
        or any(abs(each - wanted) <= half_step * abs(wanted / (numbers[0] or 1)) for each in finals)
        for wanted in numbers
    )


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
