"""show and compare on saved traces."""

import json
import unittest

from harness import SOURCE, ProgramTest

HEADER, BODY = (SOURCE / "tests/cli/version-1.trace").read_text().splitlines()


class Traces(ProgramTest):
    def trace(self, name="t", edit=lambda body: None):
        body = json.loads(BODY)
        edit(body)
        return self.write(name, HEADER, json.dumps(body))

    def rows(self, grouping, *keys):
        rows = self.json("show", self.trace(), f"--group {grouping}")
        self.assertAlmostEqual(sum(row["share"] for row in rows), 1)
        return [tuple(row[key] for key in keys) for row in rows]

    def test_each_grouping_has_all_the_time(self):
        self.assertEqual(self.rows("problem", "calls", "time_us"), [(2, 400), (3, 300), (10, 200), (1, 100)])
        self.assertEqual(self.rows("kernel", "calls", "problem")[0], (15, None))
        self.assertEqual(self.rows("range", "range", "time_us"), [(None, 800), ("decode", 200)])
        self.assertEqual(self.json("show t"), self.json("show t --group both"))

    def test_a_problem_is_held_to_the_nearer_limit(self):
        large, other, small, copy = self.rows("problem", "limit_share", "headroom_us", "gbps")
        self.assertAlmostEqual(large[0], 2 * 4096**3 / (4096 * 128 * 2000) / 200, places=5)
        self.assertAlmostEqual(small[0], 0.5, places=3)
        self.assertAlmostEqual(small[1], 100, places=0)
        self.assertEqual((other, copy), ((None, None, None), (None, None, 50)))

    def test_no_limit_is_shown_that_is_unknown_or_was_beaten(self):
        for change in {"arch": 11}, {"memory_bytes_per_s": 1000}:
            name = self.trace(edit=lambda body, change=change: body["gpu"].update(change))
            self.assertEqual({row["limit_share"] for row in self.json("show", name)}, {None})

    def test_a_table_says_what_it_leaves_out(self):
        printed = self.kernrank("show", self.trace(), "-r 2").stdout
        self.assertRegex(printed, r"40.0% +400.0 us +2 +200.0 us +687 TFLOP/s .* 2x66 of 384 +gemm")
        self.assertIn("2 more rows have 30.0%", printed)
        self.assertIn("busy for 25% of 4.000 ms", printed)

    def test_compare_pairs_problems_whatever_kernels_ran_them(self):
        def tuned(body):
            body["kernels"].append({"name": "skinny", "kind": "kernel"})
            body["totals"][:2] = [{**body["totals"][0], "kernel": 4, "time_us": 100}]

        first, *rest = self.json("compare", self.trace(), self.trace("new", tuned))
        self.assertEqual((first["saved_us"], first["speedup"], first["new_kernel"]), (100, 2, "skinny"))
        self.assertEqual({row["speedup"] for row in rest}, {1})
        self.assertIn("1.000 ms now (0.900x)", self.kernrank("compare new t", status=1).stdout)

    def test_what_is_no_trace_is_refused_with_the_place(self):
        self.kernrank("run gemm m=1 n=1 k=1 -o r")
        self.refuses(f"compare {self.trace()} r", "r: not a trace")
        self.refuses("compare r t", "t is a trace")
        self.refuses("run t", "t is a trace")
        self.refuses(f"show {self.write('cut', HEADER, BODY[:50])}", "cut:3: ")
        self.refuses(f"show {self.write('later', HEADER.replace('1', '2'), BODY)}", "newer")
        self.trace(edit=lambda body: body["totals"][1].update(kernel=9))
        self.refuses("show t", "t: total 2 has a number that is out of range")
        self.trace(edit=lambda body: body["totals"][1].update(graph_calls=10**9))
        self.refuses("show t", "t: total 2 has a number that is out of range")
        self.refuses("show -", "this is a trace", text=self.read("t").decode())

    def test_the_shipped_recording_opens_by_its_name(self):
        rows = self.json("show h200-generate --group problem")
        self.assertTrue(any(row["limit_share"] for row in rows))


if __name__ == "__main__":
    unittest.main()
