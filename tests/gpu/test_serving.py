"""Scaled fp8 and grouped GEMMs, from the race to each way of using their winners."""

import importlib.util
import sys
import unittest
from pathlib import Path

import harness
from exports import CUDA, LINK, call
from gpu import OnGpu, main, needs_hopper
from harness import KERNRANK, SOURCE

LAYERS = str(SOURCE / "tests/support/serving_layers.py")
FP8 = "gemm m=384 n=16,208 k=512 ta=t types=e4m3"
# What serving_layers.py computes. The ends of a span of tokens stand for the experts.
PRODUCTS = (f"{FP8} scaling=row,block", f"{FP8} scaling=row accumulate=fast epilogue=bias")
EXPERTS = "grouped m=384 n=8,300 k=512 groups=16 sizes=zipf types=bf16,f16,e4m3"
# A short budget compiles only the kernels that are asked for.
EVERY_PROVIDER = "--providers cublas,cublaslt,kernels"
LIBRARY = """
#define TUNED_KERNELS
#include "tuned.h"
static struct tuned_context context;
int open_context(void) { return tuned_open(&context) != NULL; }
int linear(int has_blocks, int is_fast, int m, int n, int k, void *a, void *b, void *d, void *bias,
           float *a_scales, float *b_scales, cudaStream_t stream) {
    struct tuned_gemm_problem g = tuned_gemm_of(TUNED_TYPES_E4M3, 't', 'n', m, n, k);
    g.scaling = has_blocks ? TUNED_SCALING_BLOCK : TUNED_SCALING_ROW;
    g.accumulate = is_fast ? TUNED_ACCUMULATE_FAST : TUNED_ACCUMULATE_FULL;
    g.epilogue = bias ? TUNED_EPILOGUE_BIAS : TUNED_EPILOGUE_NONE;
    g.bias = bias, g.a_scales = a_scales, g.b_scales = b_scales;
    return tuned_gemm(&context, &g, a, b, d, stream) != TUNED_EXACT;
}
int grouped(int is_fp8, int m, int n, int k, void *a, void *b, void *d, void *ends, void *a_scales,
            void *b_scales, cudaStream_t stream) {
    int kind = is_fp8 ? TUNED_GROUPED_GROUPS_16_E4M3 : TUNED_GROUPED_GROUPS_16_BF16;
    return tuned_grouped(&context, kind, m, n, k, a, b, d, ends, a_scales, b_scales, stream) >=
           TUNED_MISS;
}
"""
needs_torch = unittest.skipUnless(importlib.util.find_spec("torch"), "there is no torch")


@needs_hopper
class Serving(OnGpu):
    def setUp(self):
        super().setUp()
        self.addCleanup(setattr, harness, "PATIENCE_S", harness.PATIENCE_S)
        harness.PATIENCE_S = 400

    def real(self, *arguments):
        result = self.kernrank(*arguments, program=KERNRANK)
        print(result.stderr, file=sys.stderr)
        return result

    def rank(self, products, flags):
        self.real("run", products, flags, "--advice no --budget 0.3 -o products")
        self.real("run", EXPERTS, flags, "--advice no --ranges --total-budget 20 -o experts")

    def test_the_libraries_and_our_kernels_are_right(self):
        profile = self.write("p", *PRODUCTS, EXPERTS)
        rows = self.gpu("run", profile, EVERY_PROVIDER, "--budget 0.3 -r 0")
        self.assertEqual([row for row in rows if row["status"] not in ("ok", "unsupported")], [])
        for words, wanted in [
            ("scaling=row", ["cublaslt", "wgmma", "skinny"]),
            ("accumulate=fast", ["cublaslt", "wgmma"]),
            ("scaling=block", ["cublaslt", "wgmma", "skinny"]),
            ("zipf types=bf16", ["cublas:loop", "cublas:grouped", "wgmma_grouped"]),
            ("zipf types=e4m3", ["cublas:loop", "wgmma_grouped"]),
        ]:
            right = [r for r in rows if words in r["problem"] and r["status"] == "ok"]
            self.assertTrue(any(r["baseline"] for r in right), words)
            for start in wanted:
                self.assertTrue(any(r["candidate"].startswith(start) for r in right), (words, start))

    @needs_torch
    def test_the_package_and_an_export_agree_with_pytorch_in_f64(self):
        self.rank(self.write("p", *PRODUCTS), "--providers kernels")
        self.real("export products experts --binaries --prefix tuned -o tuned.h")
        words = "-shared", "-fPIC", *CUDA, self.write("library.c", LIBRARY), *LINK
        call(self.folder, "cc", *words, "-lcublasLt", "-lcudart", "-o", "library.so")
        self.environment["KERNRANK_LIBRARY"] = str(Path(KERNRANK).with_name("libkernrank.so.0"))
        for way in "package products experts", "exported ./library.so":
            with self.subTest(way):
                result = self.kernrank(("-B", LAYERS), way, program=sys.executable)
                self.assertEqual(result.stdout, "all right\n")

    @needs_torch
    def test_pytorchs_calls_are_recorded_and_replaced(self):
        program = "--", sys.executable, "-B", "-m", "kernrank.torch", LAYERS, "pytorch"
        self.real("record -o recorded", program)
        for words in "scaling=row", "scaling=block", "accumulate=fast", "groups=16 sizes=zipf":
            self.assertIn(words, self.read("recorded").decode())
        recorded = self.read("recorded").decode().splitlines()
        profile = self.write("p", *(line for line in recorded if "types=e4m3" in line))
        self.rank(profile, EVERY_PROVIDER)
        self.make_defaults_lose("products")
        lines = self.read("products").decode().splitlines()
        kept = (line for line in lines if "cublaslt:algo" not in line or '"baseline": true' in line)
        self.write("kernels", *kept)
        for products in "products", "kernels":
            with self.subTest(products):
                result = self.real("apply", products, "experts --report --check", program)
                self.assertEqual(result.stdout, "all right\n")
                replaced = result.stderr.partition("  replaced")[2].partition("passed through")[0]
                for words in "scaling=block", "wgmma_grouped":
                    self.assertIn(words, replaced)
                for reason in "be launched", "failed the check", "no problem has", "fp8 scales":
                    self.assertNotIn(reason, result.stderr)


if __name__ == "__main__":
    main()
