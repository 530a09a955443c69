"""Whether prose gives an expected number or text as its answer, and not merely on the way."""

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
_STATED = _compiled(r"(?:\banswer\**(?: is\b(?! not)| would be\b|\s*[:=])|####(?= *\W?\d))[\s:*]*")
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
_OPTION = regex.compile(r"(?<![\w'])(?:[B-H]|A(?! (?!is\b|or\b|and\b|because\b)\p{Ll}))(?![\w'+#])")
_SPACED_LETTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]"


class _Mention(NamedTuple):
    value: float | None
    """None for a number that is only one of several guesses, or a bound."""
    weight: int
    """3 for a stated result, 2 in general, 1 after a preposition, 0 for an aside, -1 if denied."""


def _plain(text: str) -> str:
    """Without typographic variants and LaTeX."""
    text = unicodedata.normalize("NFKC", regex.sub(r"(?<=\d)\u202f(?=\d{3})", ",", text))
    text = regex.sub(r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}", r" answer: \1", text)
    text = regex.sub(r"\\d?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text)
    text = regex.sub(r"\\(?:times|cdot)", "*", text).replace("{,}", ",").replace("\\$", "$")
    text = regex.sub(r"\\text|\\[()\[\]]|[{}`]", " ", text)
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
    found = _NUMBER.fullmatch(text.strip())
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


def _conclusion(answer: str) -> str:
    """The sentence that states the answer, if there is one and it stands. Otherwise everything."""
    stated = list(_STATED.finditer(answer))
    rest = answer[stated[-1].end() :] if stated else answer
    first, *later = _SENTENCE_END.split(rest.strip(), 1)
    is_bare = as_number(first.strip("*. ")) is not None and regex.match(r"\W*\p{L}", "".join(later))
    concludes_later = regex.search(r"(?i)\b(?:so|therefore|thus|finally|but)\b.*\d", "".join(later))
    if (stated or is_bare) and not concludes_later and not _RETRACTED.search("".join(later)):
        return f": {first}"
    return f": {rest}" if stated else answer


def final_number(answer: str, question: str = "") -> float | None:
    """The number that the answer arrives at. Those of the question are taken for asides."""
    given = {_value(found) for found in _NUMBER.finditer(question[-_LONGEST_READ:])}
    text = _conclusion(_LIST_NUMBER.sub("", _plain(answer[-_LONGEST_READ:])))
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


def gives_text(answer: str, expected: str) -> bool:
    """Its last mention must be whole, and be neither denied, hedged nor taken back."""
    expected, answer = _plain(expected).strip(), _plain(answer[-_LONGEST_READ - len(expected) :])
    expected = expected.rstrip(".!") or expected
    text = answer if _STATED.search(expected) else _conclusion(answer)
    if expected.lower() in ("yes", "no", "true", "false"):
        found = list(_YES_OR_NO.finditer(text))
        pair = ("yes", "no") if expected.lower() in ("yes", "no") else ("true", "false")
        found = [each for each in found if each[0].lower() in pair]
        return {each[0].lower() for each in found} == {expected.lower()} and _stands(text, found)
    if _OPTION.fullmatch(expected) and text.strip(" :.()*\n") != expected.lower():
        found = [each for each in _OPTION.finditer(text) if _stands(text, [each])]
        return {each[0] for each in found} == {expected}
    words = r"[\s,*]+".join(map(regex.escape, regex.split(r"[\s,]+", expected)))
    start = rf"(?<!{_SPACED_LETTER}[-_]?|\d[.,])" * bool(regex.match(_SPACED_LETTER, expected))
    end = rf"(?![-_]?{_SPACED_LETTER}|[+#]|(?<=\d)[.,]\d)"
    end *= bool(regex.match(_SPACED_LETTER, expected[-1:]))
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
