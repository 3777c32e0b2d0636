"""Lists, as Markdown, what Lateen's streams ask of the hardware and Vela's never do, for some folders of models."""

import argparse
import contextlib
import itertools
import json
import subprocess
import tempfile
from pathlib import Path

from scripts.models import vela
from scripts.models.peers import PeerError
from scripts.models.tosa_layers import random_graph
from scripts.random_graphs.networks import random_model
from scripts.register_uses.uses import uses_of
from scripts.register_uses.witnesses import witnesses

type Target = tuple[str, str, str]  # accelerator, memory mode and goal

ROOT = Path(__file__).resolve().parents[2]
FAMILIES = {
    "Ethos-U55 and U65": [("ethos-u55-128", "Shared_Sram", "Size"), ("ethos-u65-512", "Dedicated_Sram", "Performance")],
    "Ethos-U85": [("ethos-u85-256", "Sram_Only", "Size"), ("ethos-u85-256", "Dedicated_Sram_384KB", "Performance")],
}


def uses_in(program: Path, compiled: Path, accelerator: str) -> set[str]:
    output = subprocess.run([program, "inspect", compiled, "--json"], capture_output=True, check=False).stdout
    streams = ([line["text"] for line in part["disassembly"]] for part in json.loads(output or "{}").get("parts", []))
    return {use for lines in streams for use in uses_of(lines, "u85" in accelerator)}


def compile_flags(model: Path, target: Target) -> tuple[list[str], str]:
    """With the name of the compiled file."""
    accelerator, mode, goal = target
    flags = [*vela.system_flags(accelerator, mode), "--optimise", goal]
    if model.suffix == ".tosa":
        return [*flags, "--output-format", "raw"], f"{model.stem}_vela.npz"
    return flags, f"{model.stem}_vela.tflite"


def uses_by_vela(program: Path, model: Path, target: Target, cache: Path) -> set[str]:
    flags, name = compile_flags(model, target)
    folder = cache / "-".join(target)
    if not (folder / f"{model.stem}.log").exists():
        with contextlib.suppress(PeerError):
            vela.run_vela(model, folder, *flags)
    return uses_in(program, folder / name, target[0])


def uses_by_lateen(program: Path, model: Path, target: Target) -> set[str]:
    flags, name = compile_flags(model, target)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([program, model, *flags, "--output-dir", folder], capture_output=True, check=False)
        return uses_in(program, Path(folder, name), target[0])


def generate(folder: Path, count: int) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    models = {folder / name: model for name, model in witnesses().items()}
    models |= {folder / f"random_{seed}.tflite": random_model(seed, 100) for seed in range(count)}
    models |= {folder / f"random_tosa_{seed}.tosa": random_graph(seed)[1] for seed in range(count)}
    for path, model in models.items():
        path.write_bytes(model)
    return list(models)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench registers", description=__doc__)
    add = parser.add_argument
    add("folders", nargs="+", type=Path, help="of .tflite and .tosa models")
    add("--generated", type=int, default=300, help="random TFLite models, and as many of TOSA, that both compile too")
    add("--program", type=Path, default=ROOT / "build/native/lateen")
    add("--cache", type=Path, default=ROOT / "build/vela", help="keeps Vela's files between runs")
    arguments = parser.parse_args()
    given = [file for folder in arguments.folders for kind in ("tflite", "tosa") for file in folder.glob(f"*.{kind}")]
    generated = generate(arguments.cache / "generated", arguments.generated)

    for family, targets in FAMILIES.items():
        ours: dict[str, Path] = {}
        theirs: dict[str, Path] = {}
        jobs = [*itertools.product(sorted(given), targets), *itertools.product(generated, targets[:1])]
        for model, target in jobs:
            ours = dict.fromkeys(uses_by_lateen(arguments.program, model, target), model) | ours
            theirs = dict.fromkeys(uses_by_vela(arguments.program, model, target, arguments.cache), model) | theirs
        print(f"## {family}\n\nLateen makes {len(ours)} uses, and Vela {len(theirs)}.\n")
        print("| Use | Lateen, first | Vela, first |\n| --- | --- | --- |")
        for use, model in sorted(ours.items()):
            if use not in theirs or (model in given and theirs[use] not in given):
                print(f"| {use} | {model.stem} | {theirs[use].stem if use in theirs else 'never'} |")
        print()


if __name__ == "__main__":
    main()
