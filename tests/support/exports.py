"""What the tests of exported headers share: made-up results, and the compilers."""

import contextlib
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import PATIENCE_S, SOURCE

NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
ROOT = Path(NVCC).resolve().parents[1] if NVCC else Path()
CUDA = ["-isystem", f"{ROOT}/include"]
LIBRARIES = [ROOT / folder for folder in ("lib64", "lib", "extras/CUPTI/lib64")]
LINK = [f"{flag}{path}" for path in LIBRARIES for flag in ("-L", "-Wl,-rpath,")]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
# nvcc's own intermediate files do not pass -Wpedantic.
NVCC_STRICT = [NVCC, "-std=c++17", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror"]
COMPILER_NAMES = ("cc", "c++", "gcc", "g++", "clang", "clang++", "nvcc")
SOURCES = (".c", ".cpp", ".cu", ".cuh", ".h", ".inc", ".o")

H200 = {
    "kind": "cuda",
    "name": "NVIDIA H200",
    "timer": "cupti",
    "cublas": "13.1.0",
    "arch": 90,
    "sm_count": 132,
    "l2_bytes": 60 << 20,
    "threads_per_sm": 2048,
    "shared_bytes": 227 << 10,
}


def row(candidate, time_us=10, **members):
    return {
        "record": "row",
        "candidate": candidate,
        "status": "ok",
        "finalist": True,
        "time_us": time_us,
        "spread_us": 0,
        "sample_count": 99,
        **members,
    }


def gemm_kernel(name, **chosen):
    """A candidate of a built-in kernel. Tunables that are not chosen have their first values."""
    text = (SOURCE / f"src/operations/gemm/kernels/{name}.cu").read_text()
    tunables = re.findall(r"^//kr tune (\w+) = (\d+)(?!.*optional)", text, re.MULTILINE)
    values = {**{key.lower(): first for key, first in tunables}, **chosen}
    return f"{name}:" + ",".join(f"{key}={value}" for key, value in values.items())


def lt(number, time_us=10, provider="cublaslt:", **members):
    """A row of cuBLASLt, whose algorithm has that number in every word."""
    return row(f"{provider}algo={number}", time_us, lt_algo=f"{number:016x}" * 8, **members)


def results(rankings, *tables, **device):
    """The lines of a results file, from each problem's rows and the records of range tables."""
    records = [
        {"kernrank": "results", "version": 1},
        {"record": "conditions", "device": {**H200, **device}, "settings": {}},
    ]
    for problem, rows in rankings.items():
        records += [{"record": "problem", "problem": problem}, *rows]
        records.append({"record": "summary", "outcome": "finished"})
    if tables:
        records += [{**records[0], "version": 2}, records[1], *tables]
    return [json.dumps(record) for record in records]


def kinds(header):
    """The names of its kinds of reduction and PReLU, in the order of their numbers."""
    return re.findall(r"\w+", re.search(r"_kind \{(.*?)\}", header, re.DOTALL)[1])


def run(folder, words, text):
    done = subprocess.run(
        [str(word) for word in words],
        cwd=folder,
        input=text,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=PATIENCE_S,
        check=False,
    )
    if done.returncode:
        raise AssertionError(f"{done.args}: status {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def compile_once(folder, words, store):
    """.ci/run exports the same headers with each build of kernrank. A command that has succeeded on
    the very same sources only has its products copied."""
    before = {path: path.stat().st_mtime_ns for path in sorted(folder.rglob("*")) if path.is_file()}
    sources = [(path.relative_to(folder), path.read_bytes()) for path in before if path.suffix in SOURCES]
    kept = store / hashlib.sha256(repr((words, sources)).encode()).hexdigest()
    if kept.exists():
        shutil.copytree(kept, folder, dirs_exist_ok=True)
        return ""
    printed = run(folder, words, None)
    with tempfile.TemporaryDirectory(dir=store) as products, contextlib.suppress(OSError):
        for path in folder.iterdir():
            if path.is_file() and before.get(path) != path.stat().st_mtime_ns:
                shutil.copy(path, products)
        if not printed:
            os.rename(products, kept)  # this fails if another test has just done the same
    return printed


def call(folder, *words, text=None):
    """Runs a compiler or its product, which must succeed, and gives what it printed."""
    store = os.environ.get("KERNRANK_TEST_COMPILED")
    if store and text is None and Path(words[0]).name in COMPILER_NAMES:
        return compile_once(Path(folder), words, Path(store))
    return run(folder, words, text)


def look_up_program(status="0"):
    """C that prints the candidate for each line of a table's number and two keys."""
    return """
#define TUNED_LOOKUP_ONLY
#include "tuned.h"
#include <stdio.h>
int main(void) {
    int table;
    long long one, two;
    while (scanf("%d %lld %lld", &table, &one, &two) == 3) {
        int64_t key[] = {one, two};
        const struct tuned_entry *entry = tuned_lookup(table, key);
        puts(entry ? entry->candidate : "miss");
    }
    return STATUS;
}
""".replace("STATUS", status)
