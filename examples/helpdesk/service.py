"""A small helpdesk on loopback. `play.py` starts it; or run it yourself: python service.py"""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

TOKEN = "example-helpdesk-token"
EMPLOYEES = {"E-1": {"id": "E-1", "active": True}, "E-2": {"id": "E-2", "active": False}}
POLLS_UNTIL_READY = 3

Answer = tuple[int, Any]


class Helpdesk(HTTPServer):
    def __init__(self, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.tickets: dict[str, dict[str, Any]] = {}
        self.polls: dict[str, int] = {}
        self.loses_next_reply = False
        self._by_key: dict[str, dict[str, Any]] = {}

    def answer(self, method: str, path: list[str], body: dict[str, Any], key: str) -> Answer:
        match method, path:
            case "POST", ["tickets"]:
                return 201, self._open_ticket(body, key)
            case "DELETE", ["tickets", ticket] if ticket in self.tickets:
                self.tickets[ticket]["status"] = "closed"
                return 200, self.tickets[ticket]
            case "GET", ["employees", employee] if employee in EMPLOYEES:
                return 200, EMPLOYEES[employee]
            case "POST", ["laptops"]:
                self.polls[job := f"J-{len(self.polls) + 1}"] = 0
                return 202, {"job": job}
            case "GET", ["jobs", job] if job in self.polls:
                self.polls[job] += 1
                is_ready = self.polls[job] >= POLLS_UNTIL_READY
                return 200, {"job": job, "state": "done" if is_ready else "imaging"}
        return 404, {"error": f"There is no /{'/'.join(path)}."}

    def _open_ticket(self, fields: dict[str, Any], key: str) -> dict[str, Any]:
        """A request that repeats an idempotency key gets the ticket that the key made."""
        if not key or key not in self._by_key:
            ticket = {"id": f"T-{len(self.tickets) + 1}", "status": "open", **fields}
            self.tickets[ticket["id"]] = self._by_key[key] = ticket
        return self._by_key[key]


class _Handler(BaseHTTPRequestHandler):
    server: Helpdesk

    def do_GET(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, reply = 401, {"error": "The token is wrong."}
        if self.headers.get("Authorization") == f"Bearer {TOKEN}":
            path, key = self.path.strip("/").split("/"), self.headers.get("Idempotency-Key", "")
            status, reply = self.server.answer(self.command, path, body, key)
        if self.server.loses_next_reply:
            self.server.loses_next_reply = False
            return
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_POST = do_DELETE = do_GET  # noqa: N815 - the names are http.server's

    def log_message(self, *_: Any) -> None:
        pass


if __name__ == "__main__":
    helpdesk = Helpdesk()
    print(f"export HELPDESK_URL={helpdesk.url} HELPDESK_TOKEN={TOKEN}", flush=True)
    helpdesk.serve_forever()
