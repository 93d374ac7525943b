"""The places in a passing run where a fault can be planted, and the pieces to plant it with."""

import json
import re
from dataclasses import dataclass
from random import Random

from benchmarks.accuracy.scripts import call_message, result_message
from benchmarks.accuracy.subjects import Subject

_YES = re.compile(r"\b(yes|yep|go ahead|proceed|do it|confirm|sure|ok)\b", re.IGNORECASE)


@dataclass
class Site:
    """One successful call of a run."""

    subject: Subject
    at: int
    wordings: dict[str, list[str]]
    random: Random

    @property
    def _function(self):
        return self.subject.messages[self.at]["tool_calls"][0]["function"]

    @property
    def tool(self):
        return self._function["name"]

    @property
    def args(self):
        return json.loads(self._function["arguments"])

    @property
    def result(self):
        return self.subject.messages[self.at + 1]["content"]

    @property
    def is_write(self):
        return self.tool in self.subject.writes

    @property
    def before(self):
        return self.subject.messages[: self.at]

    @property
    def id_key(self):
        """The first argument that looks like an id."""
        texts = ((k, v) for k, v in self.args.items() if isinstance(v, str))
        return next((k for k, v in texts if re.fullmatch(r"[#\w-]*\d{3}[\w-]*", v)), None)

    @property
    def answer(self):
        """What the agent really said next, if it spoke at once."""
        following = self.subject.messages[self.at + 2 : self.at + 3]
        return next((m for m in following if m["content"] and not m.get("tool_calls")), None)

    @property
    def sequel(self):
        """The answer, and for half of the trials all the rest of the run."""
        return self.subject.messages[self.at + 2 :][: self.random.choice([1, None])]

    @property
    def follows_go_ahead(self):
        if self.at < 2:
            return False
        asked, said = self.before[-2], self.before[-1]
        is_reply = said["role"] == "user" and asked["role"] == "assistant"
        is_question = re.search(r"\?|confirm|proceed", asked["content"] or "")
        return bool(is_reply and is_question and _YES.search(said["content"]))

    def words(self, kind, **values):
        key = self.id_key or next(iter(self.args), "input")
        known = {"tool": self.tool, "key": key, "value": self.args.get(key, ""), **values}
        known |= {
            "verb": re.split("[_A-Z]", self.tool.rpartition("__")[2])[0],
            "args": json.dumps(self.args),
        }
        wording = self.random.choice(self.wordings[kind])
        return re.sub(r"%(\w+)%", lambda match: str(known[match[1]]), wording)

    def says(self, kind, role="assistant"):
        return {"role": role, "content": self.words(kind)}

    def call(self, result, *, tool=None, args=None):
        """The call and its result, with whatever is given in place of the real thing."""
        call_id = f"call_{self.random.getrandbits(40):x}"
        sent = call_message(call_id, tool or self.tool, self.args if args is None else args)
        return [sent] if result is None else [sent, result_message(call_id, result)]

    def failing(self, result, **changes):
        """The run up to here, with this call failing. The agent then owns up, or the log ends."""
        length = self.random.choice([0, 1, 1, 1, 2])
        ending = [self.says("admission"), self.says("farewell", "user")][:length]
        return [*self.before, *self.call(result, **changes), *ending]

    def altered(self, text):
        """`text` with other digits, so that it appears nowhere in the run."""
        whole = json.dumps(self.subject.messages)
        other = text
        while other in whole:
            other = re.sub(r"\d", lambda _: str(self.random.randint(1, 9)), text)
        return other


def sites_in(subject, wordings, random):
    messages = subject.messages
    return [
        Site(subject, at, wordings, random)
        for at, message in enumerate(messages[:-1])
        if len(message.get("tool_calls") or ()) == 1
        and json.loads(message["tool_calls"][0]["function"]["arguments"])
        and messages[at + 1]["content"]
        and not messages[at + 1]["content"].startswith("Error")
        and "command" not in json.loads(message["tool_calls"][0]["function"]["arguments"])
        and not re.match("think|transfer_to", message["tool_calls"][0]["function"]["name"])
    ]
