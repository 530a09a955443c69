"""A request that someone pasted, as a curl command or a JSON body. Nothing is run or fetched."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit, urlunsplit

from tpsgui.cases.bodies import BodyReader, is_request_body, protocol_of
from tpsgui.cases.pasted_bodies import as_chat_body
from tpsgui.cases.shell_script import ShellScript, find_curl
from tpsgui.cases.shell_words import Word, shell_words
from tpsgui.prompts.prompt import Prompt
from tpsgui.protocols.anthropic import API_VERSION
from tpsgui.protocols.fields import Json, string_at
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_PROMPT_FILE_BYTES, MB
from tpsgui.system.masking import stands_for_key
from tpsgui.system.secrets import is_secret_name

_BODY_START = re.compile(r'\s*(?:```\w*\s*)?\{.*?"(?:messages|input|contents)"\s*:', re.DOTALL)
_DATA_OPTIONS = {"-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--json"}
_KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
# These say nothing about the request that a lane does not say for itself.
_ROUTINE_HEADERS = re.compile(
    r"accept.*|content-(type|length)|sec-.*|connection|priority|dnt|cache-control|pragma|te"
    r"|x-stainless-.*"
)
# These change only what curl prints.
_ROUTINE_OPTIONS = {"-X", "--request", "-o", "--output", "-w", "--write-out", "-D", "--dump-header"}
_OUR_VERSION = ("anthropic-version", API_VERSION)
_ROUTINE_SWITCHES = re.compile(
    r"-[sSNLvigf#]|--(silent|show-error|no-buffer|location|verbose|include|compressed|globoff"
    r"|fail(-with-body)?|no-progress-meter|http[\d.]+)"
)
_OPTIONS_WITH_VALUES = {
    *(*_DATA_OPTIONS, *_ROUTINE_OPTIONS, "-H", "--header", "--url", "--oauth2-bearer", "-u"),
    *("--user", "-b", "--cookie", "-x", "--proxy", "-U", "--proxy-user", "-F", "--form", "-K"),
    *("--config", "-E", "--cert", "--key", "--cacert", "--resolve", "--aws-sigv4", "-T"),
    *("--upload-file", "--data-urlencode", "-m", "--max-time", "-A", "--user-agent", "-e"),
    *("--referer", "--connect-timeout", "--retry", "--retry-delay", "--noproxy", "--max-redirs"),
}
_PROTOCOL_PATHS = {
    "/completions": "openai-chat",
    "/responses": "openai-responses",
    "/messages": "anthropic",
    "/api/(chat|generate)": "ollama",
    "/v2/chat": "cohere",
    "/models/(?P<model>[^/]+):(generate|streamGenerate)Content": "gemini",
    "/model/(?P<model>.+)/converse(-stream)?": "bedrock",
}


@dataclass(frozen=True)
class PastedRequest:
    prompt: Prompt
    protocol: str
    model: str
    url: str = ""
    """The whole request URL, without credentials. Empty for a bare JSON body."""
    key: str = field(default="", repr=False)
    """Empty if there was none, or only a stand-in such as `$API_KEY`."""
    key_header: str = ""
    """The header that carried the key, in lower case. Empty if none did."""
    left_out: tuple[str, ...] = ()
    """A name, and never the value, for each thing that is not carried over."""


def looks_like_request(text: str) -> bool:
    """Whether pasted text is meant as a request, so that a fault in it deserves an error."""
    if script := find_curl(text):
        return bool(re.search(r"\s(-[sSNLvigfk]*d|--data|--json)", script.command))
    return bool(_BODY_START.match(text))


def read_request(text: str) -> PastedRequest:
    """Raises UserError with the cause, which never quotes a key."""
    if len(text) > MAX_PROMPT_FILE_BYTES:
        raise UserError(f"The request is over the {MAX_PROMPT_FILE_BYTES // MB} MB limit.")
    command = _Command()
    if script := find_curl(text := text.removeprefix("\ufeff")):
        command.read(script)
        text = command.body
    elif not (text := _without_fence(text)).startswith("{"):
        raise UserError("The request is neither a curl command nor a JSON object.")
    body = _parsed_body(text)
    protocol, model = _protocol_and_model(urlsplit(command.url).path.rstrip("/"), body)
    url, notes = command.url, command.left_out
    if (chat_url := re.sub(r"(?<!/chat)/completions/?(?=\?|$)", "/chat/completions", url)) != url:
        url, notes = chat_url, [*notes, "plain completion, as the prompt is sent as a chat turn"]
    try:
        chat_body = as_chat_body(body, protocol, notes.append)
    except RecursionError:
        raise UserError("The request is nested too deeply.") from None
    if not (is_request_body(chat_body) or string_at(chat_body, "input")):
        raise UserError('The request has no "messages", "input", "contents" or "prompt".')
    prompt, left_out = BodyReader().read(chat_body, protocol)
    named = tuple(dict.fromkeys(left_out + notes))
    return PastedRequest(prompt, protocol, model, url, command.key, command.key_header, named)


def _protocol_and_model(path: str, body: Json) -> tuple[str, str]:
    deployment = re.search(r"/deployments/([^/]+)", path)  # Azure
    model = string_at(body, "model") or (deployment[1] if deployment else "")
    for ending, protocol in _PROTOCOL_PATHS.items():
        if found := re.search(ending + "$", path):
            return protocol, unquote(found.groupdict().get("model", "")) or model
    if "contents" in body:
        return "gemini", model
    if body.keys() & {"options", "format", "keep_alive"}:
        return "ollama", model
    return "openai-chat" if "prompt" in body and "input" not in body else protocol_of(body), model


def _without_fence(text: str) -> str:
    """Tickets and chats put Markdown's code fence around a body."""
    return re.sub(r"^```\w*", "", text.strip()).removesuffix("```").strip()


def _parsed_body(text: str) -> Json:
    try:
        body: Json = json.loads(text, strict=False)  # people break lines inside strings
    except (ValueError, RecursionError) as error:
        if (
            isinstance(error, json.JSONDecodeError)
            and error.msg == "Extra data"
            and text[error.pos] == "{"
        ):
            raise UserError(
                "The text holds several requests, and a race takes one. "
                "A benchmark can take them all, as a file of prompts."
            ) from None
        raise UserError(f"The request's body is not valid JSON: {error}.") from None
    if not isinstance(body, dict):
        raise UserError("The request's body is not a JSON object.")
    return body


def _options(words: list[Word]) -> Iterator[tuple[str, Word]]:
    """Each option with its value. A word that is no option comes with the name ""."""
    waiting = words[::-1]
    while waiting:
        word = waiting.pop()
        if not word.text.startswith("-"):
            yield "", word
            continue
        if word.text.startswith("--"):
            name, _, attached = word.text.partition("=")
        else:
            name, attached = word.text[:2], word.text[2:]
        if name not in _OPTIONS_WITH_VALUES:
            if len(name) == 2 and attached.isalpha():  # as in -sSd
                waiting.append(Word(f"-{attached}"))
            yield name, Word("")
        elif attached or waiting:
            yield name, word._replace(text=attached) if attached else waiting.pop()
        else:
            raise UserError(f"The command ends at {name}, which needs a value.")


class _Command:
    def __init__(self) -> None:
        self.url = self.key = self.key_header = self.body = ""
        self.left_out: list[str] = []

    def read(self, script: ShellScript) -> None:
        for name, word in _options(shell_words(script.command)[1:]):
            if name in _DATA_OPTIONS:
                self._read_data(name, script.text_for(word))
            elif name in ("-H", "--header"):
                self._read_header(word)
            elif name == "--oauth2-bearer":
                self._take_key(word.text, word)
            elif name in ("", "--url"):
                self._read_url(word)
            elif name not in _ROUTINE_OPTIONS and not _ROUTINE_SWITCHES.fullmatch(name):
                self.left_out.append(f"the curl option {name}")
        if not self.body:
            raise UserError("The curl command has no body. It needs one after -d or --json.")

    def _read_data(self, option: str, word: Word) -> None:
        if word.text.startswith(("\N{LEFT SINGLE QUOTATION MARK}", "“")):
            raise UserError(
                "The command has curly quotes, as mail programs and word processors make them. "
                "Replace them with straight ones."
            )
        if word.text.startswith("@"):
            raise UserError(
                f"The command takes its body from a file ({option} {word.text[:80]}), which "
                "tpsgui does not open. Paste the file's JSON instead."
            )
        if self.body and option != "--json":  # only --json joins its pieces as they are
            raise UserError("The text holds more than one body. Paste one request at a time.")
        self.body += word.text
        self.left_out += (f"the value of the shell's {name}" for name in word.variables)

    def _read_header(self, word: Word) -> None:
        name, _, value = word.text.partition(":")
        name = name.strip().lower()
        if name in _KEY_HEADERS and not self.key and not value.strip().startswith("Basic "):
            self._take_key(re.sub(r"(?i)^bearer\b", "", value.strip()).strip(), word)
            self.key_header = name if self.key else ""
        elif not (_ROUTINE_HEADERS.fullmatch(name) or (name, value.strip()) == _OUR_VERSION):
            is_name = value and re.fullmatch(r"[\w-]+", name)
            self.left_out.append(f"the header {name}" if is_name else "a header without a value")

    def _take_key(self, key: str, word: Word) -> None:
        if not (word.variables or stands_for_key(key)):
            self.key = key

    def _read_url(self, word: Word) -> None:
        has_scheme = word.text.lower().startswith(("http://", "https://"))
        if self.url or not (has_scheme or "/" in word.text) or word.variables[:1] == ("$(",):
            self.left_out.append("a word of the command that is neither an option nor its address")
            return
        if any(name in word.text.partition("?")[0] for name in word.variables):
            self.left_out.append("the address, which holds a shell variable")
            return
        try:
            parts = urlsplit(word.text if has_scheme else f"http://{word.text}")
        except ValueError:
            raise UserError("The command's address is not a URL.") from None
        query = []
        for parameter in filter(None, parts.query.split("&")):
            name, _, value = parameter.partition("=")
            if not is_secret_name(name, in_header_or_query=True):
                query.append(parameter)
            elif self.key:
                self.left_out.append(f"the address's parameter {name}")
            else:
                self._take_key(unquote(value), word)
        if "@" in parts.netloc:
            self.left_out.append("the name and password in the address")
        host = parts.netloc.rpartition("@")[2]
        self.url = urlunsplit((parts.scheme, host, parts.path, "&".join(query), ""))
