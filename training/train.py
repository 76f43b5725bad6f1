"""Trains, exports and calibrates the shipped model. Run it again after a kill, and it resumes."""

import argparse
import time
from pathlib import Path

from public import read_questions, read_rewrites

from querylift.resolve.builtin.folder import SHIPPED
from querylift.train.base import load_base
from querylift.train.calibrate import calibrate
from querylift.train.dialogues import read_dialogues
from querylift.train.export import export
from querylift.train.lessons import Material
from querylift.train.loop import Schedule, fit

BASE = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--public", type=Path, help="the folder of public sets, laid out as README.md says")
    parser.add_argument("--steps", type=int, default=4200)
    parser.add_argument("--checkpoint", type=Path, default=Path("runs/checkpoint.safetensors"))
    parser.add_argument("--output", type=Path, default=SHIPPED)
    options = parser.parse_args()

    examples = list(read_dialogues(Path(__file__).with_name("dialogues")))
    material = Material(
        examples=[example for example in examples if example.split == "train"],
        extra=read_rewrites(options.public) if options.public else (),
        standalone=read_questions(options.public) if options.public else (),
    )
    texts = {turn.content for example in (*material.examples, *material.extra) for turn in example.history}
    report(f"{len(material.examples)} dialogue turns and {len(material.extra)} public ones")
    model = fit(
        lambda: load_base(BASE, texts.union(material.standalone)),
        material,
        Schedule(steps=options.steps),
        options.checkpoint,
        report,
    )
    export(model, options.output)
    calibrate(options.output, [example for example in examples if example.split == "calibration"])
    report(f"wrote {options.output}")


def report(message: str) -> None:
    print(time.strftime("%H:%M:%S"), message, flush=True)


if __name__ == "__main__":
    main()
