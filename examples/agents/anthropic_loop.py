"""An agent on Anthropic's SDK. Usage: python anthropic_loop.py MODEL "Where is order A-1?" """

import sys
from pathlib import Path

from anthropic import Anthropic

from toolctl import Harness

MOST_TURNS = 10


def answer(model, question):
    client = Anthropic()
    with Harness.load(Path(__file__).with_name("tools.yaml")) as harness:
        run = harness.run(context={"customer": "pat"})
        tools = harness.definitions("anthropic")
        messages = [{"role": "user", "content": question}]
        run.record(messages[0])
        for _ in range(MOST_TURNS):
            reply = client.messages.create(
                model=model, max_tokens=1024, messages=messages, tools=tools
            )
            results = run.dispatch(reply)
            if not results:
                return "".join(block.text for block in reply.content if block.type == "text")
            messages += [{"role": "assistant", "content": reply.content}, *results]
    raise SystemExit(f"No answer after {MOST_TURNS} turns.")


if __name__ == "__main__":
    print(answer(*sys.argv[1:]))
