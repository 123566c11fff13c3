"""kernrank export: what it chooses and refuses, and that the header compiles and looks up."""

import itertools
import os
import random
import re
import shutil
import unittest

from exports import (
    CUDA,
    LINK,
    NVCC,
    NVCC_STRICT,
    STRICT,
    call,
    kinds,
    look_up_program,
    lt,
    results,
    row,
)
from harness import SOURCE, TINY, ProgramTest

COMPILERS = [
    [name, f"-std={standard}", "-x", language]
    for names, standard, language in [
        (("gcc", "clang"), "c11", "c"),
        (("g++", "clang++"), "c++17", "c++"),
    ]
    for name in names
    if shutil.which(name)
]
MIXED = {
    "gemm m=4096 n=8 k=4096 ta=t types=bf16": [
        row("skinny_mma:warps=12,rows=2,stages=2,prefetch=1")
    ],
    "gemm m=1001 n=64 k=768 types=f16 order=row epilogue=bias+prelu mask=m alpha=-1e30": [
        lt(1, epilogue_apart=True)
    ],
    "gemm m=64 n=64 k=64 types=c32 ta=c batch=2": [lt(2)],
    "reduce func=argmax shape=8x512 axes=1 nan=skip": [row("general:default")],
    "prelu dir=bwd shape=2x8x4x4 dtype=f16": [row("general:default")],
}
ROW_OPERATIONS = {
    "softmax shape=8x1001": [
        row("held:vec=4,block=128,lanes=128,cluster=2,twice=0,depth=1,waves=0,hint=0")
    ],
    "norm func=layer dir=bwd shape=64x256 dtype=bf16": [
        row("held:vec=8,block=128,lanes=32,cluster=1,twice=0,depth=1,waves=1,hint=0")
    ],
    "topk shape=2x2001 k=3": [row("threshold:block=64,share=4,depth=4,hint=0")],
}
# What a user's file may do that a namespace and a second copy of it could upset.
AWKWARD = r"""//kr op reduce
//kr tune WIDTH = 32, \
//kr     64
//kr const SHIFT = 1, 2
//kr launch script grid(KR_OUTPUTS) block(WIDTH)
#include <cuda_fp16.h> /* a comment
    that goes on */
#if 0
#include "parts/once.h"
#include <not_there.h>
#endif
  #  include "parts/once.h" // "
#include "parts/once.h"
/*
#include WHAT */
#define INFINITY 1'000
extern "C" __device__ unsigned __nvvm_get_smem_pointer(void *);
__device__ const char words[] = "extern \"C\" /*" R"x(")x";
static_assert(sizeof words == 15, "a literal has changed");
extern "C" {
__global__ void script(const float *src, __half *dst) {
    __shared__ int x;
    *dst = twice(*src) + INFINITY + SHIFT[1] + __nvvm_get_smem_pointer(&x);
}
}
// the end \ """.rstrip()


class Export(ProgramTest):
    def export(self, rankings, flags="", name="tuned.h", **how):
        result = self.kernrank("export", self.write("r", *results(rankings)), flags, **how)
        self.write(name, result.stdout)
        return result

    def look_up(self, queries):
        self.write("main.c", look_up_program("fputs(tuned_tables[0].title, stdout) < 0"))
        call(self.folder, *COMPILERS[0], *STRICT, "main.c")
        text = "".join(f"{table} {one} {two}\n" for table, one, two in queries)
        return call(self.folder, "./a.out", text=text).split("\n")

    def rank_own_kernel(self, text):
        """The scripted device's rows pass for those of a file called script.cu."""
        self.script("candidate width=32 50")
        self.write("script.cu", text)
        self.kernrank("run reduce shape=4,8x64 axes=1 --kernel script.cu --budget 0.01 -o own")

    def test_the_look_up_agrees_with_brute_force(self):
        draw = random.Random(1)
        pairs = sorted(draw.sample(list(itertools.product(range(1, 10), repeat=2)), 30))
        tables = [
            {(3, 1): 1, (6, 1): 2},
            {(4, 3): 1, (9, 4): 2},
            {pair: draw.randrange(3) for pair in pairs},
        ]
        rankings = {
            f"gemm m={m} n={n} k=8 types={types}": [lt(number)]
            for table, types in zip(tables, ("f16", "f32", "f64"))
            for (m, n), number in table.items()
        }
        queries = list(itertools.product(range(4), range(-1, 12), range(-1, 12)))

        def brute_force(table, key, past_end):
            known = tables[table] if table < len(tables) else {}
            above = [other for other in known if other >= key]
            if not above and (not known or past_end == "miss"):
                return "miss"
            return f"cublaslt:algo={known[min(above) if above else max(known)]}"

        for past_end in ("extend", "miss"):
            self.export(rankings, f"--to c --by m,n --past-end {past_end}")
            expected = [brute_force(table, (m, n), past_end) for table, m, n in queries]
            self.assertEqual(self.look_up(queries)[:-1], expected)

    def test_merging_and_pins_reach_the_header(self):
        rankings = {
            "gemm m=8 n=8 k=8": [lt(1, 10), lt(2, 10.4), lt(3, 20)],
            "gemm m=8 n=16 k=8": [lt(2, 10), lt(1, 15), lt(3, 20)],
        }
        for flags, expected in [("", "12"), ("--tolerance 5", "2"), ("--pin cublaslt:algo=3", "3")]:
            header = self.export(rankings, flags).stdout
            self.assertEqual(re.findall(r'algo=(\d)", &tuned_points', header), list(expected))

    def test_names_stay_text(self):
        name = 'é */ ??/ "\\ @id@ tuned_x %s'
        quoted = '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"'
        lines = results({TINY: [row('cublaslt:*/"\n', lt_algo="0" * 128)]}, name='*/ "\\')
        lines[2] = lines[2].replace("}", f', "name": {quoted}}}')
        self.write("tuned.h", self.kernrank("export", self.write("r", *lines)).stdout)
        printed = self.look_up([(0, 0, 0)])
        self.assertEqual(printed[0], 'cublaslt:*/"')
        self.assertTrue(printed[-1].endswith(f"name={quoted}"), printed)

    def test_what_cannot_run_outside_gives_way_and_is_named(self):
        told = self.export({TINY: [row("cublas:default"), lt(1, 11, finalist=False), lt(2, 12)]})
        self.assertRegex(told.stderr, r"cublas:default cannot .* cublaslt:algo=2 .* \+20.0%")
        self.assertNotIn("algo=1", told.stdout)
        unverified = {TINY: [lt(1)], "gemm m=5 n=4 k=4": [lt(2, status="unverified")]}
        self.assertRegex(self.export(unverified, status=1).stderr, "left out gemm m=5 .* verified")

    def test_results_of_another_version_draw_a_warning(self):
        lines = results({TINY: [lt(1)]})
        lines[1] = lines[1].replace('"device"', '"program": "0.0.1", "device"')
        self.assertIn("by kernrank 0.0.1", self.kernrank("export", self.write("r", *lines)).stderr)

    def test_results_without_anything_to_export_say_why(self):
        cases = {
            "ranked on the CPU": results({TINY: [row("loops:default")]}, kind="cpu"),
            "do not hold its cuBLASLt algorithm": results({TINY: [row("cublaslt:default")]}),
            "no candidate was verified": results({TINY: [lt(1, status="wrong")]}),
            "its last race was not run": results({TINY: [lt(1)]})[:-1],
            "hold no problem": results({}),
        }
        for message, lines in cases.items():
            self.refuses(f"export {self.write('r', *lines)}", message)

    def test_several_gpus_share_a_header_unless_their_kernels_cannot(self):
        general = {"reduce shape=64": [row("general:default")]}
        self.write("one", *results(general))
        self.write("two", *results(general, name="NVIDIA H100"))
        self.write("old", *results(general, name="NVIDIA A100", arch=80))
        self.assertIn('{"NVIDIA H100", 90,', self.kernrank("export one two").stdout)
        self.refuses("export one old", "both NVIDIA H200 and NVIDIA A100", "--prefix")

    def test_bad_use_is_refused_and_nothing_is_lost(self):
        self.export({TINY: [lt(1)]})
        self.refuses("export", "needs results")
        self.refuses("export r --to rust", "--to")
        for prefix in ("9x", "Big", "a-b", "kr", "x" * 40):
            self.refuses(f"export r --prefix {prefix}", "prefix")
        self.refuses("export r -o r --force", "is an input")
        self.refuses(f"export r -o {self.write('mine.h', 'mine')}", "--force")
        self.assertEqual(self.read("mine.h"), b"mine\n")
        self.kernrank("export r -o mine.h --force")
        self.assertEqual(self.read("mine.h") + b"\n", self.read("tuned.h"))

    def test_an_own_kernel_is_found_and_must_be_as_it_was_verified(self):
        self.write("part.h", "// as ranked")
        self.rank_own_kernel(AWKWARD.split("#include")[0] + '#include "part.h"')
        header = self.kernrank("export own").stdout
        self.assertEqual(header.count("// as ranked"), 2)
        self.assertNotIn(str(self.folder), header)
        self.refuses("run script.cu", "goes after --kernel")
        self.refuses("export own -o script.cu --force", "script.cu", "input")
        (self.folder / "moved").mkdir()
        for name in ("script.cu", "part.h"):
            os.rename(self.folder / name, self.folder / "moved" / name)
        self.refuses("export own", "script.cu: No such file", "--kernel")
        self.assertEqual(self.kernrank("export own --kernel moved/script.cu").stdout, header)
        self.write("moved/part.h", "// edited")
        self.refuses("export own --kernel moved/script.cu", "has changed since it was verified")

    def test_a_header_named_by_a_macro_is_refused(self):
        self.rank_own_kernel(AWKWARD.split("#include")[0] + "#include PART")
        self.refuses("export own", "#include PART")

    @unittest.skipUnless(NVCC, "there is no CUDA toolkit")
    def test_headers_compile_alone_and_together(self):
        self.export(MIXED)
        self.export({TINY: [lt(1)]}, "--prefix gemm_only", "gemm.h")
        shaped = self.export(dict(list(MIXED.items())[3:]), "--prefix shaped", "shaped.h").stdout
        self.assertEqual(
            kinds(shaped),
            ["SHAPED_REDUCE_ARGMAX_AXES_1_F32_NAN_SKIP", "SHAPED_PRELU_BWD_WEIGHTS_1N11_NCHW_F16"],
        )
        self.assertNotRegex(shaped, "(?i)tuned_")
        self.export(MIXED, "--prefix tuned_runtime", "longer.h")
        names = ("shaped", "tuned", "gemm", "longer")
        self.write("all.c", *(f'#include "{name}.h"' for name in names * 2))
        for compiler in COMPILERS:
            call(self.folder, *compiler, *STRICT, *CUDA, "-fsyntax-only", "all.c", "gemm.h")
        self.export({TINY: [lt(2)]}, "--prefix gemm_only", "tuned.h")
        with self.assertRaisesRegex(AssertionError, "two exports have the same prefix"):
            call(self.folder, *COMPILERS[0], *CUDA, "-E", "-o", "out", "all.c")

    @unittest.skipUnless(NVCC, "there is no CUDA toolkit")
    def test_a_program_written_against_the_first_release_still_works(self):
        self.export(MIXED)
        source = SOURCE / "tests/cli/version-1-program.inc"
        for compiler in COMPILERS:
            libraries = [*LINK, "-lcublasLt", "-lcudart"]
            call(self.folder, *compiler, *STRICT, *CUDA, "-I.", source, *libraries)
            self.assertEqual(
                call(self.folder, "./a.out").splitlines()[:7],
                [
                    "gemm m 1 skinny_mma:warps=12,rows=2,stages=2,prefetch=1 10",
                    "gemm m 1 cublaslt:algo=1 10",
                    "gemm m 1 cublaslt:algo=2 10",
                    "reduce 1 general:default 10",
                    "prelu  1 general:default 10",
                    "tn 2x3x5*1 1 0 1 1 1 1",
                    "0 1 2 3 4",
                ],
            )

    @unittest.skipUnless(NVCC, "there is no CUDA toolkit")
    def test_the_documented_program_builds_with_all_kinds_of_kernel(self):
        (self.folder / "parts").mkdir()
        self.write("parts/once.h", "#pragma once", '#include "twice.h"', "struct once {};")
        self.write(
            "parts/twice.h",
            "#pragma once",
            '#include "once.h"',
            'extern "C" __device__ float twice(float x) { return 2 * x; }',
        )
        self.rank_own_kernel(AWKWARD)
        self.kernrank("export own", self.write("r", *results(MIXED | ROW_OPERATIONS)), "-o tuned.h")
        self.assertIn("TUNED_SOFTMAX_F32_LOG_NO_FWD", kinds(self.read("tuned.h").decode()))
        self.write(
            "kernels.cu",
            "#define WIDTH 7",
            "#define TUNED_KERNELS",
            '#include "tuned.h"',
            '#include "tuned.h"',
            'static_assert(WIDTH == 7 && INFINITY > 1e30, "a macro was not restored");',
        )
        call(self.folder, *NVCC_STRICT, "-arch=sm_90", "-c", "kernels.cu")
        manual = (SOURCE / "docs/exporting.md").read_text()
        self.write("main.c", re.search(r"```c\n(#include.*?)```", manual, re.DOTALL)[1])
        libraries = [*LINK, "-lcublasLt", "-lcudart", "-lstdc++"]
        call(self.folder, "cc", "-std=c11", *STRICT, *CUDA, "main.c", "kernels.o", *libraries)
        self.assertRegex(call(self.folder, "nm", "a.out"), r"[TW] tuned_kernel_\w+")


if __name__ == "__main__":
    unittest.main()
