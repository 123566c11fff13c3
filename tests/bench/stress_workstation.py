"""The workstation's part of stress.py: random keys, with a pause now and then to see that a known
problem is still ranked, and to read how much memory the process holds."""

from __future__ import annotations

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

from figures import cell, table
from processes import KERNRANK, SOURCE, fail, say

sys.path.insert(0, str(SOURCE / "tests/support"))
from process_tree import descendants, device_process, is_running, resident_mib, status_of
from terminal import Terminal

CHECKS = 16
PATIENCE_S = 45
GEMM_TYPES = ("f32", "tf32", "f16", "bf16", "f16-f32", "f64", "i8", "e4m3", "c32")
FUNCS = ("sum", "mean", "max", "norm2", "argmax", "argmin")
# None of these opens a prompt or quits.
KEYS = ("+", "-", "<", ">", "Left", "Right", "Up", "Down", "Tab", "u", "U", "R", "L", "z", "Z", "I")
HEADINGS = [">Seconds", ">Actions", ">Restarts", ">Peak, MiB", ">Answer, s", ">Front end"]
HEADINGS += [">Device process", ">Children", ">Device", ">Whole card", ">Threads", ">Open files"]
HEADINGS += [">Temporary, MiB"]
CRASH = r"restarting the device|device was lost"


def random_problem(dice: random.Random) -> str:
    def size(most: int) -> int:
        return dice.choice([1, 8, 33, 128, 777, most // 2, most, dice.randint(1, most)])

    dtype = dice.choice(["f16", "bf16", "f32"])
    gemm = (
        f"gemm m={size(4096)} k={size(4096)} ta={dice.choice('nt')} types={dice.choice(GEMM_TYPES)}"
    )
    shape = f"shape={size(256)}x{size(256)}x{size(256)} dtype={dtype}"
    return dice.choice(
        [
            f"{gemm} n={size(2048)}",
            f"{gemm} n={size(2048)} epilogue=bias beta=1",
            f"{gemm} n=1..64:x2",
            f"reduce func={dice.choice(FUNCS)} {shape} axes={dice.choice(['0', '2', '0+2', 'all'])}",
            f"prelu dir={dice.choice(['fwd', 'bwd'])} {shape} weights=1x1x1",
        ]
    )


def act(terminal: Terminal, dice: random.Random, device: str) -> None:
    settings = ["device cpu", *3 * [f"device {device}"], "cache warm", "cache cold"]
    settings += ["timer events", "timer auto", "workspace 0", "workspace 64", "budget 3"]
    kind = dice.choices(
        ["problem", "type", "setting", "keys", "view", "stop", "size"], [5, 2, 3, 5, 2, 2, 1]
    )[0]
    if kind == "problem":
        terminal.command(f"edit {random_problem(dice)}")
    elif kind == "type":
        terminal.command(f"edit gemm m=1024 n=64 k=1024 ta=t types={dice.choice(GEMM_TYPES)}")
    elif kind == "setting":
        terminal.command(f"set {dice.choice(settings)}")
    elif kind == "keys":
        terminal.keys(*dice.choices(KEYS, k=dice.randint(1, 6)))
    elif kind == "view":
        terminal.keys(dice.choice("ttlprcM"))
    elif kind == "stop":
        terminal.keys(*"zz"[: dice.randint(1, 2)])
    else:
        terminal.resize(dice.randint(20, 220), dice.randint(5, 70))
    # Mostly at once, but sometimes late enough to land in a search or in its last race.
    time.sleep(dice.choice([0, 0, 0, 0.02, 0.05, 0.1, 0.2, 0.6]))


def answer_s(terminal: Terminal, device: str, number: int) -> float:
    """How long a problem that it has not seen takes to be ranked."""
    start = time.monotonic()
    terminal.resize(120, 40)
    terminal.keys("Escape")  # a line that was refused stays at the prompt
    terminal.wait_gone("Esc Cancel", PATIENCE_S)
    for setting in (f"device {device}", "budget 0.3", "workspace 32", "cache cold", "timer auto"):
        terminal.command(f"set {setting}")
    terminal.command(f"edit gemm m=72 n=40 k={200 + 8 * number}")
    terminal.keys("t")
    terminal.wait_for(f"k {200 + 8 * number} ", patience_s=PATIENCE_S)
    terminal.wait_idle(PATIENCE_S)
    terminal.wait_match("Best is| is (tied for )?best|No default", PATIENCE_S)
    return time.monotonic() - start


def ask_driver(query: str, pattern: str) -> float | None:
    if not shutil.which("nvidia-smi"):
        return None
    words = ["nvidia-smi", f"--query-{query}", "--format=csv,noheader,nounits"]
    text = subprocess.run(words, capture_output=True, text=True, timeout=30, check=False).stdout
    found = re.search(pattern, text, re.MULTILINE)
    return int(found[1]) if found else None


def readings(pid: int, temporary: Path) -> list[float | None]:
    """In a container the driver may not know the process, so the whole card is read too."""
    child = device_process(pid)
    return [
        resident_mib(pid),
        resident_mib(child),
        len(descendants(pid)),
        ask_driver("compute-apps=pid,used_memory", rf"^{child}, (\d+)"),
        ask_driver("gpu=memory.used", r"^(\d+)"),
        int(status_of(pid, "Threads")),
        len(os.listdir(f"/proc/{pid}/fd")),
        sum(path.stat().st_size for path in temporary.iterdir()) / 2**20,
    ]


class Watch(threading.Thread):
    """Counts the device processes replaced, and notes the most memory since the last reading."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.pid, self.restarts, self.peak_mib = pid, 0, 0.0

    def run(self) -> None:
        child = 0
        while True:
            if not is_running(child) and (successor := device_process(self.pid)):
                child, self.restarts = successor, self.restarts + bool(child)
            self.peak_mib = max(self.peak_mib, resident_mib(self.pid) + resident_mib(child))
            time.sleep(0.05)

    def reading(self) -> list[str]:
        cells, self.peak_mib = [str(self.restarts), f"{self.peak_mib:.0f}"], 0.0
        return cells


def check_messages(terminal: Terminal) -> None:
    terminal.keys("M")
    screen = terminal.wait_match("No messages|Messages, the latest", PATIENCE_S)
    if re.search(CRASH, screen):
        fail(f"tui: the device was lost\n{screen.rstrip()}")
    terminal.keys("t")


def torment(
    terminal: Terminal, temporary: Path, options: argparse.Namespace, rows: list[list[str]]
) -> None:
    dice, actions, start = random.Random(options.seed), 0, time.monotonic()
    terminal.wait_for("Setup", patience_s=PATIENCE_S)
    watch = Watch(terminal.pid)
    watch.start()
    for check in range(CHECKS + 1):
        while time.monotonic() < start + options.seconds * check / CHECKS and terminal.is_running():
            act(terminal, dice, options.device)
            actions += 1
        took_s = answer_s(terminal, options.device, check)
        check_messages(terminal)
        rows.append([f"{time.monotonic() - start:.0f}", str(actions), *watch.reading()])
        rows[-1] += [f"{took_s:.1f}"]
        rows[-1] += [cell(value, ".0f") for value in readings(terminal.pid, temporary)]
    terminal.keys("F10", "F10", "F10")  # the later two answer the questions
    status = terminal.wait_exit()
    if status or not terminal.is_restored():
        fail(f"tui: exit status {status}, or the terminal was not restored\n{terminal.screen()}")


def stress_workstation(folder: Path, options: argparse.Namespace) -> str:
    if not shutil.which("tmux"):
        return "SKIPPED: tmux is not installed"
    temporary = folder.resolve() / "tui-temporary"
    shutil.rmtree(temporary, ignore_errors=True)
    temporary.mkdir()
    rows: list[list[str]] = []
    words = [KERNRANK, "gemm", "m=64", "n=64", "k=64", "--device", options.device]
    with Terminal(words, (120, 40), {"TMPDIR": str(temporary)}, folder) as terminal:
        try:
            torment(terminal, temporary, options, rows)
        except (AssertionError, OSError) as failure:
            fail(f"tui: {'hung' if terminal.is_running() else 'crashed'}\n{failure}".rstrip())
    say("tui: done")
    return table(HEADINGS, rows)
