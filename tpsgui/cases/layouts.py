"""Turning the rows of a prompt file into cases, in whichever known layout they come."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from tpsgui.cases.bodies import BodyReader, is_request_body
from tpsgui.prompts.case import Case, Expected, ExpectedCall, Lengths
from tpsgui.prompts.prompt import Prompt
from tpsgui.protocols.fields import Json, at, list_at, parse, string_at
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_PROMPT_BYTES, MB
from tpsgui.text.phrases import counted

_TEXT_FIELDS = ("prompt", "prompts", "question", "instruction")
_ID_FIELDS = ("id", "custom_id", "question_id")
# The columns of input and output lengths, and the seconds in one unit of a numeric timestamp.
_TRACES = (
    ("input_length", "output_length", 0.001),  # Mooncake
    ("contexttokens", "generatedtokens", 1.0),  # Azure
    ("request tokens", "response tokens", 1.0),  # BurstGPT
)
_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant", "chatgpt": "assistant", "bard": "assistant"}
_CELL_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|CALC!|UNCALCULATED!)")
_VARIABLE = re.compile(r"\{\{ *[A-Za-z_][\w.]{0,60} *\}\}")
_FINAL_NUMBER = re.compile(r"####\s*(-?\d{1,3}(?:,\d{3})+(?:\.\d+)?|-?\d+(?:\.\d+)?)\s*$")
_MOST_NOTES = 30


class Row(NamedTuple):
    place: str
    """Such as "line 3"."""
    value: Any
    in_table: bool = False


@dataclass(frozen=True)
class CaseFile:
    cases: list[Case]
    notes: list[str]
    """A sentence for each thing that was skipped or not carried over. Show them all."""
    is_conversations: bool = False
    """Whether it holds whole requests, whose cache mode defaults to "prefix"."""
    unread_rows: int = 0

    @property
    def is_trace(self) -> bool:
        return all(case.at_s is not None for case in self.cases)


class UnknownLayout(UserError):
    """The user can pick one of `fields` as the prompt."""

    def __init__(self, fault: str, fields: Sequence[str]) -> None:
        listed = ", ".join(f'"{name[:60]}"' for name in fields[:40])
        super().__init__(
            f"{fault} Name the field that holds the prompts: {listed}." if fields else fault
        )
        self.fault, self.fields = fault, list(fields)


class _Unusable(UserError):
    """A fault in one request of a log, which is no reason to refuse all the others."""


@lru_cache(1024)
def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def plain_name(name: str) -> str:
    """Headings match in any letter case and spacing."""
    return _folded(name) if len(name) < 200 else name


def heading_sets(field: str) -> list[set[str]]:
    """What marks a table's header, best first. "Prompts" may be a title above "prompt"."""
    if field:
        return [{plain_name(field)}]
    traces = [{"timestamp", *trace[:2]} for trace in _TRACES]
    return [*({name} for name in _TEXT_FIELDS), *traces, {"messages"}]


def text_fields(value: object, depth: int = 3) -> list[str]:
    """The fields that could hold a prompt, with dots between the names of nested ones."""
    names = []
    for name, inner in value.items() if isinstance(value, dict) else ():
        if isinstance(inner, str) or is_request_body(inner) or string_at(inner, 0, "role"):
            names.append(name)
        elif depth:
            names += (f"{name}.{each}" for each in text_fields(inner, depth - 1))
    return names


def _unpacked(value: Any) -> Any:
    """Logs and tables often hold a request, or its messages, as JSON text. Other text stays."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        inner = parse(value.encode())
        if is_request_body(inner) or (string_at(inner, 0, "role") and at(inner, 0, "content")):
            return inner
    return value


def _is_blank(value: object) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and not value.strip())


class _Fields:
    """A row's fields, which keeps track of those that were used."""

    def __init__(self, row: Row) -> None:
        self.unused: Json = dict(row.value)
        self._row = row
        self._names: dict[str, list[str]] = defaultdict(list)
        for name in row.value:
            self._names[plain_name(name)].append(name)

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def take(self, name: str) -> Any:
        if name not in self._names:
            return None
        if len(self._names[name]) > 1:
            raise UserError(f'It has "{name}" twice. Rename one.')
        value = self.unused.pop(self._names[name][0], None)
        if self._row.in_table and isinstance(value, str) and _CELL_ERROR.fullmatch(value.strip()):
            if "UNCALCULATED" in value:
                raise UserError(
                    f'"{name}" is a formula that was never calculated. '
                    "Open the workbook in a spreadsheet program and save it."
                )
            raise UserError(f'"{name}" holds the spreadsheet error {value.strip()}.')
        return value

    def text(self, name: str) -> str:
        value = self.take(name)
        if not (value is None or isinstance(value, str) or self._row.in_table):
            raise UserError(f'"{name}" is not text.')
        return "" if value is None else str(value).strip()

    def number(self, name: str) -> float:
        return _number(name, self.take(name))


def _number(name: str, value: Any) -> float:
    try:
        if type(value) is not bool and 0 <= (number := float(value)) < math.inf:
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise UserError(f'"{name}" must be a plain number from 0, not {str(value)[:40]!r}.')


def _tokens(fields: _Fields, name: str) -> int:
    value = fields.take(name)
    number = _number(name, value)
    # Where a point separates thousands, 1.000 is not one.
    if not number.is_integer() or number > 10**9 or re.search(r"\.\d{3}$", str(value).strip()):
        raise UserError(f'"{name}" must be a whole number without separators, not {value!r}.')
    return int(number)


def _time_s(value: Any, unit_s: float) -> float:
    if isinstance(value, str) and not re.fullmatch(r"\s*[\d.eE+]+\s*", value):
        try:
            value = datetime.fromisoformat(value.strip())
        except ValueError:
            raise UserError(
                f"The timestamp {value[:40]!r} is neither a number nor like 2026-03-02 09:00:00.5."
            ) from None
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
    return _number("timestamp", value) * unit_s


def _expected(value: Any, in_table: bool) -> Expected | None:
    if in_table and isinstance(value, str) and string_at(parse(value.encode()), "tool"):
        value = parse(value.encode())
    if _is_blank(value):
        return None
    if isinstance(value, str):
        return value.strip()
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return value
    if string_at(value, "tool") and value.keys() <= {"tool", "arguments"}:
        arguments = value.get("arguments")
        if arguments is None or isinstance(arguments, dict):
            return ExpectedCall(value["tool"], arguments)
    if type(value) is bool:
        return str(value).lower()
    raise _Unusable('"expected" must be text, a number, or an object of "tool" and "arguments".')


class CaseReader:
    """Takes a file's rows one by one. A fault that puts the whole file in doubt is a UserError."""

    def __init__(self, field: str = "") -> None:
        self._field = field
        self._bodies = BodyReader()
        self._cases: list[Case] = []
        self._places: dict[str, list[str]] = defaultdict(list)
        self._place = ""
        self._is_conversations = False

    def note(self, subject: str, place: str = "") -> None:
        self._places[subject].append(place)

    def add(self, row: Row) -> None:
        self._place = row.place
        try:
            self.add_case(self._case(row), row.place)
        except _Unusable as fault:
            self.note(f"Skipped: {str(fault).removesuffix('.')}", row.place)
        except UnknownLayout:
            if not self._is_conversations:
                raise
            self.note("Skipped: A row of the log holds no request", row.place)
        except UserError as fault:
            raise UserError(f"At {row.place}: {fault}") from None

    def add_case(self, case: Case, place: str) -> None:
        text = case.prompt.all_text()
        try:
            size_bytes = len(text.encode())
        except UnicodeEncodeError:
            raise UserError("The prompt is not valid UTF-8 text.") from None
        if size_bytes > MAX_PROMPT_BYTES:
            raise UserError(f"The prompt is over the {MAX_PROMPT_BYTES // MB} MB limit.")
        if "{{" in text and (variable := _VARIABLE.search(text)):
            self.note(f"Sent as written: the unfilled variable {variable[0]}", place)
        self._cases.append(case)

    def has_first(self, count: int) -> bool:
        """A trace of lengths is sorted by time, so it is read to its end."""
        return len(self._cases) >= count and self._cases[-1].lengths is None

    def finish(self) -> CaseFile:
        notes = [self._sentence(subject, places) for subject, places in self._places.items()]
        notes.sort(key=lambda note: not note.startswith("Skipped"))
        if not self._cases:
            raise UserError(" ".join(["It holds no prompts.", *notes[:3]]))
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES:] = [f"{len(notes) - _MOST_NOTES:,} more notes are not listed."]
        cases = self._cases
        if all(case.lengths for case in cases):
            cases.sort(key=lambda case: case.at_s or 0.0)
        if start_s := min((case.at_s for case in cases if case.at_s is not None), default=0.0):
            cases = [
                case if case.at_s is None else replace(case, at_s=round(case.at_s - start_s, 6))
                for case in cases
            ]
        return CaseFile(cases, notes, self._is_conversations)

    @staticmethod
    def _sentence(subject: str, places: list[str]) -> str:
        more = f" and {counted(len(places) - 1, 'other')}" if len(places) > 1 else ""
        return f"{subject} ({places[0]}{more})." if places[0] else f"{subject}."

    def _case(self, row: Row) -> Case:
        if isinstance(row.value, str):
            row = row._replace(value={self._field or "prompt": row.value})
        elif not isinstance(row.value, dict):
            raise UserError("A row must be text or an object.")
        fields = _Fields(row)
        id_field = next((name for name in _ID_FIELDS if name in fields), "id")
        case_id = None if id_field == plain_name(self._field) else fields.take(id_field)
        expected = _expected(fields.take("expected"), row.in_table)
        at_s = fields.number("at_s") if "at_s" in fields else None
        case = self._in_layout(fields, row)
        for name, value in fields.unused.items():
            if not _is_blank(value):
                self.note(f'Not used: "{name.strip()[:60]}"', row.place)
        return replace(
            case,
            id="" if case_id is None else str(case_id).strip(),
            expected=case.expected if expected is None else expected,
            at_s=case.at_s if at_s is None else at_s,
        )

    def _in_layout(self, fields: _Fields, row: Row) -> Case:
        if self._field:
            return self._chosen(fields, row)
        if "prompt" in fields and (row.in_table or not isinstance(row.value.get("prompt"), dict)):
            if isinstance(row.value.get("prompt"), list):
                return self._request({"messages": fields.take("prompt")}, fields)
            return self._plain(fields.text("prompt"), fields)
        if is_request_body(body := _unpacked(row.value.get("body"))):  # OpenAI Batch
            fields.take("method"), fields.take("url"), fields.take("body")
            return self._request(body)
        if "messages" in fields:
            messages = fields.take("messages")
            messages = parse(messages.encode()) if isinstance(messages, str) else messages
            return self._request({"messages": messages}, fields)
        if "conversations" in fields:
            return self._request({"messages": self._sharegpt(fields.take("conversations"))}, fields)
        if "instruction" in fields:  # Alpaca
            parts = (fields.text("instruction"), fields.text("input"))
            return self._plain("\n\n".join(filter(None, parts)), fields)
        if is_request_body(row.value):
            return self._request({}, fields)
        if "turns" in fields:
            return self._first_turn(fields)
        if "question" in fields:
            return self._question(fields)
        if row.in_table and "prompts" in fields:
            return self._plain(fields.text("prompts"), fields)
        for input_field, output_field, unit_s in _TRACES:
            if input_field in fields and output_field in fields and "timestamp" in fields:
                return self._traced(fields, input_field, output_field, unit_s)
        raise UnknownLayout(f'The value at {row.place} has no "prompt".', text_fields(row.value))

    def _chosen(self, fields: _Fields, row: Row) -> Case:
        name = plain_name(self._field)
        if name in fields:
            value = fields.text(name) if row.in_table else fields.take(name)
        else:
            outer, *inner = self._field.split(".")
            if (value := at(fields.take(plain_name(outer)), *inner)) is None:
                fault = f'The value at {row.place} has no "{self._field}".'
                raise UnknownLayout(fault, text_fields(row.value))
        value = _unpacked(value)
        if isinstance(value, dict) and is_request_body(value):
            return self._request(value)
        if isinstance(value, list):
            return self._request({"messages": value}, fields)
        if not isinstance(value, str | None):
            raise UserError(f'"{self._field}" is not text.')
        return self._plain((value or "").strip(), fields)

    def _plain(self, text: str, fields: _Fields) -> Case:
        if not text:
            raise _Unusable("The prompt is empty.")
        return Case(Prompt(self._bodies.shared(text), self._bodies.shared(fields.text("system"))))

    def _request(self, body: Json, beside: _Fields | None = None) -> Case:
        """The row's remaining fields, if given, are part of the request."""
        if beside:
            body, beside.unused = beside.unused | body, {}
        try:
            prompt, left_out = self._bodies.read(body)
        except UserError as fault:
            raise _Unusable(str(fault)) from None
        for name in left_out:
            self.note(f"Not sent: {name[:100]}", self._place)
        if not all(m.text or m.images or m.calls or m.results or m.state for m in prompt.earlier):
            self.note("Sent as written: an earlier turn that is empty", self._place)
        self._is_conversations = True
        return Case(prompt)

    @staticmethod
    def _sharegpt(turns: Any) -> list[Json]:
        messages = []
        for turn in list_at(turns):
            speaker = plain_name(string_at(turn, "from") or string_at(turn, "role"))
            content = at(turn, "value") or at(turn, "content")
            messages.append({"role": _SHAREGPT_ROLES.get(speaker, speaker), "content": content})
        return messages

    def _first_turn(self, fields: _Fields) -> Case:
        """MT-Bench's later turns follow up a reply that does not exist yet."""
        turns = list_at(fields.take("turns"))
        if not isinstance(at(turns, 0), str):
            raise UserError('"turns" must be a list of texts.')
        if len(turns) > 1:
            self.note("Not sent: every turn after the first", self._place)
        return self._plain(turns[0].strip(), fields)

    def _question(self, fields: _Fields) -> Case:
        """GSM8K ends each worked answer with #### and the number."""
        case = self._plain(fields.text("question"), fields)
        answer = next((v for name, v in fields.unused.items() if plain_name(name) == "answer"), "")
        if isinstance(answer, str) and (final := _FINAL_NUMBER.search(answer)):
            fields.take("answer")
            digits = final[1].replace(",", "")
            return replace(case, expected=float(digits) if "." in digits else int(digits))
        return case

    def _traced(self, fields: _Fields, input_field: str, output_field: str, unit_s: float) -> Case:
        at_s = _time_s(fields.take("timestamp"), unit_s)
        input_tokens, output_tokens = _tokens(fields, input_field), _tokens(fields, output_field)
        if not (input_tokens and output_tokens):
            raise _Unusable("A length of 0 tokens marks a request that failed.")
        ids = fields.take("hash_ids") or []
        try:
            ids = msgspec.convert(
                parse(ids.encode()) if isinstance(ids, str) else ids, tuple[int, ...], strict=False
            )
        except msgspec.ValidationError:
            raise UserError('"hash_ids" must be a list of whole numbers.') from None
        lengths = Lengths(input_tokens, output_tokens, ids)
        return Case(Prompt("", max_tokens=output_tokens), at_s=at_s, lengths=lengths)
