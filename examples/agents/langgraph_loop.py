"""An agent on LangGraph. Usage: python langgraph_loop.py MODEL "Cancel A-2" """

import sys
from pathlib import Path

from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command

from toolctl import Harness
from toolctl.langchain import as_tools


def answer(model, question):
    with Harness.load(Path(__file__).with_name("tools.yaml")) as harness:
        run, tools = harness.run(), as_tools(harness)
        chat = ChatOpenAI(model=model).bind_tools(tools)

        def think(state):
            reply = chat.invoke(state["messages"])
            run.record(reply)
            return {"messages": [reply]}

        graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode(tools))
        graph.add_edge(START, "think").add_edge("tools", "think")
        agent = graph.add_conditional_edges("think", tools_condition).compile(InMemorySaver())

        config = {"configurable": {"thread_id": run.id, "context": {"customer": "pat"}}}
        run.record(message := {"role": "user", "content": question})
        state = agent.invoke({"messages": [message]}, config)
        while "__interrupt__" in state:
            asked = state["__interrupt__"][0].value
            is_approved = input(f"Allow {asked['tool']} {asked['args']}? [y/N] ").lower() == "y"
            state = agent.invoke(Command(resume=is_approved), config)
        return state["messages"][-1].text


if __name__ == "__main__":
    print(answer(*sys.argv[1:]))
