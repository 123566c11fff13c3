"""top and record on real programs."""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
import textwrap
import unittest

from exports import ROOT
from gpu import HAS_GPU, OnGpu, main
from harness import KERNRANK, SOURCE, objects

NCU = shutil.which("ncu")


def needs(module):
    return unittest.skipUnless(importlib.util.find_spec(module), f"{module} is not installed")


class TopTest(OnGpu):
    def top(self, *command, flags=""):
        self.result = self.kernrank("top --format json", flags, "--", command, program=KERNRANK)
        print(self.result.stdout[-3000:], self.result.stderr[-1000:])
        rows = objects(self.result.stdout)
        self.assertAlmostEqual(sum(row["share"] for row in rows), bool(rows), places=5)
        return rows

    def one(self, rows, key, part):
        (row,) = [row for row in rows if part in (row[key] or "")]
        return row


class PlainC(TopTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="kernrank-test-")
        cls.addClassCleanup(folder.cleanup)
        cls.program = f"{folder.name}/traced"
        if HAS_GPU:
            nvcc = ROOT / "bin/nvcc", "-arch=native", f"-Xlinker=-rpath={ROOT}/lib64", "-lcublas"
            subprocess.run([*nvcc, "-o", cls.program, SOURCE / "tests/gpu/traced.cu"], check=True)

    def test_kernels_copies_and_problems_of_all_processes_are_rows(self):
        script = '"$0" kernels=5 gemms=7 copies & "$0" kernels=6 reset; wait'
        rows = self.top("sh", "-c", script, self.program, flags="--group problem")
        spin = self.one(rows, "kernel", "spin<200000>")
        self.assertEqual((spin["calls"], spin["grid"], spin["problem"]), (11, [3, 2, 1], None))
        self.assertGreater(spin["mean_us"], 200000 / 3000)
        gemm = self.one(rows, "problem", "m=512 n=256 k=1024")
        self.assertEqual(gemm["calls"], 7)
        self.assertTrue(0 < gemm["limit_share"] < 1)
        self.assertEqual(self.one(rows, "kernel", "host to device")["kind"], "copy")
        self.assertEqual(self.result.stderr, "")

    def test_a_graph_counts_each_time_it_runs(self):
        rows = self.top(self.program, "push=1", "graph=50", "pop", "update", flags="--group problem")
        gemm = self.one(rows, "problem", "gemm")
        self.assertEqual((gemm["calls"], gemm["graph_calls"], gemm["range"]), (100, 100, "range 1"))
        self.assertIsNone(self.one(rows, "kernel", "spin<1000>")["problem"])
        self.assertEqual(self.result.stderr, "")

    def test_record_counts_replays_and_says_what_it_leaves_out(self):
        command = "--", self.program, "graph=50", "kernels=100"
        said = self.kernrank("record -o p", command, program=KERNRANK).stderr
        self.assertRegex(said, r"the problems cover [1-9].*\n.*% +spin<200000>")
        self.assertRegex(self.read("p").decode(), r"n=8 .* count=100 program_us=[1-9]")
        self.kernrank("record -o p --force --no-trace", command, program=KERNRANK)
        self.assertRegex(self.read("p").decode(), r"n=8 .* count=2\n")

    def test_the_innermost_range_takes_a_kernel(self):
        steps = "kernels=1", "push=1", "kernels=2", "push=2", "kernels=3", "pop", "kernels=4", "pop"
        rows = self.top(self.program, *steps, flags="--group range")
        self.assertEqual([(r["range"], r["calls"]) for r in rows[:2]], [("range 1", 6), ("range 2", 3)])

    @unittest.skipUnless(NCU, "ncu is not installed")
    def test_under_another_tool_the_program_still_runs(self):
        ncu = "--clock-control none --metrics gpu__time_duration.sum --target-processes all"
        command = self.program, "kernels=1"
        for result in (
            self.kernrank(ncu, (KERNRANK, "top", "--"), command, program=NCU),
            self.kernrank("top --", (NCU,), ncu, command, program=KERNRANK),
        ):
            self.assertIn("gpu__time_duration", result.stdout)
            self.assertIn("nothing is traced: another tool holds CUPTI", result.stderr)


class Frameworks(TopTest):
    def python(self, source, *flags):
        return sys.executable, "-B", *flags, self.write("program.py", textwrap.dedent(source))

    @needs("torch")
    def test_pytorchs_calls_are_problems_with_and_without_their_winners(self):
        source = """
            import torch
            x = torch.randn(8, 128256, device="cuda")
            w = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16)
            step = lambda: (x.argmax(-1), w[:1] @ w.T, x.exp())
            step()
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                step()
            for _ in range(30):
                graph.replay()
            torch.cuda.synchronize()
        """
        program = self.python(source, "-m", "kernrank.torch")
        self.kernrank("tune -o r --total-budget 4 --", program, program=KERNRANK)
        rows = self.top(KERNRANK, "apply", "r", "--", *program, flags="--group problem")
        self.assertEqual(self.one(rows, "problem", "m=4096 n=1 k=4096")["calls"], 31)
        argmax = self.one(rows, "problem", "func=argmax")
        self.assertEqual(argmax["calls"], 31)
        self.assertNotIn("at::native", argmax["full_name"])
        self.assertIsNone(self.one(rows, "kernel", "exp_kernel")["problem"])

    @needs("torch")
    def test_a_program_with_its_own_profiler_still_runs(self):
        source = """
            import sys, torch
            x = torch.ones(8, device="cuda")
            with torch.profiler.profile() as profiler:
                for _ in range(100):
                    x += 1
                torch.cuda.synchronize()
            print(sum(e.device_type.name == "CUDA" for e in profiler.events()), file=sys.stderr)
            assert x[0] == 101
        """
        rows = self.top(*self.python(source))
        self.assertTrue(any(r["calls"] == 100 for r in rows) or "missing" in self.result.stderr)

    @needs("jax")
    def test_jax_has_rows(self):
        self.environment["XLA_FLAGS"] = "--xla_gpu_enable_triton_gemm=false --xla_gpu_autotune_level=0"
        self.environment["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        source = """
            import jax, jax.numpy as jnp
            step = jax.jit(lambda x: jnp.tanh(x @ x))
            x = jnp.ones((384, 384), jnp.bfloat16)
            for _ in range(40):
                step(x).block_until_ready()
        """
        rows = self.top(*self.python(source), flags="--group problem")
        self.assertEqual(self.one(rows, "range", "tanh")["calls"], 40)
        self.assertEqual(self.one(rows, "problem", "m=384 n=384 k=384")["calls"], 40)


if __name__ == "__main__":
    main()
