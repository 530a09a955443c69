"""An agent's request with every part that all seven protocols can carry."""

import json

from tpsgui.prompts.prompt import AnswerSchema, Image, Message, Prompt, Tool, ToolResult, ToolUse
from tpsgui.protocols.base import Call, Quirks
from tpsgui.protocols.registry import PROTOCOLS

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
SCHEMA_JSON = json.dumps(SCHEMA, separators=(",", ":"))
PICTURE = Image("image/png", "aGVsbG8h")
WEATHER = Tool("weather", "Looks outside.", SCHEMA_JSON)
CALL = ToolUse("call00001", "weather", '{"city":"Oslo"}')
AGENT = Prompt(
    "",
    "Be brief.",
    50,
    earlier=(Message("user", "Here?", (PICTURE,)), Message("assistant", "", calls=(CALL,))),
    results=(ToolResult(CALL.id, "Rain"),),
    tools=(WEATHER,),
    top_p=0.5,
)
JSON_ANSWER = Prompt("Where?", max_tokens=50, answer_schema=AnswerSchema(SCHEMA_JSON))


def body_of(protocol, prompt, model="m", **quirks):
    call = Call("http://127.0.0.1/v1", model, prompt, Quirks(**quirks))
    return PROTOCOLS[protocol].request(call).body
