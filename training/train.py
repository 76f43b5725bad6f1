"""Trains, exports and calibrates one round of the shipped model. Run it again after a kill, and it resumes."""

import argparse
import time
from pathlib import Path

from public import read_questions, read_rewrites

from querylift.resolve.builtin.folder import SHIPPED
from querylift.train.base import Trainable, load_base
from querylift.train.calibrate import calibrate
from querylift.train.dialogues import read_dialogues
from querylift.train.export import export, load_folder
from querylift.train.lessons import Material
from querylift.train.loop import Schedule, fit
from querylift.train.network import Network

BASE = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
EARLIER_SHARE = 0.4
DIALOGUES = Path(__file__).with_name("dialogues")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--public", type=Path, help="the folder of public sets, laid out as README.md says")
    parser.add_argument("--after", type=Path, help="an earlier round's folder, to go on from")
    parser.add_argument("--twice", metavar="GLOB", help="dialogue files to take twice as often, such as new ones")
    parser.add_argument("--steps", type=int, default=4200)
    parser.add_argument("--checkpoint", type=Path, default=Path("runs/checkpoint.safetensors"))
    parser.add_argument("--output", type=Path, default=SHIPPED)
    options = parser.parse_args()

    examples = list(read_dialogues(DIALOGUES))
    again = (
        [one for file in sorted(DIALOGUES.glob(options.twice)) for one in read_dialogues(file)] if options.twice else []
    )
    material = Material(
        examples=[example for example in (*examples, *again) if example.split == "train"],
        extra=read_rewrites(options.public) if options.public else (),
        standalone=read_questions(options.public) if options.public else (),
        extra_ratio=0.1 if options.after else 0.2,
    )
    texts = {turn.content for example in (*material.examples, *material.extra) for turn in example.history}
    report(f"{len(material.examples)} dialogue turns and {len(material.extra)} public ones")

    def start() -> Trainable:
        return load_folder(options.after) if options.after else load_base(BASE, texts.union(material.standalone))

    schedule = Schedule(steps=options.steps, learning_rate=1.6e-4 if options.after else 2e-4)
    model = fit(start, material, schedule, options.checkpoint, report)
    if options.after:
        blend(model.network, start().network)
    export(model, options.output)
    calibrate(options.output, [example for example in examples if example.split == "calibration"])
    report(f"wrote {options.output}")


def blend(network: Network, earlier: Network) -> None:
    """Weights between two rounds are about as good on either's dialogues, and lean less on the newest's habits."""
    for weight, before in zip(network.parameters(), earlier.parameters(), strict=True):
        weight.data.lerp_(before.data, EARLIER_SHARE)


def report(message: str) -> None:
    print(time.strftime("%H:%M:%S"), message, flush=True)


if __name__ == "__main__":
    main()
