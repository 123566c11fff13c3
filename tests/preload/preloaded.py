"""The base of the tests of record and apply."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from harness import KERNRANK, SOURCE, ProgramTest

CROWD = str(Path(os.environ["KERNRANK_BUILD"]) / "tests/preload/crowd")
PLANNER = str(Path(CROWD).with_name("planner"))
DEVICE = {"kind": "cuda", "name": "Stand-in", "timer": "cupti", "cublas": "13.1.0", "arch": 90}
DEVICE.update(sm_count=132, threads_per_sm=2048, shared_bytes=232448, l2_bytes=50 << 20)


def row(candidate, time_us=50, algo=None, **more):
    members = {"record": "row", "candidate": candidate, "status": "ok", "time_us": time_us}
    if algo is not None:
        members["lt_algo"] = f"{algo:016x}" + "0" * 112
    return {"finalist": True, "spread_us": 0.1, "sample_count": 50, **members, **more}


def direct(algo, time_us=50, **more):
    return row(f"cublaslt:algo={algo}", time_us, algo, method=["one-algorithm", "any-size"], **more)


def events(text):
    """Each line that the stand-ins or the application printed, as (word, {key: number})."""
    lines = [line.split() for line in text.splitlines()]
    return [
        (words[0], {w.split("=")[0]: int(w.split("=")[1]) for w in words[1:] if "=" in w})
        for words in lines
    ]


def values(text, word, key):
    return [members[key] for name, members in events(text) if name == word]


class PreloadTest(ProgramTest):
    def setUp(self):
        super().setUp()
        if "KERNRANK_TEST_COMPILED" in os.environ:  # many cases compile the same few kernels
            self.environment["XDG_CACHE_HOME"] = os.environ["KERNRANK_TEST_COMPILED"]
        self.environment["PYTHONPATH"] += os.pathsep + str(SOURCE / "tests/preload")

    @staticmethod
    def python(*lines):
        return ("--", sys.executable, "-Bc", "\n".join(["from standin import *", *lines]))

    @staticmethod
    def words_of(line):
        """As bash takes it."""
        return subprocess.check_output(["bash", "-c", f"printf '%s\\0' {line.strip()}"], text=True).split("\0")[:-1]

    def real(self, *arguments, **how):
        return self.kernrank(*arguments, program=KERNRANK, **how)

    def shared_object(self, name, *words):
        """Builds a library in the test's folder, where it also finds those that it needs."""
        command = [*shlex.split(os.environ["KERNRANK_CC"]), "-O2", "-shared", "-fPIC", "-pthread"]
        command += [f"-Wl,-soname,{name},-rpath,$ORIGIN", "-o", name, *words, "-ldl"]
        subprocess.run(command, cwd=self.folder, check=True)
        return str(self.folder / name)

    def results(self, rankings, file="r", environment="", tables=(), **device):
        """Rows for each problem. That of a GEMM is given without the operation's name, and gets a
        default of 100 us that takes the host 10."""
        records = [
            {"kernrank": "results", "version": 2},
            {"record": "conditions", "device": {**DEVICE, **device}, "environment": environment},
        ]
        for problem, rows in rankings.items():
            is_gemm = "=" in problem.split()[0]
            records.append({"record": "problem", "problem": "gemm " * is_gemm + problem})
            records += [row("cublas:default", 100, baseline=True, host_us=10)] * is_gemm + rows
            records.append({"record": "summary", "outcome": "finished"})
        records += tables
        self.write(file, *[json.dumps(record, separators=(",", ":")) for record in records])


class ReplacingTest(PreloadTest):
    def apply(self, *lines, flags="--report", **how):
        return self.real("apply r", flags, self.python(*lines), **how)

    def algos(self, *lines, **how):
        """The algorithm of each product; the answers must be those without kernrank."""
        result = self.apply(*lines, **how)
        plain = self.kernrank(self.python(*lines)[2:], program=self.python()[1])
        self.assertEqual(*[values(run.stdout, "answer", "sum") for run in (result, plain)])
        self.stderr = result.stderr
        return values(result.stdout, "matmul", "algo")
