"""A real HTTP service on loopback that answers from a script, and remembers every request."""

import json
import socket
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LOSE_REPLY = object()


@dataclass
class Reply:
    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Service(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.released = threading.Event()
        self._scripts = defaultdict(list)
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def answer(self, path, *replies):
        """Each is a Reply, a body, LOSE_REPLY, or a function of the request. The last repeats."""
        self._scripts[path] = list(replies)

    def hold(self, reply):
        """A reply that waits for `released`."""
        return lambda _: self.released.wait(60) and reply

    def sent_to(self, path):
        return [each for each in self.requests if each.target.partition("?")[0] == path]

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            script = self._scripts[request.target.partition("?")[0]]
            if not script:
                return {"number": len(self.requests)}
            reply = script.pop(0) if len(script) > 1 else script[0]
        return reply(request) if callable(reply) else reply

    def handle_error(self, request, client_address):
        """Tests hang up on it all the time."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.reply_to(Request(self.command, self.path, self.headers, body))
        if reply is LOSE_REPLY:
            self.close_connection = True
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        content = b"" if reply.body is None else reply.body
        if not isinstance(content, bytes):
            content = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(content), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_PUT = do_DELETE = do_GET  # noqa: N815 - the names are http.server's

    def log_message(self, *_):
        pass


def closed_port():
    """A socket that holds a loopback port and listens to nobody."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    return holder
