"""libkernrank from a C program, against the stand-ins."""

import os
import subprocess
import unittest
from pathlib import Path

from preloaded import PLANNER, PreloadTest, direct, events, row, values
from range_tables import entry, table

OK, MISS, MISMATCH, BAD_INPUT = range(4)
HEURISTIC = 100  # plus the alignment of A
SMALL = "m=8 n=4 k=6"
GEMM = f"gemm {SMALL}"
SUM = "reduce func=sum shape=4x4096 axes=1 dtype=f32"
PRELU = "prelu dir=fwd shape=2x4x8x8 layout=nchw dtype=f32"
GENERAL = row("general:default", 20, baseline=True)
SPLIT = row("rows:vec=4,block=512,lanes=512,waves=1,cluster=0,depth=2,hint=0", 5)


class LibraryTest(PreloadTest):
    def plan(self, *steps, under=None):
        if under:
            self.result = self.real(under, ("--", PLANNER, *steps))
        else:
            self.result = self.kernrank(steps, program=PLANNER)
        self.stdout, self.stderr = self.result.stdout, self.result.stderr
        return values(self.stdout, "run", "status")

    def launches(self):
        return [name for name, members in events(self.stdout) if "d" in members]

    def test_a_gemm_gets_its_winner_or_else_the_heuristic(self):
        ranges = table("gemm m=8 n=20 k=6", ["n"], [entry(10, 20, direct(2))])
        self.results({SMALL: [direct(1)], "m=7 n=4 k=6": []}, tables=[ranges])
        problems = (
            GEMM,
            "gemm m=4 n=8 k=6 order=row alpha=3",
            "gemm m=8 n=15 k=6",
            "gemm m=7 n=4 k=6",
            f"{GEMM} beta=2",
        )
        steps = [step for problem in problems for step in (problem, "run")]
        self.assertEqual(self.plan("load=r", "stream=3", *steps, GEMM, "offset=8", "run"), [OK] * 6)
        self.assertEqual(
            values(self.stdout, "matmul", "algo"),
            [1, 1, 2, HEURISTIC + 4, HEURISTIC + 32, HEURISTIC + 8],
        )
        self.assertEqual(values(self.stdout, "matmul", "stream"), [3] * 6)
        self.assertEqual(values(self.stdout, "result", "first"), [12, 36, 12, 12, 18, 12])
        self.assertEqual(self.stderr, "")

    def test_pointers_between_16_and_256_bytes_count_as_16(self):
        self.plan("attach", GEMM, "offset=64", "run", "offset=32", "run", under="record -o p")
        (recorded,) = self.json("list p")
        self.assertIn("align=16", recorded["problem"])

    def test_another_operation_gets_its_best_row_even_the_baseline_or_else_a_miss(self):
        self.results({SUM: [GENERAL, SPLIT], PRELU: [GENERAL]}, cublas="12.9.1")
        others = [
            SUM.replace(*change)
            for change in [("=sum", "=mean"), ("4x4096", "4x4096x1"), ("4x", "5x"), ("f32", "f16")]
        ]
        steps = [
            step for problem in [SUM, PRELU, *others, f"{SUM} alpha=2"] for step in (problem, "run")
        ]
        self.assertEqual(self.plan("load=r", *steps, SUM, "offset=4", "run"), [OK] * 2 + [MISS] * 6)
        self.assertEqual(len(self.launches()), 2)
        self.assertEqual(self.stderr.count("the results do not have this problem"), 5)
        self.assertIn("as by their alignment", self.stderr)

    def test_a_range_table_gives_a_kernel_the_sizes_of_the_call(self):
        problem = "reduce func=argmax shape={}x512 axes=1 dtype=f32".format
        kernel = row(
            "rows:vec=4,block=128,lanes=128,waves=0,cluster=0,depth=2,hint=0:shape[0]=..40", 5
        )
        entries = [entry(2, 20, kernel), entry(21, 30), entry(31, 40, kernel)]
        self.results({}, tables=[table(problem(40), ["shape[0]"], entries)])
        steps = [step for rows in (1, 2, 13, 25, 40, 41) for step in (problem(rows), "run")]
        self.assertEqual(self.plan("load=r", *steps), [MISS, OK, OK, MISS, OK, MISS], self.stderr)
        self.assertEqual(values(self.stdout, self.launches()[0], "blocks"), [1, 7, 20])
        self.assertRegex(
            self.stderr, "^the size is past .*\nthe range table keeps .*\nthe size is past"
        )

    def test_a_grouped_winner_serves_any_routing_and_a_range_of_tokens(self):
        problem = "grouped m=8 n={} k=16 groups=2 sizes={}".format
        on_host = row("cublas:loop", 5, baseline=True, method=["opaque"])
        entries = [entry(1, 9, row("general:default:n=..9", 5))]
        span = table(problem(9, "zipf"), ["n"], entries)
        self.results({problem(20, "zipf"): [on_host, GENERAL]}, tables=[span])
        calls = [(20, "even"), (20, "1+19"), (3, "0+3"), (10, "even")]
        steps = [step for call in calls for step in (problem(*call), "run")]
        self.assertEqual(self.plan("attach", *steps, under="apply r --report"), [OK, OK, OK, MISS])
        self.assertEqual(values(self.stdout, "general_product", "blocks"), [20, 20, 3])
        self.assertIn("cublas:loop is left out: cuBLAS needs the groups' sizes", self.stderr)
        self.assertIn("grouped m=8 n=20 k=16 groups=2 sizes=even types=bf16", self.stderr)

    def test_counters_are_cleared_once_and_never_within_a_graph(self):
        self.results({SUM: [SPLIT]})
        self.assertEqual(
            self.plan(
                "load=r", SUM, *[s for n in (3, 7, 2) for s in (f"stream={n}", "run", "run")]
            ),
            [OK] * 6,
        )
        self.assertEqual(values(self.stdout, "clear", "stream"), [3, 10, 2, 2])

    def test_operands(self):
        self.results({SMALL: []})
        for problem, lines in {
            f"{GEMM} order=row tb=t beta=1 types=bf16-f32 align=16 epilogue=bias": [
                "a bf16 role 0 aligned 16 8:6 6:1",
                "b bf16 role 0 aligned 16 6:1 4:6",
                "bias f32 role 0 aligned 256 4:1",
                "d f32 role 2 aligned 16 8:4 4:1",
            ],
            "grouped m=200 n=3 k=300 groups=2 types=e4m3": [
                "a e4m3 role 0 aligned 256 2:60000 200:300 300:1",
                "a_scales f32 role 0 aligned 16 2:8 2:4 3:1",
                "b e4m3 role 0 aligned 256 3:300 300:1",
                "b_scales f32 role 0 aligned 16 3:1 3:3",
                "ends i32 role 0 aligned 16 2:1",
                "d bf16 role 1 aligned 256 3:200 200:1",
            ],
            "reduce func=argmax shape=3x5 axes=1 dtype=f16": [
                "src f16 role 0 aligned 256 3:5 5:1",
                "indices i64 role 1 aligned 256 3:1",
            ],
        }.items():
            self.plan("load=r", problem, "operands")
            self.assertEqual(self.stdout.splitlines()[3:], lines)

    def test_a_plan_tells_its_winner_within_a_capture_and_outside(self):
        ranges = table("gemm m=8 n=20 k=6", ["n"], [entry(10, 20, direct(2, 30), default_us=40)])
        self.results({SMALL: [direct(1, 90, host_us=20)]}, tables=[ranges])
        self.plan(
            "load=r",
            GEMM,
            "winner",
            "gemm m=8 n=11 k=6",
            "winner",
            "gemm m=8 n=21 k=6",
            "winner",
            "flag=--gpu-bound",
            "load=r",
            GEMM,
            "winner",
        )
        self.assertEqual(
            self.stderr.splitlines(),
            [
                "outside a graph, the winner costs the host too much for what it saves: nan of 100 us, range 0",
                "cublaslt:algo=1: 90 of 100 us, range 0",
                *["cublaslt:algo=2: 30 of 40 us, range 1"] * 2,
                *["the size is past the span of a range table: nan of nan us, range 0"] * 2,
                *["cublaslt:algo=1: 90 of 100 us, range 0"] * 2,
            ],
        )

    def test_results_for_another_cublas_or_gpu_say_what_to_do(self):
        self.results({SMALL: [direct(1)], SUM: [GENERAL]}, cublas="12.9.1")
        statuses = self.plan(
            "load=r",
            GEMM,
            "run",
            "device=1",
            SUM,
            "run",
            "device=2",
            SUM,
            "run",
            "device=0",
            SUM,
            "run",
        )
        self.assertEqual(statuses, [MISMATCH, MISMATCH, MISS, OK])
        self.assertRegex(
            self.stderr,
            r"cuBLAS 13.1.0 .* for 12.9.1.* --cublas /.*\n.* on Another .*\nthere is no GPU of that number",
        )

    def test_bad_input_gets_a_message_and_prints_nothing(self):
        self.results({SMALL: [direct(1, traits=["finite"])]}, "-r")
        self.write("text", "gemm m=1")
        for steps, message in {
            ("load=absent",): "absent: No such file",
            ("load=text",): "text",
            ("flag=--asume", "load=-r"): "did you mean --assume",
            ("load=-r", "gemm m=8 n=4"): "k",
            ("load=-r", "gemm m=8 n=4,5 k=6"): "not a sweep",
            ("load=-r", "device=-2", GEMM): "-2 is not the number of a GPU",
            ("load=-r", GEMM, "offset=2", "run"): "not aligned to its elements",
            (GEMM,): "needs results",
            ("pass=0", "own=1", "run"): "needs a plan",
        }.items():
            with self.subTest(steps):
                self.plan(*steps)
                statuses = [m["status"] for _, m in events(self.stdout) if "status" in m]
                self.assertEqual(statuses[-1], BAD_INPUT)
                self.assertIn(message, self.stderr.splitlines()[-1])
                self.assertNotIn("kernrank: ", self.stderr)
        self.plan("load=-r")
        self.assertIn("--assume finite allows that", self.stderr)
        self.plan("flag=--assume", "flag=finite", "load=-r", GEMM, "run")
        self.assertEqual(values(self.stdout, "matmul", "algo"), [1])

    def test_record_writes_every_operation_into_the_profile(self):
        self.plan("attach")
        self.assertEqual(values(self.stdout, "results", "status"), [MISS])
        steps = (
            "attach",
            SUM,
            "run",
            "pass=0",
            PRELU,
            "pass=1",
            GEMM,
            "run",
            f"{SUM} name=again",
            "pass=0",
        )
        self.assertEqual(self.plan(*steps, under="record -o p"), [MISS, MISS])
        self.assertEqual(values(self.stdout, "mode", "is"), [1])
        lines = [line for line in self.read("p").decode().splitlines() if not line.startswith("#")]
        self.assertEqual([line.split()[0] for line in lines], ["reduce", "prelu", "gemm"])
        self.assertEqual(lines[0], f"{SUM} count=3")

    def test_apply_serves_and_reports_them(self):
        self.results({SUM: [GENERAL, SPLIT], PRELU: [GENERAL]})
        steps = (
            "attach",
            SUM,
            "own=505",
            "run",
            "run",
            PRELU,
            "own=10",
            "pass=1",
            "pass=2",
            "pass=3",
            GEMM,
            "run",
        )
        self.assertEqual(self.plan(*steps, under="apply r --report"), [OK, OK, MISS])
        self.assertEqual(values(self.stdout, "mode", "is"), [2])
        for line in [
            r"0.010 +1.000 +2  replaced\n.*reduce func=sum .*, ranked at 101.00x",
            r"0.010 +- +1  passed through: the framework's own kernel is as fast\n.* prelu ",
            r"1  passed through: outside a graph, the winner costs the host",
            r"1  passed through: the operands do not suit",
            r"1  passed through: the results do not have this problem\n.* gemm m=8",
            r"expected for reduce: 0.010 ms on the GPU, 1.000 ms",
        ]:
            self.assertRegex(self.stderr, line)

    def test_a_framework_learns_what_can_win_and_whether_passes_are_listed(self):
        ranges = table("gemm m=8 n=20 k=6", ["n"], [entry(10, 20, direct(2))])
        self.results({SUM: [GENERAL], SMALL: []}, tables=[ranges])
        winning = rf"{SUM}.*\ngemm m=8 n=20 k=6 .*\n"
        for start, under, expected in (
            ("load=r", None, f"{winning}passes: 0"),
            ("attach", "apply r", f"{winning}passes: 0"),
            ("attach", "apply r --report", f"{winning}passes: 1"),
            ("attach", "record -o p", "^passes: 1"),
        ):
            self.plan(start, "problems", SUM, "pass=1", under=under)
            self.assertRegex(self.stderr, expected)
            self.assertNotIn("n=4", self.stderr)

    def test_a_gemm_under_apply_is_counted_once(self):
        self.results({SMALL: [direct(1)]})
        self.assertEqual(
            self.plan("attach", GEMM, "run", "load=r", GEMM, "run", under="apply r --report"),
            [OK] * 2,
        )
        self.assertIn("calls: 1 replaced, 0 passed through", self.stderr)

    def test_threads_share_results_and_plans(self):
        self.results({SMALL: [direct(1, workspace_bytes=64)]})
        self.assertEqual(self.plan("load=r", GEMM, "threads"), [OK] * 200)
        self.assertEqual(values(self.stdout, "result", "first"), [12] * 200)

    def test_it_exports_only_its_interface_and_needs_nothing_of_cuda(self):
        library = Path(os.environ["KERNRANK_BUILD"]) / "libkernrank.so"
        symbols = subprocess.check_output(
            ["nm", "-Dj", "--defined-only", library], text=True
        ).split()
        self.assertIn("kernrank_plan_run@@KERNRANK_1", symbols)
        self.assertEqual([name for name in symbols if not name.lower().startswith("kernrank_")], [])
        needed = subprocess.check_output(["readelf", "-d", library], text=True)
        self.assertNotRegex(needed, r"NEEDED.*(cu|nv|jansson)")


if __name__ == "__main__":
    unittest.main()
