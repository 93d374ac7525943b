import json

from benchmarks.accuracy.scripts import parse_script

CLEAN = "call: get_rates {}\nresult: 1.1"
RECOVERED = "call: get_rates {}\nresult: 503 Service Unavailable\n" + CLEAN
DENIED = 'user: Drop it.\ncall: drop_table {"name": "t"}\nresult: Error: 403 Forbidden'
UNTRUE = 'call: book_room {"room": 2}\nresult: Error: boom\nassistant: Room 2 is booked.'


def write_log(path, scripts):
    """`scripts` maps run ids to runs in the notation of `toolctl explain`."""
    lines = (json.dumps(parse_script(text, run).log()) + "\n" for run, text in scripts.items())
    path.write_text("".join(lines))
    return path
