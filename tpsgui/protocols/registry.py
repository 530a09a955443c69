"""Every protocol, by the name that lanes and presets use."""

from tpsgui.protocols.anthropic import Anthropic
from tpsgui.protocols.base import Protocol
from tpsgui.protocols.bedrock import Bedrock
from tpsgui.protocols.cohere import Cohere
from tpsgui.protocols.gemini import Gemini
from tpsgui.protocols.ollama import Ollama
from tpsgui.protocols.openai_chat import OpenAIChat
from tpsgui.protocols.openai_responses import OpenAIResponses

PROTOCOLS: dict[str, Protocol] = {
    protocol.name: protocol
    for protocol in (
        OpenAIChat(),
        OpenAIResponses(),
        Anthropic(),
        Gemini(),
        Cohere(),
        Ollama(),
        Bedrock(),
    )
}
