import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MANUAL = ROOT / "docs/operators.md"


def test_the_manual_is_current(lateen):
    lateen("--supported-ops-report")
    written = (lateen.folder / "SUPPORTED_OPS.md").read_text()
    assert written == MANUAL.read_text(), "copy what `lateen --supported-ops-report` writes to docs/operators.md"


def test_every_rule_in_the_source_is_declared_by_a_lowering():
    sources = "".join(path.read_text() for path in sorted((ROOT / "src").rglob("*")) if path.suffix in (".h", ".cpp"))
    defined = set(re.findall(r'\bRule k\w+\{\s*(?:\.name = )?"([^"]+)"', sources))
    assert defined == set(re.findall(r"^\| `([^`]+)` \|", MANUAL.read_text(), re.MULTILINE))
