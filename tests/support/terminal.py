"""Drives a program in a real terminal: tmux, on a socket of its own.

Needs only tmux and the standard library, and can be used without the rest of the tests:

    with Terminal(["build/kernrank"], size=(100, 30)) as t:
        t.wait_for("Best is")
        t.keys("Right")          # tmux's names: Enter, Escape, Tab, Space, C-c, F5, ...
        t.type("32")
        t.command("reduce shape=4096x4096 axes=1")
        t.wait_idle()
        print(t.screen())
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable, Mapping, Sequence

PATIENCE_S = 60.0
EXIT_MARK = "program ended with status "

# The shell stays after the program, so that what it left of the terminal can be examined.
WRAPPER = """\
stty -g > "$0/modes-before"
sh -c 'echo $$ > "$0/pid"; exec "$@"' "$0" "$@"
status=$?
stty -g > "$0/modes-after"
echo "{mark}$status."
exec cat
"""


def mouse_report(x: int, y: int, button: int = 0) -> str:
    event = f"\x1b[<{button};{x + 1};{y + 1}"
    return event + "M" + (event + "m" if button < 64 else "")


class Terminal:
    """One program in one pane. A value of None in `env` removes that variable."""

    def __init__(
        self,
        argv: Sequence[str],
        size: tuple[int, int] = (80, 24),
        env: Mapping[str, str | None] | None = None,
        cwd: str | Path | None = None,
    ) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="kernrank-tmux-"))
        settings = {
            "TERM": "xterm-256color",
            "LC_ALL": "C.UTF-8",
            "NO_COLOR": None,
            "XDG_STATE_HOME": str(self.folder),
            **(env or {}),
        }
        removed = [f"-u{name}" for name, value in settings.items() if value is None]
        given = [f"{name}={value}" for name, value in settings.items() if value is not None]
        script = WRAPPER.format(mark=EXIT_MARK)
        words = ["env", *removed, *given, "sh", "-c", script, str(self.folder), *argv]
        (self.folder / "start").write_text("exec " + shlex.join(words), encoding="utf-8")
        (self.folder / "tmux.conf").write_text("set -g status off\nset -s escape-time 0\n")
        self.tmux(
            "new-session", "-d", "-x", str(size[0]), "-y", str(size[1]),
            "-c", str(cwd or os.getcwd()), "sh", str(self.folder / "start"),
        )  # fmt: skip

    def __enter__(self) -> Terminal:  # noqa: PYI034 (Self needs Python 3.11)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Hangs up, and gives the program a moment to end."""
        if not self.folder.exists():
            return
        self.tmux("kill-server", check=False)
        limit = time.monotonic() + 5
        while self.is_running() and time.monotonic() < limit:
            time.sleep(0.005)
        shutil.rmtree(self.folder, ignore_errors=True)

    def state(self) -> str:
        """The letter that ps shows for the thread that draws; Z if the program has ended."""
        try:
            return Path(f"/proc/{self.pid}/stat").read_text().rpartition(") ")[2][0]
        except (OSError, ValueError, IndexError):
            return "Z"

    def is_running(self) -> bool:
        return self.state() != "Z"

    def tmux(self, *words: str, check: bool = True) -> str:
        start = ["tmux", "-u", "-S", str(self.folder / "socket")]
        done = subprocess.run(
            [*start, "-f", str(self.folder / "tmux.conf"), *words],
            capture_output=True,
            check=check,
            encoding="utf-8",
            errors="replace",
        )
        return done.stdout

    def keys(self, *names: str) -> None:
        """Presses keys by tmux's names; a single character stands for itself."""
        self.tmux("send-keys", "--", *(r"\;" if name == ";" else name for name in names))

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))

    def paste(self, text: str) -> None:
        """As a terminal does: with Enter for a newline, and marked if the program asked for that."""
        (self.folder / "pasted").write_bytes(text.encode())
        self.tmux("load-buffer", str(self.folder / "pasted"), ";", "paste-buffer", "-p")

    def command(self, line: str) -> None:
        """Enters a line at the workstation's prompt."""
        self.type(f":{line}\r")

    def click(self, x: int, y: int, button: int = 0) -> None:
        """At a cell counted from 0. Buttons 64 and 65 turn the wheel up and down."""
        self.type(mouse_report(x, y, button))

    def click_on(self, *texts: str) -> None:
        """Several clicks arrive together, as they do over a slow connection."""
        lines = self.wait_for(*texts).splitlines()
        rows = [next(y for y, line in enumerate(lines) if text in line) for text in texts]
        self.type("".join(mouse_report(lines[y].index(text), y) for text, y in zip(texts, rows)))

    def resize(self, width: int, height: int) -> None:
        self.tmux("resize-window", "-x", str(width), "-y", str(height))

    def screen(self, colours: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e", "-N"] if colours else []))

    def ask(self, variable: str) -> str:
        """One of tmux's facts about the pane, such as alternate_on."""
        return self.tmux("display-message", "-p", "#{" + variable + "}").strip()

    def wait_until(
        self, test: Callable[[str], object], what: str = "", patience_s: float = PATIENCE_S
    ) -> str:
        """Returns a screen that passes the test. The first one may have been half drawn, so it
        looks again once the program rests."""
        limit, pause_s = time.monotonic() + patience_s, 0.01
        while True:
            screen = self.screen()
            if test(screen):
                while self.state() in "RD" and time.monotonic() < limit:
                    time.sleep(0.001)
                whole = self.screen()
                return whole if test(whole) else screen
            if time.monotonic() > limit or EXIT_MARK in screen:
                raise AssertionError(f"waited in vain for {what or test}:\n{screen}")
            time.sleep(pause_s)
            pause_s = min(1.5 * pause_s, 0.06)  # each look starts a process

    def wait_for(self, *texts: str, patience_s: float = PATIENCE_S) -> str:
        return self.wait_until(lambda s: all(t in s for t in texts), repr(texts), patience_s)

    def wait_match(self, pattern: str, patience_s: float = PATIENCE_S) -> str:
        return self.wait_until(lambda s: re.search(pattern, s, re.MULTILINE), pattern, patience_s)

    def wait_gone(self, text: str, patience_s: float = PATIENCE_S) -> str:
        return self.wait_until(lambda s: text not in s, f"no {text!r}", patience_s)

    def wait_idle(self, patience_s: float = PATIENCE_S) -> str:
        """Waits until the workstation shows no progress bar and no ranking of an earlier edit.
        First wait for a sign that it has seen the last key."""

        def is_idle(screen: str) -> bool:
            tabs = re.search(r" Setup(.*)", screen)
            return bool(tabs) and not (
                re.search(r"[━─=-]{3}|left|opening|advice", tabs[1] if tabs else "")
                or re.search("Still showing|Waiting for the first", screen)
            )

        return self.wait_until(is_idle, "the end of the run", patience_s)

    def wait_exit(self) -> int:
        found = re.compile(EXIT_MARK + r"(\d+)\.")
        self.wait_for(EXIT_MARK)
        return int(found.findall(self.tmux("capture-pane", "-p", "-J"))[0])

    @property
    def pid(self) -> int:
        """Of the program, once it has drawn something."""
        return int((self.folder / "pid").read_text())

    def is_restored(self) -> bool:
        """After wait_exit: whether the terminal is as the program found it."""
        modes = [(self.folder / f"modes-{when}").read_text() for when in ("before", "after")]
        flags = [self.ask(name) for name in ("alternate_on", "mouse_any_flag", "cursor_flag")]
        return modes[0] == modes[1] and flags == ["0", "0", "1"]
