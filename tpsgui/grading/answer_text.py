"""What prose gives as its answer, and not merely on the way."""

import math
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import regex

_LONGEST_READ = 20_000
"""Characters, from the end, where an answer concludes."""

_UNITS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORDS = {word: n for n, word in enumerate(_UNITS)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_WORD, _SCALE = f"(?:{'|'.join(_WORDS)})\\b", f"(?:{'|'.join(_SCALES)})\\b"


def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.IGNORECASE)


_NUMBER = _compiled(
    r"(?<![\p{Latin}\d_.]|\p{Latin}-|\d[:^])(?:(?P<minus>(?<![\w)])-|\bnegative )?[$€£]?"
    r"(?P<digits>(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?(?:e-?[0-9]+)?|\.[0-9]+)"
    rf"(?:/(?P<divisor>[1-9][0-9]*))?(?: (?P<scale>{_SCALE})|(?P<thousands>k\b))?"
    rf"|(?P<words>{_WORD}(?:(?:[ -]|(?<={_SCALE}) and )(?:{_WORD}|{_SCALE}))*))"
)
_SENTENCE_END = _compiled(r"(?<=[.!?])\**\s+|[\n。]+")
_LIST_NUMBER = _compiled(r"(?m)^\W{0,4}(?:step \d+[.:)]?|\d{1,2}[.)](?= +\**\p{L}))")
_STATED = _compiled(
    r"(?:\banswer[*\"]*(?: is\b(?! not)| would be\b|\s*[:=])|####(?= *\W?\d))[\s:*\"]*"
)
_BOXED = _compiled(r"\\boxed *(\{((?:(?:(?!\\boxed)[^{}])++|(?1)){0,40}+)\})")
_NEXT_QUESTION = _compiled(r"\n\W*(?:q|question|problem)\W{0,2}:")
_CONCLUDES = _compiled(r"\b(?:so|therefore|thus|finally|but)\b.*\d")
_RETRACTED = _compiled(
    r"\b(?:wait|correction|i mean|scratch that|on second thought|my mistake|i was wrong)\b"
    r"|\b(?:that|this|which)(?: is|'s| was) (?:wrong|incorrect|false|not (?:right|correct|true))"
    r"|\b(?:but|however|actually|no|in fact),? (?:it|the \w+(?: \w+)?)(?: is|'s| should be)"
    r"(?! (?:not|also|an?|often|still)\b)|\b(?:is|it's) (?:actually|really|in fact)\b"
)
_DENIED_BEFORE = _compiled(
    r"(?r)(?:\b(?:not(?! only)|never|neither|nor|cannot|unlike|rather than|instead of)|n't)"
    r"(?:[ *\"'(]+(?!but\b|and\b|so\b)[\w']+){0,5}[ *\"'(]*$|\b(?:no |non-?)$|(?:≠|!=) *$"
)
_DENIED_AFTER = _compiled(
    r"[*\"')]*(?:\? no\b| (?:is|was|would be)(?:n't| not(?! only)| wrong| incorrect)\b)"
)
_HEDGE_BEFORE = _compiled(r"(?r)(?:\bor|\bbetween(?: \S+ and)?|\d ?(?:-|to))[ *\"']*$")
_HEDGE_AFTER = _compiled(r"[*\"']*(?:,? or\b| to \d|-\d)")
_BOUND = _compiled(r"(?r)(?:\b(?:more|less|fewer|greater) than|\bat (?:least|most)|[<>]) *$")
_OPERATOR = r"(?:[+×÷^]|(?<!\*)\*(?!\*)|\b(?:x|times|plus|minus|(?:divided|multiplied) by)\b)"
_OPERAND_BEFORE = _compiled(rf"(?r)[\d)%] ?(?:{_OPERATOR}|[-/] )[ (]*$")
_OPERAND_AFTER = _compiled(rf"[%)]* ?(?:{_OPERATOR}|[-/] )[ ($]*\d")
_RESULT_CUE = _compiled(
    r"(?r)(?:[=≈:]|\*\*|'s|\b(?:is|are|was|were|be|equals?|gets?|gives?|makes?|leav(?:es|ing)"
    r"|total of|comes to))(?: (?:about|exactly|actually|only|just))?[ *$]*$"
)
_ASIDE_CUE = _compiled(
    r"(?r)(?:\([^)]*|\b(?:because|since|which|check|verify)\b(?:(?!\b(?:so|therefore|and|then)\b).)*)$"
)
_PREPOSITION = _compiled(r"(?r)\b(?:for|from|after|in|on|over|per|of|with|at|all|the|each)[ *]*$")
_CLAUSE = _compiled(
    r"\b(?:so|therefore|thus|but|and|then)\b(?<!(?:hundred|thousand|between \S+) and)"
)
_YES_OR_NO = _compiled(r"\b(?:yes|true|false)\b|\bno\b(?! (?!it\b|that\b|i\b)\w)")
_OPTION = regex.compile(
    r"(?<![\w'°\\])(?:[B-HJ]|[AI](?! (?!is\b|or\b|and\b|because\b)\p{Ll}))(?![\w'+#]|\.\w)"
)
_SPACED_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]"


class _Mention(NamedTuple):
    value: float | None
    """None for a number that is only one of several guesses, or a bound."""
    weight: int
    """3 for a stated result, 2 in general, 1 after a preposition, 0 for an aside, -1 if denied."""


def plain(text: str) -> str:
    """Without typographic variants, and without the LaTeX that only sets type."""
    text = unicodedata.normalize("NFKC", regex.sub(r"(?<=\d)\u202f(?=\d{3})", ",", text))
    text = _BOXED.sub(r"#### answer: \2\n", text)
    text = regex.sub(r"\\(?:left|right|!)|\^\{?\\circ\}?", "", text)
    text = regex.sub(r"\\[dt]frac", r"\\frac", text)
    text = regex.sub(r"(?<!\d ?)\\frac(?|\{(-?\d+)\}\{(\d+)\}|(\d)(\d))", r"\1/\2", text)
    text = regex.sub(r"\\(?:times|cdot)", "*", text).replace("{,}", ",")
    text = regex.sub(r"\\(?=[$%])", "", text)
    text = regex.sub(r"\\(?:text|math)[a-z]*|\\[()\[\], ]|[{}`]", " ", text)
    text = regex.sub(r"[ \t]+", " ", text)
    return text.translate({0x2212: "-", 0x2013: "-", 0x2019: "'"})


def _value(found: regex.Match[str]) -> float:
    if found["words"]:
        total = group = 0
        for word in regex.split(r"[ -]", found["words"].lower()):
            if (scale := _SCALES.get(word, 0)) > 100:
                total, group = total + group * scale, 0
            else:
                group = min(group * scale, 10**18) if scale else group + _WORDS.get(word, 0)
        return total + group
    scale = 1000 if found["thousands"] else _SCALES.get((found["scale"] or "").lower(), 1)
    value = float(found["digits"].replace(",", "")) / float(found["divisor"] or 1) * scale
    return -value if found["minus"] else value


def as_number(text: str) -> float | None:
    """If the text is a number and nothing else. A code such as 007 is not."""
    found = _NUMBER.fullmatch(plain(text).strip()) if len(text) < 400 else None
    return _value(found) if found and found["digits"] and not regex.match(r"0\d", text) else None


def _sides(text: str, found: regex.Match[str]) -> tuple[str, str]:
    return text[max(0, found.start() - 120) : found.start()], text[found.end() : found.end() + 40]


def _mentions(sentence: str, given: set[float]) -> Iterator[_Mention]:
    for found in _NUMBER.finditer(sentence):
        (before, after), value = _sides(sentence, found), _value(found)
        if _OPERAND_BEFORE.search(before) or _OPERAND_AFTER.match(after):
            continue
        if _DENIED_BEFORE.search(before) or _DENIED_AFTER.match(after):
            yield _Mention(None, -1)
        elif _HEDGE_BEFORE.search(before) or _HEDGE_AFTER.match(after) or _BOUND.search(before):
            yield _Mention(None, 3)
        elif _ASIDE_CUE.search(before):
            yield _Mention(value, 0)
        elif _RESULT_CUE.search(before) or not regex.search(r"\w", before + after):
            yield _Mention(value, 3)
        elif value in given or found[0].lower() == "one":
            yield _Mention(value, 0)
        else:
            yield _Mention(value, 1 if _PREPOSITION.search(before) else 2)


def _read(answer: str) -> str:
    """The part that is read. A model that has answered may go on to make up another question."""
    text: str = _LIST_NUMBER.sub("", plain(answer[-_LONGEST_READ:]))
    stated = _STATED.search(text)
    runs_on = stated and _NEXT_QUESTION.search(text, stated.end())
    return text[: runs_on.start()] if runs_on else text


def stated_answer(answer: str) -> str | None:
    """The sentence that states the answer, or all from there on if that may not stand."""
    text = _read(answer)
    marked = list(regex.finditer(r"#### answer: |(?m:####(?= *\W?\d[^\n]{0,20}$)) *", text))
    stated = marked or list(_STATED.finditer(text))
    rest = text[stated[-1].end() :] if stated else text
    first, later = [*_SENTENCE_END.split(rest.strip(), 1), ""][:2]
    is_bare = as_number(first.strip("*. ")) is not None and regex.match(r"\W*\p{L}", later)
    is_open = _RETRACTED.search(later) or (not marked and _CONCLUDES.search(later))
    if (stated or is_bare) and not is_open:
        return first
    return rest if stated else None


def _conclusion(answer: str) -> str:
    stated = stated_answer(answer)
    return _read(answer) if stated is None else f": {stated}"


def final_number(answer: str, question: str = "") -> float | None:
    """The number that the answer arrives at. Those of the question are taken for asides."""
    given = {_value(found) for found in _NUMBER.finditer(question[-_LONGEST_READ:])}
    text = _conclusion(answer)
    aside = None
    for sentence in reversed(_SENTENCE_END.split(text)):
        mentions = list(_mentions(sentence, given))
        if not mentions and _RETRACTED.search(sentence):
            break
        if not mentions:
            continue
        last_clause = _CLAUSE.split(sentence)[-1]
        mentions = [each for each in _mentions(last_clause, given) if each.weight > 0] or mentions
        best = max(reversed(mentions), key=lambda each: each.weight)
        if best.weight > 0 or regex.match(r"(?i)\W*(?:so|therefore|thus)\b", sentence):
            return best.value
        if best.weight == 0 and aside is None:
            aside = best.value
    return aside


def same_number(found: float | None, expected: float) -> bool:
    """An expected number with two or more decimals may have been rounded."""
    if found is None:
        return False
    decimals = len(f"{expected:.12f}".rstrip("0").partition(".")[2])
    rounded = round(found, decimals) if decimals >= 2 else found
    return math.isclose(rounded, expected, rel_tol=1e-14, abs_tol=1e-12)


def mentions_number(answer: str, expected: float) -> bool:
    """Whether it stands in prose that works nothing out, where any number may be the answer."""
    text = _read(answer)
    if "=" in text or _CONCLUDES.search(text) or stated_answer(answer) is not None:
        return False
    found = [each for each in _NUMBER.finditer(text) if same_number(_value(each), expected)]
    return _stands(text, found) and not _sides(text, found[-1])[0].endswith("than ")


def yes_or_no(answer: str, words: tuple[str, str]) -> set[str]:
    """Which of the two words it gives. One that opens the answer is the only one."""
    text = _conclusion(answer)
    found = [each for each in _YES_OR_NO.finditer(text) if each[0].lower() in words]
    return {word.lower() for word in _chosen(text, found)}


def option_letters(answer: str) -> set[str]:
    """Those from A to J that it gives. One that opens the answer is the only one."""
    text = _conclusion(answer)
    if bare := regex.fullmatch(r"\W*([a-j])\W*", text):
        return {bare[1].upper()}
    return _chosen(text, list(_OPTION.finditer(text)))


def _chosen(text: str, found: list[regex.Match[str]]) -> set[str]:
    standing = [each for each in found[:1] + found[1:][-20:] if _stands(text, [each])]
    if standing and not regex.search(r"\w", text[: standing[0].start()]):
        rest = text[standing[0].end() :]
        goes_through_all = regex.match(
            r"\W*(?:and )?\W*[A-J]\b(?! \p{Ll})|(?s:.*)\n\W*[A-J][.):]", rest
        )
        if not goes_through_all:
            return {standing[0][0]}
    return {each[0] for each in standing}


def gives_text(answer: str, expected: str) -> bool:
    """Its last mention must be whole, and be neither denied, hedged nor taken back."""
    expected = _LIST_NUMBER.sub("", plain(expected)).strip()
    expected = expected.rstrip(".!") or expected
    if _STATED.search(expected) or len(expected) > 200:
        text = _LIST_NUMBER.sub("", plain(answer[-_LONGEST_READ - len(expected) :]))
    else:
        text = _conclusion(answer)
    words = r"[\s,*]+".join(map(regex.escape, regex.split(r"[\s,]+", expected)))
    start = rf"(?<!{_SPACED_LETTER}[-_]?|\d[.,])" if regex.match(_SPACED_LETTER, expected) else ""
    ends_in_word = regex.match(_SPACED_LETTER, expected[-1:])
    end = rf"(?![-_]?{_SPACED_LETTER}|[+#]|(?<=\d)[.,]\d)" if ends_in_word else ""
    return _stands(text, list(regex.finditer(f"(?fi){start}{words}{end}", text)))


def _stands(text: str, mentions: list[regex.Match[str]]) -> bool:
    if not mentions:
        return False
    before, after = _sides(text, mentions[-1])
    return not (
        _DENIED_BEFORE.search(before)
        or _DENIED_AFTER.match(after)
        or _HEDGE_BEFORE.search(before)
        or _HEDGE_AFTER.match(after)
        or _RETRACTED.search(text, mentions[-1].end())
    )
