import json
import re
import shlex

import pytest
from msgspec.structs import replace

from tests.support.requests import AGENT, JSON_ANSWER, PICTURE, body_of
from tpsgui.cases.pasted import looks_like_request, read_request
from tpsgui.prompts.prompt import AnswerSchema, Message, Prompt
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.keys import Keys
from tpsgui.providers.saved import providers_file
from tpsgui.providers.vault import Vault
from tpsgui.run.pasted_endpoint import endpoint_of
from tpsgui.system.errors import UserError

KEY = "sk-a1b2c3d4e5f6g7h8i9j0"
URL = "https://llm.test/v1/chat/completions"
TEXT = 'It\'s "50%" & $5!\nC:\\new ^é😀'
BODY = json.dumps(
    {"model": "m", "messages": [{"role": "user", "content": TEXT}]}, ensure_ascii=False
)


def ansi_quoted(text):
    text = text.replace("\\", "\\\\").replace("'", "\\'").replace("!", "\\u0021")
    return "$'" + text.replace("é", "\\xc3\\xa9").replace("😀", "\\ud83d\\ude00") + "'"


def caret_quoted(text):
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '^"' + re.sub(r"([^\w\s:,./'-])", r"^\1", escaped) + '^"'


def double_quoted(text):
    return '"' + re.sub(r'(["\\$])', r"\\\1", text) + '"'


def cmd_quoted(text):
    return '"' + re.sub(r'(\\*)"', r'\1\1\\"', text) + '"'


@pytest.mark.parametrize(
    "command",
    [
        f"curl {URL} \\\r\n -H 'Authorization: Bearer {KEY}' \\\r\n -d {shlex.quote(BODY)} | jq .",
        f"# ours\n$ curl -sSXPOST --url {URL} -H'x-api-key: {KEY}' --json {double_quoted(BODY)}",
        f"curl '{URL}?key={KEY}' -H 'accept: */*' --data-raw {ansi_quoted(BODY)} --compressed",
        f'curl ^"{URL}^" ^\n  -H ^"api-key: {KEY}^" ^\n  --data-raw {caret_quoted(BODY)}',
        f'curl.exe {URL} ^\r\n -H "Authorization: Bearer {KEY}" ^\r\n -d {cmd_quoted(BODY)}',
    ],
    ids=["posix", "double quotes", "browser", "browser for cmd", "cmd"],
)
def test_every_spelling_of_a_command_is_the_same_request(command):
    request = read_request(command)
    assert looks_like_request(command)
    assert (request.prompt, request.url, request.key) == (Prompt(TEXT), URL, KEY)
    assert (request.protocol, request.model, request.left_out) == ("openai-chat", "m", ())
    assert KEY not in repr(request)


@pytest.mark.parametrize("protocol", ["openai-chat", "openai-responses", "anthropic"])
@pytest.mark.parametrize(
    "prompt",
    [
        replace(AGENT, text="And now?", required_tool="weather", parallel_calls=False),
        replace(AGENT, tool_choice="required", temperature=0),
        JSON_ANSWER,
    ],
    ids=["named", "required", "json"],
)
def test_what_we_send_reads_back_the_same(protocol, prompt):
    request = read_request(json.dumps(body_of(protocol, prompt)))
    assert (request.prompt, request.protocol) == (prompt, protocol)
    assert set(request.left_out) <= {"include"}


def test_what_is_not_carried_over_is_named_without_its_value():
    image = {"type": "image_url", "image_url": {"url": "https://llm.test/a.png"}}
    message = {"role": "user", "name": "x", "content": [{"type": "text", "text": "$TOPIC"}, image]}
    body = {"messages": [message], "n": 2, "api_key": KEY, "tools": [{"type": "web_search"}]}
    request = read_request(
        f'curl https://me:{KEY}@llm.test/chat -u me:{KEY} -H "Cookie: {KEY}" '
        f'-H "Authorization: Bearer $(cat key)" -d {cmd_quoted(json.dumps(body))}'
    )
    assert (request.key, request.url) == ("", "https://llm.test/chat")
    assert KEY not in repr(request)
    named = ("api_key", "n", "web_search", "name", "image", "password", "-u", "cookie", "$TOPIC")
    assert all(word in name for word, name in zip(named, request.left_out, strict=True))


def test_pasted_reasoning_goes_back_only_to_its_model():
    body = body_of("anthropic", AGENT)
    body["messages"][1]["content"].insert(
        0, {"type": "thinking", "thinking": "t", "signature": "s"}
    )
    prompt = read_request(json.dumps(body)).prompt
    assert body_of("anthropic", prompt) == body
    assert body_of("anthropic", prompt, "other") == body_of("anthropic", AGENT, "other")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f"curl {URL} -d @body.json", "from a file.*@body.json"),
        (f"curl {URL} -d '{{", "never closed"),
        (f"curl {URL} --data-raw $'{{It\\'s cut", "never closed"),
        (f"curl {URL} -d \u2018{{}}\u2019", "curly quotes"),
        (f"curl {URL}", "no body"),
        (f"curl {URL} -d", "needs a value"),
        (f"curl {URL} -d '{{}}'\ncurl {URL} -d '{{}}'", "more than one"),
        ('{"messages": [', "not valid JSON"),
        ('{"inputs": []}', 'no "messages"'),
        ('{"messages": "a"}', "must be a list"),
        ('{"input": "a", "temperature": "hot"}', "temperature"),
        ('{"messages": [{"role": "function"}]}', "unknown role"),
        ("Write a poem.", "neither"),
    ],
)
def test_a_faulty_request_is_refused(text, complaint):
    with pytest.raises(UserError, match=complaint):
        read_request(text)


@pytest.mark.parametrize(
    "text", ["curl is a tool. Explain it.", 'Fix {"messages": []}', '{"a": 1}']
)
def test_ordinary_prompts_are_not_taken_for_requests(text):
    assert not looks_like_request(text)


@pytest.mark.parametrize("form", ["```json\n{}\n```\n", f"curl {URL} -sd '{{}}'"])
def test_a_fenced_body_and_joined_options_are_requests(form):
    text = form.format('{"messages": [{"role": "user", "content": "Hi"}]}')
    assert looks_like_request(text)
    assert read_request(text).prompt.text == "Hi"


ESCAPED = BODY.replace("\\", "\\\\")
CURL = f"curl {URL} -H 'Authorization: Bearer {KEY}'"


@pytest.mark.parametrize(
    "script",
    [
        f"{CURL} -d @- <<'EOF'\n{BODY}\nEOF",
        f"{CURL} \\\r\n --data-binary @- <<-EOF | jq .\r\n\t{ESCAPED}\r\n\tEOF",
        f"{CURL} -d \"$(cat <<'JSON'\n{BODY}\nJSON\n)\" -s",
        f'# Don\'t wait\ncat <<"EOF" | {CURL} -d @-\n{BODY}\nEOF\n',
        f"cat > request.json << 'EOF'\n{BODY}\nEOF\n\n{CURL} -d @request.json",
        f"BODY=$(cat <<'EOF'\n{BODY}\nEOF\n)\n{CURL} -d \"$BODY\"",
        f'BODY={shlex.quote(BODY)}\n{CURL} -d "${{BODY}}"',
        f"echo {shlex.quote(BODY)} | \\\n  {CURL} -d @-",
        f"{CURL} --json @- <<< {shlex.quote(BODY)}",
        f"{CURL} `\n  -d {shlex.quote(BODY)}",
    ],
    ids=range(10),
)
def test_a_body_that_the_script_feeds_to_curl(script):
    request = read_request(script)
    assert looks_like_request(script)
    assert (request.prompt, request.url, request.key) == (Prompt(TEXT), URL, KEY)
    assert request.left_out == ()


@pytest.mark.parametrize(
    "key",
    [
        *("YOUR_API_KEY", "YOUR_GROQ_API_KEY", "sk-...", "gsk_xxxxxxxx", "<token>", "{{key}}"),
        *("$api_key", "TOGETHER_API_KEY", "sk-or-v1-your-key-here", "sk-****", "[API KEY]"),
    ],
)
def test_a_placeholder_is_no_key(key):
    assert (
        read_request(f"curl {URL} -H 'Authorization: Bearer {key}' -d {shlex.quote(BODY)}").key
        == ""
    )


def test_options_and_headers_that_would_change_the_request_are_named():
    options = "-m 5 --retry 2 -k -H 'User-Agent: app' -H 'anthropic-version: 2026-10-21'"
    named = read_request(f"{CURL} {options} -d {shlex.quote(BODY)}").left_out
    assert [each.split()[-1] for each in named] == [
        *("-m", "--retry", "-k", "user-agent", "anthropic-version")
    ]


@pytest.mark.parametrize(
    ("protocol", "path"),
    [
        ("ollama", "/api/chat"),
        ("gemini", "/v1beta/models/m:streamGenerateContent?alt=sse"),
        ("bedrock", "/model/m/converse"),
    ],
)
def test_other_protocols_bodies_read_back_the_same(protocol, path):
    turns = (Message("user", "Here?", (PICTURE,)), Message("assistant", "Yes"))
    prompt = Prompt("And?", "Be brief.", 50, 0.5, turns, top_p=0.9, stop=("END",))
    body = shlex.quote(json.dumps(body_of(protocol, prompt)))
    request = read_request(f"curl https://llm.test{path} -d {body}")
    assert (request.prompt, request.protocol, request.model) == (prompt, protocol, "m")
    assert request.left_out == ()


def test_ollamas_generate():
    options = {"seed": 7, "num_predict": 20, "num_ctx": 4096}
    body = {"model": "m", "prompt": "Why?", "system": "Brief", "format": "json", "options": options}
    request = read_request(f"curl localhost:11434/api/generate -d '{json.dumps(body)}'")
    assert request.prompt == Prompt("Why?", "Brief", 20, seed=7, answer_schema=AnswerSchema())
    assert (request.protocol, request.left_out) == ("ollama", ("options.num_ctx",))


def test_a_key_keeps_the_header_that_the_command_gave_it():
    url = "https://r.test/openai/deployments/d/chat/completions?api-version=1"
    body = '{"messages": [{"role": "user", "content": "Hi"}]}'
    file = providers_file(print)
    catalog, keys = Catalog(file), Keys(Vault(file))
    pasted = read_request(f"curl '{url}' -H 'api-key: {KEY}' -d '{body}'")
    endpoint = endpoint_of(pasted, catalog, keys)
    endpoint.save_key(catalog, keys)
    assert endpoint.lane.model == "d"
    assert keys.credentials(catalog.for_lane(endpoint.lane)).headers == {"api-key": KEY}
