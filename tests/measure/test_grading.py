import json
import os
from pathlib import Path

import pytest

from benchmarks.grading import TARGETS, counts, graded
from tests.support.server import Server, response
from tpsgui.grading.choices import labels_of
from tpsgui.grading.grade import grade_of
from tpsgui.grading.rules import is_right
from tpsgui.measure.events import End, Text
from tpsgui.measure.timeline import Lane, Timeline
from tpsgui.prompts.case import Case, ExpectedCall
from tpsgui.prompts.prompt import AnswerSchema, Prompt, Tool
from tpsgui.reports.request_json import result_of

QUESTION = "She has 16 eggs, eats 3, and sells the rest for $2 each over 5 days. How much?"
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = (Tool("weather", schema_json=json.dumps(CITY)), Tool("time"))


def timeline(answer="", calls=(), status="ok", **prompt):
    events = [Text(0.1, "answer", answer)] if answer else []
    for number, (name, arguments) in enumerate(calls):
        events.append(Text(0.2, "tool_name", name, call=number))
        events.append(Text(0.2, "tool_arguments", arguments, call=number))
    return Timeline(
        Lane("p", "m"), "m", Prompt(QUESTION, **prompt), events=[*events, End(1, status)]
    )


def mark(expected, *reply, **more):
    made = timeline(*reply, **more)
    grade = grade_of(made, Case(made.prompt, expected=expected))
    return grade and grade.mark


@pytest.mark.parametrize(
    ("expected", "answer"),
    [
        (12, "12"),
        (12, "The answer is 12."),
        (12, "It comes to **12** dollars."),
        (12, "Twelve."),
        (12, "12.0"),
        ("12", "I think she makes $12.00 over 5 days."),
        (1200, "That makes 1,200 in all."),
        ("1,200", "1200"),
        (1_200_000, "About 1.2 million people."),
        (125, "one hundred and twenty-five"),
        (-4, "It is -4 degrees."),
        (0.75, "The share is 3/4."),
        (3.14, "It is 3.14159."),
        (26, "16 - 3 = 13 eggs.\n13 * 2 = 26 dollars."),
        (26, "Step 1: 13 are left.\nStep 2: she earns $26.\n\nHope that helps with all 5 days!"),
        (26, "The answer is 26, because 13 eggs sell at $2."),
        (26, "26\n\nThere were 13 eggs left."),
        (26, r"So we get \(\boxed{26}\). Check: 26 / 2 = 13."),
        (26, "13 are left.\n#### 26"),
        (26, "It is not 24, it is 26."),
        (26, "It is 26, not 24."),
        (26, "The answer is 24. Wait, I mean 26."),
        (26, "She makes 26 dollars (13 eggs)."),
        (42, "6 x 7 = 42"),
        (42, "42 is what you get from 6 times 7."),
        (42, "答案是42。"),
        (5, "So she works 5 days."),
        ("Paris", "the capital is PARIS."),
        ("Paris", "It is not Lyon, it's **Paris**."),
        ("Paris", "Paris is the capital, but it is not the only large city."),
        ("New York", "new  york"),
        ("北京", "首都是北京。"),
        ("no", "No, it is not."),
        ("yes", "Yes. There is no doubt."),
        ("B", "The answer is (B). A cat is no fish."),
        ("K1, K2, K3", "K1,K2,\nK3"),
        ('{"a": 1, "b": "x"}', '{"b": "X", "a": 1.0}'),
        (12, '{"steps": [3, 4], "answer": 12}'),
        (12, 'Here:\n```json\n{"answer": "12", "why": "3 * 4, so not 13"}\n```\nAsk me 2 more!'),
        (12, '```json\n{"why": "a line\nbreaks it, 7",\n "answer": "12"}\n```'),
        (26, "#### 26\nSo that is what she earns in 5 days, or 1 week."),
        (26, "#### 26\n\nQuestion: What is 3 + 4?\n#### 7"),
        (0.75, r"Thus $\boxed{\dfrac{3}{4}}$, so 1 in 4 is left."),
        (r"\frac{3}{4}", r"\boxed{0.75}"),
        (r"\frac{\sqrt{2}}{2}", r"So $x = \boxed{\dfrac{\sqrt{2}}{2}}$."),
        ("I", "I think the answer is I."),
        ("J", "I would pick (J)."),
        ("(B)", "B. Vitamin C"),
        ('{"a": 1}', 'Sure:\n```json\n{"a": 1}\n```'),
    ],
)
def test_ordinary_forms_of_a_right_answer(expected, answer):
    assert mark(expected, answer) == "right"


@pytest.mark.parametrize(
    ("expected", "answer"),
    [
        *((12, each) for each in ("120", "112", "12.5", "0.12", "-12", "12,000", "A12", "")),
        *((12, each) for each in ("12 million", "12/5", "12 or 13", "11-12", "more than 12")),
        (12, "The answer is not 12."),
        (12, "I don't think it is 12."),
        (12, "12 is wrong."),
        (12, "3 * 4 = 12, and 12 + 1 = 13."),
        (12, "First I get 12. So the total is 3."),
        (12, "The subtotal is 12, so she has 13 eggs."),
        (12, "The answer is 12. Wait, no: it is 13."),
        (12, "It is 12. Actually, that is wrong."),
        (12, "The answer is 13, though some say 12."),
        (12, "13\n\nI started from 12."),
        (12, "I had 12, but it is thirteen."),
        (12, '{"working": 12, "answer": 13}'),
        (1200, "1,200,000"),
        ("C", "It is written in C++."),
        ("no", "Yes, there is no doubt."),
        ("A", "A good guess is B."),
        ("AB12", "AB123"),
        ("I", "I think the answer is (H)."),
        ("I", "I cannot help."),
        (12, '```json\n{"why": "it is 12", "answer": "13"}\n```'),
        ("Paris", " "),
        ("K1, K2, K3", "K1, K2"),
        ('{"a": 1}', '{"a": true}'),
    ],
)
def test_a_wrong_answer_is_not_right_for_mentioning_the_right_one(expected, answer):
    assert mark(expected, answer) == "wrong_answer"


@pytest.mark.parametrize(
    ("expected", "answer"),
    [
        (12, "First I get 12. Adding the last egg gives 13."),
        (12, "There are 12 at first, and she ends with 13."),
        (12, "There are 12 boxes. She ends up with 36."),
        ("Paris", "A Parisian suburb."),
        ("Paris", "It is not Paris."),
        ("Paris", "Paris isn't the capital."),
        ("Paris", "Either Paris or Lyon."),
        ("Paris", "Paris is large. The answer is Lyon."),
        ("Sydney", "Many say Sydney, but it is Canberra."),
        ("toxic", "non-toxic"),
        ("the United States", "America"),
        ("yes", "She tells the truth."),
        ("B", "Both B and C have merit."),
        (2, r"\boxed{2\sqrt{3}}"),
        (r"7\pi", r"\boxed{7\pi + 1}"),
    ],
)
def test_what_rules_cannot_tell_is_neither_right_nor_wrong(expected, answer):
    made = timeline(answer)
    grade = grade_of(made, Case(made.prompt, expected=expected))
    assert (grade.mark, grade.correct, grade.form_only) == ("unsettled", None, False)


@pytest.mark.parametrize(
    "system",
    [
        "Say if the review is positive, negative or neutral in tone.",
        'Reply with one of: "negative", "positive", "neutral".',
        "Labels:\n- positive: they liked it\n- negative: they did not",
        "Tone (positive/negative)?",
    ],
)
def test_another_label_that_the_prompt_offers_is_wrong(system):
    answers = ("Positive.", "The tone is negative.", "Upbeat", "Part positive, part negative.")
    found = [mark("positive", answer, system=system) for answer in answers]
    assert found == ["right", "wrong_answer", "unsettled", "unsettled"]


def test_a_few_expected_answers_that_keep_coming_back_are_labels():
    made = timeline("Refund")
    cases = [Case(made.prompt, expected=each) for each in ("Billing", "Refund") * 2]
    assert grade_of(made, cases[0], labels_of(cases)).mark == "wrong_answer"
    assert grade_of(made, cases[0], labels_of(cases[:2])).mark == "unsettled"


@pytest.mark.skipif("TPSGUI_LABELLED" not in os.environ, reason="TPSGUI_LABELLED is not set")
def test_the_rules_agree_with_labelled_answers():
    rows = graded(Path(os.environ["TPSGUI_LABELLED"]) / "graded-answers.jsonl")
    for name, (missed, total) in counts(rows).items():
        assert missed / total <= TARGETS[name], name


OSLO = ExpectedCall("weather", {"city": "Oslo"})


@pytest.mark.parametrize(
    ("expected", "calls", "found"),
    [
        (OSLO, [("weather", '{"city": "oslo", "unit": "C"}')], "right"),
        (OSLO, [("weather", '{"city": "Lima"}')], "wrong_call"),
        (OSLO, [("weather", '{"city": "Oslo"}'), ("weather", '{"city": "Lima"}')], "wrong_call"),
        (OSLO, [("time", "")], "wrong_call"),
        (OSLO, [], "no_call"),
        (None, [("weather", '{"city": "Lima"}')], "well_formed"),
        (None, [("weather", '{"city": 3}')], "breaks_schema"),
        (None, [("weather", '{"city": "Li')], "invalid_json"),
        (None, [("invented", "{}")], "wrong_call"),
        (None, [], None),
        ("Oslo", [("time", "")], "unwanted_call"),
    ],
)
def test_calls(expected, calls, found):
    assert mark(expected, "Oslo", calls, tools=TOOLS) == found


@pytest.mark.parametrize(
    ("answer", "correct"), [('{"city": "Oslo"}', None), ("{}", False), ("Oslo", False)]
)
def test_a_race_with_a_schema_is_graded(answer, correct):
    made = timeline(answer, answer_schema=AnswerSchema(json.dumps(CITY)))
    assert result_of(made)["correct"] is correct


def test_failed_and_plain_requests_are_neither_right_nor_wrong():
    assert result_of(timeline("Hello"))["correct"] is None
    assert result_of(timeline(status="error", tools=TOOLS))["correct"] is None


def test_a_remote_reference_is_not_fetched_and_blames_no_vendor():
    with Server(response(200, CITY)) as server:
        schema = AnswerSchema(json.dumps({"$ref": server.url}))
        assert mark(None, "{}", answer_schema=schema) is None
        assert not server.requests


@pytest.mark.parametrize(
    ("expected", "answer", "wanted"),
    [
        ("12,5", "It is 13,5.", False),
        ("12,5", "It is 12.", False),
        ("25%", "The answer is 30%.", False),
        ("25,5 %", "0.3", False),
        ("12.5%", "It is 12,5 %.", None),
        ("33%", "33.3%", None),
        ("25%", "1 in 4", None),
        ("25%", "I cannot say.", None),
        ("3,4", "3 and 4", None),
        ("(5)", "-5", True),
        ("($1,200.50)", "The result is -1200.5.", True),
        ("(5)", "-6", False),
        ("(5)", "5", None),
        ("-5", "(5)", True),
        (-5, "Net income is **($5)**.", True),
        (-5, "It is five (5).", False),
        (5, "(5)", True),
    ],
)
def test_a_formatted_number_is_settled_unless_it_has_another_reading(expected, answer, wanted):
    assert is_right(answer, expected, Prompt("How much?")) is wanted
