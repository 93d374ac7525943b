"""A harness's tools for LangChain and LangGraph, and LangChain's tools under a harness."""

from dataclasses import replace
from functools import partial
from typing import Any

from toolctl.model.errors import missing_extra

try:
    from langchain_core.messages import ToolMessage
except ImportError:
    raise ImportError(str(missing_extra("langchain", "toolctl.langchain"))) from None

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, Tool, ToolException
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import PrivateAttr, ValidationError

from toolctl.executors.loops import on_this_loop
from toolctl.executors.waiting import BlockingWaits, Waits, finish
from toolctl.handlers.api import ToolError
from toolctl.harness.api import Harness
from toolctl.harness.calls import PLAIN, Call, Options, Role
from toolctl.harness.pausing import Step
from toolctl.model.canonical import digest
from toolctl.model.results import Result, text_for_model

__all__ = ["as_tools", "register"]


def as_tools(harness: Harness) -> list[BaseTool]:
    """The harness's tools, for a `ToolNode`, an agent or `bind_tools`.

    The run's config gives the rest: `configurable["thread_id"]` is the run, and
    `configurable["context"]` the context. In a graph with a checkpointer, a call that needs
    approval interrupts it, and a write acts once however often the graph is resumed.
    """
    definitions = (each["function"] for each in harness.definitions("openai"))
    return [_GuardedTool.of(harness, definition) for definition in definitions]


def register(harness: Harness, tool: BaseTool, /, **contract: Any) -> None:
    """Brings a LangChain tool under the harness. The keywords are those of `Harness.tool`."""
    # A tool that handles its own errors would pass them off as results.
    bare = tool.model_copy(update={"handle_tool_error": False, "handle_validation_error": False})
    takes_text = isinstance(tool, Tool) and tool.args_schema is None

    def call(**args: Any) -> Any:
        try:
            return bare.invoke(args["input"] if takes_text else args)
        except (ToolException, ValidationError) as error:
            raise _as_tool_error(error) from error

    async def acall(**args: Any) -> Any:
        try:
            return await bare.ainvoke(args["input"] if takes_text else args)
        except (ToolException, ValidationError) as error:
            raise _as_tool_error(error) from error

    schema = _ONE_TEXT if takes_text else convert_to_openai_function(tool)["parameters"]
    keys = {"name": tool.name, "description": tool.description, "input_schema": schema}
    harness.tool(acall if _is_async(tool) else call, **keys | contract)


_ONE_TEXT = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}


def _is_async(tool: BaseTool) -> bool:
    if hasattr(tool, "coroutine"):
        return tool.coroutine is not None
    return type(tool)._arun is not BaseTool._arun


def _as_tool_error(error: Exception) -> ToolError:
    is_ours = isinstance(error, ToolException)
    return ToolError(str(error), "execution" if is_ours else "parameterization")


class _GuardedTool(BaseTool):
    _harness: Harness = PrivateAttr()

    @classmethod
    def of(cls, harness: Harness, definition: dict[str, Any]) -> "_GuardedTool":
        description, schema = definition.get("description", ""), definition["parameters"]
        tool = cls(name=definition["name"], description=description, args_schema=schema)
        tool._harness = harness
        return tool

    def _to_args_and_kwargs(self, tool_input: Any, tool_call_id: str | None) -> Any:
        """The pipeline validates, so the arguments reach it as they were sent."""
        return (tool_input, tool_call_id), {}

    def _run(self, sent: Any, ref: str | None, config: RunnableConfig) -> ToolMessage | str:
        return finish(self._answer(sent, ref, config, BlockingWaits()))

    async def _arun(self, sent: Any, ref: str | None, config: RunnableConfig) -> ToolMessage | str:
        return await on_this_loop(lambda waits: self._answer(sent, ref, config, waits))

    async def _answer(
        self, sent: Any, ref: str | None, config: RunnableConfig, waits: Waits
    ) -> ToolMessage | str:
        result = await self._result(sent, ref, config.get("configurable", {}), waits)
        if ref is None:
            return text_for_model(result)
        return ToolMessage(
            text_for_model(result),
            name=self.name,
            tool_call_id=ref,
            status="success" if result.ok else "error",
            artifact=result.to_dict(),
        )

    async def _result(
        self, sent: Any, ref: str | None, settings: dict[str, Any], waits: Waits
    ) -> Result:
        pipeline = self._harness._pipeline
        thread = None if settings.get("thread_id") is None else str(settings["thread_id"])
        scope = pipeline.scope(thread, self._harness._profile, settings.get("context"))

        async def make(options: Options, role: Role | None = None) -> Result:
            call = Call(self.name, sent, scope, waits, options)
            call.ref, call.role = ref, role
            return await pipeline.make(call)

        # The namespace holds the task's id, which is the same each time a checkpoint is resumed.
        if not (thread and ref and (task := settings.get("checkpoint_ns"))):
            return await make(PLAIN)
        step, key = Step(pipeline, thread, task, _interrupt), digest(task, ref, self.name, sent)
        options = Options(once=f"{thread} {task} {ref}")
        waiting = await waits.blocking(partial(step.paused_on, key))
        while True:
            if waiting is None:
                result = await make(options)
            else:
                approval = await waits.blocking(partial(step.await_decision, key, waiting))
                # If it is spent, an earlier pass has made the call, and `once` gives its result.
                unspent = None if approval.status == "spent" else waiting
                result = await make(replace(options, approval_id=unspent), "resume")
            if (waiting := result.error.approval_id if result.error else None) is None:
                return result


def _interrupt(question: dict[str, Any]) -> Any:
    from langgraph.types import interrupt

    return interrupt(question)
