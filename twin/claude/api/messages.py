"""One exchange with the Messages API. The SDK takes a second to import, so only a thread loads this."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, TypeVar

import anthropic
from anthropic.types import OutputConfigParam, TextBlockParam
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from pydantic import Field, TypeAdapter, ValidationError

from twin.claude.api.errors import ModelFailure, Unreachable
from twin.claude.api.settings import ModelSettings
from twin.claude.api.usage import Usage

Reply = TypeVar("Reply")
Count = Annotated[int, Field(ge=0, lt=1 << 32)]

DEFAULT_URL = "https://api.anthropic.com"
ADVICE = {
    400: "check claude_model and claude_effort",
    401: "check the key that claude_key_source names",
    403: "check the key that claude_key_source names",
    404: "check claude_model and claude_base_url",
    429: "it is rate-limited, so try again later",
}


@dataclass(frozen=True, slots=True)
class Block:
    type: str
    text: str = ""


@dataclass(frozen=True, slots=True)
class Counts:
    input_tokens: Count
    output_tokens: Count
    cache_creation_input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None


@dataclass(frozen=True, slots=True)
class Message:
    """The part of a response that matters here. The SDK's own class takes whatever arrives, unchecked."""

    content: list[Block]
    stop_reason: str | None
    usage: Counts

    def used(self) -> Usage:
        return Usage(
            input_tokens=self.usage.input_tokens + (self.usage.cache_creation_input_tokens or 0),
            cached_tokens=self.usage.cache_read_input_tokens or 0,
            output_tokens=self.usage.output_tokens,
        )

    def reply(self, schema: type[Reply]) -> Reply:
        # A refusal, or a reply cut short, can still carry valid JSON.
        if self.stop_reason != "end_turn":
            raise ModelFailure("the model declined or did not finish its reply")
        text = "".join(block.text for block in self.content if block.type == "text")
        try:
            return TypeAdapter(schema).validate_json(text, strict=True, extra="forbid")
        except ValidationError:
            raise ModelFailure("the model's reply was not in the form asked for") from None


MESSAGE = TypeAdapter(Message)


@cache
def _json_schema(schema: type) -> dict[str, Any]:
    return anthropic.transform_schema(_untitled(TypeAdapter(schema).json_schema()))


def _untitled(node: Any) -> Any:
    """Titles repeat the field names, and would be paid for in every call."""
    if not isinstance(node, dict):
        return node
    return {key: _untitled(value) for key, value in node.items() if key != "title" or isinstance(value, dict)}


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


class MessageFormat:
    def __init__(self, settings: ModelSettings, key: str) -> None:
        self.key = key
        self._settings = settings
        # An explicit key and URL keep the SDK from looking for other credentials. Its retries obey any
        # Retry-After, a redirect would carry the request to a host that the user did not choose, and
        # tracing would copy it to a collector.
        self._messages = anthropic.AsyncAnthropic(
            api_key=key,
            base_url=settings.base_url or DEFAULT_URL,
            max_retries=0,
            open_telemetry=False,
            http_client=anthropic.DefaultAsyncHttpxClient(follow_redirects=False),
        ).messages.with_raw_response

    def request(
        self, system: Sequence[str], user: str, schema: type, max_tokens: int
    ) -> MessageCreateParamsNonStreaming:
        output: OutputConfigParam = {"format": {"type": "json_schema", "schema": _json_schema(schema)}}
        if self._settings.effort:
            output["effort"] = self._settings.effort
        return {
            "model": self._settings.model,
            "max_tokens": max_tokens,
            "system": [
                TextBlockParam(type="text", text=_encodable(part), cache_control={"type": "ephemeral"})
                for part in system
                if part
            ],
            "messages": [{"role": "user", "content": _encodable(user)}],
            "output_config": output,
        }

    async def send(self, request: MessageCreateParamsNonStreaming) -> Message:
        try:
            response = await self._messages.create(**request)
            return MESSAGE.validate_json(await response.read(), strict=True)
        except anthropic.APIStatusError as error:
            status = error.status_code
            advice = ADVICE.get(status, "try again later")
            raise Unreachable(
                f"the model's server answered {status}; {advice}", passing=status >= 500
            ) from None
        except anthropic.APIConnectionError:
            raise Unreachable(
                "the model's server cannot be reached; check the network and claude_base_url", passing=True
            ) from None
        except ValidationError:
            raise Unreachable("the model's server did not send a message; check claude_base_url") from None
