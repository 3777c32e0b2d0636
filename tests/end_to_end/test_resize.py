"""RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR."""

import pytest

from scripts.models.builder import ModelBuilder

MODES = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
TYPES = ["int8", "uint8", "int16"]
POWERS_OF_TWO = [(1, 1), (2, 2), (4, 4), (8, 8), (16, 16), (1, 2), (4, 1), (2, 8)]


def resize(b, operator, x, size, mode):
    return b.op(operator, [x, list(size)], b.like(x, (x.shape[0], *size, x.shape[3])), **mode)


def enlarge(b, operator, x, factors, mode):
    corner = int("align_corners" in mode)
    size = [(extent - corner) * factor + corner for extent, factor in zip(x.shape[1:3], factors, strict=True)]
    return resize(b, operator, x, size, mode)


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("operator", ["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"])
def test_powers_of_two(assert_exact, operator, dtype, mode):
    b = ModelBuilder()
    small, large = b.input((2, 3, 4, 3), dtype), b.input((1, 12, 14, 16), dtype)
    outputs = [enlarge(b, operator, small, factors, mode) for factors in POWERS_OF_TWO]
    outputs += [enlarge(b, operator, large, factors, mode) for factors in [(2, 2), (4, 4)]]
    outputs += [resize(b, operator, b.input((1, 1, 1, 5), dtype), (7, 9), mode)]
    outputs += [enlarge(b, operator, b.input((1, 1, 6, 5), dtype), (4, 2), mode)]
    assert_exact(b.build(*outputs), "--exact")


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize("operator", ["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"])
def test_any_size(assert_exact, operator, mode):
    b = ModelBuilder()
    x = b.input((2, 9, 8, 5))
    sizes = [(27, 24), (45, 48), (13, 29), (4, 4), (1, 3), (9, 11)]
    assert_exact(b.build(*(resize(b, operator, x, size, mode) for size in sizes)), "--exact")


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_uint8_by_odd_factors_is_exact(assert_exact, mode):
    b = ModelBuilder()
    x = b.input((1, 9, 8, 5), "uint8")
    assert_exact(b.build(*(enlarge(b, "RESIZE_BILINEAR", x, factors, mode) for factors in [(3, 3), (5, 7)])), "--exact")


def test_uint8_by_other_factors_is_off_by_one_or_on_the_cpu(assert_exact):
    b = ModelBuilder()
    x = b.input((1, 9, 8, 5), "uint8")
    cases = [(x, (54, 48)), (x, (14, 701)), (b.input((1, 40, 1, 16), "uint8"), (20, 12))]
    model = b.build(*(resize(b, "RESIZE_BILINEAR", *case, MODES[2]) for case in cases))
    assert_exact(model, tolerance=1)
    assert_exact(model, "--exact", cpu=["RESIZE_BILINEAR"] * 3)
