"""The winners of an operation from a file: in a header, in libkernrank and in Python."""

import json
import os
import sys
import unittest
from pathlib import Path

from exports import CUDA, NVCC, NVCC_STRICT, STRICT, call, kinds
from harness import DEFAULT
from operation_files import SMALL, copy_examples, copy_walk_through, edit, scripted
from preloaded import DEVICE, PLANNER, PreloadTest, row, values
from range_tables import entry, table

OK, MISS, BAD_INPUT = 0, 1, 3
WIDE = "swiglu_wide:width=8,block=256"
CALLER = """
#include "tuned.h"
int call(struct tuned_context *context, const void *in, void *out) {
    return tuned_swiglu(context, TUNED_SWIGLU_BF16, 4, 16, in, in, out, 0);
}
"""


class Declared(PreloadTest):
    def setUp(self):
        super().setUp()
        copy_examples(self)
        self.save("r")

    def save(self, name):
        """The reference wins at 4 tokens, and swiglu_wide.cu from 9 to 64."""
        problem, own = scripted(self, SMALL, "swiglu.cu")
        _, wide = scripted(self, SMALL, "swiglu.cu", "swiglu_wide.cu")
        entries = [entry(9, 64, row(f"{WIDE}:tokens=..64", **wide))]
        top = problem["problem"].replace("tokens=4", "tokens=64")
        records = [
            {"kernrank": "results", "version": 2},
            {"record": "conditions", "device": DEVICE},
            problem,
            row("swiglu:default", baseline=True, **own),
            {"record": "summary", "outcome": "finished"},
            table(top, ["tokens"], entries, declaration=problem["declaration"]),
        ]
        self.write(name, *map(json.dumps, records))

    def plan(self, *steps, under=None):
        if under:
            self.result = self.real(under, ("--", PLANNER, *steps))
        else:
            self.result = self.kernrank(steps, program=PLANNER)
        return values(self.result.stdout, "run", "status")

    @unittest.skipUnless(NVCC, "there is no nvcc")
    def test_a_header_has_its_entry_point(self):
        self.real("export r -o tuned.h")
        self.assertEqual(kinds(self.read("tuned.h").decode()), ["TUNED_SWIGLU_BF16"])
        self.assertIn(b"{{0, 9, 2, 4, 16}", self.read("tuned.h"))
        call(self.folder, "cc", "-std=c11", *STRICT, *CUDA, "-c", self.write("main.c", CALLER))
        call(self.folder, *NVCC_STRICT, "-arch=sm_90", "-DTUNED_KERNELS", "-x", "cu", "-c", "main.c")

    def test_the_kernels_of_the_manual_compile_under_the_names_that_it_gives(self):
        copy_walk_through(self)
        lines = self.read("r").decode().splitlines()
        records = []
        for problem, candidate, *files in [
            ("axpy n=8", "axpy:default", "axpy.cu"),
            ("relu2 tokens=1 hidden=8", "relu2:default", "relu2.cu"),
            ("relu2 tokens=2 hidden=8", "wide:width=8,block=128", "relu2.cu", "wide.cu"),
        ]:
            record, origin = scripted(self, problem, *files)
            records += [json.dumps(record), json.dumps(row(candidate, **origin)), lines[4]]
        header = self.real("export --binaries", self.write("m", *lines[:2], *records)).stdout
        self.assertEqual(sorted(kinds(header)), ["TUNED_AXPY_F32_ALPHA_2", "TUNED_RELU2_BF16"])
        self.assertEqual(header.count("static const uint64_t tuned_cubin_"), 3)

    def test_a_header_takes_one_definition_and_no_name_of_its_own(self):
        (self.folder / "first").mkdir()
        self.write("first/swiglu.cu", self.read("swiglu.cu").decode().rstrip("\n"))
        edit(self, "r", str(self.folder / "swiglu.cu"), str(self.folder / "first/swiglu.cu"))
        edit(self, "swiglu.cu", "exp(-x)", "exp(-2 * x)")
        self.save("s")
        self.refuses("export r s", "two definitions of swiglu")
        self.assertIn("in another way: 2", self.kernrank("export r s --kernel swiglu.cu").stderr)
        edit(self, "swiglu.cu", "operation swiglu", "operation open")
        problem, own = scripted(self, "open tokens=1 hidden=1", "swiglu.cu")
        lines = self.read("r").decode().splitlines()
        self.write("t", *lines[:2], json.dumps(problem), json.dumps(row("swiglu:default", **own)), lines[4])
        self.refuses("export t", "a header has its own tuned_open")

    def test_plans_find_the_definition_of_their_own_results(self):
        steps = [SMALL, "run", "swiglu tokens=33 hidden=16", "run", f"{SMALL} dtype=f16", "run"]
        self.assertEqual(self.plan("load=r", *steps), [OK, OK, MISS])
        self.assertEqual(self.plan("attach", *steps, under="apply r --report"), [OK, OK, MISS])
        self.assertIn("swiglu tokens=4 hidden=16 dtype=bf16: swiglu:default", self.result.stderr)
        self.assertIn("expected for swiglu: ", self.result.stderr)
        edit(self, "swiglu.cu", "exp(-x)", "exp(-2 * x)")
        self.assertEqual(self.plan("attach", SMALL, "run", under="apply r --kernel swiglu.cu"), [MISS])

    def test_record_writes_a_profile_that_runs(self):
        self.plan("attach", SMALL, "run", "run", under="record --kernel swiglu.cu -o p")
        (recorded,) = self.json("list p")
        self.assertEqual((recorded["problem"][: len(SMALL)], recorded["count"]), (SMALL, 2))

    def test_tune_ranks_the_calls_of_plans(self):
        self.script(DEFAULT, "candidate fast 60 any-size")
        steps = ("attach", SMALL, "run", "swiglu tokens=9 hidden=16", "run", "swiglu tokens=1 hidden=3", "run")
        printed = self.kernrank("tune --kernel swiglu.cu -o t --budget 5", ("--", PLANNER, *steps)).stdout
        self.assertRegex(printed, r"2 +- +120.0 us +- +swiglu tokens=\* hidden=16")
        self.assertNotIn("PyTorch", printed)
        (answer,) = self.json("dispatch t --query tokens=7,hidden=16")
        self.assertEqual(answer["candidate"], "script:fast")

    def test_python_runs_a_plan(self):
        library = Path(os.environ["KERNRANK_BUILD"]) / "libkernrank.so"
        self.environment["KERNRANK_LIBRARY"] = str(library)
        program = """
import kernrank, standin
from foreign_tensors import Exporter
plan = kernrank.load("r").plan("swiglu tokens=20 hidden=16")
plan(gate=Exporter(20, 16), up=Exporter(20, 16), dst=Exporter(20, 16, flags=0))
print(plan.winner.candidate)
"""
        printed = self.kernrank(("-Bc", program), program=sys.executable).stdout
        self.assertRegex(printed, f"(?m)^wide .*\\n{WIDE}")


if __name__ == "__main__":
    unittest.main()
