"""Which calls kernrank apply replaces, and with what, against a stand-in cuBLAS."""

import unittest

from harness import TINY
from preloaded import CROWD, ReplacingTest, direct, events, row, values

SMALL = "m=8 n=4 k=6"
WRONG, UNFIT, FAILING = 13, 14, 15
SKINNY = "skinny:warps=2,rows=1,unroll=1,split=1"
REALIGN = row("realign:rows=12,columns=4,algo=5", algo=5, workspace_bytes=1 << 20)


class ApplyTest(ReplacingTest):
    def test_only_an_exact_match_is_replaced(self):
        self.results({SMALL: [direct(1)]})
        same = (
            "gemm(); gemm(name='cublasSgemm_v2'); lt(); lt(m=4, n=8, by_rows=True); gemm(alpha=3)"
        )
        others = [
            "gemm(m=4, n=8); gemm(k=5); gemm(lds=(9, 6, 8)); gemm(lds=(8, 6, 9)); gemm(ta=1)",
            "gemm(beta=1); gemm(offset=4); gemm(offset=16); gemm(type='f16'); gemm(compute='tf32')",
            "gemm(compute='pedantic'); gemm(name='cublasSgemmStridedBatched', batch=2)",
            "lt(epilogue=2); lt(sm_count=8); gemm(alpha=0); setting('PointerMode_v2', 1); gemm()",
        ]
        for flags in ("", "--report"):
            self.assertEqual(self.algos(same, *others, flags=flags), [1] * 5 + [0] * 16)
        self.assertIn("calls: 5 replaced, 16 passed through", self.stderr)
        self.assertIn("cublaslt:algo=1, ranked at 2.00x", self.stderr)
        self.assertRegex(self.stderr, r" 13  passed through: the results do not have this problem")
        self.assertRegex(self.stderr, r" 1  passed through: alpha and beta are in device memory")

    def test_only_a_verified_clear_and_repeatable_winner_is_used(self):
        rows = [
            [direct(1, 99.99)],
            [direct(1, 120)],
            [direct(1, status="wrong"), direct(2, status="unverified")],
            [direct(1, finalist=False)],
            [direct(1, traits=["nondeterministic"])],
            [row("cublas:autotune", 40, method=["opaque"]), direct(6, 60)],
        ]
        self.results({f"m={m} n=4 k=6": some for m, some in enumerate(rows, 1)})
        self.assertEqual(self.algos("for m in range(1, 7): gemm(m)"), [0, 0, 0, 0, 0, 6])
        self.assertIn(
            "5  passed through: nothing that can be applied beat the default", self.stderr
        )
        self.assertIn("its bits may differ between runs", self.stderr)
        self.assertIn("cublas:autotune is left out", self.stderr)

    def test_a_winner_that_assumes_finite_inputs_is_applied_only_when_asked(self):
        self.results({SMALL: [direct(1, 40, traits=["finite"]), direct(2, 60)]})
        self.assertEqual(self.algos("gemm()"), [2])
        self.assertIn("--assume finite allows that", self.stderr)
        self.assertEqual(self.algos("gemm()", flags="--assume finite"), [1])

    def test_precision_is_never_lower_than_the_caller_allows(self):
        reduced = direct(1, traits=["reduced"])
        self.results(
            {f"{SMALL} types=bf16": [reduced, direct(2, 60)], "m=9 n=4 k=6 types=bf16": [reduced]}
        )
        algos = self.algos(
            "gemm(type='bf16'); lt(kind='bf16', scheme=4); lt(kind='bf16', scheme=2)",
            "setting('MathMode', 16); gemm(type='bf16'); gemm(9, type='bf16')",
        )
        self.assertEqual(algos, [1, 1, 2, 2, 0])
        self.assertIn("a precision that the call does not allow", self.stderr)

    def test_a_product_that_works_in_step_with_another_kernel_is_left_alone(self):
        self.environment["STANDIN_MAJOR"] = "12"
        self.results({SMALL: [direct(1)]}, cublas="12.9.1")
        self.assertEqual(self.algos("lt(); lt(in_counters=256); lt(out_counters=256)"), [1, 0, 0])

    def test_a_result_in_the_place_of_an_operand_is_left_alone(self):
        self.results({"m=4 n=4 k=4": [direct(1)]})
        algos = self.algos(
            "a, b, c = [(matrix(seed), 4) for seed in (1, 2, 3)]",
            "for d in a, b, c: blas.classic('cublasSgemm_v2', handle, (4, 4, 4), a, b, d)",
        )
        self.assertEqual(algos, [0, 0, 1])

    def test_rounding_before_the_old_result_or_the_bias_is_added_counts_as_reduced(self):
        rows = [row("realign:rows=16,columns=4,algo=5", algo=5), direct(2, 60)]
        problem = "m=9 n=4 k=8 types=bf16"
        self.results({f"{problem} {more}": rows for more in ("", "beta=1", "epilogue=bias")})
        algos = self.algos(
            "for scheme in 4, 2:",
            "    for how in {}, {'beta': 1}, {'epilogue': 4, 'bias': 256}:",
            "        lt(9, 4, 8, 'bf16', scheme=scheme, **how)",
        )
        self.assertEqual(algos, [5, 5, 5, 5, 2, 2])
        self.results({f"{problem} beta=1 math=strict": rows})
        self.assertIn(
            "gemm_finish_wide", self.apply("lt(9, 4, 8, 'bf16', scheme=2, beta=1)").stdout
        )

    def test_a_ranking_vouches_only_for_the_scalars_that_it_can(self):
        self.results({f"{SMALL} types=i8": [direct(1)], f"{SMALL} alpha=0": [direct(2)]})
        integers = "for x in 1, 2: gemm(type='i8', result='i32', compute='i32', alpha=x)"
        self.assertEqual(self.algos(integers, "gemm()"), [1, 0, 0])
        self.assertIn("with alpha=0 its product was not verified", self.stderr)

    def test_the_nearest_ranking_decides(self):
        self.results(
            {
                f"{SMALL} align=16": [direct(1)],
                f"{SMALL} align=4": [direct(2)],
                f"{SMALL} alpha=2": [],
            }
        )
        calls = "gemm(offset=32); gemm(offset=4); gemm(offset=8); gemm(alpha=2)"
        self.assertEqual(self.algos(calls), [1, 2, 0, 0])

    def test_stream_bias_and_a_separate_c_are_the_callers(self):
        self.results({f"{SMALL} beta=1 epilogue=bias": [direct(1, workspace_bytes=1000)]})
        call = "lt(beta=2, apart=True, epilogue=4, bias={}, stream={})"
        lines = call.format(512, 3), call.format(768, 4)
        self.assertEqual(self.algos(*lines), [1, 1])
        output = self.apply(*lines).stdout
        self.assertEqual(values(output, "matmul", "stream"), [3, 4])
        self.assertEqual(values(output, "matmul", "bias"), [512, 768])

    def test_kernels_run_only_with_the_scalars_and_in_the_place_they_were_built_for(self):
        self.results({f"{SMALL} beta=1": [row(SKINNY)], "m=9 n=4 k=6": [REALIGN, direct(2, 60)]})
        result = self.apply(
            "setting('Stream_v2', 3); gemm(beta=1); gemm(beta=2); lt(beta=1, apart=True)",
            "gemm(9); gemm(9, alpha=2)",
        )
        names = [name for name, _ in events(result.stdout) if name != "answer"]
        realigned = ["borrow", "realign_pack", "realign_pack", "matmul", "gemm_finish"]
        self.assertEqual(names, ["skinny", "matmul", "matmul", *realigned, "matmul"])
        self.assertEqual(values(result.stdout, "matmul", "algo"), [0, 0, 5, 2])
        self.assertEqual(values(result.stdout, "gemm_finish", "stream"), [3])
        self.assertIn("only for another alpha or beta", result.stderr)
        self.assertIn("needs C and D to be one matrix", result.stderr)

    def test_scaled_products_get_the_callers_scales_and_only_their_own_winners(self):
        fp8 = "m=16 n=4 k=32 ta=t types=e4m3"
        source = ["//kr op gemm", "//kr takes a_scales, b_scales"]
        source.append("//kr launch mine grid(1) block(1)")
        self.write("script.cu", *source, 'extern "C" __global__ void mine() {}')
        self.kernrank("run", TINY, "--kernel script.cu --budget 0.01 -o saved")
        origin = {k: v for k, v in self.records("saved", "row")[-1].items() if "kernel_" in k}
        mine = row("script:default", 40, **origin)
        self.results(
            {
                f"{fp8} accumulate=fast": [mine, direct(1)],
                f"{fp8} scaling=row": [direct(2)],
                f"{fp8} scaling=block": [mine],
            }
        )
        calls = "scaled((0, 0), fast=1); scaled((0, 0)); scaled((3, 3)); scaled((3, 3), fast=1)"
        count = "say('seen', f'calls={blas.SCOPE.kernrank_cublas_calls()}')"
        result = self.apply(calls, f"scaled((5, 4)); {count}")
        self.assertEqual(values(result.stdout, "matmul", "algo"), [1, 0, 2, 0])
        scales = [list(given.values()) for at, given in events(result.stdout) if at == "scales"]
        self.assertEqual(scales, [[4096, 8208, *how] for how in ((0, 1), (0, 0), (33, 0), (33, 1))])
        self.assertEqual([name for name, _ in events(result.stdout)[-2:]], ["mine", "seen"])
        self.assertEqual(values(result.stdout, "seen", "calls"), [5])
        self.assertIn("does not take an application's fp8 scales of whole", result.stderr)
        mine["method"] = ["callers-scales"]
        self.results({fp8: [mine], f"{fp8} accumulate=fast scale_a=2": [mine]})
        result = self.apply("scaled((0, 0)); scaled((0, 0), fast=1)")
        launched = [name for name, _ in events(result.stdout) if name in ("mine", "matmul")]
        self.assertEqual(launched, ["mine", "matmul"])
        self.assertIn("rank it with scale_a=1 scale_b=1", result.stderr)

    def test_a_users_kernel_must_be_unchanged_and_gets_the_bias_that_it_was_promised(self):
        source = ["//kr op gemm", "//kr launch mine grid(1) block(1)"]
        self.write("script.cu", *source, 'extern "C" __global__ void mine() {}')
        self.kernrank("run", TINY, "--kernel script.cu --budget 0.01 -o saved")
        origin = {k: v for k, v in self.records("saved", "row")[-1].items() if "kernel_" in k}
        self.results({f"{SMALL} epilogue=bias": [row("script:default", **origin)]})
        calls = "for bias in 256, 272: lt(epilogue=4, bias=bias)"
        result = self.apply(calls)
        self.assertEqual([name for name, _ in events(result.stdout)[::2]], ["mine", "matmul"])
        self.assertIn("needs a bias that is aligned to 256 bytes", result.stderr)
        self.write("script.cu", *source)
        self.assertEqual(self.algos(calls), [0, 0])
        self.assertIn("has changed since it was verified", self.stderr)

    def test_a_winner_that_cannot_be_launched_leaves_the_call_to_the_library(self):
        self.results(
            {SMALL: [direct(UNFIT)], "m=7 n=4 k=6": [direct(FAILING)], "m=9 n=4 k=6": [REALIGN]}
        )
        self.environment["STANDIN_FAILS"] = "gemm_finish"
        self.assertEqual(self.algos("for m in 8, 7, 9, 9: gemm(m)"), [0, 0, 5, 0, 0])
        self.assertIn("4  passed through: the winner cannot be launched", self.stderr)

    def test_a_failed_launch_is_an_error_only_once_the_old_result_is_gone(self):
        self.results({"m=9 n=4 k=6 beta=1": [REALIGN]})
        self.environment["STANDIN_FAILS"] = "gemm_finish"
        self.assertEqual(self.algos("gemm(9, beta=1)"), [5, 0])
        self.results({"m=9 n=4 k=6 beta=1 epilogue=relu": [direct(1, epilogue_apart=True)]})
        result = self.apply("lt(9, beta=1, epilogue=2)", status=1)
        self.assertIn("cublasLtMatmul: status 13", result.stderr)

    def test_another_library_or_gpu_is_said_once(self):
        self.results({SMALL: [direct(1)]}, cublas="12.9.1")
        self.assertEqual(self.algos("gemm(); gemm()", flags=""), [0, 0])
        self.assertRegex(
            self.stderr, r"^kernrank: .* cuBLAS 13.1.0 .* for 12.9.1.* --cublas /.*\n$"
        )
        self.results({SMALL: [direct(1)]})
        calls = "for device in 0, 1, 1, -1, 0: driver.standin_set_device(device); gemm()"
        self.assertEqual(self.algos(calls, flags=""), [1, 0, 0, 0, 1])
        self.assertRegex(self.stderr, r"^kernrank: .* on Another .* for Stand-in.*\n$")

    def test_each_gpu_gets_its_own_winner(self):
        self.results({SMALL: [direct(1)]})
        self.results({SMALL: [direct(2)]}, "s", name="Another")
        calls = "for device in 1, 0: driver.standin_set_device(device); gemm()"
        self.assertEqual(self.algos(calls, flags="s"), [2, 1])
        self.assertEqual(self.stderr, "")

    def test_a_plug_in_keeps_its_own_copy_of_the_library(self):
        self.results({"m=4 n=4 k=4": [direct(1)]})
        result = self.apply("gemm(4, 4, 4); ctypes.CDLL(FOLDER + '/plug-in.so').crowd_work_once()")
        self.assertEqual(values(result.stdout, "matmul", "version")[:2], [130100, 120901])
        self.assertEqual(values(result.stdout, "matmul", "algo")[:2], [1, 0])

    def test_checking_gives_the_librarys_answer_and_drops_a_wrong_winner(self):
        self.results({f"{SMALL} beta=1 ldc=9": [direct(1)], "m=7 n=4 k=6": [direct(WRONG)]})
        calls = "for _ in 1, 2: gemm(beta=1, lds=(8, 6, 9)); gemm(7)"
        self.assertEqual(self.algos(calls, flags="--check", status=1), [1, 0, WRONG, 0, 1, 0])
        self.assertIn("cublaslt:algo=13 differs from the library", self.stderr)
        self.assertIn("1 passed, 1 failed", self.stderr)

    def test_threads_and_forks(self):
        self.results({"m=4 n=4 k=4": [direct(1, workspace_bytes=64)]})
        result = self.real("apply r --report --check --", (CROWD,), status=7)
        self.assertIn("calls: 399 replaced, 401 passed through", result.stderr)
        self.assertEqual(values(result.stdout, "matmul", "algo").count(1), 400)

    def test_a_thread_that_is_loading_a_winner_holds_up_no_other(self):
        self.results({SMALL: [direct(1)], "m=7 n=4 k=6": [direct(2)]})
        result = self.apply("during_next('check', lambda: (gemm(7), gemm())); gemm()")
        self.assertIn("done", result.stdout)
        self.assertEqual(values(result.stdout, "matmul", "algo"), [2, 1, 1])

    def test_a_refused_call_keeps_its_status(self):
        self.results({SMALL: [direct(1)]})
        result = self.apply(
            "gemm(lds=(8, 6, 1)); import standin; standin.handle = None; gemm()", flags=""
        )
        self.assertEqual(result.stdout, "refused 7\nrefused 1\n")
        self.assertEqual(result.stderr, "kernrank: no call was replaced; --report says why\n")

    def test_results_that_hold_nothing_to_apply_are_refused(self):
        self.results({SMALL: []}, kind="cpu")
        self.refuses("apply r -- true", "r: holds nothing that was ranked on a GPU")


if __name__ == "__main__":
    unittest.main()
