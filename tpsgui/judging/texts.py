"""The words of a pair: what was asked, and the two answers."""

from dataclasses import dataclass
from functools import lru_cache

import msgspec

from tpsgui.analysis.pairs import Pair
from tpsgui.model.results import Results
from tpsgui.model.run import Request, prompt_of
from tpsgui.prompts.case import Expected, ExpectedCall
from tpsgui.prompts.prompt import Message, Prompt, ToolUse
from tpsgui.providers.blinding import without_lane_names
from tpsgui.run.private_text import answer_of
from tpsgui.run.services import Services
from tpsgui.system.errors import UserError

_NO_TEXT = (
    "This benchmark's prompts and answers were not saved, so they cannot be checked now. A "
    "private run can be checked only while its text is in memory: by a judge in its plan, or in "
    "the window that ran it."
)


@dataclass(frozen=True)
class PairText:
    prompt: Prompt
    answer: Message
    reference: Message
    is_expected: bool
    """The reference is the case's expected answer."""

    def in_order(self, answer_first: bool) -> tuple[Message, Message]:
        return (self.answer, self.reference) if answer_first else (self.reference, self.answer)


def _as_answer(expected: Expected) -> Message:
    if not isinstance(expected, ExpectedCall):
        return Message("assistant", str(expected))
    arguments = msgspec.json.encode(expected.arguments or {}).decode()
    return Message("assistant", "", calls=(ToolUse("", expected.tool, arguments),))


def has_text(services: Services, results: Results) -> bool:
    held = services.private_text
    return not results.private or bool(held and held.run_id == results.id)


class PairTexts:
    """From the history or, for a private run, from memory. It waits for the disk."""

    def __init__(self, services: Services, results: Results) -> None:
        self._results, self._saved = results, services.history.open(results.id)
        self._held = services.private_text if results.private else None
        self._plan = self._held.plan if self._held else results.plan
        self._cases = self._held.cases if self._held else list(self._saved.cases())
        self._answer = lru_cache(maxsize=4096)(self._read_answer)
        if not (has_text(services, results) and self._cases):
            raise UserError(_NO_TEXT)

    def holds(self, pair: Pair) -> bool:
        """False for an answer from before a private run was resumed."""
        numbers = filter(None, (pair.request, pair.reference_request))
        return self._held is None or all(self._key(n) in self._held.answers for n in numbers)

    def of(self, pair: Pair) -> PairText:
        case = self._cases[pair.case]
        reference = case.reply
        if pair.reference_request:
            reference = self._answer(pair.reference_request)
        elif pair.against == "expected" and case.expected is not None:
            reference = _as_answer(case.expected)
        prompt = prompt_of("benchmark", self._plan, Request(pair.lane, pair.case), case)
        answers = self._answer(pair.request), reference or Message("assistant", "")
        return PairText(prompt, *answers, pair.against == "expected")

    def for_review(self, pair: Pair) -> PairText:
        """Without the lanes' names, unless the answer is only held to an expected one."""
        text, results = self.of(pair), self._results
        pairs = zip(results.lanes, results.plan.plan_lanes, strict=True)
        lanes = [(s.provider_title, p.as_lane().sent_model) for s, p in pairs if not s.simulated]

        def blind(answer: Message) -> Message:
            words = without_lane_names(answer.text, lanes, text.prompt.text)
            return msgspec.structs.replace(answer, text=words)

        if text.is_expected:
            return text
        return PairText(text.prompt, blind(text.answer), blind(text.reference), False)

    def _key(self, number: int) -> str:
        return self._results.samples[number - 1].request.key

    def _read_answer(self, number: int) -> Message:
        if self._held:
            return self._held.answers[self._key(number)]
        return answer_of(self._saved.outcome(number).timeline)
