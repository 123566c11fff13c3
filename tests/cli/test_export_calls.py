"""What an exported header asks of CUDA and cuBLASLt, which pretend_cuda.inc stands in for."""

import re
import struct
import unittest

from exports import CUDA, STRICT, call, lt, results, row
from harness import KERNRANK
from pretend_calls import LAUNCH, PretendCalls, main, took

SKINNY = "skinny:warps=8,rows=1,unroll=2,split=1"
SWEEP = "gemm m=4096 k=4096 ta=t types=bf16 n="
RANKINGS = {
    f"{SWEEP}1": [row(SKINNY), lt(1, 12)],
    f"{SWEEP}4": [row(SKINNY), lt(4, 12)],
    f"{SWEEP}64": [row("cublas:default"), lt(64, 12)],
    "gemm m=8 n=48 k=32 ta=t types=f16 order=row epilogue=bias+relu batch=3": [lt(8)],
    "gemm m=16 n=48 k=32 ta=t types=f16 order=row epilogue=bias+relu batch=3": [lt(16)],
    "gemm m=64 n=64 k=64 ta=t types=bf16 epilogue=prelu": [lt(5, epilogue_apart=True)],
    "gemm m=64 n=64 k=64 ta=t types=e4m3 scale_a=0.5": [lt(6)],
    "gemm m=64 n=64 k=64 ta=t types=e4m3 scaling=row accumulate=fast": [lt(9)],
    "gemm m=64 n=64 k=64 ta=t types=e4m3 scaling=block": [lt(10)],
    "gemm m=1001 n=64 k=768 ta=t types=bf16": [
        lt(7, provider="realign:rows=1008,columns=64,", workspace_bytes=2 << 20)
    ],
    "reduce shape=256x512 axes=1": [row("general:default")],
    "reduce shape=1024x512 axes=1": [row("general:default")],
}
HAS_NVRTC = "NVRTC" in call(".", KERNRANK, "--version")


class Calls(PretendCalls):
    def test_each_call_takes_the_best_way_that_is_valid(self):
        def half(value):
            return f"{struct.unpack('<H', struct.pack('<e', value))[0]:x}"

        operands = "1000000 2000000 3000000 0 0 10000000 20000100"
        by_rows = "m=12 n=48 k=32 types=2 order=0 epilogue=5 batch=3"
        fp8, scales = "m=64 n=64 k=64 types=15", "[^;]* 6000000 7000000"
        cases = {
            f"{fp8} scaling=1 fast=1": f"matmul algo=9 {scales} 3 3 1; exact",
            f"{fp8} scaling=1": f"matmul algo=999 {scales} 3 3 0; heuristic",
            f"{fp8} scaling=2": f"matmul algo=10 {scales} 5 4 0; exact",
            f"{fp8} scaling=2 order=0": "matmul algo=999 [^;]* 7000000 6000000 5 4 0; heuristic",
            f"{fp8} scaling=2 batch=2": "miss: cuBLASLt has no algorithm",
            f"{fp8} scaling=2 offset=4": "miss: the scales are not aligned",
            "n=4": f"launch block=256 attributes=0 {operands}; exact: {SKINNY}",
            "n=64": "matmul algo=64 alpha=3f800000 epilogue=1 1000000:4096:4096:4096:0 "
            "2000000:4096:64:4096:0 3000000:4096:64:4096:0; exact: cublaslt:algo=64",
            # A kernel serves its own problem alone.
            "n=2": took(4, "nearest: these sizes were not ranked"),
            "n=5": took(64, "nearest"),
            "n=500": took(64, "nearest"),
            "n=4 lda=4104": took(4, "nearest: .*leading dimensions"),
            "n=4 alpha=2": took(4, "nearest: .*alpha"),
            "n=4 offset=16": took(4, "nearest: .*aligned"),
            "n=4 load_error=98": took(4, "nearest: a CUDA error"),
            "n=4 m=4088": took(999, "heuristic: no table"),
            "n=4 batch=2": took(999, "heuristic: no table"),
            "n=4 gpu=100": took(999, "heuristic: .*another kind of GPU"),
            "n=4 sms=144": took(999, "heuristic: .*another kind of GPU"),
            "n=4 version=130200": LAUNCH + "exact",
            "n=64 version=130200": took(999, "heuristic: .*another version"),
            "n=64 offset=2": took(999, "heuristic: .*aligned"),
            "n=64 lda=4097": took(999, "heuristic: .*aligned"),
            "n=9 refuses=15": took(999, "heuristic: .*does not take"),
            "n=9 needs=512 workspace=256": took(999, "heuristic: .*more workspace"),
            "n=9 breaks=64": took(64, took(999, "heuristic: .*did not launch")),
            "n=9 refuses=15 breaks=999": took(999, "failed"),
            "n=9 refuses=15 heuristics=0": "miss: cuBLASLt has no algorithm",
            "n=4 launch_error=1": LAUNCH + "failed: a CUDA error",
            "n=0": "miss: a size",
            "n=4 lda=5": "miss: a size",
            by_rows: "matmul algo=999 alpha=3f800000 epilogue=6 2000000:48:32:48:1536 "
            "1000000:12:32:12:384 3000000:48:12:48:576; heuristic: .*aligned",
            by_rows.replace("m=12", "m=16"): took(16, "exact"),
            by_rows.replace("m=12", "m=24"): took(16, "nearest"),
            "m=64 n=64 k=64 epilogue=3": took(5, "launch .* 0 5000000 [^;]*; exact"),
            "m=64 n=63 k=64 epilogue=3": "miss: no table",
            "m=64 n=64 k=64 types=15 scale_a=0.5": "matmul algo=6 alpha=3f000000 [^;]*; exact",
            "m=1001 n=64 k=768": f"({LAUNCH})+matmul algo=7 [^;]* 10000000:[^;]*; {LAUNCH}exact",
            "m=1001 n=64 k=768 workspace=256": took(999, "heuristic: .*more workspace"),
            "shape=256": f"launch [^;]* 1000000 2000000 0 10000000 20000100; ({LAUNCH})*exact",
            "shape=257": "miss: no such problem",
            "shape=256 offset=4": "miss: .*aligned",
            "shape=256 gpu=100": "miss: .*another kind of GPU",
        }
        for alpha in (1, -0.1, 6e-8, 2049, 2051, 65504):
            cases[f"n=8 types=0 alpha={alpha}"] = f"matmul algo=999 alpha={half(alpha)} "
        self.check(results(RANKINGS), cases)

    def test_softmax_norms_topk_and_groups_put_each_tensor_in_its_place(self):
        norm = "norm func=layer residual=yes"
        operands = {
            "softmax": "1 2 0 0",
            "softmax dir=bwd": "0 1 2 3",
            norm: "1 2 3 4 0 5 6 0 0 0",
            f"{norm} dir=bwd": "1 2 0 3 4 0 0 5 6 7",
            "topk k=3": "1 2 3",
            "grouped m=8 n=8 k=512 groups=2 sizes=1+7 types=e4m3": "1 2 3 4 5 6",
        }
        problems = [line + " shape=8x512" * (" n=" not in line) for line in operands]
        rankings = {problem: [row("general:default")] for problem in problems}
        rankings[problems[-1]].append(row("cublas:loop", 5))
        lines = results(rankings | RANKINGS)
        cases = {}
        for kind, places in enumerate(operands.values()):
            words = re.sub("[1-9]", r"\g<0>000000", places)
            line = f"shape=8 kind={kind} words={len(places.split())} entry="
            cases[f"{line}{kind + 1}"] = rf"(launch block=\d+ attributes=0 {words}; )+exact"
            cases[f"{line}{(kind + 1) % len(operands) + 1}"] = "miss: no such problem"
        self.check(lines, cases, defines=["-DROW_KINDS"])

    def test_a_program_without_the_kernels_and_a_table_that_ends(self):
        cases = {
            "n=4": "matmul algo=4 .*nearest: .*not linked",
            "shape=256": "miss: .*not linked",
            "n=65": "matmul algo=999 .*heuristic: .*past the table's last key",
        }
        self.check(results(RANKINGS), cases, "--past-end miss", with_kernels=False)

    def export_binaries(self, rankings, **device):
        self.write("r", *results(rankings, **device))
        return self.kernrank("export r --binaries --force -o tuned.h", program=KERNRANK).stderr

    @unittest.skipUnless(HAS_NVRTC, "kernrank was built without CUDA")
    def test_binaries_need_no_nvcc_and_are_loaded_once(self):
        some = {key: RANKINGS[key] for key in (f"{SWEEP}4", "reduce shape=256x512 axes=1")}
        self.assertIn("ranked with NVRTC 11.0", self.export_binaries(some, nvrtc="11.0"))
        today = re.search(r"NVRTC (\S+)", self.kernrank("--version", program=KERNRANK).stdout)[1]
        self.assertEqual(self.export_binaries(some, nvrtc=today), "")
        cases = {
            "n=4 no_image=1": "matmul algo=4 .*nearest: a CUDA error",
            "n=4": "load; load; launch [^;]* skinny; exact",
            "shape=256": r"(launch [^;]* \w*general\w*; )+exact",
        }
        for compiler in (["cc", "-std=c11", "-x", "c"], ["c++", "-std=c++17", "-x", "c++"]):
            call(self.folder, *compiler, *STRICT, *CUDA, "-O2", "-DTUNED_KERNELS", "-c", "tuned.h")
            self.check_program(cases, "tuned.o")


if __name__ == "__main__":
    main()
