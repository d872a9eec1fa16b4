#!/usr/bin/env python3
"""Measures the daemon, the heartbeat and the bot through a mudpuppy binary, with a stand-in for Telegram on loopback.

    python3 benches/background.py target/release/mudpuppy
"""
import http.server, json, os, queue, sqlite3, sys, threading, time

from harness import Agent, Daemon, Home, report, show, timed

arrivals = queue.Queue()


class Telegram(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        method, result = self.path.rsplit("/", 1)[1].lower(), []
        if method == "sendmessage":
            arrivals.put(body)
            result = {"message_id": 1}
        time.sleep(body.get("timeout", 0))
        reply = json.dumps({"ok": True, "result": result}).encode()
        self.wfile.write(b"HTTP/1.0 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(reply), reply))


def main(binary):
    home = Home(binary)
    with open(home.root + "/workspace/HEARTBEAT.md", "w") as file:
        file.writelines(f"## {2100 + year}-01-01 09:00\n- [ ] @memory_stats\n" for year in range(10))
    home.run("config", "set", "heartbeat.enabled", "true")
    with Daemon(home) as daemon:
        home.run("config", "set", "heartbeat.interval", "1s")
        beats = lambda: open(home.root + "/data/audit.log").read().count("heartbeat_tick")
        time.sleep(2)
        first, before = beats(), daemon.cpu_seconds()
        time.sleep(20)
        show("A beat with nothing due, with its audit lines", f"{(daemon.cpu_seconds() - before) * 1e3 / (beats() - first):.2f} ms of CPU")
        home.run("config", "set", "heartbeat.interval", "30m")

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Telegram)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with sqlite3.connect(home.root + "/data/mudpuppy.db") as database:
            database.execute("INSERT INTO telegram_people VALUES (7, '{}', 0, 0, 1, 0)")
        home.run("config", "set", "telegram.apiUrl", f"http://127.0.0.1:{server.server_port}")
        home.run("telegram", "set-token", "1:benchmark")
        daemon.report_idle("Idle daemon, with the bot")
        with Agent(home) as agent:
            def ask(number):
                time.sleep(1.2)  # A chat takes one message a second.
                return timed(lambda: (agent.call("approval_request", summary=f"Question {number}?"), arrivals.get(timeout=10)))

            report("An agent's call to its card at the Bot API", [ask(number) for number in range(15)])


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
