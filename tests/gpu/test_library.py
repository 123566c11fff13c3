"""libkernrank on a real GPU. It needs PyTorch, for memory, graphs and reference answers."""

import concurrent.futures
import ctypes
import importlib.util
import os
import unittest
from ctypes import byref, c_char_p, c_void_p

from gpu import HAS_GPU, OnGpu, main
from harness import KERNRANK

HAS_TORCH = importlib.util.find_spec("torch")
if HAS_GPU and HAS_TORCH:
    import torch

    LIBRARY = ctypes.CDLL(os.path.join(os.environ["KERNRANK_BUILD"], "libkernrank.so.0"))
    LIBRARY.kernrank_message.restype = c_char_p
    LIBRARY.kernrank_plan_winner.restype = ctypes.POINTER(c_char_p)  # its first member

LONG_SUM = "reduce func=sum shape=4x1048576 axes=1 dtype=f32"
WITH_COUNTERS = "rows:vec=4,block=512,lanes=512,waves=1,cluster=0,depth=4,hint=0"


def whole(*shape, dtype=None):
    """Small whole numbers, whose sums are exact in any order."""
    return torch.randint(-2, 3, shape, device="cuda").to(dtype or torch.float32)


@unittest.skipUnless(HAS_TORCH, "PyTorch is not installed")
class LibraryTest(OnGpu):
    def load(self, *arguments):
        self.kernrank("run", *arguments, "-o r --advice no", program=KERNRANK)
        self.results = c_void_p()
        paths = (c_char_p * 2)(bytes(self.folder / "r"))
        self.succeeds(LIBRARY.kernrank_load(paths, None, byref(self.results)))
        self.addCleanup(LIBRARY.kernrank_results_free, self.results)

    def succeeds(self, status):
        self.assertEqual(status, 0, LIBRARY.kernrank_message())

    def plan(self, problem):
        plan = c_void_p()
        self.succeeds(LIBRARY.kernrank_plan_new(self.results, problem.encode(), 0, byref(plan)))
        self.addCleanup(LIBRARY.kernrank_plan_free, plan)
        return plan

    def check(self, plan, inputs, expected):
        """On two streams at once, from a thread without a context, and in a graph."""
        outputs = [torch.full_like(expected, 77) for _ in range(5)]

        def run(output, stream):
            operands = (c_void_p * 10)(*[tensor.data_ptr() for tensor in (*inputs, output)])
            self.succeeds(LIBRARY.kernrank_plan_run(plan, operands, c_void_p(stream)))

        torch.cuda.synchronize()
        streams = [torch.cuda.Stream().cuda_stream for _ in range(2)]
        for _ in range(10):
            run(outputs[0], streams[0])
            run(outputs[1], streams[1])
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            pool.submit(run, outputs[2], 0).result()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for output in outputs[3:]:
                run(output, torch.cuda.current_stream().cuda_stream)
        for _ in range(3):
            graph.replay()
        torch.cuda.synchronize()
        for output in outputs:
            self.assertTrue(torch.equal(output, expected))

    def test_a_reduction_whose_kernel_has_counters(self):
        self.load(LONG_SUM, "--budget 0.2 --candidate", WITH_COUNTERS)
        plan, x = self.plan(LONG_SUM), whole(4, 1 << 20)
        self.assertEqual(LIBRARY.kernrank_plan_winner(plan, 0)[0], WITH_COUNTERS.encode())
        self.check(plan, [x], x.sum(1))

    def test_a_range_of_argmaxes(self):
        problem = "reduce func=argmax shape={} axes=1 dtype=f32".format
        self.load(problem("1,24x50000"), "--ranges --total-budget 8")
        for rows in 1, 2, 7, 13, 24:
            x = torch.randn(rows, 50000, device="cuda")
            self.check(self.plan(problem(f"{rows}x50000")), [x], x.argmax(1))

    def test_a_gemm_with_a_winner_and_without(self):
        problem = "gemm m={} n=2048 k=1024 tb=t order=row types=bf16".format
        self.load(problem(1), "--budget 2")
        self.assertTrue(LIBRARY.kernrank_plan_winner(self.plan(problem(1)), 1)[0])
        weights = whole(2048, 1024, dtype=torch.bfloat16)
        for tokens in 1, 77:
            x = whole(tokens, 1024, dtype=torch.bfloat16)
            expected = (x.double() @ weights.double().T).bfloat16()
            self.check(self.plan(problem(tokens)), [x, weights], expected)


if __name__ == "__main__":
    main()
