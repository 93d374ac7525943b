"""An agent on OpenAI's Responses API. Usage: python openai_loop.py MODEL "Where is order A-1?" """

import sys
from pathlib import Path

from openai import OpenAI

from toolctl import Harness

MOST_TURNS = 10


def answer(model, question):
    client = OpenAI()
    with Harness.load(Path(__file__).with_name("tools.yaml")) as harness:
        run = harness.run(context={"customer": "pat"})
        tools = harness.definitions("openai-responses")
        items = [{"role": "user", "content": question}]
        run.record(items[0])
        for _ in range(MOST_TURNS):
            response = client.responses.create(model=model, input=items, tools=tools)
            results = run.dispatch(response)
            if not results:
                return response.output_text
            items += [*response.output, *results]
    raise SystemExit(f"No answer after {MOST_TURNS} turns.")


if __name__ == "__main__":
    print(answer(*sys.argv[1:]))
