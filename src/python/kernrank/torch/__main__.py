"""Starts Python again with the given arguments, and a PYTHONPATH that makes it and every Python
that it starts import kernrank.torch."""

from __future__ import annotations

import os
import sys
from pathlib import Path

USAGE = """usage: python3 -m kernrank.torch (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]

Runs a program as Python does. Under `kernrank record`, `tune` or `apply`, PyTorch's own reductions,
PReLUs, softmaxes, norms, top-k, and grouped and scaled products in it and in its child processes
are recorded or replaced."""


def python_flags() -> list[str]:
    """Those before `-m kernrank.torch`, which may be written together with them."""
    *flags, last = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
    last = last.removesuffix("kernrank.torch") or flags.pop()
    return flags if last == "-m" else [*flags, last.removesuffix("m")]


def main() -> int:
    if sys.argv[1:2] in (["-h"], ["--help"]):
        print(USAGE)
        return 0
    if not sys.argv[1:]:
        print(USAGE, file=sys.stderr)
        return 2
    if "KERNRANK_EXCHANGE" in os.environ:
        if sys.flags.ignore_environment or sys.flags.no_site:
            advice = "under -E, -I or -S, the program itself must import kernrank.torch"
            print(f"kernrank.torch: {advice}", file=sys.stderr)
            return 2
        paths = [str(Path(__file__).resolve().with_name("_site")), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    os.execv(sys.executable, [sys.executable, *python_flags(), *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
