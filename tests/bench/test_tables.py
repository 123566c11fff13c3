"""The benchmarks' tables, from small fixed data."""

import json
import tempfile
import unittest
from pathlib import Path

import applications
import bench
import generate
import range_tables
import ranges
import untuned
from cases import Case
from stored_tables import StoredTable
from suite_tables import SERVING_PEERS, gemm_table, kernel_table, rankings, untuned_table

import top

CALM = {"timer": "cupti", "other_processes": 0, "throttle": None}


def gemm_row(m, candidate, rank, time_us, **more):
    problem = f"gemm m={m} n=2 k=3 ta=t tb=n types=bf16"
    usual = {**CALM, "name": "", "baseline": "default" in candidate, "tied": False, "ceiling": 0.5}
    return {
        **usual,
        **more,
        "problem": problem,
        "candidate": candidate,
        "rank": rank,
        "time_us": time_us,
    }


def kernel_row(name, busy_us, rank=1):
    times = {"time_us": busy_us, "busy_us": busy_us, "floor_us": 8, "gbps": 2000}
    return {**CALM, **times, "problem": "reduce func=sum", "name": name, "rank": rank}


def peer(case, name, busy_us):
    return {"case": case, "peer": name, "busy_us": busy_us}


def write_objects(path, *records):
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))


def layer_table():
    """A kernel up to n=16, and the default from there."""
    entries = [range_tables.entry(1, 16, {"candidate": "skinny:n=..16", "time_us": 5})]
    entries.append(range_tables.entry(17, 2048))
    return range_tables.table("gemm m=1 n=2048 k=3 batch=1 ta=t tb=n types=bf16", ["n"], entries)


class Tables(unittest.TestCase):
    def has_lines(self, text, *lines):
        for line in lines:
            self.assertIn(line, text.splitlines())

    def test_a_gemm_is_held_to_the_faster_default_that_was_right(self):
        rows = [
            gemm_row(1, "skinny:a", 1, 5),
            gemm_row(1, "cublas:default", 2, 20),
            gemm_row(1, "cublaslt:default", 3, 30),
            gemm_row(2, "cublas:default", 1, 10, throttle="heat"),
            gemm_row(2, "cublaslt:default", None, 1),
            gemm_row(3, "cublas:default", None, None),
        ]
        self.has_lines(
            gemm_table(rankings(rows)),
            "| 1x2x3 TN bf16 | 20.0 | 5.0 | 0.50 | 4.00 | win | skinny |",
            "| 2x2x3 TN bf16 | 10.0 | 10.0 | 0.50 | 1.00 | tie | the default |",
            "| 3x2x3 TN bf16 | - | - | - | - | failed | - |",
            "| geometric mean |  |  | 0.50 | 2.00 |  |  |",
            "- Verdicts: win 1, tie 1, loss 0, failed 1.",
            "- Throttled: 2x2x3 TN bf16.",
        )

    def test_named_gemms_show_their_sizes_and_the_median_resists_one_large_gain(self):
        rows = []
        for m, default_us in (1, 10), (2, 20), (3, 320):
            rows.append(gemm_row(m, "wgmma:a", 1, 10, name=f"layer-{m}"))
            rows.append(gemm_row(m, "cublas:default", 2, default_us, name=f"layer-{m}"))
        self.has_lines(
            gemm_table(rankings(rows)),
            "| Case | m x n x k | Default | Winner | Ceiling | Speed-up | Verdict | By |",
            "| layer-2 | 2x2x3 TN bf16 | 20.0 | 10.0 | 0.50 | 2.00 | win | wgmma |",
            "| geometric mean |  |  |  | 0.50 | 4.00 |  |  |",
            "| median |  |  |  | 0.50 | 2.00 |  |  |",
        )

    def test_each_untuned_class_has_one_line_and_a_failed_shape_is_named(self):
        rows = [gemm_row(9, "cublas:default", None, None, name="tiny-1-9")]
        for m, default_us in (1, 320), (2, 10), (3, 20):
            rows.append(gemm_row(m, "bf16x6:a", 1, 10, name=f"f32-1-{m}"))
            rows.append(gemm_row(m, "cublas:default", 2, default_us, name=f"f32-1-{m}"))
        self.has_lines(
            untuned_table(rankings(rows)),
            "| f32 | 3 of 3 | 4.00 | 2.00 | 1.00 | 2x2x3 TN bf16 | 0.50 | 0.50 |",
            "| Large batches of tiny matrices | 0 of 1 | - | - | - | - | - | - |",
            "- Without a winner or a default: tiny-1-9 (9x2x3 TN bf16).",
        )

    def test_untuned_shapes_follow_the_seed_and_keep_to_their_classes(self):
        self.assertEqual(untuned.problems(2), untuned.problems(2))
        self.assertLess(set(untuned.problems(2, 3)), set(untuned.problems(2)))
        with tempfile.NamedTemporaryFile("w", suffix=".profile") as profile:
            print(*untuned.problems(1), *untuned.problems(2), sep="\n", file=profile, flush=True)
            cases = list(map(Case, bench.kernrank_prints("list", profile.name).splitlines()))
        self.assertEqual(len(cases), 2 * 4 * 20)
        for case in cases:
            m, n, k, batch = (int(case[key]) for key in ("m", "n", "k", "batch"))
            belongs = {
                "layers": m % 8 == k % 8 == 0 and 16 <= n <= 1000,
                "unaligned": m % 8 != 0,
                "tiny": max(m, n, k) <= 32 and batch > 2000,
                "f32": case["types"] == "f32",
            }
            self.assertTrue(belongs[untuned.class_of(case.title)], case.line)

    def test_no_two_rows_of_the_suites_share_a_name(self):
        parts = (*bench.GEMM_SUITES, *bench.PEER_SUITES)
        cases = [case for part in parts for case in bench.suite(part, ())]
        cases += bench.untuned_suite(1, ()) + bench.serving_cases(1, ())
        titles = [case.title for case in cases]
        self.assertCountEqual(titles, set(titles))
        self.assertEqual(len(bench.untuned_suite(1, ["tiny", "f32-1-2"])), 21)

    def test_the_tables_of_top_are_kept_for_printing(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "top").mkdir()
            self.assertEqual(top.tables(Path(folder, "top")), "")
            Path(folder, "top/memory.md").write_text("| Launches |")
            self.has_lines(bench.tables(Path(folder), 1), "## Tracing", "| Launches |")

    def test_ties_losses_and_missing_peers_are_shown(self):
        rows = [kernel_row(name, 10) for name in "abcde"] + [kernel_row("f", 10, rank=None)]
        peers = [peer(name, "eager", 40) for name in "abcdf"]
        peers += [peer("a", "compile", 1), peer("a", "compile", 20), peer("b", "compile", 10.1)]
        peers += [peer("c", "cub", 5), {"case": "c", "peer": "compile", "failure": "wrong"}]
        self.has_lines(
            kernel_table(rankings(rows), peers),
            "| a | 20 | 40.0 | 20.0 | - | 10.0 | 0.80 | 4.00 | 2.00 | win |",
            "| b | 20 | 40.0 | 10.1 | - | 10.0 | 0.80 | 4.00 | 1.01 | tie |",
            "| c | 20 | 40.0 | - | 5.0 | 10.0 | 0.80 | 4.00 | 0.50 | loss |",
            "| geometric mean |  |  |  |  |  | 0.80 | 4.00 | 1.42 |  |",
            "| median |  |  |  |  |  | 0.80 | 4.00 | 1.50 |  |",
            "- Verdicts: win 2, tie 1, loss 1, failed 1, no peer 1.",
            "- The three worst against the best peer: c (0.50), b (1.01), a (2.00).",
            "- SKIPPED compile (wrong): c.",
            "- SKIPPED compile (not run): d, e, f.",
        )

    def test_neither_gaps_nor_overlaps_count_against_the_winner(self):
        rows = [{**kernel_row("a", 10), "time_us": 16}, {**kernel_row("b", 16), "time_us": 10}]
        self.has_lines(
            kernel_table(rankings(rows), [peer(name, "eager", 40) for name in "ab"]),
            "| a | 32 | 40.0 | - | - | 10.0 | 0.50 | 4.00 | 4.00 | win |",
            "| b | 20 | 40.0 | - | - | 10.0 | 0.80 | 4.00 | 4.00 | win |",
        )

    def test_serving_layers_have_peers_of_their_own(self):
        peers = [peer("a", "eager", 40), peer("a", "loop", 50), peer("a", "deepgemm", 12)]
        peers += [peer("b", "eager", 20), {"case": "b", "peer": "deepgemm", "failure": "absent"}]
        text = kernel_table(rankings(kernel_row(name, 10) for name in "ab"), peers, SERVING_PEERS)
        self.assertIn("| Eager | Loop | DeepGEMM |", text)
        self.has_lines(text, "| a | 20 | 40.0 | 50.0 | 12.0 | 10.0 | 0.80 | 4.00 | 1.20 | win |")
        self.assertEqual(text.partition("- SKIPPED")[2], " deepgemm (absent): b.")

    def test_an_application_that_failed_with_apply_keeps_its_row(self):
        def step(name, gpu_us, error):
            return {"workload": name, "gpu_us": gpu_us, "errors": {"logits": error}}

        passes = {
            "plain": [step("decode16", 3000, 0.01), step("vit", 1000, 0.03)],
            "apply": [step("decode16", 4000, 0.02)],
        }
        with tempfile.TemporaryDirectory() as folder:
            for role, records in passes.items():
                lines = ["a library's remark", *map(json.dumps, records), '{"workload": "cut sh']
                Path(folder, f"{role}-torch.out").write_text("\n".join(lines))
            self.has_lines(
                applications.tables(Path(folder)),
                "| the same, batch 16 | 3.000 to 4.000 | 0.75 | - | - | - | - |",
                "| ViT-B/16, f32, batch 16 | 1.000 to - | - | - | - | - | - |",
                "| decode16: logits | 1.00e-02 | 2.00e-02 |",
            )

    def test_range_tables_are_held_to_the_exact_winner_of_the_same_race(self):
        def race(n, **times):
            problem = f"gemm m=1 n={n} k=3 ta=t tb=n types=bf16"
            names = {"default": "cublas:default", "table": "skinny:n=..16", "exact": "cublaslt:x"}
            return [
                {**gemm_row(1, names[who], us and 1, us), "problem": problem}
                for who, us in times.items()
            ]

        races = [race(2, default=10, table=6, exact=4), race(3, default=10, table=11, exact=12)]
        races += [race(4, default=10, table=None, exact=10), race(99, default=20, exact=18)]
        with tempfile.TemporaryDirectory() as folder:
            write_objects(Path(folder, "tables.results"), layer_table())
            write_objects(Path(folder, "exact.out"), *(rows[-1] for rows in races))
            write_objects(Path(folder, "rematch-0.out"), *(row for rows in races for row in rows))
            self.has_lines(
                ranges.tables(Path(folder)),
                "| all | 3 of 4 | 1.064 | 1.190 | 38% | 1.100 |",
                "- 1x3x3 TN bf16: 11.0 us, the default 10.0.",
            )

    def test_sizes_that_a_table_measured_are_not_drawn(self):
        problems = ranges.draw_problems([StoredTable(layer_table())], 2044, seed=1)
        left = set(range(1, 2049)) - {int(Case(problem)["n"]) for problem in problems}
        self.assertEqual(left, {1, 16, 17, 2048})

    def test_coverage_is_by_time(self):
        times = {"m=1 n=7 k=3 batch=1": 5, "m=1 n=2049 k=3 batch=1": 1, "m=2 n=7 k=3 batch=1": 2}
        times["m=2 n=8 k=3 batch=1"] = 2
        ranked = {"record": "problem", "problem": "gemm m=2 n=8 k=3 batch=1 types=bf16"}
        with tempfile.TemporaryDirectory() as folder:
            write_objects(Path(folder, "r"), layer_table(), ranked)
            self.assertEqual(generate.covered_share(Path(folder, "r"), times), 0.7)

    def test_cub_takes_trailing_axes_alone(self):
        found = [
            Case(f"reduce func=sum shape=2x3x5 axes={axes}").as_rows()
            for axes in ("2", "1+2", "0+1+2", "1", "0+2")
        ]
        self.assertEqual(found, [(6, 5), (2, 15), (1, 30), None, None])

    def test_the_quick_form_names_cases_of_the_suite(self):
        quicks = bench.QUICK_KERNELS, bench.QUICK_ROWS, bench.QUICK_SERVING
        for part, quick in zip(("kernels", "rows", "serving"), quicks):
            self.assertCountEqual([case.title for case in bench.suite(part, quick)], quick)


if __name__ == "__main__":
    unittest.main()
