"""Candidates that take sizes at run time, at 1, at ragged sizes, at tile edges and at their
capacity."""

import re
import shutil
import unittest

import harness
from exports import gemm_kernel
from gpu import OnGpu, main, needs_hopper
from harness import KERNRANK, SOURCE

SANITIZER = shutil.which("compute-sanitizer")
EXAMPLES = SOURCE / "profiles/kernels"
CONFIGURATIONS = 3
# Each is the providers, a sweep that ends at the capacity, and the capacity.
PRODUCTS = [
    ("skinny skinny_mma", "gemm m=1001 n=1,3,7,8 k=4096 ta=t types=bf16", "n=..8"),
    ("skinny_mma", "gemm m=1,8,9,17,32 n=1,65,777 k=1032 ta=t types=f16", "m=..32,n=..777,ldc=..32"),
    ("skinny_mma", "gemm m=250 n=1,7,33,48 k=16392 ta=t types=bf16 epilogue=bias", "n=..48"),
    (
        "skinny ffma",
        "gemm m=1,32,301 n=1,13 k=2050 tb=t batch=1,3 beta=1",
        (
            "m=..301,n=..13,lda=..301,ldb=..13,ldc=..301,batch=..3,"
            "stride_a=..617050,stride_b=..26650,stride_c=..3913"
        ),
    ),
    (
        "skinny ffma",
        "gemm m=4,132,512 n=1,5,12 k=4096 epilogue=bias+prelu mask=m+n",
        "m=..512,n=..12,lda=..512,ldc=..512",
    ),
    ("ffma", "gemm m=1,31,64,65,200 n=256 k=1000 order=row", "m=..200"),
    ("tiny_batch", "gemm m=9 n=17 k=11 batch=2,16,33,5001 types=f16 beta=1", "batch=..5001"),
]
# Where k varies it is long enough for any split.
WGMMA_PRODUCTS = [
    ("wgmma", "gemm m=1000 n=1,16,17,129,300 k=2056 ta=t types=bf16 epilogue=bias", "n=..300"),
    (
        "wgmma",
        "gemm m=8,64,72,520 n=100 k=328 tb=t ldb=104 types=f16",
        "m=..520,lda=..520,ldc=..520",
    ),
    ("wgmma", "gemm m=200 n=40 k=456,512,4104 ta=t types=bf16", "k=..4104,lda=..4104,ldb=..4104"),
    ("wgmma", "gemm m=260 n=1,9,129,700 k=772 ldc=261 types=tf32", "n=..700"),
    ("wgmma", "gemm m=37 n=37 k=37 batch=2,133,600 types=bf16 beta=1", "batch=..600"),
]
BF16X6_PRODUCTS = [
    ("bf16x6", "gemm m=260 n=1,8,9,129,300 k=772 ta=t epilogue=bias", "n=..300"),
    ("bf16x6", "gemm m=4,128,132,520 n=100 k=256 tb=t beta=1", "m=..520,lda=..520,ldc=..520"),
    ("bf16x6", "gemm m=132 n=40 k=128,132,160,4100 ta=t", "k=..4100,lda=..4100,ldb=..4100"),
]
# Aligned at the capacity, and to 2, 4 or 8 bytes below it.
ANY_ALIGNMENT = [
    (
        "gemm m=1,66,131,200 n=70 k=1,68,203,256 types=bf16",
        "m=..200,k=..256,lda=..200,ldb=..256,ldc=..200",
    ),
    ("gemm m=88 n=1,67,70,136 k=100 ta=t tb=t types=f16", "n=..136,ldb=..136"),
]
LIBRARY_PRODUCTS = [
    ("realign", "gemm m=5001 n=8,9,100,257,600 k=256 ta=t types=bf16", "n=..600"),
    (
        "realign",
        "gemm m=1,257,1001 n=1,130 k=259 ta=t batch=1,2 types=f16 epilogue=bias",
        (
            "m=..1001,n=..130,ldc=..1001,batch=..2,"
            "stride_a=..259259,stride_b=..33670,stride_c=..130130"
        ),
    ),
    ("realign", "gemm m=256 n=1001 k=1,9,64,333 tb=t types=bf16 beta=1", "k=..333"),
    ("realign", "gemm m=256 n=64 k=11,75,515 types=bf16", "k=..515,ldb=..515"),
    ("cublaslt", "gemm m=512 n=1,33,64 k=256 types=f16 epilogue=prelu mask=m+n", "n=..64"),
]
REDUCTIONS = [
    ("rows general", "reduce func=argmax shape=1,2,7,16x128256 axes=1", "shape0=..16"),
    ("rows ranged_row_sum", "reduce shape=1,31,32,33,2000x1x4096 axes=2", "shape0=..2000"),
    (
        "rows general",
        "reduce func=mean shape=1,3x1,17,100x1001 axes=2 dtype=f16",
        "shape0=..3,shape1=..100,strides0=..100100",
    ),
    ("rows general", "reduce func=mean,argmin shape=1,7,4096,70001,2000000", "shape0=..2000000"),
    (
        "rows general",
        "reduce func=argmax shape=1,9x1,5,1024,30001 axes=1 dtype=bf16",
        "shape0=..9,shape1=..30001,strides0=..30001",
    ),
    ("columns general", "reduce func=mean shape=1,63,64,20001x333 axes=0", "shape0=..20001"),
    ("columns", "reduce func=argmax shape=1,2,17,50001x3 axes=0 dtype=i8", "shape0=..50001"),
    ("columns staged rows", "reduce func=max shape=1,255,256,9001x3 axes=1", "shape0=..9001"),
    (
        "columns general",
        "reduce func=mean shape=1,5x1,37,700x256 axes=1 dtype=f16",
        "shape0=..5,shape1=..700,strides0=..179200",
    ),
    ("staged columns", "reduce shape=1,100,901x7x5 axes=1 dtype=bf16", "shape0=..901"),
    ("flat general", "prelu shape=1,2,33x5x7x7 dtype=f16", "shape0=..33"),
    ("rows general", "prelu dir=bwd shape=1,7,64x6x31x31", "shape0=..64"),
    ("columns", "prelu dir=bwd shape=1,7,64x24x15x15 layout=nhwc", "shape0=..64"),
]
ROW_OPERATIONS = [
    ("held general", "softmax shape=1,33,700x1,7,64,301 dtype=f16", "shape0=..700,shape1=..301"),
    ("held", "softmax shape=1,3x9,50257 log=yes dir=bwd", "shape0=..3,shape1=..50257"),
    ("held general", "norm shape=1,31,2000x1024 dtype=bf16 residual=yes", "shape0=..2000"),
    (
        "held general",
        "norm func=layer dir=bwd shape=1,9000x5,197 dtype=bf16",
        "shape0=..9000,shape1=..197",
    ),
    ("rounds general", "topk shape=1,33,700x8,131 k=8 dtype=bf16", "shape0=..700,shape1=..131"),
    ("bisection", "topk shape=1,5x150,1024,3001 k=150", "shape0=..5,shape1=..3001"),
    ("threshold", "topk shape=1,5x50,4096,70001 k=50", "shape0=..5,shape1=..70001"),
]
# It says that its rows may vary, and takes their number from the macro.
BOASTFUL = """//kr op reduce
//kr varies outputs
//kr launch last_first grid(sizes.outputs) block(1)
extern "C" __global__ void last_first(const float *src, float *dst) {
    unsigned row = KR_OUTPUTS - 1 - blockIdx.x;
    dst[row] = src[row];
}"""


def largest(line):
    return re.sub(r"(?:\d+,)+(\d+)", r"\1", line)


def provider_flags(provider):
    example = EXAMPLES / f"{provider}.cu"
    return ("--providers", provider, *(("--kernel", str(example)) if example.exists() else ()))


class Capacities(OnGpu):
    def setUp(self):
        super().setUp()
        self.addCleanup(setattr, harness, "PATIENCE_S", harness.PATIENCE_S)
        harness.PATIENCE_S = 550

    def names(self, provider, line, capacity):
        """Those of a search at the largest sizes, with the capacity after them."""
        flags = "--check-only --budget 0.1 -r 0"
        rows = self.gpu("run", largest(line), provider_flags(provider), flags)
        # The tallest staggered piece of one n is too tall for some others.
        names = dict.fromkeys(
            re.sub(r"rows=\d+(?=.*stagger)", "rows=2560", row["candidate"])
            for row in rows
            if row["status"] == "ok"
        )
        return [f"{name}:{capacity}" for name in names if not name.endswith("lt:default")]

    def arguments(self, provider, line, names):
        chosen = tuple(word for name in names for word in ("--candidate", name))
        return ("run", *line.split(), *provider_flags(provider), *chosen, "--check-only", "-r", "0")

    def assert_serves(self, rows, names):
        """Some candidate is right at every size, and none is ever wrong."""
        self.assertEqual([row for row in rows if row["status"] not in ("ok", "unsupported")], [])
        refused = {row["candidate"]: row["reason"] for row in rows if row["status"] != "ok"}
        self.assertLessEqual(set(names), {row["candidate"] for row in rows})
        self.assertLess(len(refused), len(names), refused)

    def check(self, cases, count=CONFIGURATIONS):
        for providers, line, capacity in cases:
            for provider in providers.split():
                with self.subTest(provider=provider, line=line):
                    names = self.names(provider, line, capacity)[:count]
                    self.assert_serves(self.gpu(self.arguments(provider, line, names)), names)

    def test_softmax_norms_and_topk(self):
        self.check(ROW_OPERATIONS)

    def test_gemm_kernels(self):
        self.check(PRODUCTS)

    @needs_hopper
    def test_wgmma(self):
        self.check(WGMMA_PRODUCTS)

    @needs_hopper
    def test_bf16x6(self):
        self.check(BF16X6_PRODUCTS)

    @needs_hopper
    def test_wgmma_takes_a_worse_alignment_only_with_any_alignment(self):
        tile = {"flip": 1, "rows": 64, "columns": 32}
        for line, capacity in ANY_ALIGNMENT:
            with self.subTest(line):
                strict = f"{gemm_kernel('wgmma', **tile)}:{capacity}"
                lenient = f"{gemm_kernel('wgmma', any_alignment=1, **tile)}:{capacity}"
                run = self.arguments("wgmma", line, [strict, lenient])
                rows = self.gpu(run, status=(0, 1, 255))
                for name, statuses in (lenient, {"ok"}), (strict, {"ok", "unsupported"}):
                    own = [row for row in rows if row["candidate"] == name]
                    self.assertEqual({row["status"] for row in own}, statuses, own)

    def test_kernels_around_cublaslt(self):
        self.check(LIBRARY_PRODUCTS, count=12)

    def test_reduce_and_prelu_kernels(self):
        self.check(REDUCTIONS)

    @unittest.skipUnless(SANITIZER, "compute-sanitizer is not installed")
    def test_compute_sanitizer_finds_nothing(self):
        options = "--error-exitcode 9 --report-api-errors no --log-file log"
        options += " --kernel-name-exclude kns=kr_ --target-processes all"
        for providers, line, capacity in (PRODUCTS[1], REDUCTIONS[0], REDUCTIONS[7]):
            provider = providers.split()[0]
            with self.subTest(provider):
                names = self.names(provider, line, capacity)[:1]
                run = self.arguments(provider, line, names)
                flags = "--device 0 --timer events --deadline 100 --format json"
                process = self.start(options, (KERNRANK,), run, flags, program=SANITIZER)
                printed = self.finish(process, (0, 9))
                self.assertRegex(self.read("log").decode(), "SUMMARY: 0 errors")
                self.assert_serves(harness.objects(printed.stdout), names)

    def test_a_false_claim_is_caught(self):
        self.write("boastful.cu", BOASTFUL)
        flags = "--kernel boastful.cu --providers boastful --check-only"
        name = "--candidate boastful:default:shape0=..8"
        rows = self.gpu("run reduce shape=8x1,7x1 axes=1", flags, name, status=(0, 1, 255))
        self.assertEqual([row["status"] for row in rows], ["ok", "wrong"])


if __name__ == "__main__":
    main()
