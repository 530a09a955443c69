"""Every protocol, by the name that lanes and presets use."""

from tpsgui.protocols.base import Protocol
from tpsgui.protocols.openai_chat import OpenAIChat

PROTOCOLS: dict[str, Protocol] = {protocol.name: protocol for protocol in (OpenAIChat(),)}
