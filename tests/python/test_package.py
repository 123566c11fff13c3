"""kernrank.load and its callables against the stand-ins, and the ways to install the package."""

import os
import shutil
import sys
import textwrap
import unittest
from pathlib import Path

from harness import SOURCE

sys.path.insert(0, str(SOURCE / "tests/preload"))
from preloaded import PreloadTest, direct, events, row, values
from range_tables import entry, table

BUILD = Path(os.environ["KERNRANK_BUILD"])
GENERAL = row("general:default", 20, baseline=True)
START = """
import kernrank, unittest
from foreign_tensors import Array, Exporter
from standin import driver
check, winners = unittest.TestCase(), kernrank.load("r")
"""


class Callables(PreloadTest):
    def run_python(self, text):
        self.environment["KERNRANK_LIBRARY"] = str(BUILD / "libkernrank.so")
        words = ("-Bc", START + textwrap.dedent(text))
        return self.kernrank(words, program=sys.executable).stdout

    def test_products_get_the_winners_of_either_order_and_of_ranges(self):
        ranges = table("gemm m=8 n=20 k=6 ta=t", ["n"], [entry(1, 20, direct(2))])
        self.results({"m=4 n=8 k=6": [direct(1)]}, tables=[ranges])
        output = self.run_python("""
            def product(a, b, m, n, k, b_steps):
                a, b, (down, across) = a.values(), b.values(), b_steps
                return [sum(a[i * k + p] * b[p * down + j * across] for p in range(k))
                        for i in range(m) for j in range(n)]

            a, b, out = Array(8, 6), Array(6, 4, seed=2), Array(8, 4)
            assert winners.gemm(a, b, out=out) is out
            check.assertEqual(out.values(), product(a, b, 8, 4, 6, (4, 1)))
            x, weight, out = Array(3, 5, 6), Array(8, 6, seed=2), Array(3, 5, 8)
            winners.linear(x, weight, out=out)
            check.assertEqual(out.values(), product(x, weight, 15, 8, 6, (1, 6)))
            b, out = Array(6, 3, strides=(4, 24), offset=8), Array(8, 3)
            winners.gemm(a, b, out=out, alpha=2)
            check.assertEqual(out.values(), [2 * v for v in product(a, b, 8, 3, 6, (1, 6))])
        """)
        self.assertEqual(values(output, "matmul", "algo"), [1, 2, 108])

    def test_the_other_operations_find_their_own_form_or_the_merged_one(self):
        problems = [
            "reduce func=argmax shape=6x40 axes=1 dtype=bf16",
            "reduce func=max shape=2x3x4 axes=0+1 indices=yes nan=skip",
            "prelu dir=fwd shape=2x3x20 weights=1x3x1",
            "prelu dir=bwd shape=2x3x4x5 layout=nhwc",
        ]
        self.results({problem: [GENERAL] for problem in problems})
        output = self.run_python("""
            winners.argmax(Exporter(2, 3, 40), dim=-1, out=Array(2, 3, typestr="<i8"), stream=1)
            pair = Array(1, 1, 4), Array(1, 1, 4, typestr="<i4")
            found = winners.max(Array(2, 3, 4), [1, 0], out=pair, indices=True, nan="skip", stream=3)
            check.assertEqual(found, pair)
            winners.prelu(Array(2, 3, 4, 5), Array(3), out=Array(2, 3, 4, 5), stream=4)
            grad, x, of_x = (Array(2, 3, 4, 5, strides=(240, 4, 60, 12)) for _ in range(3))
            winners.prelu_backward(grad, x, Array(3), out=(of_x, Array(3)), stream=5)
        """)
        streams = [members["stream"] for _, members in events(output) if "d" in members]
        self.assertEqual(list(dict.fromkeys(streams)), [1, 3, 4, 5])

    def test_operations_along_the_last_axis_find_their_form_too(self):
        problems = ["softmax shape=2x3x40 log=yes dir=fwd", "topk shape=6x40 k=5 itype=i32"]
        problems += ["norm shape=6x40 residual=yes eps=1e-6", "norm func=layer dir=bwd shape=6x40"]
        self.results({problem: [GENERAL] for problem in problems})
        output = self.run_python("""
            x, other, dst, total = (Array(2, 3, 40) for _ in range(4))
            weight, of_weight, of_bias = (Array(40) for _ in range(3))
            winners.log_softmax(x, out=dst, stream=1)
            pair = Array(2, 3, 5), Array(2, 3, 5, typestr="<i4")
            check.assertEqual(winners.topk(x, 5, out=pair, stream=3), pair)
            pair = dst, total
            found = winners.rms_norm(x, weight, eps=1e-6, residual=other, out=pair, stream=4)
            check.assertEqual(found, pair)
            out = dst, of_weight, of_bias
            found = winners.norm_backward(other, x, weight, func="layer", out=out, stream=5)
            check.assertEqual(found, out)
            with check.assertRaisesRegex(ValueError, "stored by rows"):
                winners.softmax(Array(6, 40, strides=(4, 24)), out=Array(6, 40))
            with check.assertRaisesRegex(ValueError, "weight is f32 of shape .41,."):
                winners.rms_norm(x, Array(41), eps=1e-6, residual=other, out=(dst, total))
            with check.assertRaisesRegex(TypeError, "has no operand bias"):
                winners.norm(x, weight, of_bias, func="rms", out=dst)
        """)
        streams = [members["stream"] for _, members in events(output) if "d" in members]
        self.assertEqual(list(dict.fromkeys(streams)), [1, 3, 4, 5])

    def test_scaled_and_grouped_products(self):
        fp8 = "m=256 n=4 k=512 ta=t types=e4m3"
        rankings = {f"{fp8} scaling=row": [direct(1)], f"{fp8} scaling=block": [direct(2)]}
        self.results({**rankings, "grouped m=8 n=5 k=16 groups=3 sizes=zipf": [GENERAL]})
        output = self.run_python("""
            def fp8(*shape):
                tensor = Exporter(*shape, kind=10, bits=8)
                tensor.whole.tensor.data += 1 << 30  # far from the others, and never read
                return tensor

            x, weight, out = fp8(4, 512), fp8(256, 512), Exporter(4, 256)
            of_x, of_weight = Array(4, 1, offset=16), Array(256)
            winners.linear(x, weight, x_scales=of_x, weight_scales=of_weight, out=out)
            print("given", f"a={of_weight.address} b={of_x.address}", flush=True)
            blocks = {"x_scales": Array(4, 4, strides=(4, 16)), "weight_scales": Array(2, 4)}
            winners.linear(x, weight, out=out, **blocks)
            with check.assertRaisesRegex(ValueError, "x_scales is .* but must be .*strides .1, 4."):
                winners.linear(x, weight, out=out, **{**blocks, "x_scales": Array(4, 4)})
            with check.assertRaisesRegex(TypeError, "x_scales is missing"):
                winners.linear(x, weight, out=out, weight_scales=of_weight)
            x, weight, out = Exporter(5, 16), Exporter(3, 8, 16), Exporter(5, 8)
            assert winners.grouped(x, weight, Array(3, typestr="<i4"), out=out) is out
            with check.assertRaisesRegex(ValueError, "ends is i64"):
                winners.grouped(x, weight, Array(3, typestr="<i8"), out=out)
        """)
        self.assertEqual(values(output, "matmul", "algo"), [1, 2])
        self.assertEqual(values(output, "scales", "modes"), [33, 54])
        for side in "ab":
            self.assertEqual(values(output, "scales", side)[:1], values(output, "given", side))
        self.assertEqual(values(output, "general_product", "blocks"), [5])

    def test_a_plan_describes_its_operands_and_takes_them_by_place_or_name(self):
        self.results({"m=8 n=4 k=6 order=row": [direct(1)]})
        output = self.run_python("""
            plan = winners.plan("gemm m=8 n=4 k=6 order=row")
            check.assertEqual(plan.winner[:2], ("cublaslt:algo=1", 50))
            check.assertEqual(plan.operands[2][:5], ("d", "f32", "output", (8, 4), (4, 1)))
            plan(Array(8, 6), Array(6, 4), Array(8, 4))
            plan(Array(8, 1, 6), d=Array(8, 4), b=Array(6, 4))
            check.assertIsNone(winners.plan("reduce shape=5").winner)
        """)
        self.assertEqual(values(output, "matmul", "algo"), [1, 1])

    def test_streams(self):
        self.results({"m=4 n=8 k=6": [direct(1)]})
        output = self.run_python("""
            from types import SimpleNamespace as Stream
            a, b, out = (Exporter(*s, kind=2, bits=32, flags=0) for s in ((8, 6), (6, 4), (8, 4)))
            protocol = Stream(__cuda_stream__=lambda: (0, 6))
            for stream in None, 3, Stream(cuda_stream=4), Stream(ptr=5), protocol:
                winners.gemm(a, b, out=out, stream=stream)
            winners.gemm(Array(8, 6, stream=11), b, out=out)
            check.assertEqual(b.streams, [1, 3, 4, 5, 6, 11])
        """)
        self.assertEqual(values(output, "matmul", "stream"), [0, 3, 4, 5, 6, 11])

    def test_a_result_is_allocated_only_for_the_current_stream(self):
        self.results({"m=4 n=8 k=6": [direct(1)]})
        output = self.run_python("""
            import sys
            from unittest import mock

            class ndarray(Array):
                device = mock.MagicMock()

                def __init__(self, shape, *_):
                    super().__init__(*shape)

            cupy = sys.modules["cupy"] = mock.Mock(ndarray=ndarray)
            cupy.cuda.get_current_stream().ptr = 3
            a, b = ndarray((8, 6)), ndarray((6, 4))
            check.assertEqual(winners.gemm(a, b).shape, (8, 4))
            winners.gemm(a, b, stream=3)
            winners.gemm(a, b, out=ndarray((8, 4)), stream=4)
            with check.assertRaisesRegex(ValueError, "give out, .* or make the stream the current"):
                winners.gemm(a, b, stream=4)
        """)
        self.assertEqual(values(output, "matmul", "stream"), [3, 3, 4])

    def test_mistakes_are_named_and_nothing_runs(self):
        self.results({"reduce func=sum shape=6x40 axes=1": [GENERAL]})
        output = self.run_python("""
            x, out, plan = Array(6, 40), Array(6), winners.plan("reduce shape=6x40 axes=1")
            bf16 = Exporter(6, 40)
            for kind, text, call in [
                (TypeError, "x, a list, has neither", lambda: winners.sum([1])),
                (TypeError, "give out, f32 of shape (6,)", lambda: winners.sum(x, 1)),
                (TypeError, "src is bf16, but must be f32", lambda: plan(bf16, out)),
                (TypeError, "src is missing", lambda: plan(dst=out)),
                (TypeError, "the operands are src, dst", lambda: plan(x, src=x)),
                (TypeError, "stream is 'main'", lambda: plan(x, out, stream="main")),
                (TypeError, "f32 cannot be multiplied with one of bf16", lambda: winners.gemm(Array(2, 6), bf16)),
                (TypeError, "order follows from", lambda: winners.sum(x, 1, out=out, order="col")),
                (TypeError, "strides follows from", lambda: winners.sum(x, 1, out=out, strides="80x1")),
                (TypeError, "batch follows from", lambda: winners.gemm(x, Array(40, 2), out=Array(6, 2), batch=4)),
                (TypeError, "type >f4", lambda: plan(Array(6, 40, typestr=">f4"), out)),
                (ValueError, "(40, 6) and strides (6, 1), but must", lambda: plan(Array(40, 6), out)),
                (ValueError, "out is f32 of shape (5,)", lambda: winners.sum(x, 1, out=Array(5))),
                (ValueError, "x is not in the memory", lambda: winners.sum(Exporter(6, device=(1, 0)))),
                (ValueError, "dst is on GPU 1", lambda: plan(x, Exporter(6, kind=2, bits=32, device=(2, 1)))),
                (ValueError, "dst is read-only", lambda: plan(x, Array(6, read_only=True))),
                (ValueError, "dst is read-only", lambda: plan(x, Exporter(6, kind=2, bits=32, flags=1))),
                (ValueError, "dst overlaps src", lambda: plan(x, Array(6, data=(x.address + 256, False)))),
                (ValueError, "src must be a multiple of 256", lambda: plan(Array(6, 40, offset=4), out)),
                (ValueError, "x is empty", lambda: winners.sum(Array(0, 4, data=(0, False)))),
                (ValueError, "axis=2 does not name", lambda: winners.sum(x, 2)),
                (ValueError, "cannot be multiplied", lambda: winners.gemm(x, x)),
                (ValueError, "slopes of shape (7,)", lambda: winners.prelu(x, Array(7))),
                (ValueError, "did you mean alpha", lambda: winners.sum(x, 1, alhpa=2)),
                (ValueError, "is not a field", lambda: winners.sum(x, 1, nan="skip func=max")),
                (ValueError, "null character", lambda: winners.plan("reduce shape=5\\0")),
                (ValueError, "absent: No such file", lambda: kernrank.load("absent")),
                (kernrank.NoWinnerError, "func=mean shape=6x40", lambda: winners.mean(x, 1, out=out)),
            ]:
                with check.assertRaises(kind, msg=text) as caught:
                    call()
                check.assertIn(text, str(caught.exception))
        """)
        self.assertEqual(output, "")

    def test_a_winner_that_is_left_out_draws_a_warning(self):
        self.results({"m=8 n=4 k=6": [direct(1, traits=["finite"])]})
        self.run_python("""
            with check.assertWarnsRegex(UserWarning, "--assume finite"):
                assert not kernrank.load("r").plan("gemm m=8 n=4 k=6").winner
            assert kernrank.load("r", assume="finite").plan("gemm m=8 n=4 k=6").winner
        """)


class Installing(PreloadTest):
    def library_of(self, package_folder, *start):
        self.environment["PYTHONPATH"] = str(package_folder)
        lines = "import kernrank.torch; print(kernrank._library.library()._name)"
        program, *words = (*start, sys.executable, "-c", lines)
        return Path(self.kernrank(tuple(words), program=program).stdout.strip())

    def test_make_installs_a_package_that_finds_its_library_and_removes_it(self):
        self.environment.update(MAKEFLAGS="", MFLAGS="")
        prefix, moved = self.folder.resolve() / "a prefix", self.folder.resolve() / "moved"
        make = ("-C", str(BUILD), f"prefix={prefix}")
        self.assertIn("to PYTHONPATH", self.kernrank(make, "install", program="make").stdout)
        prefix.rename(moved)
        package = next(moved.rglob("py.typed")).parent
        self.assertEqual(self.library_of(package.parent), moved / "lib/libkernrank.so.0")
        moved.rename(prefix)
        self.kernrank(make, "uninstall", program="make")
        self.assertEqual([path for path in prefix.rglob("*") if not path.is_dir()], [])

    def test_a_copy_finds_the_library_of_the_program(self):
        shutil.copytree(SOURCE / "src/python/kernrank", self.folder / "site/kernrank")
        expected, path = (BUILD / "libkernrank.so.0").resolve(), self.environment["PATH"]
        record = (str(BUILD / "kernrank"), "record", "-o", "p", "--")
        self.assertEqual(self.library_of(self.folder / "site", *record), expected)
        self.environment["PATH"] = f"{BUILD}:{path}"
        self.assertEqual(self.library_of(self.folder / "site"), expected)


if __name__ == "__main__":
    unittest.main()
