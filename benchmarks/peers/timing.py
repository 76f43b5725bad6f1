"""Takes one method through the turns, and keeps its own time apart from the LLM's."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from methods import Work
from proxy import Call, Recorder
from samples import spoken, warm_up_turn

from querylift.evaluate.data import Data
from querylift.evaluate.outputs import Output
from querylift.files.datasets import LabelledTurn
from querylift.waiting import ms_since


@dataclass(frozen=True)
class Timed:
    output: Output
    calls: Sequence[Call]
    own_ms: float

    @property
    def ms(self) -> float:
        """A replayed call is charged the time that it took when it was recorded."""
        return self.own_ms + sum(call.ms for call in self.calls)


def run_method(label: str, work: Work, data: Data, recorder: Recorder) -> list[Timed]:
    """A pass that had to ask the server is run again from the record, so that a resumed run is timed like any other."""
    timed = _one_pass(label, work, data, recorder)
    return _one_pass(label, work, data, recorder) if _live(timed) else timed


def _one_pass(label: str, work: Work, data: Data, recorder: Recorder) -> list[Timed]:
    timed: list[Timed] = []
    for lang, turns in groupby(data.turns, spoken):
        _time(work, warm_up_turn(lang, follow_up=data.has_history), recorder)
        for turn in turns:
            timed.append(_time(work, turn, recorder))
            if _live(timed[-1:]):
                seconds = sum(call.ms for call in _live(timed)) / 1000
                print(f"{label}: turn {len(timed)} of {len(data.turns)}, {seconds:.0f} s so far", file=sys.stderr)
    return timed


def _time(work: Work, turn: LabelledTurn, recorder: Recorder) -> Timed:
    started = time.perf_counter()
    try:
        output, ms = work(turn), ms_since(started)
    finally:
        calls = recorder.take_calls()  # If the server failed, that is the error to show, not a client's traceback.
    return Timed(output, calls, ms - sum(call.held_ms for call in calls))


def _live(timed: Sequence[Timed]) -> list[Call]:
    return [call for one in timed for call in one.calls if call.live]
