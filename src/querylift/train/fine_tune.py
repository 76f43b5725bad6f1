"""Fits the built-in model to a user's turns: train, export, calibrate, and compare with the shipped one."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from querylift.config import Settings
from querylift.evaluate.outputs import Output
from querylift.evaluate.running import Progress
from querylift.evaluate.scores import Scorer
from querylift.files.datasets import LabelledTurn
from querylift.resolve.builtin.folder import SHIPPED, read_manifest
from querylift.rewriter import Rewriter
from querylift.train.calibrate import calibrate
from querylift.train.general import read_general
from querylift.train.holding_back import hold_back
from querylift.train.labelled import Labelled, as_examples
from querylift.train.run import Change, Outcome, Run, changes, prepare_machine

OWN, GENERAL = "your held-back turns", "general turns"
_LEARNING_RATE = 5e-5
_STEPS_PER_TURN, _LEAST_STEPS, _MOST_STEPS = 0.7, 60, 3000
_MOST_FORGOTTEN = 0.02
_THRESHOLDS = ("skip_below", "replace_above", "sure_above")


def fine_tune(data: Labelled, run: Run) -> Outcome:
    rest, held = hold_back(data.turns, 0.15, 400, run.seed)
    taught, calibrating = hold_back(rest, 0.12, 300, run.seed)
    device = prepare_machine("train")

    from querylift.train.checkpoint import steps_done
    from querylift.train.export import export, load_folder
    from querylift.train.lessons import Material
    from querylift.train.loop import Schedule, fit

    general, shipped, workspace = read_general(), read_manifest(SHIPPED), run.workspace
    own = as_examples(taught)
    material = Material(examples=own, extra=as_examples(general["train"]), extra_ratio=1, standalone=data.questions)
    steps = run.steps or min(max(round(_STEPS_PER_TURN * len(own)), _LEAST_STEPS), _MOST_STEPS)
    schedule = Schedule(steps=steps, learning_rate=run.learning_rate or _LEARNING_RATE, seed=run.seed)
    # The starting model is no part of the job: a checkpoint holds all of it, so a run survives an upgrade.
    workspace.begin({"the data": [own, data.questions], **asdict(schedule)}, fresh=run.fresh)
    counts = {"trained": len(taught), "calibration": len(calibrating), "held_back": len(held)}
    run.say("Of these, {trained:,} train, {calibration:,} calibrate and {held_back:,} are held back.".format(**counts))

    with run.stepping(steps_done(workspace.checkpoint), steps, device) as advance:
        model = fit(load_folder, material, schedule, workspace.checkpoint, run.say, device=device, advance=advance)
    run.say("Exporting and calibrating.")
    export(model, workspace.draft)
    calibrate(workspace.draft, as_examples([*calibrating, *general["calibration"]]), shipped)
    figures = compare_models(workspace.draft, {OWN: held, GENERAL: general["check"]}, run.settings, run.progress)
    outcome = Outcome(figures, find_losses(figures))
    workspace.publish({"kind": "builtin", "turns": counts, **asdict(schedule), **outcome.to_dict()})
    return outcome


def compare_models(
    folder: Path, sets: Mapping[str, Sequence[LabelledTurn]], settings: Settings, progress: Progress
) -> dict[str, dict[str, Change]]:
    """The shipped model against the one in `folder`, each in a Rewriter with the user's thresholds and no LLM."""
    thresholds = {name: getattr(settings, name) for name in _THRESHOLDS}
    with (
        Rewriter(**thresholds) as before,
        Rewriter(model=folder, **thresholds) as after,
        progress("turns scored", 2 * sum(map(len, sets.values()))) as advance,
    ):

        def output(rewriter: Rewriter, turn: LabelledTurn) -> Output:
            advance()
            return Output.of(rewriter.rewrite(turn.query, turn.history))

        figures = {}
        for name, turns in sets.items():
            scorer = Scorer(turns=turns, k=1)
            old, new = (scorer.decisions([output(rewriter, turn) for turn in turns]) for rewriter in (before, after))
            figures[name] = changes(old, new)
    return figures


def find_losses(figures: Mapping[str, Mapping[str, Change]]) -> list[str]:
    """A loss on the whole, or a clear one on either measure, even if the other makes up for it."""
    allowed = {OWN: 0.0, GENERAL: _MOST_FORGOTTEN}
    advice = {
        OWN: "Keep the shipped model, or check the labels and add more.",
        GENERAL: "If your users also ask about other things, train for fewer --steps.",
    }
    return [
        f"The new model is worse than the shipped one on {turns}: the share that is right "
        f"{'in all' if name == 'all' else f'for {name}'} fell from {change.before:.1%} to {change.after:.1%} "
        f"of {change.n:,}. {advice[turns]}"
        for turns, measures in figures.items()
        for name, change in measures.items()
        if round(change.before - change.after, 6) > allowed[turns] and (name == "all" or change.significant)
    ]
