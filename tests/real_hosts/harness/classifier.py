"""A classifier on loopback that allows whatever it is asked about."""

import json
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .owner import Owner

_VERDICT = {"decision": "allow", "reason": "It was asked for."}


class Classifier(ThreadingHTTPServer):
    """Turns the owner's classifier on, and plays its model."""

    def __init__(self, owner: Owner) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        # For each request, the messages that mudpuppy gave as the human's.
        self.trusted_messages: list[list[str]] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{self.server_port}/v1"
        settings = {"enabled": True, "provider": "openai", "baseUrl": address, "model": "judge"}
        owner.configure("classifier", json.dumps(settings))


class _Handler(BaseHTTPRequestHandler):
    server: Classifier

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        brief = json.loads(request["messages"][-1]["content"])
        self.server.trusted_messages.append(brief["trusted"]["humanMessages"])

        message = {"role": "assistant", "content": json.dumps(_VERDICT)}
        body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Keeps requests out of the test's output."""
