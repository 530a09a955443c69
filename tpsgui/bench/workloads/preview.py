"""A workload's cases as they will be sent, to look through before any money is spent."""

from dataclasses import dataclass

from tpsgui.bench.workloads.caching import sample_marker
from tpsgui.bench.workloads.prompts import read_workload
from tpsgui.measure.counting import CountTokens, sampled_tokens
from tpsgui.measure.masked import edited_case, masked_prompt
from tpsgui.model.plan import Plan, Workload
from tpsgui.model.run import Request, prompt_of
from tpsgui.prompts.case import Case, ExpectedCall
from tpsgui.prompts.prompt import Prompt
from tpsgui.prompts.traffic import Traffic
from tpsgui.system.secrets import SecretFinder

_CASES_SHOWN = 1000
_CASES_COUNTED = 200
_LONGEST_PART = 800


def _both_ends(text: str) -> str:
    """A long system prompt must not push the conversation out of sight."""
    half, hidden = _LONGEST_PART // 2, len(text) - _LONGEST_PART
    if hidden < half:
        return text
    return f"{text[:half]}\n[… {hidden:,} more characters …]\n{text[-half:]}"


@dataclass(frozen=True)
class Preview:
    plan: Plan
    cases: list[Case]
    notes: list[str]
    traffic: Traffic | None
    count: CountTokens

    @classmethod
    def of(cls, workload: Workload, count: CountTokens) -> "Preview":
        """Waits for the disk. Raises UserError, or UnknownLayout if naming a field would help."""
        plan, found = read_workload(
            Plan(["any/lane"], rounds=_CASES_SHOWN, workload=workload), count
        )
        return cls(plan, found.cases, found.notes, found.traffic, count)

    def prompt(self, number: int) -> Prompt:
        request = Request(0, number, marker=sample_marker(self.plan))
        return prompt_of("benchmark", self.plan, request, self.cases[number])

    def tokens(self, number: int) -> int:
        """Standard tokens, without images."""
        return sampled_tokens(self.prompt(number).all_text(), self.count)

    def sampled_lengths(self) -> list[int]:
        """In standard tokens, of cases spread over the file, shortest first."""
        step = 1 + (len(self.cases) - 1) // _CASES_COUNTED
        return sorted(map(self.tokens, range(0, len(self.cases), step)))

    def parts(self, number: int) -> list[tuple[str, str]]:
        """A title and a text for each part of the case, in the order sent, with keys masked."""
        finder = SecretFinder()
        prompt = masked_prompt(self.prompt(number), finder)
        expected = edited_case(self.cases[number], finder.text).expected
        parts = [("System prompt", prompt.system)]
        parts += (
            (f"Tool {t.name}", f"{t.description}\n{t.schema_json}".strip()) for t in prompt.tools
        )
        for message in prompt.messages:
            parts += (("Tool result", result.text) for result in message.results)
            parts.append((message.role.capitalize(), message.text))
            parts += (("Image", image.media_type) for image in message.images)
            parts += (("Tool call", f"{c.name} {c.arguments_json}") for c in message.calls)
        if schema := prompt.answer_schema:
            parts.append(("Answer format", schema.schema_json or "Any JSON object"))
        if isinstance(expected, ExpectedCall):
            expected = f"A call of {expected.tool} with {expected.arguments or 'any arguments'}"
        parts.append(
            ("Expected answer, which is not sent", "" if expected is None else str(expected))
        )
        return [(title, _both_ends(text)) for title, text in parts if text]
