"""Where a request goes while the helpdesk is down."""

import os
from email.message import EmailMessage
from pathlib import Path


def email_helpdesk(summary: str, urgency: str, reporter: str) -> dict[str, str]:
    message = EmailMessage()
    message["From"], message["To"] = reporter, "helpdesk@example.com"
    message["Subject"] = f"New request, {urgency} urgency"
    message.set_content(summary)
    file = Path("outbox", f"mail-{os.urandom(4).hex()}.eml")
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(bytes(message))
    return {"id": file.stem, "status": "queued"}
