"""Drives the built programs for the tests: each case gets an empty folder and a script."""

import json
import os
import re
import resource
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

SOURCE = Path(os.environ.get("KERNRANK_SOURCE", Path(__file__).resolve().parents[2]))
KERNRANK = os.environ.get("KERNRANK", str(SOURCE / "build/kernrank"))
SCRIPTED = os.environ.get("KERNRANK_SCRIPTED", str(SOURCE / "build/tests/kernrank-scripted"))
EXTENDED = str(Path(SCRIPTED).with_name("kernrank-extended"))
PATIENCE_S = 120

TINY = "gemm m=4 n=4 k=4"
AMPLE_BUDGET = "--budget 60"  # for a short search that must reach its end on a busy machine too
NARROW_GUARDS = "--guard 64"  # for long sweeps: sanitizers pay for every byte that is checked
SANITIZER_OPTIONS = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS")
DEFAULT = "candidate default 100 baseline"
FAST = "candidate fast 50"


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.002)


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def by_candidate(rows):
    """The rows of one problem, by the configuration after the provider's name."""
    return {row["candidate"].split(":", 1)[1]: row for row in rows}


def sizes(rows):
    """The m of each row's GEMM."""
    return [int(row["problem"].split()[1][len("m=") :]) for row in rows]


class ProgramTest(unittest.TestCase):
    """Arguments are given as words; a string with spaces is split, and a tuple is kept whole."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="kernrank-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.environment = dict(
            os.environ,
            TMPDIR=str(self.temporary),
            HOME=str(self.folder),
            XDG_CACHE_HOME=str(self.folder / "cache"),
            XDG_STATE_HOME=str(self.folder / "state"),
            XDG_CONFIG_HOME=str(self.folder / "config"),
            CUDA_VISIBLE_DEVICES="",
            KERNRANK_SCRIPT=str(self.folder / "script"),
            TERM="xterm",
        )
        self.watch_sanitizers()
        self.script(DEFAULT, FAST, "candidate slow 200")

    def watch_sanitizers(self):
        """kernrank survives its device process, so a report from there would fail nothing."""
        reports = tempfile.TemporaryDirectory(prefix="kernrank-reports-")
        self.addCleanup(reports.cleanup)
        self.addCleanup(self.check_no_reports, Path(reports.name))
        for name in SANITIZER_OPTIONS:
            ours = f"log_path={reports.name}/report:handle_segv=0"
            self.environment[name] = f"{os.environ.get(name, '')}:{ours}"

    def check_no_reports(self, folder):
        """LeakSanitizer also writes a line if its process is killed while it looks for leaks."""
        reports = "".join(path.read_text() for path in folder.iterdir())
        findings = re.sub(r"==\d+==Unable to get registers from thread \d+\.\n", "", reports)
        self.assertFalse(findings, reports)

    def write(self, name, *lines):
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return name

    def read(self, name):
        path = self.folder / name
        return path.read_bytes() if path.exists() else b""

    def script(self, *lines):
        """Sets what the scripted GPU does; a program that is running sees it whole."""
        os.replace(self.folder / self.write("script.new", *lines), self.folder / "script")

    def held(self, name="held"):
        """Waits for a candidate with hold=NAME, which goes on when the returned file is removed."""
        wait_until((self.folder / name).exists, f"a candidate to make {name}")
        return self.folder / name

    def records(self, name, kind):
        whole = self.read(name).rpartition(b"\n")[0].decode()
        return [record for record in objects(whole) if record.get("record") == kind]

    def every_row(self, *arguments):
        """Runs, and returns each row record in turn. Results that go to a stream are not packed."""
        with open(self.folder / "stream", "w") as stream:
            self.kernrank(*arguments, "-o /dev/stderr", stderr=stream)
        return self.records("stream", "row")

    def start(self, *arguments, program=SCRIPTED, file_limit=None, **streams):
        def prepare():
            # A test run in the background inherits an ignored SIGINT.
            for number in (signal.SIGINT, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)
            if file_limit is not None:
                resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))

        words = [w for a in arguments for w in (a if isinstance(a, tuple) else str(a).split())]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [program, *words],
            cwd=self.folder,
            env=self.environment,
            encoding="utf-8",
            preexec_fn=prepare,  # noqa: PLW1509 (the tests have no threads)
            **{**pipes, **streams},
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=0, text=None):
        """Waits for the process and checks its exit status, which may be one of a tuple."""
        out, err = process.communicate(text, timeout=PATIENCE_S)
        allowed = status if isinstance(status, tuple) else (status,)
        self.assertIn(process.returncode, allowed, f"{process.args}\n{out}\n{err}")
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def kernrank(self, *arguments, status=0, text=None, **how):
        return self.finish(self.start(*arguments, **how), status, text)

    def json(self, *arguments, **how):
        return objects(self.kernrank(*arguments, "--format json", **how).stdout)

    def refuses(self, arguments, *messages, status=2, **how):
        """Checks that nothing is printed but one line that holds each of the messages."""
        result = self.kernrank(arguments, status=status, **how)
        self.assertEqual(result.stdout, "")
        self.assertEqual(result.stderr.count("\n"), 1, result.stderr)
        for message in messages:
            self.assertIn(message, result.stderr)
