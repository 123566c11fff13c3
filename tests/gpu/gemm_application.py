"""Calls every covered function of a real cuBLAS in awkward ways, and checks each answer."""

import ctypes
import gc
import sys
import threading

import cublas_calls as blas
import torch

DTYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "c32": torch.complex64,
    "c64": torch.complex128,
}
LIMITS = {"f16": 2e-2, "bf16": 2e-2, "f32": 1e-5, "f64": 1e-12, "c32": 1e-5, "c64": 1e-12}
FAILURES = []


def wide(tensor):
    return tensor.cpu().to(torch.complex128 if tensor.is_complex() else torch.float64)


def expect(what, got, wanted, limit):
    error = ((wide(got) - wanted).abs().max() / wanted.abs().max()).item()
    if not error <= limit:
        FAILURES.append(f"{what}: off by {error:.2e}")


def random(*shape, kind="bf16"):
    return torch.randn(*shape, dtype=DTYPES[kind], device="cuda")


def entry_points(handle):
    """Tensors are (batch, column, row), with gaps below the rows that must stay as they are."""
    m, n, k = 301, 7, 523
    for name in blas.ENTRY_POINTS:
        kind = blas.TYPED.get(name[len("cublas")], "bf16")
        batch = 3 if "Strided" in name else 1
        a, b = random(batch, m, k + 2, kind=kind), random(batch, n, k + 1, kind=kind)
        c = random(batch, n, m + 3, kind=kind)
        for _ in range(2):
            wanted = wide(c)
            wanted[..., :m] = 0.5 * wide(b)[..., :k] @ wide(a)[..., :k].mT + 2 * wanted[..., :m]
            matrices = [(x.data_ptr(), x.stride(1), x.stride(0)) for x in (a, b, c)]
            how = {"ta": 1, "alpha": 0.5, "beta": 2, "batch": batch, "type": kind}
            blas.classic(name, handle, (m, n, k), *matrices, **how)
            expect(name, c, wanted, LIMITS[kind])


def scalars_and_pointers(handle):
    m, n, k = 512, 8, 1024
    memory = random(m * k + 8, kind="f32")
    b, c = random(n, k, kind="f32"), random(n, m, kind="f32")
    on_device = torch.tensor([3.0, 0.0], device="cuda")
    for offset, alpha in [(0, 1), (0, 1), (0, 3), (4, 1), (4, 1), (1, 1), (1, 1), (0, None)]:
        a = memory[offset : offset + m * k].view(m, k)
        how = {"alpha": alpha}
        if alpha is None:
            blas.call("cublasSetPointerMode_v2", handle, 1)
            how = {
                key: ctypes.c_void_p(x.data_ptr()) for key, x in zip(("alpha", "beta"), on_device)
            }
        c.fill_(float("nan"))
        matrices = [(x.data_ptr(), x.stride(0), 0) for x in (a, b, c)]
        blas.classic("cublasSgemm_v2", handle, (m, n, k), *matrices, ta=1, **how)
        expect(f"offset {offset}, alpha {alpha}", c, (alpha or 3) * wide(b) @ wide(a).T, 1e-5)
    blas.call("cublasSetPointerMode_v2", handle, 0)


def row_major_and_out_of_place(handle):
    for m, n, k in [(8, 2048, 1024), (333, 515, 257)] * 2:
        a, b, c, d = random(m, k), random(n, k), random(m, n), random(m, n)
        a_, b_, c_, d_ = [
            (x.data_ptr(), blas.layout("bf16", *x.shape, x.stride(0), True)) for x in (a, b, c, d)
        ]
        wanted = wide(a) @ wide(b).T + wide(c)
        blas.lt(handle, a_, b_, d_, c_, transb=1, beta=1)
        expect("out of place", d, wanted, 2e-2)
        blas.lt(handle, a_, b_, c_, transb=1, beta=1)
        expect("in place", c, wanted, 2e-2)


def fp8():
    a, b = (random(rows, 1024).to(torch.float8_e4m3fn) for rows in (48, 1536))
    for scale in (0.5, 3.0):
        scales = torch.tensor(scale, device="cuda"), torch.tensor(0.25, device="cuda")
        got = torch._scaled_mm(a, b.T, *scales, out_dtype=torch.bfloat16)
        expect("fp8", got, scale / 4 * wide(a.float()) @ wide(b.float()).T, 2e-2)


class Layers:
    """An unaligned layer, a skinny one, and one with a bias and a long sum."""

    def __init__(self):
        self.operands = [
            (random(256, 256), random(4099, 256), None),
            (random(4, 2048), random(2048, 2048), None),
            (random(2, 8192), random(256, 8192), random(256)),
        ]
        self.wanted = [
            torch.nn.functional.linear(*[x if x is None else wide(x) for x in three])
            for three in self.operands
        ]

    def run(self):
        return [torch.nn.functional.linear(*three) for three in self.operands]

    def check(self, what, outputs):
        for number, (got, wanted) in enumerate(zip(outputs, self.wanted)):
            expect(f"{what}, layer {number}", got, wanted, 2e-2)


def threads_and_streams():
    def work(layers, stream):
        with torch.cuda.stream(stream):
            for outputs in [layers.run() for _ in range(20)]:
                layers.check("threads", outputs)

    shared = torch.cuda.Stream()
    jobs = [
        (Layers(), stream) for stream in (shared, shared, torch.cuda.Stream(), torch.cuda.Stream())
    ]
    torch.cuda.synchronize()
    threads = [threading.Thread(target=work, args=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def captured(layers, stream):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.stream(stream):
        graph.capture_begin()
        outputs = layers.run()
        graph.capture_end()
    return graph, outputs


def graphs():
    """More captures than the scratch memory would hold if destroyed graphs kept theirs."""
    layers, side = Layers(), torch.cuda.Stream()
    torch.cuda.synchronize()
    for _ in range(140):
        graph, outputs = captured(layers, side)
        graph.replay()
        torch.cuda.synchronize()
        del graph
    layers.check("graph", outputs)


def a_graph_beside_its_stream():
    """PyTorch keeps one workspace for each stream. The graph needs its own, or the calls that reach
    the library overwrite one another's partial sums."""
    layers, others, side = Layers(), Layers(), torch.cuda.Stream()
    torch.cuda.synchronize()
    torch._C._cuda_clearCublasWorkspaces()
    graph, outputs = captured(layers, side)
    torch._C._cuda_clearCublasWorkspaces()
    for _ in range(20):
        torch.cuda._sleep(2_000_000)  # cycles, after which both streams start together
        side.wait_stream(torch.cuda.current_stream())
        graph.replay()
        with torch.cuda.stream(side):
            beside = others.run()
        torch.cuda.synchronize()
        layers.check("graph beside its stream", outputs)
        others.check("stream beside its graph", beside)


def main():
    torch.manual_seed(0)
    random(8, 8) @ random(8, 8)
    with open("/proc/self/maps", encoding="utf-8") as maps:
        path = next(line.split(None, 5)[5].strip() for line in maps if "/libcublas.so" in line)
    ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
    handle = blas.created("cublasCreate_v2")
    gc.disable()
    for part in (entry_points, scalars_and_pointers):
        part(handle)
    row_major_and_out_of_place(blas.created("cublasLtCreate"))
    if torch.cuda.get_device_capability() >= (8, 9):
        fp8()
    graphs()  # first, so that winners are loaded during a capture
    a_graph_beside_its_stream()
    threads_and_streams()
    print("\n".join(FAILURES) or "all right")
    sys.exit(bool(FAILURES))


if __name__ == "__main__":
    main()
