"""The order of the trials: one thing changes at a time, and a change stays only if it gains."""

from collections.abc import Iterable

from querylift.config import Settings
from querylift.errors import ConfigError
from querylift.evaluate.scores import mean
from querylift.evaluate.tuning import choices
from querylift.evaluate.tuning.trials import Trial, Trials

# For each strategy, its gain on each type of query.
Helps = dict[str, dict[str, float | None]]


def climb(trials: Trials, given: Settings) -> tuple[Trial, Helps]:
    """The best trial, and what each strategy adds to resolve. Resolve itself is set against the raw query."""
    resolved = _best_resolve(trials, given)
    singles = _each_strategy(trials, given, resolved) if trials.searches else {}
    best = _best([resolved, *singles.values()])
    gainers = [name for name, trial in singles.items() if name in choices.SINGLE and trial.beats(resolved)]
    if len(gainers) > 1:
        pair = sorted(gainers, key=lambda name: -(singles[name].score or 0))[:2]
        best = _best([best, _weighed(trials, trials.run(choices.expanded(resolved.settings, given, "+".join(pair))))])
    if trials.searches:
        best = _best([best, *map(trials.run, choices.store_choices(best.settings))])

    gains = {"resolve": resolved.right - trials.raw} if any(turn.history for turn in trials.scorer.turns) else {}
    gains |= {name: trial.right - resolved.right for name, trial in singles.items() if trial.score is not None}
    types = trials.scorer.groups["type"]
    return best, {
        name: {"all": mean(gain)} | {kind: mean(gain[mask]) for kind, mask in types.items()}
        for name, gain in gains.items()
    }


def _best_resolve(trials: Trials, given: Settings) -> Trial:
    best = trials.done[0]
    if not any(turn.history for turn in trials.scorer.turns):
        return best
    if given.llm is not None:
        best = _best([best, *(trials.run(choices.with_writer(best.settings, given, one)) for one in ("auto", "llm"))])
    for threshold in choices.GATE:
        best = _best([best, *map(trials.run, choices.gate_choices(best.settings, threshold))])
    return best


def _each_strategy(trials: Trials, given: Settings, resolved: Trial) -> dict[str, Trial]:
    singles = {}
    for name in choices.strategies(given):
        try:
            singles[name] = _weighed(trials, trials.run(choices.expanded(resolved.settings, given, name)))
        except ConfigError as error:
            trials.warnings[name] = f"{name} was not tried. {error}"
    return singles


def _weighed(trials: Trials, trial: Trial) -> Trial:
    if trial.score is None or not trial.steps:
        return trial
    return _best([trial, *map(trials.run, choices.fusion_choices(trial.settings, trial.steps))])


def _best(trials: Iterable[Trial]) -> Trial:
    best, *others = trials
    for trial in others:
        if trial.beats(best):
            best = trial
    return best
