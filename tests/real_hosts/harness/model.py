"""A model on loopback that makes the calls in its script, one after another."""

import json
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .dialects import FINAL_WORDS, Call, Dialect, Json, dialect_at
from .waiting import wait_for

# A step is a call, or something to do after the call before it has ended.
Step = Call | Callable[[], object]


class Model:
    """Plays one conversation. When the script runs out, the model ends its turn."""

    def __init__(self, *steps: Step) -> None:
        # The requests for the agent's turns, without a host's side requests.
        self.requests: list[Json] = []
        # What each call gave the model, in order.
        self.results: list[str] = []
        self.finished_turns = 0
        self._remaining = list(steps)
        self._calls: list[Call] = []
        self._subagents: dict[str, Model] = {}
        self._failure: Exception | None = None
        self._lock = threading.Lock()

        server = _Server(self)
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def add(self, *steps: Step) -> None:
        """Extends the script, for the next prompt of the same conversation."""
        self._remaining.extend(steps)

    def delegate(self, task: str, subagent: "Model") -> None:
        """Lets another script play the conversation that starts with this task."""
        self._subagents[task] = subagent

    def result_of(self, call: Call) -> str:
        """What this very call gave the model. It waits until the call has ended."""

        def find() -> list[str]:
            self.raise_failure()
            pairs = zip(self._calls, self.results, strict=False)
            return [result for made, result in pairs if made is call]

        return wait_for(f"the result of {call}", find)[0]

    def wait_for_turns(self, count: int) -> None:
        """Waits until the model has ended this many turns."""
        wait_for(f"the end of turn {count}", lambda: self.finished_turns >= count)
        self.raise_failure()

    def first_request_text(self) -> str:
        """All that the model was told at first: system prompt, tools and messages."""
        return json.dumps(self.requests[0], ensure_ascii=False)

    def raise_failure(self) -> None:
        """Raises the error of a step that failed on the server's thread, if one did."""
        if self._failure:
            raise self._failure

    def answer(self, dialect: Dialect, request: Json) -> list[Json]:
        if not dialect.is_agent_turn(request):
            return dialect.events("A title", 0)
        for task, subagent in self._subagents.items():
            if task in json.dumps(request["messages"][0]):
                return subagent.answer(dialect, request)
        with self._lock:
            self.requests.append(request)
            self.results = dialect.tool_results(request)
            call = self._call_at(len(self.results))
            if call is None:
                self.finished_turns += 1
            return dialect.events(call or FINAL_WORDS, len(self.requests))

    def _call_at(self, position: int) -> Call | None:
        """A host that repeats a request gets the same call again."""
        while position >= len(self._calls) and self._remaining and not self._failure:
            step = self._remaining.pop(0)
            if isinstance(step, Call):
                self._calls.append(step)
                continue
            try:
                step()
            except Exception as failure:  # noqa: BLE001 - the test's own thread raises it
                self._failure = failure
        return self._calls[position] if position < len(self._calls) else None


class _Server(ThreadingHTTPServer):
    def __init__(self, model: Model) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        dialect = dialect_at(self.path)
        if dialect is None:
            self._refuse()
            return
        stream = ""
        for event in self.server.model.answer(dialect, json.loads(body)):
            if "type" in event:
                stream += f"event: {event['type']}\n"
            stream += f"data: {json.dumps(event)}\n\n"
        self._send(HTTPStatus.OK, "text/event-stream", stream)

    def _refuse(self) -> None:
        """The hosts use this server as their proxy too. A refusal stops them from retrying."""
        self._send(HTTPStatus.NOT_FOUND, "application/json", "{}")

    do_GET = do_HEAD = do_CONNECT = _refuse

    def _send(self, status: HTTPStatus, content_type: str, text: str) -> None:
        data = text.encode()
        try:
            self.send_response(status)
            self.send_header("content-type", content_type)
            self.send_header("content-length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            # A host hangs up on its side requests when it exits.
            self.close_connection = True

    def log_message(self, format: str, *args: object) -> None:
        """Keeps requests out of the test's output."""
