"""From labelled turns to a merged chat model, with the set that it learnt from and the turns that it did not."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from querylift.config import Settings
from querylift.evaluate.scores import Columns
from querylift.files.writing import write_table
from querylift.llm.replies import UNCHANGED
from querylift.train.holding_back import hold_back
from querylift.train.labelled import Labelled
from querylift.train.run import Outcome, Run, changes, prepare_machine
from querylift.train.sft.chats import Chat, as_chats, describe, topped_up

SET, HELD_BACK = "sft.jsonl", "held-back.jsonl"
_LEARNING_RATE, _PASSES = 2e-4, 2


def write_set(data: Labelled, settings: Settings, seed: int, path: Path) -> str:
    """Writes the set alone, with no turn held back, and describes it."""
    chats = as_chats(topped_up(data.turns, data.questions, seed), settings)
    write_table(path, map(Chat.to_row, chats))
    return describe(chats, len(data.turns))


def fine_tune(data: Labelled, run: Run, base: str) -> Outcome:
    taught, held = hold_back(data.turns, 0.1, 300, run.seed)
    chats = as_chats(topped_up(taught, data.questions, run.seed), run.settings)
    checks = sorted(as_chats(held, run.settings), key=lambda chat: chat.language)
    device = prepare_machine("sft")

    from querylift.train.checkpoint import steps_done
    from querylift.train.loop import Schedule
    from querylift.train.sft.adapter import CHATS_PER_STEP, exact_replies, fit_adapter, with_adapter
    from querylift.train.sft.weights import load_base, save_merged

    workspace, steps = run.workspace, run.steps or math.ceil(_PASSES * len(chats) / CHATS_PER_STEP)
    schedule = Schedule(steps=steps, learning_rate=run.learning_rate or _LEARNING_RATE, seed=run.seed)
    job = {"the data or the prompt": chats, "the base model": base, **asdict(schedule)}
    workspace.begin(job, fresh=run.fresh)
    run.say(f"The set has {describe(chats, len(taught))}. {len(held):,} turns are held back.")

    base_folder, model, template = load_base(base, device)
    model = with_adapter(model, run.seed)
    with run.stepping(steps_done(workspace.checkpoint), steps, device) as advance:
        fit_adapter(model, template, chats, schedule, workspace.checkpoint, run.say, advance)
    with run.progress("turns scored", 2 * len(checks)) as advance:
        with model.disable_adapter():
            before = exact_replies(model, template, checks, advance)
        after = exact_replies(model, template, checks, advance)
    figures = changes(_columns(checks, before), _columns(checks, after))
    worse = (
        f"The new model is worse than {base} on your held-back turns: it gives {sum(after):,} of {len(after):,} "
        f"replies as labelled, against {sum(before):,}. Check the labels, or lower the --learning-rate."
    )
    outcome = Outcome({"your held-back turns": figures}, [worse] if sum(after) < sum(before) else [])

    run.say("Merging the adapter.")
    save_merged(model, template, base_folder, workspace.draft)
    write_table(workspace.draft / SET, map(Chat.to_row, chats))
    rows = ({"query": turn.query, "history": turn.history, "rewrite": turn.rewrite} for turn in held)
    write_table(workspace.draft / HELD_BACK, rows)
    counts = {"trained": len(chats), "held_back": len(held)}
    workspace.publish({"kind": "sft", "base": base, "turns": counts, **asdict(schedule), **outcome.to_dict()})
    return outcome


def _columns(chats: Sequence[Chat], exact: Sequence[bool]) -> Columns:
    stands_alone = np.array([chat.reply == UNCHANGED for chat in chats])
    return {
        "exact_rewrite": np.where(stands_alone, np.nan, exact),
        "bypass": np.where(stands_alone, exact, np.nan),
    }
