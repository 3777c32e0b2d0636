"""The small generated models beside the repository."""

import pytest

PARTS = 4


@pytest.mark.parametrize("part", range(PARTS))
def test_every_case_verifies(lateen, shared, part):
    cases = sorted((shared / "cases").glob("*.tflite"))[part::PARTS]
    assert cases
    results = {case.name: lateen(case, "--exact", "--verify", status=None) for case in cases}
    assert {name: result.stderr for name, result in results.items() if result.returncode != 0} == {}
