"""One evaluation from start to end: open the pipelines, run them, score them, and hold them to their marks."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from querylift import __version__
from querylift.config import Settings, read_config
from querylift.evaluate import cautions
from querylift.evaluate.data import Data, Source, read_data
from querylift.evaluate.experiment import Experiment
from querylift.evaluate.judge import Judge
from querylift.evaluate.lineup import RAW, REFERENCE, find_baseline, line_up
from querylift.evaluate.marks import Given, Marks
from querylift.evaluate.measures import definitions
from querylift.evaluate.pipelines import Workbench
from querylift.evaluate.report import Report
from querylift.evaluate.running import Runner
from querylift.evaluate.saved import SavedReport
from querylift.evaluate.summary import Summariser
from querylift.rewriter import Rewriter

Setup = Settings | Mapping[str, Any] | str | Path | None


def evaluate(
    data: Data | Source,
    pipelines: Any = None,
    *,
    settings: Setup = None,
    k: int = 5,
    baseline: str | Path = RAW,
    marks: Given | None = None,
    budget_ms: float | None = None,
    nli: str | None = None,
    judge: Any = None,
    runner: Runner | None = None,
) -> Report:
    """Score one pipeline, a list of them or a dict of them by name, on whatever `read_data` takes or returns.

    A pipeline is a Rewriter, a function `(query, history) -> text`, a file of outputs, a querylift.toml, or strategies
    such as "terms+hyde". The default is the one of `settings`: a querylift.toml, or a dict of Rewriter's keywords.
    `baseline` is "raw", a pipeline's name or a saved report. `nli` names an NLI model, and `judge` is an LLM.

    >>> evaluate("handbook", lambda query, history: query).measures["resolution"].mean
    0.0
    """
    data = data if isinstance(data, Data) else read_data(data)
    if settings is None and isinstance(pipelines, Rewriter):
        settings = pipelines.settings
    with Workbench(read_settings(settings), data) as bench:
        judging = None if judge is None else Judge(judge, prompts=bench.settings.prompts)
        if judging:
            bench.callback(judging.close)
        experiment = Experiment(bench, data, k=k, judge=judging, runner=runner or Runner())
        goal, has_store = experiment.scorer.goal, bench.settings.retriever is not None
        table = definitions(k, goal, has_store=has_store, has_judgements=data.has_judgements)
        held_to = Marks(marks or {}, table, goal, budget_ms)
        lineup = line_up(bench, data, pipelines)
        against = find_baseline(baseline, lineup.pipelines, data)
        experiment.prepare(lineup.pipelines.values(), nli)
        raw, reference = experiment.raw(), experiment.reference()
        scored = {name: experiment.run(pipeline) for name, pipeline in lineup.pipelines.items()} | {RAW: raw}
        experiment.finish()

    summariser = Summariser(
        scorer=experiment.scorer, table=table, raw=raw, reference=reference.columns, has_judge=bool(nli or judging)
    )
    summariser = replace(summariser, reference=summariser.with_changes(reference.columns))
    for name in lineup.pipelines:
        unexpanded = scored[lineup.unexpanded[name]].columns if name in lineup.unexpanded else None
        scored[name] = replace(scored[name], columns=summariser.with_changes(scored[name].columns, unexpanded))
    warnings, results = [*experiment.warnings(), *cautions.about_outputs(RAW, raw.outputs)], {}
    for name, pipeline in lineup.pipelines.items():
        saved = isinstance(against, SavedReport)
        before = against.columns_for(name) if isinstance(against, SavedReport) else scored[against].columns
        result = summariser.result(pipeline, scored[name], {} if against == name else before, regression=saved)
        if name not in lineup.controls:
            result = replace(result, measures=held_to.apply(result.measures, expands=pipeline.expands))
        results[name] = result
        warnings += [*cautions.about_outputs(name, scored[name].outputs), *cautions.about_result(name, result)]
    described = data.describe()
    if isinstance(against, SavedReport):
        warnings += cautions.about_saved(against, described["digest"], results)
    judges = {"nli": nli, "judge": judging and judging.name}
    return Report(
        data=described,
        settings={"querylift": __version__, "k": k, "marks": held_to.given, **judges, **bench.settings.to_dict()},
        goal=goal,
        baseline=against if isinstance(against, str) else against.name,
        pipelines=results,
        warnings=warnings,
        definitions=table,
        turns=data.turns,
        outputs={name: one.outputs for name, one in (scored | {REFERENCE: reference}).items()},
    )


def read_settings(setup: Setup) -> Settings:
    if isinstance(setup, Settings):
        return setup
    return read_config(setup) if isinstance(setup, str | Path) else Settings.of(setup or {})
