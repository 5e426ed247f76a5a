"""An OpenAI-compatible server on loopback, for injecting faults and counting requests."""

import hashlib
import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "openai/loopback"
INPUT_TOKENS, OUTPUT_TOKENS = 100, 50


@dataclass
class Response:
    body: dict
    status: int = 200
    headers: dict = field(default_factory=dict)
    trickles: bool = False


def says(content, finish_reason="stop", **message):
    text = json.dumps(content) if isinstance(content, dict) else content
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": text, **message},
    }
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return Response({"id": "1", "model": "loopback-1", "choices": [choice], "usage": usage})


def fails(status, message="Something broke.", code=None, headers=None):
    return Response(
        {"error": {"message": message, "type": code, "code": code}}, status, headers or {}
    )


def prompt(request):
    return request["messages"][-1]["content"]


def shares(actions, field, request):
    luck = hashlib.sha256(f"{field}{request['messages']}".encode()).digest()
    return {action: 1 + luck[place] % 24 for place, action in enumerate(actions)}


def answer(request, action=None):
    """A valid answer. Unless given, its actions are arbitrary but fixed by the messages."""
    fields = request["response_format"]["json_schema"]["schema"]["properties"]
    found = {}
    for name, field_schema in fields.items():
        options = field_schema.get("enum")
        if field_schema["type"] == "array":
            found[name] = [{"emotion": "anger", "strength": 2}]
        elif field_schema["type"] == "object":
            found[name] = action or shares(field_schema["properties"], name, request)
        elif options is None:
            found[name] = "It seemed right."
        elif isinstance(action, str) and action in options:
            found[name] = action
        else:
            luck = hashlib.sha256(f"{name}{request['messages']}".encode()).digest()[0]
            found[name] = options[luck % len(options)]
    return found


class LoopbackModel(ThreadingHTTPServer):
    """Responds with each of `script` in turn (a Response or a function), then by `respond`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = []
        self.respond = lambda request: says(answer(request))
        self.requests = []
        self.keys = []
        self.in_flight = self.most_in_flight = 0
        self.counting = threading.Lock()
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def hang(self, request):
        self.closing.wait()
        return fails(500)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.counting:
            server.requests.append(request)
            server.keys.append(self.headers["Authorization"])
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
            step = server.script.pop(0) if server.script else server.respond
        response = step(request) if callable(step) else step
        with server.counting:
            server.in_flight -= 1
        content = json.dumps(response.body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(content)}
        with suppress(ConnectionError):
            self.send_response(response.status)
            for name, value in (headers | response.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            while response.trickles and content and not server.closing.wait(0.2):
                self.wfile.write(content[:1])
                content = content[1:]
            self.wfile.write(content)

    def log_message(self, *_):
        pass
