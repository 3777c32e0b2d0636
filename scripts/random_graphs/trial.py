"""Compiles and verifies one seed's model."""

import random
import shlex
import subprocess
import tempfile
from pathlib import Path

from scripts.random_graphs.networks import random_model

ACCELERATORS = ["u55-32", "u55-64", "u55-128", "u55-256", "u65-256", "u65-512"]
ACCELERATORS += ["u85-128", "u85-256", "u85-512", "u85-1024", "u85-2048"]
SYSTEMS = {
    "u55": ("Ethos_U55_High_End_Embedded", "Ethos_U55_Deep_Embedded"),
    "u65": ("Ethos_U65_High_End", "Ethos_U65_Mid_End"),
    "u85": ("Ethos_U85_SYS_DRAM_Low", "Ethos_U85_SYS_DRAM_Mid", "Ethos_U85_SYS_DRAM_High"),
}
MEMORY_MODES = {
    "u55": ("Shared_Sram", "Shared_Sram", "Sram_Only"),
    "u65": ("Shared_Sram", "Sram_Only", "Dedicated_Sram", "Dedicated_Sram"),
    "u85": ("Shared_Sram", "Sram_Only", "Dedicated_Sram"),
}
OPTIMISATIONS = (
    "fold-constants",
    "simplify-graph",
    "fuse-padding",
    "fuse-activations",
    "reshape-layers",
    "remove-copies",
    "reorder",
    "cascade",
    "overlap",
    "in-place",
    "bricks",
    "prefetch",
    "share-constants",
    "block-dependency",
    "skip-registers",
    "search-placement",
    "reuse-memory",
    "chain",
    "weight-formats",
    "hold-variables",
)


def random_flags(seed: int) -> list[str]:
    r = random.Random(f"flags {seed}")
    accelerator = r.choice(ACCELERATORS)
    family = accelerator[:3]
    flags = [f"--accelerator-config=ethos-{accelerator}", f"--system-config={r.choice(SYSTEMS[family])}"]
    flags += [f"--memory-mode={r.choice(MEMORY_MODES[family])}", f"--optimise={r.choice(['Size', 'Performance'])}"]
    if r.random() < 0.5:
        flags.append(f"--arena-cache-size={round(2 ** r.uniform(10, 17))}")
    if r.random() < 0.5:
        flags.append("--exact")
    rate = r.choice([0, 0, 0.1, 0.4])
    flags += [f"--disable={name}" for name in OPTIMISATIONS if r.random() < rate]
    return [*flags, "--hold-variables"] if r.random() < 0.5 else flags


def _failure_of(command: list[str]) -> str | None:
    with tempfile.TemporaryDirectory() as output:
        try:
            result = subprocess.run(
                [*command, f"--output-dir={output}"], capture_output=True, text=True, timeout=120, check=False
            )
        except subprocess.TimeoutExpired:
            return f"{shlex.join(command)}\ntimed out"
    if result.returncode == 0:
        return None
    return f"{shlex.join(command)}\nexit {result.returncode}: {(result.stderr or result.stdout).strip()}"


def run_trial(program: Path, folder: Path, seed: int, most_steps: int = 100) -> str | None:
    """Gives the command and what it said if it fails. The model is then left in the folder."""
    model = folder / f"random_{seed}.tflite"
    model.write_bytes(random_model(seed, most_steps))
    command = [str(program), str(model), *random_flags(seed), "--verify"]
    failure = _failure_of(command)
    if failure is not None and failure.endswith("Add --exact."):
        print(f"seed {seed}: later layers magnify a difference that the report names, so --exact must remove it")
        failure = _failure_of([*command, "--exact"])
    if failure is None:
        model.unlink()
    return failure
