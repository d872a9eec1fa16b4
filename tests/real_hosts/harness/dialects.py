"""The model APIs that the hosts speak: how to read a request, and how to stream an answer."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

# What the model says when its script has run out, which ends the turn.
FINAL_WORDS = "All finished."


@dataclass(frozen=True)
class Call:
    """One use of a tool. Only Codex has tools whose input is text."""

    tool: str
    input: Json | str


class Dialect(ABC):
    def is_agent_turn(self, request: Json) -> bool:
        """False for a host's side requests, such as one for the conversation's title."""
        return bool(request.get("tools"))

    @abstractmethod
    def tool_results(self, request: Json) -> list[str]:
        """What each call so far gave the model."""

    @abstractmethod
    def events(self, answer: Call | str, number: int) -> list[Json]:
        """The events that make a call, or end the turn with text. `number` goes into their ids."""


class Anthropic(Dialect):
    def tool_results(self, request: Json) -> list[str]:
        contents = [message["content"] for message in request["messages"]]
        blocks = [block for content in contents if isinstance(content, list) for block in content]
        return [_as_text(block.get("content")) for block in blocks if "tool_use_id" in block]

    def events(self, answer: Call | str, number: int) -> list[Json]:
        block: Json
        if isinstance(answer, Call):
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": answer.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(answer.input)}
            stop_reason = "tool_use"
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": answer}
            stop_reason = "end_turn"
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {
            "id": f"msg_{number}",
            "type": "message",
            "role": "assistant",
            "model": "scripted",
            "content": [],
            "usage": usage,
        }
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
            {"type": "message_stop"},
        ]


class OpenAiResponses(Dialect):
    """A tool in a namespace is written `NAMESPACE.TOOL`."""

    def is_agent_turn(self, request: Json) -> bool:
        # Codex lists its tools among the input, and asks for a JSON answer in its side requests.
        return "format" not in (request.get("text") or {})

    def tool_results(self, request: Json) -> list[str]:
        return [_as_text(item["output"]) for item in request["input"] if "output" in item]

    def events(self, answer: Call | str, number: int) -> list[Json]:
        response = {"id": f"resp_{number}"}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": self._item(answer, number)},
            {"type": "response.completed", "response": response},
        ]

    def _item(self, answer: Call | str, number: int) -> Json:
        if isinstance(answer, str):
            content = [{"type": "output_text", "text": answer}]
            return {"type": "message", "role": "assistant", "content": content}
        namespace, _, name = answer.tool.rpartition(".")
        item = {"call_id": f"call_{number}", "name": name}
        if namespace:
            item["namespace"] = namespace
        if isinstance(answer.input, str):
            return {**item, "type": "custom_tool_call", "input": answer.input}
        return {**item, "type": "function_call", "arguments": json.dumps(answer.input)}


class Gemini(Dialect):
    def tool_results(self, request: Json) -> list[str]:
        parts = [part for content in request["contents"] for part in content["parts"]]
        responses = [part["functionResponse"] for part in parts if "functionResponse" in part]
        return ["\n".join(map(_as_text, each["response"].values())) for each in responses]

    def events(self, answer: Call | str, number: int) -> list[Json]:
        part: Json = {"text": answer}
        if isinstance(answer, Call):
            call = {"id": f"call_{number}", "name": answer.tool, "args": answer.input}
            part = {"functionCall": call}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return [{"candidates": [candidate], "usageMetadata": {"totalTokenCount": 2}}]


def dialect_at(path: str) -> Dialect | None:
    """The dialect whose streaming endpoint has this path."""
    endpoints = {
        "/messages": Anthropic(),
        "/responses": OpenAiResponses(),
        ":streamGenerateContent": Gemini(),
    }
    for ending, dialect in endpoints.items():
        if path.partition("?")[0].endswith(ending):
            return dialect
    return None


def _as_text(content: object) -> str:
    """A result is a string, or a list of blocks that mostly hold text."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(_as_text(block.get("text", block)) for block in content)
    return json.dumps(content)
