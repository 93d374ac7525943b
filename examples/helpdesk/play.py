"""Plays a day at the helpdesk, in a scratch copy of this folder: python play.py"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

from service import TOKEN, Helpdesk

AS_PAT = "--context user_email=pat@example.com"


def toolctl(command: str, exits: int = 0) -> str:
    print(f"$ toolctl {command}")
    argv = [sys.executable, "-m", "toolctl", *shlex.split(command)]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    finished = subprocess.run(argv, text=True, **streams)
    print(finished.stdout, end="")
    if finished.returncode != exits:
        sys.exit(f"That ended with {finished.returncode}, not {exits}.")
    return finished.stdout


def tickets(helpdesk: Helpdesk) -> None:
    print("\n# A ticket is for the signed-in user. The model cannot choose another.")
    toolctl(f"call open_ticket summary=VPN reporter=sam@example.com --run vpn {AS_PAT}", exits=4)

    print("\n# The reply is lost, so the call is retried under its key. Then the model repeats it.")
    helpdesk.loses_next_reply = True
    for _ in range(2):
        toolctl(f"call open_ticket summary=VPN --run vpn {AS_PAT}")
    print(f"Tickets at the service: {len(helpdesk.tickets)}")

    print("\n# The run is undone.")
    toolctl("undo --run vpn")


def laptops(helpdesk: Helpdesk) -> None:
    print("\n# A laptop needs a lookup first, then a person's approval. The order is polled.")
    order = "call order_laptop employee=E-1 --run laptop"
    toolctl(order, exits=3)
    toolctl("call get_employee employee=E-1 --run laptop")
    approval = re.findall(r"ap-\w+", toolctl(order, exits=8))[0]
    toolctl("approvals list")
    toolctl(f"approvals approve {approval}")
    toolctl(f"call --resume {approval}")

    print("\n# A second order loses its reply. It may have been placed, so it is not sent again.")
    helpdesk.loses_next_reply = True
    toolctl(f"{order} --again --yes", exits=6)
    toolctl(f"{order} --yes", exits=6)
    print(f"Orders at the service: {len(helpdesk.polls)}")


def outage(helpdesk: Helpdesk) -> None:
    print("\n# The service is down. No request left, so the fallback is safe.")
    helpdesk.shutdown()
    helpdesk.server_close()
    toolctl(f"call open_ticket summary=Printer --run outage {AS_PAT}")


with TemporaryDirectory() as scratch, Helpdesk() as service:
    for name in ("tools.yaml", "outbox.py"):
        shutil.copy(Path(__file__).with_name(name), scratch)
    os.chdir(scratch)
    os.environ |= {"HELPDESK_URL": service.url, "HELPDESK_TOKEN": TOKEN}
    threading.Thread(target=service.serve_forever, daemon=True).start()
    for scene in (tickets, laptops, outage):
        scene(service)
    print("\n# What happened, from the traces.")
    toolctl("trace diagnose")
