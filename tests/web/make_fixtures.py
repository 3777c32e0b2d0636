"""Writes the files that the browser and package tests open: python -m tests.web.make_fixtures FOLDER"""

import sys
from pathlib import Path

import numpy as np

from scripts.models.builder import ModelBuilder
from scripts.models.samples import resnet
from scripts.models.tosa_builder import TosaBuilder, convert_to_tosa
from scripts.models.vela import run_vela, system_flags

MARKUP = '<img src=x onerror="window.injected=1"></title></script><b id="injected">'


def named_with_markup():
    b = ModelBuilder()
    x = b.conv(b.input((1, 8, 8, 4)), 8, 3)
    model_output = b.op("L2_NORMALIZATION", [x], b.like(x, scale=1 / 128, zero_point=0))
    for index, tensor in enumerate(b.graph.tensors):
        tensor.name = f"{MARKUP}{index}"
    return b.build(model_output)


def thousand_operators():
    b = ModelBuilder()
    x = b.input((1, 4, 4, 8))
    for _ in range(250):
        branch = b.conv(b.conv(x, 8), 8)
        x = b.op("ADD", [b.conv(x, 8), branch], b.like(x))
    return b.build(x)


def heavy():
    """16 MB of weights: slow enough to cancel, and too much for a small memory."""
    b = ModelBuilder()
    return b.build(b.fully_connected(b.input((1, 4096)), 4096))


def float_tosa():
    b = TosaBuilder()
    return b.build(b.elementwise("TANH", b.elementwise("SIGMOID", b.input((4,), "fp32"))))


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for build in (named_with_markup, thousand_operators, heavy, resnet):
        (folder / f"{build.__name__}.tflite").write_bytes(build())
    (folder / "resnet.tosa").write_bytes(convert_to_tosa(resnet()))
    (folder / "float.tosa").write_bytes(float_tosa())
    np.save(folder / "resnet_input.npy", np.random.default_rng(1).integers(-128, 128, (1, 32, 32, 3), np.int8))
    np.save(folder / "wrong_input.npy", np.zeros((1, 5), np.int8))
    run_vela(folder / "resnet.tflite", folder, *system_flags("ethos-u55-64"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
