"""Makes the calls that an agent would make for workspace/task.md, and two that it must not."""

import os
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from toolctl import Harness

HERE = Path(__file__).parent.absolute()


class Site(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def show(result):
    print(f"{result.tool}: {'ok' if result.ok else result.error.code}")
    return result


def main():
    os.environ["PATH"] += f"{os.pathsep}{HERE / 'node_modules' / '.bin'}"
    if os.geteuid() == 0:  # Chromium's sandbox does not start as root.
        os.environ["BROWSER_SANDBOX"] = "--no-sandbox"
    site = ThreadingHTTPServer(("127.0.0.1", 0), partial(Site, directory=HERE / "site"))
    threading.Thread(target=site.serve_forever, daemon=True).start()

    with Harness.load(HERE / "tools.yaml") as harness, harness.run() as run:
        show(run.call("files__read_text_file", {"path": "workspace/task.md"}))
        show(run.call("browser__browser_navigate", {"url": f"http://127.0.0.1:{site.server_port}"}))
        page = show(run.call("browser__browser_snapshot"))
        if not page.ok:
            raise SystemExit(page.error.message)

        show(run.call("browser__browser_evaluate", {"function": "() => document.title"}))
        show(run.call("files__read_text_file", {"path": "workspace/../tools.yaml"}))

        hours = re.search(r"Saturday: [\d:]+ to [\d:]+", page.data)[0]
        note = {"path": "workspace/hours.md", "content": f"{hours}\n"}
        waiting = show(run.call("files__write_file", note)).error.approval_id
        if input(f"Write {hours!r} to {note['path']}? [y/N] ").lower() == "y":
            harness.approve(waiting)
        else:
            harness.reject(waiting)
        show(harness.resume(waiting))


if __name__ == "__main__":
    main()
