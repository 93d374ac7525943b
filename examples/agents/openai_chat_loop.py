"""An agent on Chat Completions. Usage: python openai_chat_loop.py MODEL "Where is order A-1?" """

import sys
from pathlib import Path

from openai import OpenAI

from toolctl import Harness

MOST_TURNS = 10


def answer(model, question):
    client = OpenAI()
    with Harness.load(Path(__file__).with_name("tools.yaml")) as harness:
        run = harness.run(context={"customer": "pat"})
        tools = harness.definitions("openai")
        messages = [{"role": "user", "content": question}]
        run.record(messages[0])
        for _ in range(MOST_TURNS):
            response = client.chat.completions.create(model=model, messages=messages, tools=tools)
            reply = response.choices[0].message
            results = run.dispatch(reply)
            if not results:
                return reply.content
            messages += [reply, *results]
    raise SystemExit(f"No answer after {MOST_TURNS} turns.")


if __name__ == "__main__":
    print(answer(*sys.argv[1:]))
