"""An API on loopback that a test can break. It keeps what it is sent, and answers by itself or as `upstream` does."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
    return result


def receipt(refused=(), commands=()):
    return 200, {"object": "billing.receipt", "refused": list(refused), "commands": list(commands)}


def command(name, job_id="ftjob-1", **fields):
    return {"id": "cmd-1", "command": name, "job_id": job_id, "reason": "customer", **fields}


def down(*_):
    return 503, {"message": "Service Unavailable"}


class StandIn:
    def __init__(self, upstream=None):
        self.upstream = upstream
        self.requests = []
        self.batches = []
        self.answer = self.up
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                self.respond(json.loads(self.rfile.read(int(self.headers["content-length"]))))

            def respond(self, events):
                stand_in.requests.append(self.path)
                status, body = stand_in.answer(events, self)
                if body.get("object") == "billing.receipt" and events:
                    stand_in.batches.append(events)
                self.send_response(status)
                self.send_header("location", "/elsewhere")
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

            def do_GET(self):
                if stand_in.upstream or stand_in.answer is down:
                    return self.respond(None)
                stand_in.requests.append(self.path)
                self.send_error(404)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def up(self, events, request):
        if not self.upstream:
            return receipt()
        headers = {"authorization": request.headers["authorization"]}
        body = None if events is None else json.dumps(events).encode()
        try:
            with urlopen(Request(self.upstream + request.path, body, headers)) as response:
                return 200, json.load(response)
        except HTTPError as failure:
            return failure.code, json.load(failure)

    def sent(self, event_type=None):
        return [event for batch in self.batches for event in batch if event_type in (None, event["type"])]

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
