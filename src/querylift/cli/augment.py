"""querylift augment"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Exit, Option

from querylift.cli.augment_options import Recipe, Source
from querylift.errors import InputError, ModelError

if TYPE_CHECKING:
    from querylift.augment import Augmented, Augmenter, Question
    from querylift.augment.rows import Row
    from querylift.augment.tally import Tally

_MOST_NAMED = 10


@dataclass(frozen=True, kw_only=True)
class Outputs:
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .xlsx, .csv, .tsv, .json, .jsonl or .txt. Default: JSONL on stdout.",
        ),
    ] = None
    format: Annotated[
        Literal["promptfoo", "ragas", "deepeval"] | None,
        Option(case_sensitive=False, help="Write a test set for this tool."),
    ] = None
    rejected: Annotated[Path | None, Option(metavar="FILE", help="Keep what was dropped, and why.")] = None
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Draw ROUGE-L against BLEU, and list the variants.")
    ] = None

    def check(self, *inputs: str | Path | None) -> None:
        from querylift.augment.exports import SUFFIXES
        from querylift.files.writing import check_output

        check_output(self.output, *inputs)
        check_output(self.rejected, *inputs)
        check_output(self.report, *inputs, formats=(".html", ".htm"))
        output = self.output or Path("-")
        if self.rejected and self.rejected.expanduser().resolve() == output.expanduser().resolve():
            raise InputError("The variants and --rejected cannot go to the same place. Name another file.")
        suffix = ".jsonl" if str(output) == "-" else output.suffix.lower()
        if self.format and suffix not in SUFFIXES[self.format]:
            raise InputError(f"{self.format} does not load {suffix} files. Add: -o tests{SUFFIXES[self.format][0]}")


def augment(source: Source, outputs: Outputs, recipe: Recipe) -> None:
    """Multiply a test set with other wordings of its questions.

    Needs no LLM. With one, the same command resumes a killed run without paying for any reply twice.
    """
    from querylift.augment.exports import exported
    from querylift.augment.report import report_page
    from querylift.augment.resume import SavedReplies
    from querylift.augment.rows import KEPT_COLUMNS, REJECTED_COLUMNS, kept_rows, rejected_rows
    from querylift.augment.tally import Tally
    from querylift.cli.display import warn
    from querylift.files.rows import RowError
    from querylift.files.writing import write_table, write_text

    outputs.check(source.file, recipe.config, *recipe.glossary or ())
    generators, filters = recipe.names(recipe.settings())
    bad_rows: list[RowError] = []
    try:
        questions = source.read(bad_rows.append)
    finally:
        for error in bad_rows:
            warn(str(error))
    saved, tally = SavedReplies(f"augment {source.file.resolve()} {recipe.seed}"), Tally()
    rejected: list[Row] = []

    def rows(results: "Iterable[Augmented]") -> "Iterator[Row]":
        for result in results:
            rejected.extend(rejected_rows(result) if outputs.rejected else ())
            yield from kept_rows(result)

    with recipe.open(saved) as augmenter:
        _warn_of_senses(augmenter, questions)
        made = rows(_watched(augmenter, questions, tally, quiet=not outputs.output and sys.stdout.isatty()))
        if outputs.format:
            made = exported(made, outputs.format, conversations="follow-up" in generators)
        write_table(outputs.output, made, columns=KEPT_COLUMNS)
    if outputs.rejected:
        write_table(outputs.rejected, rejected, columns=REJECTED_COLUMNS)
    if outputs.report:
        settings = {"generators": " + ".join(generators), "filters": " + ".join(filters) or "none", "seed": recipe.seed}
        write_text(outputs.report, report_page(tally, source.file.name, settings))
    _summarise(tally, len(bad_rows))
    if not tally.failed:
        saved.discard()
    if bad_rows or tally.failed:
        raise Exit(1)


def _watched(
    augmenter: "Augmenter", questions: "list[Question]", tally: "Tally", *, quiet: bool
) -> "Iterator[Augmented]":
    from querylift.cli.display import progress, warn

    with progress("questions", total=len(questions), shown=not quiet) as advance:
        for result in augmenter.augment_all(questions):
            tally.add(result)
            for error in result.errors if tally.failed <= _MOST_NAMED else ():
                warn(f"question {result.question.id}: {error}")
            advance()
            yield result
    if tally.failed == tally.questions and not tally.kinds:
        # Raised while the output is still a draft, so that an earlier one survives.
        raise ModelError("The model failed on every question, so nothing was written. The warnings above say how.")


def _warn_of_senses(augmenter: "Augmenter", questions: "Iterable[Question]") -> None:
    from querylift.cli.display import warn

    if (glossary := augmenter.glossary) and glossary.ambiguous():
        matches = chain.from_iterable(glossary.find(question.query) for question in questions)
        for term, groups in {match.term: match.groups for match in matches if len(match.groups) > 1}.items():
            senses = " and ".join(f"[{', '.join(group)}]" for group in groups)
            warn(
                f"{term!r} is in several groups, {senses}. It is swapped only where the question shows which is meant."
            )


def _summarise(tally: "Tally", bad_rows: int) -> None:
    from querylift.cli.display import warn

    def counted(counts: Counter[str]) -> str:
        return f"{counts.total():,}" + f" ({', '.join(f'{k} {n:,}' for k, n in counts.most_common())})" * bool(counts)

    lines = [
        f"Questions: {tally.questions:,}" + f", and {bad_rows:,} bad rows" * bool(bad_rows),
        f"Variants: {counted(tally.kinds)}",
        f"Dropped: {counted(tally.reasons)}",
    ]
    if (usage := tally.usage).calls or usage.cache_hits:
        tokens = f"tokens in {usage.prompt_tokens:,}, out {usage.completion_tokens:,}"
        lines.append(f"LLM: calls {usage.calls:,}, {tokens}, saved replies reused {usage.cache_hits:,}")
    print("\n".join(lines), file=sys.stderr)
    if tally.barren:
        named = ", ".join(tally.barren[:_MOST_NAMED]) + ", ..." * (len(tally.barren) > _MOST_NAMED)
        hint = "--rejected FILE shows why" if tally.reasons else "--generator surface works on any question"
        warn(f"no variant for {len(tally.barren):,} of {tally.questions:,} questions (id {named}). {hint}.")
    if tally.failed:
        warn(f"a model failed on {tally.failed:,} questions. Run the same command again to retry only those.")
