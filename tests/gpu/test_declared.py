"""Operations from files on a GPU: the examples, their values, and flawed references."""

import array
import math
import shutil

from gpu import OnGpu, main
from harness import KERNRANK, SOURCE
from operation_files import copy_examples, copy_walk_through, edit

FILES = "--kernel swiglu.cu --kernel swiglu_wide.cu"
ODD = "swiglu tokens=37 hidden=1000"


class Declared(OnGpu):
    def setUp(self):
        super().setUp()
        copy_examples(self)

    def assert_ranked(self, rows, providers):
        """A budget of under a second does not wait for the floor's kernel to compile."""
        self.assertEqual({row["status"] for row in rows}, {"ok"}, rows)
        self.assertEqual({row["candidate"].split(":")[0] for row in rows}, providers)
        self.assertTrue(all(row["floor_us"] > 0 for row in rows))

    def floats(self, name, count):
        return array.array("f", self.read(f"d/{name}.npy")[-4 * count :])

    def test_the_examples_rank(self):
        rows = self.gpu("run", FILES, ODD, "dtype=bf16,f16,f32 -r 0")
        self.assert_ranked(rows, {"swiglu", "swiglu_wide"})
        problem = "rotary tokens=19 heads=3 channels=66 dtype=bf16,f32 pairs=halves,adjacent"
        self.assert_ranked(self.gpu("run --kernel rotary.cu", problem), {"rotary"})

    def test_the_walk_through(self):
        for command in copy_walk_through(self):
            self.assertNotIn(" wrong ", self.kernrank(command, program=KERNRANK).stdout)
        self.assertIn(b"wide:width=", self.read("tuned.h"))

    def test_indices_optional_tensors_and_listed_arguments(self):
        shutil.copy(SOURCE / "tests/fuzz/seeds/operation", self.folder / "lookup.cu")
        problem = "lookup tokens=301 dtype=bf16,f64 summed=yes,no shifted=yes,no"
        self.assert_ranked(self.gpu("run --kernel lookup.cu", problem), {"lookup"})

    def test_narrow_outputs_and_a_table_that_is_partly_read(self):
        shutil.copy(SOURCE / "tests/gpu/gathered.cu", self.folder)
        rows = self.gpu("run --kernel gathered.cu gathered narrow=e4m3,e5m2,i8,u8")
        self.assertEqual([(row["status"], row["floor_us"]) for row in rows], [("ok", None)] * 4)

    def test_the_values_are_those_of_the_formula(self):
        self.gpu("run", FILES, ODD, "dtype=f32 --budget 0.3 --dump d")
        for gate, up, dst in zip(*(self.floats(name, 37000) for name in ("gate", "up", "dst"))):
            self.assertAlmostEqual(dst, gate / (1 + math.exp(-gate)) * up, delta=2e-5)

    def test_what_new_writes_is_right_and_a_wrong_kernel_is_caught(self):
        self.kernrank("new --kernel swiglu.cu swiglu -o mine.cu", program=KERNRANK)
        run = f"run --kernel swiglu.cu --kernel mine.cu {ODD}"
        self.assert_ranked(self.gpu(run), {"swiglu", "mine"})
        edit(self, "mine.cu", "x / (1 + exp(-x))", "x * exp(x) / (1 + exp(x))")
        (wrong,) = (row for row in self.gpu(run, status=(0, 1)) if row["status"] != "ok")
        self.assertRegex(wrong["reason"], r"^with .*: dst\[.* is -?nan")

    def test_a_flawed_reference_ranks_nothing(self):
        for old, new, reason in [
            ("KR_HIDDEN)\n", "KR_HIDDEN - 1)\n", "did not write dst[36, 999]"),
            ("kr_dst_t", "kr_up_t", "kr_dst_t, which is double"),
            ("dst[at] =", "dst[at + (1LL << 40)] =", "the reference kernel crashed"),
            ("exp(-x)", "oops", '"oops" is undefined'),
        ]:
            with self.subTest(reason):
                copy_examples(self)
                edit(self, "swiglu.cu", old, new)
                result = self.kernrank("run --device 0", FILES, ODD, program=KERNRANK, status=2)
                self.assertIn(reason, result.stdout + result.stderr)

    def test_a_range_is_ranked_and_exported(self):
        self.gpu("run", FILES, "swiglu tokens=1,300 hidden=4096 --ranges --budget 0.5 -o r")
        (served,) = self.json("dispatch r --query tokens=277", program=KERNRANK)
        self.assertRegex(served["candidate"], r"^swiglu_wide:.*tokens=\.\.")
        self.assertIn("tuned_swiglu(", self.kernrank("export r", program=KERNRANK).stdout)


if __name__ == "__main__":
    main()
