"""The Python package on a GPU, with PyTorch, CuPy and JAX where they are installed."""

import importlib.util
import sys
import textwrap
import unittest
from pathlib import Path

from gpu import OnGpu, main, needs_hopper
from harness import KERNRANK, SOURCE


def needs(name):
    return unittest.skipUnless(importlib.util.find_spec(name), f"there is no {name}")


class PythonTest(OnGpu):
    def python(self, text, *flags):
        return (sys.executable, "-B", *flags, self.write("program.py", textwrap.dedent(text)))

    def real(self, *arguments):
        return self.kernrank(*arguments, program=KERNRANK)

    def rank(self, profile, providers="kernels,cublas,cublaslt"):
        self.gpu("run", profile, f"--budget 0.2 --providers {providers} --advice no -o r")


class Callables(PythonTest):
    def run_with(self, problems, text):
        self.rank(self.write("p", *problems))
        self.run_program(text)

    def run_program(self, text):
        self.environment["KERNRANK_LIBRARY"] = str(Path(KERNRANK).with_name("libkernrank.so.0"))
        python, *words = self.python(text)
        self.kernrank(tuple(words), program=python)

    @needs("torch")
    def test_pytorch(self):
        problems = [
            "gemm m=1024 n=2 k=4096 ta=t types=bf16",
            "reduce func=argmax shape=8x50000 axes=1 dtype=bf16",
            "reduce func=amax shape=8x500 strides=512x1 axes=1 indices=yes",
            "prelu dir=fwd,bwd shape=4x16x6x6 layout=nhwc",
        ]
        self.run_with(
            problems,
            """
            import kernrank, torch, unittest
            from torch.testing import assert_close
            torch.set_default_device("cuda")
            winners, raises = kernrank.load("r"), unittest.TestCase().assertRaisesRegex

            def whole(*shape, dtype=torch.float32):
                return torch.randint(-2, 3, shape).to(dtype)

            x, weight = whole(2, 1, 4096).bfloat16(), whole(1024, 4096).bfloat16()
            assert_close(winners.linear(x, weight), (x.float() @ weight.float().T).bfloat16())
            a, b, bias, c = whole(3, 24, 16).mT, whole(24, 40), whole(40), whole(16, 40)
            assert_close(winners.gemm(a, b), a @ b)
            assert_close(winners.gemm(a[1], b, bias), a[1] @ b + bias)
            assert_close(winners.gemm(a[0], b, out=c.clone(), alpha=2, beta=1), 2 * a[0] @ b + c)
            z = torch.complex(a[0], a[1])
            assert_close(winners.gemm(z, z.T), z @ z.T)

            padded = torch.randn(8, 512)[:, :500]
            values, where = winners.reduce(padded, 1, func="amax", indices=True)
            assert_close((values, where.long()), tuple(padded.abs().max(1)))

            image = whole(4, 16, 6, 6).to(memory_format=torch.channels_last).requires_grad_()
            slopes, grad = whole(16).requires_grad_(), torch.ones_like(image)
            expected = torch.prelu(image, slopes)
            with raises(ValueError, "x requires a gradient"):
                winners.prelu(image, slopes)
            with torch.no_grad():
                assert_close(winners.prelu(image, slopes), expected, check_stride=True)
                gradients = winners.prelu_backward(grad, image, slopes)
            assert_close(gradients, torch.autograd.grad(expected, (image, slopes), grad))

            logits, stream = torch.randn(2, 4, 50000).bfloat16(), torch.cuda.Stream()
            torch.cuda.synchronize()
            with torch.cuda.stream(stream):
                torch.cuda._sleep(10**7)
                assert_close(winners.argmax(logits.neg_(), -1), logits.argmax(-1))
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                tokens = winners.argmax(logits, -1, keepdims=True)
            logits.neg_()
            graph.replay()
            assert_close(tokens, logits.argmax(-1, keepdim=True))

            with raises(ValueError, "x is not in the memory"):
                winners.argmax(logits.cpu(), -1)
            with raises(kernrank.NoWinnerError, "argmin"):
                winners.argmin(logits, -1)
            """,
        )

    @needs("torch")
    def test_softmax_norms_and_topk_agree_with_pytorch_in_f64(self):
        problems = [
            "softmax shape=60x1031 log=no,yes dir=fwd,bwd",
            "norm func=rms,layer dir=fwd,bwd shape=60x1031 residual=yes",
            "topk shape=60x1031 k=40",
        ]
        self.run_with(
            problems,
            """
            import kernrank, torch
            import torch.nn.functional as F
            torch.set_default_device("cuda")
            winners = kernrank.load("r")
            x, grad, residual = (torch.randn(2, 30, 1031) for _ in range(3))
            weight, bias = torch.randn(1031), torch.randn(1031)

            def agree(found, expected):
                torch.testing.assert_close(found, expected, check_dtype=False, rtol=1e-5, atol=2e-5)

            def wide(*tensors):
                return [tensor.double().requires_grad_() for tensor in tensors]

            logits = (x + 3000).masked_fill(residual > 0, -torch.inf)
            for log, function in (False, F.softmax), (True, F.log_softmax):
                found, inputs = winners.softmax(logits, log=log), wide(logits)
                expected = function(*inputs, -1)
                agree(found, expected)
                of_x = winners.softmax_backward(grad, found, log=log)
                agree((of_x,), torch.autograd.grad(expected, inputs, grad.double()))

            for func, vectors, offset in ("rms", [weight], 0), ("layer", [weight, bias], 100000):
                found, total = winners.norm(x + offset, *vectors, func=func, residual=residual)
                assert torch.equal(total, x + offset + residual)
                inputs = wide(total, *vectors)
                expected = getattr(F, f"{func}_norm")(inputs[0], [1031], *inputs[1:], 1e-5)
                agree(found, expected)
                of_x, *others = torch.autograd.grad(expected, inputs, grad.double())
                gradients = winners.norm_backward(grad, total, weight, func=func, residual=x)
                agree(gradients, (of_x + x, *others))

            scores = logits.round()
            expected = scores.sort(stable=True, descending=True)
            agree(winners.topk(scores, 40), [part[..., :40] for part in expected])
            """,
        )

    @needs("torch")
    @needs_hopper
    def test_the_hopper_kernels(self):
        sizes = (
            "m=1024 n=100 k=1024 types=bf16",
            "m=1001 n=77 k=515 types=f16",
            "m=1024 n=500 k=768",
        )
        self.rank(self.write("p", *(f"gemm {one} ta=t" for one in sizes)), "cublas,wgmma,bf16x6")
        self.make_defaults_lose("r")
        self.run_program(
            """
            import kernrank, torch
            torch.set_default_device("cuda")
            winners = kernrank.load("r")
            for provider, m, n, k, types, dtype in [
                ("wgmma:", 1024, 100, 1024, "bf16", torch.bfloat16),
                ("wgmma:", 1001, 77, 515, "f16", torch.float16),
                ("bf16x6:", 1024, 500, 768, "f32", torch.float32),
            ]:
                winner = winners.plan(f"gemm m={m} n={n} k={k} ta=t types={types}").winner
                assert winner.candidate.startswith(provider), winner
                x, weight = (torch.randint(-2, 3, (rows, k)).to(dtype) for rows in (n, m))
                expected = (x.double() @ weight.double().T).to(dtype)
                assert torch.equal(winners.linear(x, weight), expected), winner
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph):
                    captured = winners.linear(x, weight)
                x.neg_()
                graph.replay()
                assert torch.equal(captured, -expected), winner
            """
        )

    @needs("cupy")
    def test_cupy_and_the_array_interface(self):
        self.run_with(
            ["reduce func=sum shape=64x1000 axes=0"],
            """
            import cupy, kernrank, types
            from cupy.testing import assert_array_equal
            winners = kernrank.load("r")
            with cupy.cuda.Stream(non_blocking=True):
                x = (cupy.arange(64000, dtype="f") % 7).reshape(64, 1000)
                assert_array_equal(winners.sum(x, 0), x.sum(0))
                assert_array_equal(winners.gemm(x, x.T), x @ x.T)
                out = cupy.empty(1000, "f")
                bare = types.SimpleNamespace(__cuda_array_interface__=x.__cuda_array_interface__)
                winners.plan("reduce shape=64x1000 axes=0")(bare, out)
                assert_array_equal(out, x.sum(0))
            """,
        )

    @needs("jax")
    @needs("cupy")
    def test_jax_inputs(self):
        self.environment["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        self.run_with(
            ["reduce func=argmax shape=8x1000 axes=1 dtype=bf16"],
            """
            import cupy, jax.numpy as jnp, kernrank, numpy, unittest
            winners, raises = kernrank.load("r"), unittest.TestCase().assertRaisesRegex
            x = jnp.asarray(numpy.eye(8, 1000, 5, dtype=jnp.bfloat16))
            assert winners.argmax(x, 1, out=cupy.empty(8, "l")).tolist() == list(range(5, 13))
            with raises(TypeError, "give out"):
                winners.argmax(x, 1)
            with raises(ValueError, "out is read-only"):
                winners.gemm(x, x.T, out=jnp.asarray(numpy.eye(8, dtype=jnp.bfloat16)))
            """,
        )


@needs("torch")
class Hooks(PythonTest):
    def test_hooked_calls_give_what_pytorchs_own_do(self):
        program = (sys.executable, "-B", str(SOURCE / "tests/support/torch_calls.py"))
        self.real("record -o p --", program, "record")
        self.rank("p")
        self.real("apply r --", program, "cuda")

    def test_an_unchanged_program_gets_a_winner_that_beat_pytorch(self):
        program = self.python(
            """
            import torch
            logits = torch.randn(8, 128256, device="cuda")
            early, late = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
            with torch.cuda.graph(early):
                logits.argmax(-1)
            for _ in range(3):
                assert torch.equal(torch.argmax(logits, dim=-1), logits.max(-1).indices)
            with torch.cuda.graph(late):
                tokens = logits.argmax(-1)
            logits.neg_()
            late.replay()
            assert torch.equal(tokens, logits.max(-1).indices)
            """,
            "-m",
            "kernrank.torch",
        )
        self.real("record -o p --", program)
        self.assertRegex(self.read("p").decode(), "func=argmax shape=8x128256 axes=1 .*count=5")
        self.rank("p")
        report = self.real("apply r --report --", program).stderr
        self.assertRegex(report, r"(?s)calls: 4 replaced, 1 passed through.*no race with")


if __name__ == "__main__":
    main()
