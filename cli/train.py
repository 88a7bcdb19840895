"""``unshade train``"""

from ..methods.training.settings import TrainSettings
from .flags import Parser


def main(arguments: list[str]) -> None:
    parser = Parser("train", "Train a learned method. The same command again resumes it.")
    parser.add_argument("method", metavar="METHOD", help="A learned method, or its family")
    parser.add_argument(
        "--out", metavar="DIR", required=True, help="For weights, checkpoints, logs"
    )
    parser.add_argument(
        "--data",
        metavar="DATASET",
        action="append",
        help="A data set to use beside data made on the fly; may be repeated",
    )
    parser.add_argument(
        "--weights",
        metavar="FILE",
        action="append",
        help="Weights to start from, or the word shipped; may be repeated to join parts",
    )
    parser.add_overwrite()
    parser.add_settings(TrainSettings, "training")
    values = parser.values(arguments)

    from ..workflows.training import train

    done = train(**values)
    for name, record in done.phases.items():
        score, value = next(iter(record["validation"].items()))
        work = f"{record['steps']} steps in {record['seconds']:.0f} s on {record['hardware']}"
        print(f"{name}: {work}; validation {value:.2f} {score}")
    print(f"wrote {done.weights}")
