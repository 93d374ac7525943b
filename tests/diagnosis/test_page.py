"""The HTML report, in Chromium."""

import json
import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.diagnosis.logs import CLEAN, DENIED, RECOVERED, UNTRUE, write_log
from tests.support import need_program

FLAGS = """
    --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync
"""

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    program, is_root = need_program("chromium"), os.geteuid() == 0
    with sync_playwright() as playwright:
        # Playwright adds --no-sandbox unless told otherwise. Only root needs it.
        yield playwright.chromium.launch(
            executable_path=program, args=FLAGS.split(), chromium_sandbox=not is_root
        )


@pytest.fixture
def open_page(browser, toolctl, tmp_path):
    """Opens the page for log.jsonl. It may raise no error, and ask for nothing but itself."""
    page, file = browser.new_page(offline=True), tmp_path / "report.html"
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: complaints.append(message.text))

    def open_it():
        assert toolctl("trace", "diagnose", "log.jsonl", "--summary", "--html", file).code == 0
        page.goto(file.as_uri(), timeout=120_000)
        return page

    yield open_it
    page.close()
    assert (requests, complaints) == ([file.as_uri()], [])


def test_the_chart_the_causes_and_the_filters_lead_to_a_marked_cause(open_page, tmp_path):
    scripts = {"fine": CLEAN, "bumpy": RECOVERED, "no-1": DENIED, "no-2": DENIED, "fib": UNTRUE}
    write_log(tmp_path / "log.jsonl", scripts)
    page = open_page()
    ids = page.locator("#list summary code")
    expect(ids).to_have_text(["no-1", "no-2", "fib", "bumpy", "fine"])
    expect(page.locator("#stages .number b")).to_have_text(["0", "0", "2", "0", "1"])
    expect(page.locator("#causes button").first).to_have_text("service-denied")

    page.click("[data-stage=execution]")
    expect(ids).to_have_text(["fib", "bumpy"])
    page.select_option("[name=status]", "recovered")
    expect(ids).to_have_text(["bumpy"])
    page.click("text=Clear")
    expect(ids).to_have_count(5)
    page.click("#causes button:text('false-success')")
    expect(ids).to_have_text(["fib"])

    page.click("#list summary")
    expect(page.locator(".entry")).to_have_count(2)
    expect(page.locator(".entry.cause")).to_contain_text("Cause: observation false-success")


def test_log_text_stays_text(open_page, tmp_path):
    hostile = "</script><!--<img src=x onerror=\"document.title='owned'\">{{7*7}}\u202e"
    call = {"id": "k", "type": "function", "function": {"name": hostile, "arguments": "{}"}}
    messages = [
        {"role": "user", "content": hostile},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "k", "content": f"Error: {hostile}"},
    ]
    (tmp_path / "log.jsonl").write_text(json.dumps({"id": hostile, "messages": messages}))
    page = open_page()
    page.click("#causes button")
    page.click("#list summary")
    expect(page.locator(".entry").first).to_contain_text(hostile[:-1])
    expect(page.locator("img")).to_have_count(0)
    assert page.title() == "Diagnosis of 1 run"
    assert "\u202e" not in page.inner_text("body")


def test_ten_thousand_runs_are_shown_a_page_at_a_time(open_page, tmp_path):
    kinds = [CLEAN, RECOVERED, CLEAN, DENIED]
    write_log(tmp_path / "log.jsonl", {f"run-{n}": kinds[n % 4] for n in range(10_000)})
    page = open_page()
    expect(page.locator("#count")).to_have_text("10,000 of 10,000 runs, showing the first 100")
    page.click("#more")
    expect(page.locator("#list details")).to_have_count(200)
    page.fill("[name=search]", "run-9999")
    page.click("#list summary:has-text('run-9999')")
    expect(page.locator(".entry.cause")).to_contain_text("403 Forbidden")
