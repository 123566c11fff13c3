"""Runs the benchmarks' child processes: each has a time limit, and a failure stops nothing else."""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
KERNRANK = os.path.abspath(os.environ.get("KERNRANK", SOURCE / "build/kernrank"))
STARTED = time.monotonic()

failures: list[str] = []


def say(text: str) -> None:
    print(f"[{time.monotonic() - STARTED:5.1f} s] {text}", file=sys.stderr, flush=True)


def fail(text: str) -> None:
    failures.append(text)
    say(f"FAILED: {text}")


def exit_status() -> int:
    for text in failures:
        say(f"failed: {text.splitlines()[0]}")
    return int(bool(failures))


class ChildFailed(Exception):
    pass


class Child:
    """Writes to STEM.out and STEM.err. Its standard input stays open until finish(), so a child
    that reads it to the end can load its libraries early and yet wait for its turn on the GPU."""

    def __init__(self, stem: Path, *words: object) -> None:
        self.name = stem.name
        self.words = [str(word) for word in words]
        self.out, self.err = (Path(f"{stem}.{end}") for end in ("out", "err"))
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = subprocess.Popen(
                self.words, stdin=subprocess.PIPE, stdout=out, stderr=err, start_new_session=True
            )
        self.answered = 0
        atexit.register(self.kill)

    def ask(self, *order: object) -> Any:
        """Sends a line of JSON, and returns the next answer."""
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):
            os.write(self.process.stdin.fileno(), f"{json.dumps(order)}\n".encode())
        return self.answer()

    def answer(self, limit_s: float = 180) -> Any:
        """Waits for the next object with the key "answer" in its output."""
        deadline = time.monotonic() + limit_s
        while self.process.poll() is None and time.monotonic() < deadline:
            answers = [found["answer"] for found in read_objects(self.out) if "answer" in found]
            if len(answers) > self.answered:
                self.answered += 1
                return answers[self.answered - 1]
            time.sleep(0.01)
        raise ChildFailed(f"{self.name} gave no answer")

    def kill(self) -> None:
        if self.process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def finish(self, limit_s: float, quiet: bool = False) -> bool:
        """Whether it ended well; if not, says why."""
        try:
            self.process.communicate(timeout=limit_s)
            ending = f"exit status {self.process.returncode}"
        except subprocess.TimeoutExpired:
            self.kill()
            ending = f"stopped after {limit_s:.0f} s"
        if self.process.returncode:
            fail(f"{self.name}: {ending}\n$ {shlex.join(self.words)}\n{self.messages()[-2500:]}")
        elif not quiet:
            say(f"{self.name}: done")
        return self.process.returncode == 0

    def messages(self) -> str:
        """Without the line for each problem in a report of apply, which would drown the rest."""
        return re.sub(r"(?m)^kernrank: +\d+    gemm .*\n", "", self.err.read_text(errors="replace"))


def parse_objects(text: str) -> list[dict[str, Any]]:
    """The whole lines that are JSON objects; libraries print other things among them."""
    lines = text.split("\n")[:-1]
    return [json.loads(line) for line in lines if line.startswith('{"') and line.endswith("}")]


def read_objects(path: Path) -> list[dict[str, Any]]:
    return parse_objects(path.read_text(errors="replace"))


def print_object(**members: object) -> None:
    print(json.dumps(members), flush=True)


def start_nvcc(program: Path, *words: object) -> Child | None:
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if not nvcc:
        say(f"SKIPPED: {program.name} needs nvcc")
        return None
    root = Path(nvcc).resolve().parents[1]
    flags = [f"-I{root}/extras/CUPTI/include"]
    for folder in (root / "lib64", root / "extras/CUPTI/lib64"):
        flags += [f"-L{folder}", f"-Xlinker=-rpath={folder}"]
    return Child(Path(f"{program}-build"), nvcc, "-O2", "-o", program, *flags, *words)
