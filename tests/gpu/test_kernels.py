"""kernrank's own kernels: conformance, memory safety, and conditions that seldom arise."""

import itertools
import shutil
import struct
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

import harness
from exports import gemm_kernel
from gpu import OnGpu, main, needs_hopper
from harness import KERNRANK, SOURCE

SANITIZER = shutil.which("compute-sanitizer")
SANITIZERS_AT_ONCE = 6
SANITIZED = (
    "reduce func=sum,argmax shape=3x70001 axes=1 dtype=f16",
    "reduce func=norm2 shape=3001x67 axes=0,1 dtype=f32",
    "reduce func=max shape=5000x33 axes=1 dtype=bf16",
    "prelu dir=fwd,bwd shape=5x20x7x7 layout=nchw,nhwc dtype=f16",
    "softmax shape=70x197 dtype=f16",
    "norm func=layer dir=fwd,bwd shape=9x20001 dtype=bf16 residual=yes",
    "topk shape=3x197,20001 k=6,150 dtype=f16",
    "topk shape=3x2051 k=700 dtype=f32",
    "gemm m=203 n=3,21 k=1032 ta=t types=bf16",
    "gemm m=50 n=37 k=8200 ta=t types=bf16 epilogue=bias",
    "gemm m=77 n=20 k=520 types=f32 beta=1",
    # For wgmma and bf16x6: unaligned operands, persistent blocks, and a k that a cluster splits.
    "gemm m=131 n=77 k=203 tb=t align=2 types=f16",
    "gemm m=35 n=21 k=903 ta=t batch=140 types=bf16",
    "gemm m=72 n=72 k=72 ldc=72,74 batch=280 types=bf16",
    "gemm m=136 n=75 k=2056 ta=t types=bf16 beta=1",
    "gemm m=140 n=76 k=1028 ta=t types=f32 epilogue=bias",
    "gemm m=19 n=13 k=11 batch=37 types=f16 beta=1",
    "gemm m=200 n=5,77 k=1040 ta=t types=e4m3 scaling=row,block epilogue=bias",
    "grouped m=200 n=77 k=272 groups=5 sizes=0+1+70+6+0 types=bf16,e4m3",
    "grouped m=72 n=300 k=144 groups=200 sizes=zipf types=f16",
)
LINGERING = """//kr op reduce
//kr launch first grid(1) block(32)
//kr launch linger grid(1) block(96)
extern "C" __global__ void first(const float *src, float *dst) { dst[0] = src[0]; }
extern "C" __global__ void linger() {
    for (long long start = clock64(); clock64() - start < 1000000;)
        continue;
}"""
REVERSED = "#define blockIdx (uint3{WORKERS + COLLECTORS - 1 - ::blockIdx.x, 0, 0})\n"


def npy(code, shape, values):
    header = f"{{'descr': '<f{struct.calcsize(code)}', 'fortran_order': False, 'shape': {shape}}}"
    data = struct.pack(f"<{len(values)}{code}", *values)
    return b"\x93NUMPY\x01\x00\x76\x00" + header.ljust(117).encode() + b"\n" + data


class Kernels(OnGpu):
    def setUp(self):
        super().setUp()
        self.addCleanup(setattr, harness, "PATIENCE_S", harness.PATIENCE_S)
        harness.PATIENCE_S = 550

    def assert_all_ok(self, rows):
        self.assertIn("ok", [row["status"] for row in rows])
        self.assertEqual([row for row in rows if row["status"] not in ("ok", "unsupported")], [])

    def preload(self, macro):
        shim = self.folder / "shim.so"
        options = f"-D{macro} -shared -cudart shared -Xcompiler -fPIC".split()
        source = SOURCE / "tests/gpu/runtime_shim.cu"
        subprocess.run(["nvcc", *options, source, "-o", shim], check=True)
        self.environment["LD_PRELOAD"] = str(shim)

    def test_selftest(self):
        printed = self.kernrank("selftest --device 0", program=KERNRANK).stdout
        print(printed)
        self.assertRegex(printed, r"\n[1-9]\d* passed, 0 failed")

    def sanitize(self, tool, problem, chosen, log):
        """Says at once how the run ended, so that one that hangs stands out."""
        # kernrank finds a kernel's last parameter by asking for one more.
        options = f"--tool {tool} --error-exitcode 9 --report-api-errors no --log-file {log}"
        options += " --kernel-name-exclude kns=kr_ --target-processes all"
        run = f"run {problem} --device 0 {chosen} --check-only"
        flags = "--timer events --budget 0.1 --deadline 100 --format json -r 0 --guard 0"
        process = self.start(options, (KERNRANK,), run, flags, program=SANITIZER)
        printed = self.finish(process, (0, 9))
        print(f"{tool}, {problem}: exit status {printed.returncode}", flush=True)
        return printed, self.read(log).decode()

    def assert_sanitizers_find_nothing(self, problems, chosen):
        cases = itertools.product(("memcheck", "synccheck", "racecheck"), problems)
        with ThreadPoolExecutor(SANITIZERS_AT_ONCE) as pool:
            runs = {
                case: pool.submit(self.sanitize, *case, chosen, f"{number}.log")
                for number, case in enumerate(cases)
            }
        for case, run in runs.items():
            with self.subTest(case):
                printed, log = run.result()
                self.assertEqual(printed.returncode, 0, log[:3000])
                self.assertRegex(log, "SUMMARY: 0 (errors|hazards)")
                self.assert_all_ok(harness.objects(printed.stdout))

    @unittest.skipUnless(SANITIZER, "compute-sanitizer is not installed")
    def test_compute_sanitizer_finds_nothing(self):
        self.assert_sanitizers_find_nothing(SANITIZED, "--providers kernels")

    @needs_hopper
    @unittest.skipUnless(SANITIZER, "compute-sanitizer is not installed")
    def test_compute_sanitizer_finds_nothing_where_plain_loads_read_a_ring(self):
        """Without a split of k, so that each stage is filled several times."""
        for types, name, rows in ("f32", "bf16x6", 128), ("tf32", "wgmma", 64):
            chosen = f"--providers {name} --candidate {gemm_kernel(name, rows=rows, columns=24)}"
            self.assert_sanitizers_find_nothing([f"gemm m=36 n=24 k=1000 types={types}"], chosen)

    @needs_hopper
    @unittest.skipUnless(SANITIZER, "compute-sanitizer is not installed")
    def test_compute_sanitizer_finds_nothing_where_a_part_of_k_is_longer_than_the_ring(self):
        """The loader then waits for the consumers, so they must not wait for it."""
        name = gemm_kernel("wgmma", rows=64, columns=8, split=2)
        problem = "gemm m=64 n=8 k=2051,2056 ta=t types=bf16 epilogue=bias"
        self.assert_sanitizers_find_nothing([problem], f"--providers wgmma --candidate {name}")

    @needs_hopper
    @unittest.skipUnless(SANITIZER, "compute-sanitizer is not installed")
    def test_compute_sanitizer_finds_nothing_where_block_scales_pass_through_a_ring(self):
        """Those of 276 tokens go in bulk copies, and those of 277 mostly one by one."""
        name = gemm_kernel("wgmma", flip=1, rows=256, columns=128)
        problem = "gemm m=256 n=276,277 k=1024 ta=t types=e4m3 scaling=block"
        self.assert_sanitizers_find_nothing([problem], f"--providers wgmma --candidate {name}")
        experts = "grouped m=64 n=20 k=2048 groups=2 types=e4m3"
        name = "wgmma_grouped:rows=64,columns=16,band=4,mixes=1,resident=1"
        self.assert_sanitizers_find_nothing([experts], f"--providers kernels --candidate {name}")

    @unittest.skipUnless(SANITIZER, "compute-sanitizer is not installed")
    def test_compute_sanitizer_sees_into_the_device_process(self):
        flawed = ("--kernel", str(SOURCE / "tests/gpu/flawed.cu"))
        run = "run reduce shape=256x512 axes=1 --device 0 --check-only --timer events"
        flags = "--candidate flawed:flaw=6 --deadline 100"
        options = "--target-processes all --report-api-errors no"
        process = self.start(options, (KERNRANK,), run, flawed, flags, program=SANITIZER)
        printed = self.finish(process, (0, 1, 255))
        self.assertIn("Invalid __global__ write", printed.stdout + printed.stderr)

    def test_a_short_budget_races_more_than_the_plain_kernel(self):
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "empty")
        rows = self.gpu("run softmax shape=1187x1048 dir=bwd --budget 0.2 -r 0")
        self.assertIn("held", {row["candidate"].split(":")[0] for row in rows})

    def test_norm2_is_right_wherever_it_fits(self):
        cases = [("f64", 5e199), ("f64", 5e-201), ("f32", 5e19), ("f32", 5e-31), ("f32", 1e38)]
        for dtype, value in cases:
            with self.subTest(value):
                code = "d" if dtype == "f64" else "f"
                (self.temporary / "src.npy").write_bytes(npy(code, (4,), [value] * 4))
                problem = f"reduce func=norm2 shape=4 dtype={dtype}"
                flags = "--load tmp --dump out --budget 0.2 --providers kernels -r 0"
                self.assert_all_ok(self.gpu("run", problem, flags))
                (norm,) = struct.unpack(code, self.read("out/dst.npy")[-struct.calcsize(code) :])
                self.assertAlmostEqual(norm / value, 2, places=6)

    def test_split_reductions_end_when_blocks_start_in_reverse(self):
        """The first configuration of each file has more collectors than fit on a GPU at once, or
        workers that take far longer to start than a collector waits."""
        include = '#include "operations/shared/kernels/mailbox.cuh"'
        cases = {"rows": "shape=2x100000000 axes=1", "columns": "shape=200000x1000 axes=0"}
        for name, shape in cases.items():
            text = (SOURCE / f"src/operations/shared/kernels/{name}.cu").read_text()
            text = text.replace(include, f"//kr require COLLECTORS && WAVES > 4\n{REVERSED}{include}")
            self.write("reversed.cu", text)
            flags = "--kernel reversed.cu --providers reversed --budget 0.1 -r 0"
            rows = self.gpu("run reduce func=sum,argmax", shape, flags)
            self.assert_all_ok(rows)
            self.assertEqual([row["traits"] for row in rows if row["traits"]], [])

    def test_a_gpu_newer_than_nvrtc_is_ranked_through_ptx(self):
        self.preload("NEWER_GPU")
        profile = self.write("p", "reduce shape=64x100000 axes=1", "gemm m=512 n=4 k=512 types=f16")
        rows = self.gpu("run", profile, "--budget 0.3 --providers kernels -r 0 -o s")
        self.assertEqual(self.records("s", "conditions")[0]["device"]["arch"] % 10, 8)
        self.assert_all_ok(rows)
        self.assertIn("rows", {row["candidate"].split(":")[0] for row in rows})

    def test_work_left_on_another_stream_counts(self):
        """It is a million cycles, which no GPU gets through in 200 us."""
        self.preload("SIDE_STREAM")
        self.write("linger.cu", LINGERING)
        for timer in ("auto", "events"):
            flags = f"--kernel linger.cu --providers linger --budget 0.1 --timer {timer}"
            (row,) = self.gpu("run reduce shape=1", flags)
            self.assertGreater(row["time_us"], 200, timer)


if __name__ == "__main__":
    main()
