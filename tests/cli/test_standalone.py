"""Kernels that were not written for kernrank, as far as they go without a GPU: export compiles the
file of a made-up row. Also kernrank new, and the time of a long compilation."""

import json
import shutil
import time
import unittest

from exports import CUDA, NVCC, NVCC_STRICT, STRICT, call, results, row
from harness import DEFAULT, KERNRANK, SOURCE, TINY, ProgramTest, wait_until
from packed_results import as_version_1

GEMV = "gemm m=100 n=1 k=52 ta=t types=bf16"
LINEAR = "gemm m=72 n=2 k=100 ta=t"
KERNELS = ["-DTUNED_KERNELS", "-c", "tuned.h"]
HAS_COMPILERS = NVCC and "NVRTC" in call(".", KERNRANK, "--version")


@unittest.skipUnless(HAS_COMPILERS, "it needs a build with CUDA, and nvcc")
class Compiling(ProgramTest):
    def setUp(self):
        super().setUp()
        self.own = self.folder / "my $kernels"
        shutil.copytree(SOURCE / "tests/gpu/standalone", self.own)

    def row(self, name, config):
        """The scripted device's rows pass for those of the file, which gives the checksum."""
        path = str(self.own / name)
        self.kernrank("run gemm m=4 n=4 k=4 --budget 0.01 -o digest --force", ("--kernel", path))
        rows = map(json.loads, as_version_1(self.read("digest").decode()))
        digest = next(each["kernel_digest"] for each in rows if "kernel_digest" in each)
        return [row(f"{name.split('.')[0]}:{config}", kernel_path=path, kernel_digest=digest)]

    def export(self, rankings, **how):
        self.write("r", *results(rankings))
        return self.kernrank("export r -o tuned.h --force", program=KERNRANK, **how)

    def edit(self, name, old, new):
        text = (self.own / name).read_text()
        self.assertIn(old, text)
        (self.own / name).write_text(text.replace(old, new))

    def test_they_are_exported_as_binaries_beside_other_kernels(self):
        rankings = {
            LINEAR: self.row("linear.cu", "warps=8"),
            GEMV: self.row("gemv.cu", "rows=2"),
            "prelu dir=fwd shape=7x100 weights=1x1": self.row("leaky.ptx", "default"),
        }
        self.export(rankings)
        for symbol in b'"_ZN6layers6linearIfLi8E', b'"_Z4gemvPK13__nv_bfloat16', b'"leaky"':
            self.assertIn(symbol, self.read("tuned.h"))
        call(self.folder, "cc", "-std=c11", *STRICT, *CUDA, "-x", "c", *KERNELS)
        self.assertEqual(list(self.temporary.iterdir()), [])
        self.export({**rankings, "reduce shape=9x512 axes=1": [row("general:default")]})
        call(self.folder, *NVCC_STRICT, "-arch=sm_90", "-x", "cu", *KERNELS)
        self.edit("headers/warp_sum.cuh", "return value", "return oops")
        self.assertIn("has changed", self.export(rankings, status=(1, 2)).stderr)
        said = self.export({LINEAR: self.row("linear.cu", "warps=8")}, status=2).stderr
        self.assertIn('my $kernels/headers/warp_sum.cuh:13: error: identifier "oops"', said)
        shutil.rmtree(self.own / "headers")
        self.assertIn("an include folder is missing", self.export(rankings, status=(1, 2)).stderr)

    def test_the_compiler_names_the_directive_and_the_argument(self):
        (self.own / "rows.h").write_text("#define EXTRA 3\n")
        self.edit("gemv.cu", "#define ROWS", '#include "rows.h"\n#define ROWS')
        self.edit("gemv.kr", "b, d, KR_M, KR_K)", "4, d, 1.5, 1 << 31)\n//kr let EXTRA = 2")
        more = "".join(f"\n//kr launch gem{x} args(a) grid(1) block(1)" for x in "vm")
        self.edit("gemv.kr", "EXTRA = 2", f"EXTRA = 2{more}")
        problem = GEMV.replace("bf16", "f16")
        said = self.export({problem: self.row("gemv.cu", "rows=2")}, status=2).stderr
        for message in (
            "4: error: argument 1 of gemv, a, holds f16 in this problem, but the parameter points",
            "4: error: argument 2 of gemv, 4, is a whole number, but",
            "4: error: argument 4 of gemv, 1.5, is a float, but",
            "4: error: argument 5 of gemv, 1 << 31, is too large for an int",
            "5: error: the code defines EXTRA again",
            "6: error: gemv has more parameters than the 1 that args() lists",
            '7: error: identifier "gemm" is undefined',
        ):
            self.assertIn(f"gemv.kr:{message}", said)
        self.assertNotIn("kr_", said)

    def test_nvcc_ends_with_kernrank_and_leaves_nothing(self):
        self.write("r", *results({LINEAR: self.row("linear.cu", "warps=4")}))
        process = self.start("export r", program=KERNRANK)
        wait_until(lambda: list(self.temporary.glob("*/log")), "nvcc")
        process.kill()
        wait_until(lambda: not list(self.temporary.iterdir()), "its folder to go")

    def test_the_temporary_folder_does_not_reach_a_shell(self):
        rankings = {LINEAR: self.row("linear.cu", "warps=4")}
        self.environment["TMPDIR"] = str(self.own)
        self.assertIn("set TMPDIR to another", self.export(rankings, status=2).stderr)
        self.assertEqual(list(self.own.glob("kernrank-*")), [])

    def test_what_new_writes_compiles(self):
        problems = ["gemm m=9 n=8 k=7 types=" + types for types in ("bf16", "c32")]
        problems += ["reduce shape=7x30 axes=1 func=" + func for func in ("sum", "argmax")]
        problems += ["prelu shape=4x5x6 dir=" + direction for direction in ("fwd", "bwd")]
        problems += ["softmax shape=4x50 dir=bwd", "norm shape=4x50 func=layer dir=bwd"]
        rankings = {}
        for number, problem in enumerate(problems):
            self.kernrank("new", problem, ("-o", str(self.own / f"new{number}.cu")))
            rankings[problem] = self.row(f"new{number}.cu", "block=256")
        self.export(rankings)
        launches = sum(file.read_text().count("//kr launch") for file in self.own.glob("new*"))
        self.assertEqual(self.read("tuned.h").count(b', "_Z'), launches)


class New(ProgramTest):
    def test_it_describes_the_problem_and_replaces_no_file(self):
        text = self.kernrank("new gemm m=6,9 n=2 k=3 ta=t types=bf16").stdout
        self.assertIn("--kernel mine.cu gemm m=6 n=2 k=3 ", text)
        self.assertRegex(text, r"// +a +input, bf16, 6 x 3, with steps 3, 1\n")
        self.assertRegex(text, r"// +bias +null")
        self.kernrank("new reduce", ("-o", "my sum.cu"))
        self.assertIn(b"--kernel 'my sum.cu' reduce ", self.read("my sum.cu"))
        self.refuses(("new", "gemm", "-o", "my sum.cu"), "--force")
        self.refuses("new", "name a problem")
        self.refuses("new gemn", "did you mean gemm")
        self.refuses(f"new {self.write('p', 'gemm m=1 n=1 k=1')}", "not a file")


class LongCompilation(ProgramTest):
    def test_it_is_not_taken_from_the_budget(self):
        """The scripted rows pass for those of the file, and preparing one stands for compiling."""
        self.script(f"{DEFAULT} delay=4 hold=held", "many 30")
        start_s = time.monotonic()
        run = self.start("run", TINY, "--budget 3 -o r --kernel", self.write("script.cu"))
        held = self.held()
        self.script(DEFAULT)  # for the side measurements
        self.assertIn("script is still compiling", run.stderr.readline())
        held.unlink()
        self.finish(run)
        self.assertLess(self.records("r", "summary")[0]["wall_s"], time.monotonic() - start_s - 3.5)
        self.assertEqual(len(self.json("show r")), 31)


if __name__ == "__main__":
    unittest.main()
