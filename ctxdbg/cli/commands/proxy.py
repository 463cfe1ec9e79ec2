from pathlib import Path
from typing import Annotated

import typer

from ctxdbg.cli import options


def command(
    upstream: Annotated[
        str,
        typer.Option(
            metavar="URL", help="The API to forward requests to, such as https://api.openai.com/v1."
        ),
    ],
    port: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=0,
            max=65535,
            help="The port to listen on, at 127.0.0.1. Use 0 for any free port.",
        ),
    ] = 8787,
    output: options.Recording = Path("trace.jsonl"),
) -> None:
    """Record the model calls of a program that you start yourself.

    Example: ctxdbg proxy --upstream https://api.anthropic.com --port 8787

    Then give the program http://127.0.0.1:8787 as its base URL.
    """
    from ctxdbg.capture.proxy.launch import run_proxy
    from ctxdbg.capture.proxy.upstreams import Upstream

    run_proxy(Upstream.parse(upstream), port, output)
