"""querylift probe"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from querylift.cli.augment_options import Recipe, Source
from querylift.cli.options import AsJson
from querylift.cli.probe_options import Expectations, System, Variants
from querylift.errors import InputError, QueryliftError

if TYPE_CHECKING:
    from querylift.augment import Augmented
    from querylift.augment.probe import Case
    from querylift.augment.resume import SavedReplies


def probe(
    source: Source,
    system: System,
    expect: Expectations,
    variants: Variants,
    pass_mark: Annotated[
        float | None, Option(metavar="SHARE", help="Exit with 1 unless this share of variants holds, such as 0.9.")
    ] = None,
    baseline: Annotated[
        Path | None, Option(metavar="FILE.json", help="Exit with 1 if a wording that this report had right is not now.")
    ] = None,
    report: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Save a .html page, or a .json for --baseline. May be repeated.")
    ] = None,
    junit: Annotated[Path | None, Option(metavar="FILE.xml", help="Write JUnit XML, for CI.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find the wordings that a RAG system gets wrong.

    FILE holds your questions, of which variants are then made, or is the output of querylift augment.
    """
    from querylift.augment.probe import Prober, html_page, junit_xml
    from querylift.augment.resume import SavedReplies
    from querylift.cli.display import progress
    from querylift.cli.probe_summary import show
    from querylift.files.writing import check_output, json_line, write_text

    inputs = (source.file, variants.originals, system.config, system.corpus, baseline, *(variants.glossary or ()))
    for path, formats in (*((path, (".html", ".htm", ".json")) for path in report or ()), (junit, (".xml",))):
        if str(path) == "-":
            raise InputError(f"Name a {formats[0]} file for the report. Only --json goes to stdout.")
        check_output(path, *inputs, formats=formats)
    cases, bad_rows = _read(source, expect, variants.originals)
    saved = SavedReplies(f"probe {source.file.resolve()} {variants.seed}")
    # What the user's own function prints must not end up inside --json.
    with redirect_stdout(sys.stderr), system.open() as target:
        prober = Prober(
            target=target,
            answer_path=system.answer_path,
            ids_path=system.ids_path,
            k=system.k,
            checks=",".join(expect.check or ()).lower().replace(",", " ").split(),
            judge=expect.judge,
            judge_url=expect.judge_url,
            timeout_s=system.timeout,
            concurrency=system.concurrency,
            pass_mark=pass_mark,
            baseline=baseline,
        )
        cases = _with_variants(cases, variants, system.config, saved)
        with progress("wordings", total=sum(1 + len(case.variants) for case in cases)) as advance:
            found = prober.run(cases, on_progress=advance)
    if found.total.pass_rate is not None:
        saved.discard()  # Until then, a mistyped URL does not mean paying for an LLM's variants again.
    for path in report or ():
        write_text(path, json_line(found.to_dict()) if path.suffix.lower() == ".json" else html_page(found))
    if junit:
        write_text(junit, junit_xml(found))
    if as_json:
        print(json_line(found.to_dict()))
    show(found, briefly=as_json)
    if bad_rows:
        print(f"Error: bad rows were left out: {bad_rows:,}. The warnings above name them.", file=sys.stderr)
    if bad_rows or not found.passed:
        raise Exit(1)


def _read(source: Source, expect: Expectations, originals: Path | None) -> "tuple[list[Case], int]":
    from querylift.augment.probe import read_cases
    from querylift.cli.display import warn

    columns = {"query": source.query_column, "reference": source.reference_column, "id": source.id_column}
    columns |= {"keywords": expect.keywords_column, "ground_truth_ids": expect.ids_column}
    bad: list[Exception] = []
    try:
        cases = read_cases(source.file, originals=originals, columns=columns, sheet=source.sheet, on_error=bad.append)
    finally:
        for error in bad:
            warn(str(error))
    return cases, len(bad)


def _with_variants(cases: "list[Case]", options: Variants, config: Path | None, saved: "SavedReplies") -> "list[Case]":
    from querylift.augment.probe import add_variants
    from querylift.augment.probe.cases import DEFAULT_VARIANTS
    from querylift.cli.display import progress, warn

    if any(case.variants for case in cases):
        if options != Variants(originals=options.originals):
            warn("the file holds its own variants, so the options for making them are not used.")
        return cases
    recipe = Recipe(
        n=options.n or DEFAULT_VARIANTS,
        seed=options.seed,
        generator=options.generator,
        glossary=options.glossary,
        llm=options.llm,
        llm_url=options.llm_url,
        # Only on request: variants from the search's own glossary would flatter it, and its LLM costs money.
        config=config if options.generator else None,
    )
    failed: list[str] = []
    with recipe.open(saved) as augmenter, progress("questions", total=len(cases)) as advance:

        def watch(made: "Augmented") -> None:
            failed.extend(made.errors[:1])
            advance()

        cases = add_variants(cases, augmenter, watch)
    if not any(case.variants for case in cases):
        cause = failed[0] if failed else "Try --generator surface."
        raise QueryliftError(f"No variant could be made of any question, so nothing was sent. {cause}")
    if failed:
        warn(f"the LLM failed to vary {len(failed):,} questions: {failed[0]}")
    if barren := sum(not case.variants for case in cases):
        warn(f"no variant could be made of {barren:,} of {len(cases):,} questions.")
    return cases
