"""Lateen for programs that call `ethosu.vela.vela.main` in their own process.

Put this file where Python finds it, and write `import lateen as vela` in place of `from ethosu.vela import vela`.
It runs the program that the environment variable LATEEN names, or else the `lateen` on PATH.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence


class LateenError(RuntimeError):
    """The command failed. The message is Lateen's own."""


def main(argv: Sequence[str] | None = None) -> int:
    """Takes Vela's arguments, and returns 0. It raises on a failure, as callers of Vela rarely look at the result."""
    program = shutil.which(os.environ.get("LATEEN", "lateen"))
    if program is None:
        raise LateenError("Lateen was not found. Put `lateen` on PATH, or set LATEEN to the program's path.")
    arguments = sys.argv[1:] if argv is None else argv
    result = subprocess.run([program, *arguments], capture_output=True, encoding="utf-8", check=False)
    sys.stdout.write(result.stdout)  # through Python, so that a caller's redirection holds
    if result.returncode != 0:
        raise LateenError(result.stderr.strip() or f"Lateen ended with status {result.returncode}.")
    return 0
