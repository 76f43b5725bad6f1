"""querylift label"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from querylift.cli.measuring import show_progress
from querylift.cli.options import LLMUrl, Setup
from querylift.errors import ConfigError


def label(
    log: Annotated[
        Path,
        Argument(metavar="LOG", help="Conversations {id, messages}, rows of turns or messages, or a decision log."),
    ],
    llm: Annotated[
        str | None, Option(metavar="PROVIDER:MODEL", help="The labeller: use a strong one, such as openai:gpt-4.1.")
    ] = None,
    llm_url: LLMUrl = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="JSONL, CSV or XLSX. Default: JSONL on stdout.")
    ] = None,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Ask about the first N turns only.")] = None,
    concurrency: Annotated[int, Option(min=1, max=256, metavar="N", help="Turns at once.")] = 8,
    config: Annotated[
        Path | None, Option("--config", "-c", metavar="FILE", help="A querylift.toml, for its LLM, prompt and prices.")
    ] = None,
    domain: Annotated[str | None, Option(metavar="TEXT", help="The subject area, for the prompt.")] = None,
) -> None:
    """Have an LLM label a raw chat log, for train or eval.

    Keeps the labels that pass the guard, and marks them as model-labelled. Every reply is saved, so the same command
    resumes a killed run, and pays only for new turns when the log has grown.
    """
    from querylift.cli.display import one_line
    from querylift.evaluate import Runner
    from querylift.files.writing import check_output, write_table
    from querylift.train.labelling import label_log
    from querylift.train.logs import read_log

    settings = Setup(config=config, llm=llm, llm_url=llm_url, domain=domain).settings()
    if settings.llm is None:
        raise ConfigError("Labelling needs an LLM. Name a strong one, as in --llm openai:gpt-4.1.")
    check_output(output, log, config, formats=(".jsonl", ".json", ".csv", ".tsv", ".xlsx"))
    runner = Runner(concurrency=concurrency, progress=show_progress)
    labels = label_log(read_log(log), settings, runner, limit)
    if labels.rows:
        write_table(output, labels.rows)
    for line in labels.summary(settings.prices):
        print(one_line(line), file=sys.stderr)
    if not labels.rows:
        print("Nothing was written, since no label was kept. Check the LLM, or name a stronger one.", file=sys.stderr)
    elif output and str(output) != "-":
        print(f"Wrote {output}. Read some of it, and then run: querylift train {output} -o model", file=sys.stderr)
    if labels.failures or not labels.rows:
        raise Exit(1)
