"""querylift serve"""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from querylift.cli.options import Setup, Store
from querylift.server.options import KEY_VARIABLE, Options


def serve(
    store: Store,
    setup: Setup,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but loopback needs a key.")] = Options.host,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free one.")] = Options.port,
    workers: Annotated[int, Option(min=1, metavar="N", help="Processes, each with its own model.")] = Options.workers,
    allow_no_key: Annotated[bool, Option("--allow-no-key", help="Serve on another host with no key.")] = False,
    max_queue: Annotated[
        int, Option(min=0, metavar="N", help="Turns that may wait for a worker's model. More get 503.")
    ] = Options.max_queue,
    grace_s: Annotated[
        int, Option(min=0, metavar="N", help="Seconds after SIGTERM in which new requests are still taken.")
    ] = Options.grace_s,
    shadow: Annotated[bool, Option("--shadow", help="Return queries as they came, and record the rest.")] = False,
    decision_log: Annotated[
        Path | None, Option(metavar="FILE", help="Append each decision, with the user's text, to this JSONL file.")
    ] = None,
) -> None:
    """Run the HTTP service and its playground.

    If QUERYLIFT_API_KEY is set, every route but /health and /ready needs that key. With no LLM, a request's deadline
    is 10 seconds.
    """
    from querylift.server import run

    settings = store.applied_to(setup.settings())
    options = Options(
        host=host,
        port=port,
        workers=workers,
        api_key=os.environ.get(KEY_VARIABLE, "").strip(),
        allow_no_key=allow_no_key,
        max_queue=max_queue,
        grace_s=grace_s,
        shadow=shadow,
        decision_log=decision_log and decision_log.expanduser(),
    )
    run.serve(settings, options, lambda url: _announce(url, options, searches=settings.retriever is not None))


def _announce(url: str, options: Options, *, searches: bool) -> None:
    lines = [f"querylift is ready at {url}", f"  Playground: {url}/", f"  API:        {url}/docs"]
    if options.api_key:
        lines.append(f"Callers need the key in {KEY_VARIABLE}. A browser asks for it as the password.")
    if not searches:
        lines.append("There is no --corpus, so /v1/search is off and the playground searches a sample handbook.")
    if options.shadow:
        kept = "the metrics and the decision log" if options.decision_log else "the metrics (see --decision-log)"
        lines.append(f"Shadow mode: queries go back as they came, and decisions go to {kept}.")
    if options.decision_log:
        lines.append(f"Users' text is written to {options.decision_log}.")
    print("\n".join(lines), file=sys.stderr)
