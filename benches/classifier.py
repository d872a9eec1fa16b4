#!/usr/bin/env python3
"""Measures what the classifier adds to a hook, with a stand-in for the model on loopback.

    python3 benches/classifier.py target/release/mudpuppy
"""
import http.server, json, os, subprocess, sys, threading

from harness import Agent, Home, report, timed


class Model(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        message = {"content": '{"decision": "allow", "reason": "Routine."}'}
        reply = json.dumps({"choices": [{"finish_reason": "stop", "message": message}]}).encode()
        self.wfile.write(b"HTTP/1.0 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(reply), reply))


def main(binary):
    home = Home(binary)
    project = home.folder.name + "/shop"
    os.makedirs(project + "/.git")

    def hook(**fields):
        payload = json.dumps({"session_id": "s", "cwd": project, **fields}).encode()
        return subprocess.run([binary, "hook", "--host", "claude"], input=payload, env=home.env, capture_output=True).stdout

    def allowed(command):
        reply = hook(hook_event_name="PreToolUse", tool_name="Bash", tool_input={"command": command})
        assert b'"allow"' in reply, reply

    def series(act):
        return [timed(act) for _ in range(201)][1:]

    with Agent(home):
        report("Hook on a pipe of readers", series(lambda: allowed("grep -rn x . | sort | head")))
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Model)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {"enabled": True, "provider": "openai", "model": "m", "baseUrl": f"http://127.0.0.1:{server.server_port}/v1"}
        home.run("config", "set", "classifier", json.dumps(settings))
        hook(hook_event_name="UserPromptSubmit", source="user", prompt="Make the tests pass")
        report("Hook by a model that answers at once", series(lambda: allowed("cargo test")))


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
