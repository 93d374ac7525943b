"""toolctl serve"""

from functools import cache
from typing import Annotated

from typer import Exit, Option

from toolctl.cli import options
from toolctl.cli.output import tell
from toolctl.cli.projects import open_pipeline, pairs


def command(
    address: Annotated[
        str | None,
        Option(
            "--http", metavar="[HOST:]PORT", help="Serve Streamable HTTP. Default host: 127.0.0.1."
        ),
    ] = None,
    context: options.Context = None,
    config: options.Config = None,
    profile: options.Profile = None,
    traces: options.Traces = None,
) -> None:
    """Offer the tools to MCP clients, on stdio by default.

    Example: toolctl serve --profile support --context user_email=pat@example.com
    """
    with open_pipeline(config, profile, traces) as pipeline:
        import asyncio

        from toolctl.server.callers import Identity
        from toolctl.server.gateway import Gateway

        default = Identity("", profile, dict(pairs(context)))
        pipeline.scope(None, profile, default.context)  # Bad context is refused before any client.
        _log_without_tracebacks()
        gateway = Gateway(pipeline, default, _warn_once)
        if address is None:
            from toolctl.server.stdio import serve_stdio

            received = asyncio.run(serve_stdio(gateway))
            raise Exit(0 if received is None else 128 + received)
        from toolctl.server import http

        project = pipeline.toolbox.project
        tokens = http.tokens_of(project, default)
        listener = http.listen(address, has_tokens=bool(tokens))
        if project.limits or any(tool.requires for tool in project.tools.values()):
            _warn_once(
                "requires and limits hold within a run. HTTP requests stand alone, so clients "
                "must send a trace id (traceparent) to join them into one."
            )
        tell(f"Serving MCP at {http.url_of(listener)}")
        asyncio.run(http.serve_http(gateway, listener, tokens))


@cache
def _warn_once(message: str) -> None:
    tell(("warning: ", "yellow"), message)


def _log_without_tracebacks() -> None:
    import logging

    class OneLine(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            error = record.exc_info[1] if record.exc_info else None
            tell(
                ("warning: ", "yellow"),
                record.getMessage().strip(),
                f" ({error!r})" if error else "",
            )

    logging.getLogger().addHandler(OneLine(logging.WARNING))
