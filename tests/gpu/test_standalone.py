"""Kernels that were not written for kernrank, and those of kernrank new, wherever a recipe runs."""

import importlib.util
import shutil
import sys
import unittest
from pathlib import Path

from exports import CUDA, LINK, NVCC, call
from gpu import OnGpu, main, needs_hopper
from harness import KERNRANK, SOURCE
from test_tensor_maps import PACKAGE, PRODUCTS

GEMV = "gemm m=1001 n=1 k=520 ta=t types=bf16"
LEAKY = "prelu dir=fwd shape=7x1001 weights=1x1"
STARTED = [
    "gemm m=33 n=20 k=65 ta=n,t types=bf16,f32,f64 beta=0,2",
    "gemm m=64 n=32 k=64 ta=t types=f16 order=row batch=3",
    "gemm m=64 n=32 k=64 ta=t types=i8,e4m3",
    "gemm m=64 n=32 k=64 epilogue=bias,bias+relu,bias+gelu,prelu",
    "gemm m=9 n=8 k=7 ta=n,c types=c32,c64 beta=1",
    "reduce shape=7x300x5 axes=1 func=sum,prod,mean,norm1,norm2 dtype=bf16,f64",
    "reduce shape=7x3000 axes=1 func=min,max,amax,argmax,argmin dtype=f16,i8",
    "prelu dir=fwd,bwd shape=4x20x6x6 layout=nchw,nhwc dtype=bf16",
    "softmax shape=7x3001 log=no,yes dir=fwd,bwd dtype=bf16,f32",
    "norm shape=7x3001 func=rms,layer dir=fwd,bwd residual=no,yes dtype=bf16,f32",
    "topk shape=7x3001 k=1,50 dtype=f16,f32",
]


@unittest.skipUnless(NVCC, "there is no nvcc")
class Standalone(OnGpu):
    def setUp(self):
        super().setUp()
        shutil.copytree(SOURCE / "tests/gpu/standalone", self.folder, dirs_exist_ok=True)

    def rows(self, path, *arguments, status=0):
        name = Path(path).stem
        flags = f"--kernel {path} --providers {name} --advice no -r 0"
        rows = self.gpu("run", *arguments, flags, status=status)
        return [row for row in rows if row["candidate"].startswith(f"{name}:")]

    def assert_ok(self, rows, count):
        self.assertEqual([row["status"] for row in rows], ["ok"] * count, rows)

    def reason(self, path, problem):
        return self.rows(path, problem, "--check-only", status=(1, 255))[0]["reason"]

    def edit(self, name, old, new):
        self.assertIn(old, self.read(name).decode())
        self.write(name, self.read(name).decode().replace(old, new))

    def test_an_untouched_file_races_and_is_replayed(self):
        self.assert_ok(self.rows("gemv.cu", GEMV, "--budget 0.5 -o r"), 3)
        replayed = self.gpu("replay r --kernel gemv.cu --budget 0.3")
        self.assertIn("gemv:rows=", str(replayed))

    def test_a_cubin_and_ptx_race(self):
        arch = self.gpu_arch()
        call(self.folder, NVCC, "-cubin", f"-arch={arch}", "leaky.ptx")
        call(self.folder, NVCC, "-cubin", f"-arch={arch}", "gemv.cu")
        self.edit("gemv.kr", "2, 4, 8", "4")
        for path, problem in ("leaky.ptx", LEAKY), ("leaky.cubin", LEAKY), ("gemv.cubin", GEMV):
            self.assert_ok(self.rows(path, problem, "--budget 0.2"), 1)

    def gpu_arch(self):
        listed = self.kernrank("devices", program=KERNRANK).stdout
        return next(word for word in listed.split() if word.startswith("sm_"))

    def test_mistakes_name_the_directive(self):
        self.edit("leaky.kr", "dst, sizes.elements", "dst")
        self.assertIn("leaky.kr:4: leaky has 4 parameters before", self.reason("leaky.ptx", LEAKY))
        self.edit("leaky.kr", "weights, dst", "weights, dst, null")
        self.assertIn("argument 4 of leaky is a pointer", self.reason("leaky.ptx", LEAKY))
        self.edit("leaky.ptx", "bar.sync 0", "bar.sink 0")
        self.assertIn("sink", self.reason("leaky.ptx", LEAKY))
        self.edit("gemv.cu", "__global__", "__device__")
        self.assertIn("gemv.kr:4: gemv is not a __global__", self.reason("gemv.cu", GEMV))

    @needs_hopper
    def test_a_tensor_map_can_be_an_argument(self):
        shutil.copy(SOURCE / "tests/gpu/mapped.cu", self.folder)
        self.edit("mapped.cu", "cluster(2, 2)", "cluster(2, 2) args(B_TILES, d, A_TILES)")
        self.edit("mapped.cu", "//kr varies m, n, k, batch, steps", "")
        text = self.read("mapped.cu").decode()
        usual = text[text.index('extern "C"') : text.index("    __shared__ __align__")]
        by_value = "const __grid_constant__ kr_tensor_map"
        own = f"__global__ void mapped({by_value} b_map, float *d, {by_value} a_map) {{kr_sizes sizes;"
        text = text.replace(usual, own).replace("maps.a_tiles", "a_map")
        self.write("mapped.cu", text.replace("maps.b_tiles", "b_map"))
        self.assert_ok(self.rows("mapped.cu", "gemm m=72 n=37 k=100 ta=t --check-only"), 2)

    def test_a_range_serves_an_export_an_application_and_python(self):
        winner = "linear:warps=4"
        sweep = f"gemm m=72 n=2,48 k=100 ta=t --ranges --total-budget 3 --pin {winner}:n=..48"
        own = "--kernel linear.cu --providers linear --advice no --device 0 -o r"
        self.kernrank("run", sweep, own, program=KERNRANK)
        with self.subTest("export"):
            self.kernrank("export r -o tuned.h", program=KERNRANK)
            call(self.folder, "cc", *CUDA, "-DTUNED_KERNELS", "-x", "c", "-c", "tuned.h")
            program = ["-I.", "-x", "c++", SOURCE / "tests/gpu/mapped_program.cu", "-x", "none"]
            libraries = [*LINK, "-lcublasLt", "-lcudart", "-pthread"]
            call(self.folder, "c++", "-std=c++17", *CUDA, *program, "tuned.o", *libraries)
            served = call(self.folder, "./a.out").splitlines()
            self.assertEqual([winner in line for line in served], [True] * 9, served)
        if not importlib.util.find_spec("torch"):
            self.skipTest("apply and the package need PyTorch")
        self.environment["KERNRANK_LIBRARY"] = str(Path(KERNRANK).with_name("libkernrank.so.0"))
        text = PACKAGE.replace("mapped:", "linear:") + PRODUCTS
        package = self.start(("-Bc", text), program=sys.executable)
        with self.subTest("apply"):
            program = sys.executable, "-c", "multiply = lambda x, w: x @ w.T" + PRODUCTS
            report = self.kernrank("apply r --report --check --", program, program=KERNRANK).stderr
            self.assertRegex(report, r"calls: 5 replaced, 1 passed through")  # to be checked
        with self.subTest("python"):
            self.finish(package)

    def test_what_new_writes_is_right(self):
        """Each distinct file runs on all the problems that it is written for."""
        problems = {}
        known = self.kernrank("complete -- new", ("",), program=KERNRANK).stdout.split()
        lines = [line for line in STARTED if line.split()[0] in known]
        listed = self.kernrank("list", self.write("p", *lines), program=KERNRANK).stdout
        for problem in listed.splitlines():
            text = self.kernrank("new", problem, program=KERNRANK).stdout
            problems.setdefault(text.partition("\n\n")[2], []).append(problem)
        started = []
        for number, (text, lines) in enumerate(problems.items()):
            self.write(f"new{number}.cu", text)
            flags = f"--kernel new{number}.cu --providers new{number} --check-only --device 0 -r 0"
            profile = self.write(f"p{number}", *lines)
            started.append(self.start("run", profile, flags, "--format csv", program=KERNRANK))
        for number, (process, lines) in enumerate(zip(started, problems.values())):
            with self.subTest(lines[0]):
                rows = [r for r in self.finish(process).stdout.splitlines() if f"new{number}:" in r]
                self.assertGreaterEqual(len(rows), len(lines))
                self.assertEqual([row for row in rows if ",ok," not in row], [])


if __name__ == "__main__":
    main()
