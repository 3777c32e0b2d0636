import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_each_folder_includes_only_those_listed_before_it():
    layers = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    assert sorted(layers) == sorted(folder.name for folder in (ROOT / "src").iterdir())
    for position, layer in enumerate(layers):
        for source in (ROOT / "src" / layer).rglob("*.[ch]*"):
            included = set(re.findall(r'#include "(\w+)/', source.read_text()))
            assert included <= set(layers[: position + 1]), source
