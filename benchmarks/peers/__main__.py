"""querylift beside LangChain and LlamaIndex, on the same data, retriever and LLM server. See docs/peers.md.

    python benchmarks/peers CASES.jsonl DATA --page docs/peers.md

Every reply is kept in the run folder, so a run that was stopped, or is repeated with a larger sample or new weights,
pays only for the replies that it lacks. The tables show all that the folder holds, whichever parts ran just now.
"""

import argparse
from pathlib import Path

from methods import EXPANSION, FOLLOW_UPS
from page import publish, report
from parts import Parts
from run_folder import RunFolder
from samples import sample
from tables import TABLES

from querylift.errors import QueryliftError


def size(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"a sample needs at least 1 turn, not {text}")
    return int(text)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("peers", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    methods = list(FOLLOW_UPS | EXPANSION)
    parser.add_argument("cases", type=Path, help="labelled turns, with must_contain and must_not_contain")
    parser.add_argument("data", type=Path, help="holds the BEIR folders retrieval/mtrag-pool and retrieval/scifact")
    parser.add_argument("--model", default="smollm2-1.7b", help="default: %(default)s")
    parser.add_argument("--llm-url", default="http://127.0.0.1:11434/v1", help="default: %(default)s")
    parser.add_argument("--run", type=Path, default=Path("runs/peers"), help="the run folder; default: %(default)s")
    parser.add_argument("--parts", nargs="*", choices=TABLES, default=list(TABLES), help="default: all")
    parser.add_argument("--methods", nargs="+", choices=methods, default=methods, help="default: all")
    parser.add_argument("--cases-size", type=size, metavar="N", help="default: all")
    parser.add_argument("--mtrag-size", type=size, metavar="N", default=100, help="default: %(default)s")
    parser.add_argument("--scifact-size", type=size, metavar="N", default=50, help="default: %(default)s")
    parser.add_argument(
        "--page", type=Path, help="write the tables between this page's markers, and the plot beside it"
    )
    return parser.parse_args()


def main() -> None:
    options = read_options()
    folder = RunFolder(options.run)
    parts = Parts(folder=folder, model=options.model, server_url=options.llm_url, methods=options.methods)
    sets = {
        "cases": (options.cases, options.cases_size),
        "mtrag": (options.data / "retrieval/mtrag-pool", options.mtrag_size),
        "scifact": (options.data / "retrieval/scifact", options.scifact_size),
    }
    # All are read first, so that a wrong path shows now and not an hour into the run.
    samples = {part: sample(*sets[part]) for part in options.parts if part in sets}
    for part, data in samples.items():
        (parts.expansion if part == "scifact" else parts.follow_ups)(part, data)
    if "footprint" in options.parts:
        parts.footprint("footprint")
    results = {part: result for part in TABLES if (result := folder.results(part))}
    print(report(results))
    if options.page:
        publish(options.page, results)


try:
    main()
except (QueryliftError, OSError) as error:
    raise SystemExit(str(error)) from None
except ModuleNotFoundError as error:
    raise SystemExit(f"{error}. docs/peers.md has the command that installs the peers.") from None
