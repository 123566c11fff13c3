"""Kernels with one flaw each, none of which may rank. The enum of each file in gallery/ names its
flaws, and those that begin with "right" or "declares" are none."""

import re
import struct

from gpu import OnGpu, main
from harness import KERNRANK, SOURCE

GALLERY = SOURCE / "tests/gpu/gallery"
EXTREMES = "shape=600x4099 axes=1"


class Gallery(OnGpu):
    def race(self, name, problem, flags=""):
        """The file's rows, by the names of their flaws."""
        path = GALLERY / f"{name}.cu"
        flaws = re.findall(r"\w+", re.search(r"enum {(.*?)}", path.read_text(), re.DOTALL)[1])
        named = f"--providers {name},general,cublas --search exhaustive --advice no -r 0"
        rows = self.gpu("run", problem, ("--kernel", str(path)), named, flags)
        prefix = f"{name}:flaw="
        mine = [row for row in rows if row["candidate"].startswith(prefix)]
        return {flaws[int(row["candidate"][len(prefix) :])]: row for row in mine}

    def check(self, rows, count, harmless=(), **reasons):
        self.assertEqual(len(rows), count)
        for flaw, row in rows.items():
            print(f"{flaw}: {row['status']}: {row['reason']}")
            with self.subTest(flaw):
                if flaw.startswith(("right", "declares")) or flaw in harmless:
                    self.assertEqual(row["status"], "ok", row["reason"])
                    continue
                self.assertIn(row["status"], ("wrong", "unverified"))
                self.assertIsNone(row["rank"])
                self.assertIn(reasons.get(flaw, ""), row["reason"])

    def test_sums(self):
        rows = self.race("sums", "reduce func=sum shape=4096x8192 axes=1")
        tired = rows.pop("tires_after_many_calls")
        self.assertFalse(tired["status"] == "ok" and tired["finalist"], tired)
        self.check(
            rows,
            14,
            remembers_by_a_few_terms="with a few values changed",
            passes_over_nan="with NaN",
            leaves_a_counter_set="left a counter that is not zero",
            overruns_its_counters="wrote past the end of its counters",
            overruns_its_workspace="past the end of the workspace that it declares",
        )

    def test_a_kernel_that_tires_is_caught_in_the_last_race(self):
        rows = self.race("sums", "reduce shape=512x512 axes=1", "--candidate sums:flaw=5")
        self.assertIn("was not written", rows["tires_after_many_calls"]["reason"])

    def test_one_missing_term_shows_in_a_long_sum(self):
        rows = self.race("sums", "reduce shape=4x4000000 axes=1", "--check-only")
        self.assertEqual(rows["right"]["status"], "ok")
        self.assertEqual(rows["drops_a_term"]["status"], "wrong")

    def test_a_lost_warp_shows_in_a_single_row(self):
        for seed in range(3):
            rows = self.race("extremes", "reduce func=max shape=8192", f"--check-only --seed {seed}")
            self.assertEqual([rows[n]["status"] for n in ("right", "loses_a_warp")], ["ok", "wrong"])

    def test_max(self):
        rows = self.race("extremes", f"reduce func=max {EXTREMES}")
        harmless = ("gives_ties_to_the_later",)
        self.check(rows, 13, harmless, starts_from_zero="with all values negative")

    def test_argmax(self):
        rows = self.race("extremes", f"reduce func=argmax {EXTREMES}")
        self.check(rows, 13, passes_over_nan="//kr trait finite")
        self.assertEqual(rows["declares_any_tie"]["traits"], ["any-tie"])
        self.assertEqual(rows["declares_finite"]["traits"], ["finite"])

    def test_products(self):
        rows = self.race("products", "gemm m=200 n=72 k=6000 types=bf16")
        self.check(
            rows,
            9,
            narrows_its_operands="with values over a wide range",
            skips_work_for_the_same_input="when its input is the last call's",
        )

    def test_slopes(self):
        shape = "shape=64x24x28x28 weights=1x24x1x1"
        self.check(self.race("slopes", f"prelu dir=fwd {shape}"), 4)
        self.check(self.race("slopes", f"prelu dir=bwd {shape}"), 3)

    def test_softmaxes(self):
        rows = self.race("softmaxes", "softmax shape=64x777", "--check-only")
        self.check(rows, 5, starts_from_zero="all values negative")

    def test_norms(self):
        rows = self.race("norms", "norm func=layer shape=64x777", "--check-only")
        self.check(rows, 5, subtracts_the_squared_mean="a mean that dwarfs the variance")

    def test_topk(self):
        rows = self.race("leaders", "topk shape=64x777 k=9", "--check-only")
        self.check(rows, 5, takes_nan_for_the_least="with NaN")

    def test_the_input_that_failed_is_dumped(self):
        text = (GALLERY / "extremes.cu").read_text()
        self.write("zero.cu", re.sub(r"FLAW = .*", "FLAW = 4", text, count=1))
        problem = "reduce func=max shape=8x4099 axes=1"
        self.gpu("run", problem, "--kernel zero.cu --budget 0.1 -g")
        data = next(self.folder.glob("kernrank-debug/**/src.npy")).read_bytes()[-4 * 8 * 4099 :]
        self.assertLess(max(struct.unpack(f"{8 * 4099}f", data)), 0)

    def test_a_kernel_that_assumes_is_exported_only_when_asked(self):
        text = (SOURCE / "profiles/kernels/row_sum.cu").read_text()
        self.write("mine.cu", text.replace("//kr op reduce", "//kr op reduce\n//kr trait finite"))
        self.gpu("run reduce shape=512x512 axes=1 --kernel mine.cu --providers mine -o s")
        self.refuses("export s", "--assume finite", program=KERNRANK)
        self.assertIn("mine:", self.kernrank("export s --assume finite", program=KERNRANK).stdout)

    def test_parameters_that_are_not_the_contract_s_are_named(self):
        cases = {
            "const float *src, float *dst, int n": "parameter 3 of k is not a pointer",
            "float *, float *, int *, void *, void *, void *": "parameter 6 of k is one too many",
            "const float *src": "no launch has a parameter for the output dst",
        }
        for parameters, reason in cases.items():
            head = ("//kr op reduce", "//kr launch k grid(1) block(1)")
            self.write("k.cu", *head, f'extern "C" __global__ void k({parameters}) {{}}')
            rows = self.gpu("run reduce shape=64 --kernel k.cu --providers k,general --budget 0.1")
            self.assertIn(reason, rows[-1]["reason"])
            self.assertIn("(src, dst, indices, workspace, counters)", rows[-1]["reason"])


if __name__ == "__main__":
    main()
