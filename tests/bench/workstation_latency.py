"""Measures the workstation: the first frame, key to paint while the worker is busy, idle CPU.

usage: workstation_latency.py BUILD_FOLDER [KEYS]

The folder must hold kernrank and tests/kernrank-scripted. Each key is sent together with Ctrl-L,
whose cleared screen tells that frame from the worker's, so every figure includes a whole repaint
of 200x60 cells.
"""

from __future__ import annotations

import fcntl
import itertools
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

COLUMNS, LINES = 200, 60
WHOLE_FRAME = re.compile(rb"\x1b\[2J.*(Quit|Cancel)", re.DOTALL)
KEY_GAP_S = 0.03  # a held key repeats about this fast
POLL_GAP_S = 1.0
PATIENCE_S = 600.0
TINY = "gemm m=4 n=4 k=4 --advice no"


class Session:
    def __init__(self, program: Path, arguments: str, folder: Path, script: str = "") -> None:
        (folder / "script").write_text(f"candidate default 100 baseline\n{script}\n")
        environment = dict(
            os.environ,
            TERM="xterm-256color",
            LC_ALL="C.UTF-8",
            XDG_STATE_HOME=str(folder),
            KERNRANK_SCRIPT=str(folder / "script"),
        )
        self.started_s = time.perf_counter()
        self.pid, self.fd = pty.fork()
        if not self.pid:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
            os.execve(program, [str(program), *arguments.split()], environment)
        self.frame = self.read_frame()
        self.first_frame_s = time.perf_counter() - self.started_s

    def read_frame(self) -> bytes:
        output = b""
        while not WHOLE_FRAME.search(output):
            if not select.select([self.fd], [], [], PATIENCE_S)[0]:
                raise TimeoutError("no frame came")
            output += os.read(self.fd, 1 << 16)
        return output

    def pause(self, seconds: float) -> None:
        end_s = time.perf_counter() + seconds
        while (left_s := end_s - time.perf_counter()) > 0:
            if select.select([self.fd], [], [], left_s)[0]:
                os.read(self.fd, 1 << 16)

    def press(self, key: str) -> float:
        start_s = time.perf_counter()
        os.write(self.fd, f"{key}\x0c".encode())
        self.frame = self.read_frame()
        return time.perf_counter() - start_s

    def wait_for(self, pattern: bytes) -> None:
        while not re.search(pattern, self.frame):
            if time.perf_counter() - self.started_s > PATIENCE_S:
                raise TimeoutError(f"never saw {pattern!r}")
            self.pause(POLL_GAP_S)
            self.press("")

    def cpu_s(self) -> float:
        tasks = Path(f"/proc/{self.pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9

    def close(self) -> None:
        os.close(self.fd)
        os.waitpid(self.pid, 0)


def report_keys(title: str, session: Session, keys: str, count: int) -> None:
    times_ms = []
    busy = 0
    for key in itertools.islice(itertools.cycle(keys), count):
        times_ms.append(1e3 * session.press(key))
        busy += b"Stop" in session.frame
        session.pause(KEY_GAP_S)
    session.close()
    p99 = statistics.quantiles(times_ms, n=100, method="inclusive")[98]
    print(
        f"{title:34} median {statistics.median(times_ms):5.1f} ms, 99th percentile {p99:5.1f} ms, "
        f"worst {max(times_ms):5.1f} ms ({count} keys, {busy} while busy)",
        flush=True,
    )


def report_start_and_idle(program: Path, folder: Path) -> None:
    times_ms = []
    for _ in range(10):
        session = Session(program, "", folder)
        times_ms.append(1e3 * session.first_frame_s)
        session.close()
    print(f"{'first frame':34} median {statistics.median(times_ms):5.1f} ms")
    session = Session(program, "--budget 0.2", folder)
    session.wait_for(rb"Longer")
    session.pause(2)
    before_s = session.cpu_s()
    session.pause(5)
    print(f"{'CPU time in 5 s of idling':34} {1e3 * (session.cpu_s() - before_s):.3f} ms")
    session.close()


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    build = Path(sys.argv[1]).resolve()
    count = int(sys.argv[2]) if len(sys.argv) == 3 else 500
    real, scripted = build / "kernrank", build / "tests/kernrank-scripted"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        report_start_and_idle(real, folder)

        session = Session(real, "gemm m=256 n=256 k=256 --budget 600", folder)
        report_keys("editing and moving", session, "+jjk-lrt", count)

        session = Session(scripted, f"{TINY} --budget 600", folder, "many 400000")
        session.wait_for(rb"of \d{6}")
        report_keys("100,000 rows and growing", session, "jjjGkkgj", count)

        sweep = "gemm m=1..100 n=1..100 k=1 --advice no"
        session = Session(scripted, sweep, folder, "candidate fast 50 delay=0.005")
        report_keys("10,000 problems, list and heat map", session, "ljjGkgjpjj", count)

        run = [str(scripted), "run", *sweep.split(), "-o", str(folder / "sweep.results")]
        subprocess.run(run, capture_output=True, check=True)
        session = Session(
            scripted, f"{folder}/sweep.results", folder, "candidate fast 50 delay=0.002"
        )
        session.press("V")
        report_keys("10,000 problems, replay", session, "jjGkg", count)


if __name__ == "__main__":
    main()
