"""A program built only from exported files gets right answers, at swept sizes, between them
and throughout the spans of range tables.
It is built twice, with nvcc's kernels and with the exported binaries. Its times are printed beside
kernrank's; they should agree within 3%."""

import json
import re
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from exports import CUDA, LIBRARIES, NVCC, ROOT, call, kinds
from gpu import OnGpu, main, needs_hopper
from harness import KERNRANK, PATIENCE_S, SOURCE, objects
from packed_results import as_version_1

EXAMPLES = ["row_sum", "prelu_planes", "tiled_gemm"]
DECODE = "gemm m=4096 k=4096 ta=t types=bf16"
LINEAR = "gemm n=768 k=512 tb=t order=row types=f16 epilogue=bias+relu"
SLOPED = "gemm m=512 k=512 types=f16 epilogue=bias+prelu mask=m"
# For each export: the providers, the problems to rank, and others to call. In "forced", only
# kernels and realign compete, so that each wins something on any GPU.
PLANS = {
    "tuned": (
        "cublas,cublaslt,realign,kernels",
        [
            f"{DECODE} n=1,16,64,256",
            f"{LINEAR} m=256,1024",
            f"{SLOPED} n=512",
            "gemm m=256 n=256 k=256 batch=8 types=f16 alpha=2 beta=0.5",
            "gemm m=1024 n=512 k=1024 ta=t types=e4m3 scale_a=0.5",
            "reduce shape=8192x2048 axes=0,1",
            "reduce func=argmax shape=4x128256 axes=1 dtype=bf16",
            "prelu dir=fwd,bwd shape=32x64x3136",
        ],
        [
            f"{DECODE} n=2,15,40,200,300",
            f"{DECODE} n=16 alpha=2 beta=1",
            f"{DECODE} n=1,64 align=2",
            f"{LINEAR} m=100,777",
            f"{SLOPED} n=500",
            "gemm m=100 n=30 k=77 tb=t",
            "reduce shape=8192x2047 axes=1",
        ],
    ),
    "forced": (
        f"realign,skinny,{','.join(EXAMPLES)}",
        [
            "gemm m=512 n=8 k=100000",
            "gemm m=50257 n=1024 k=768 ta=t types=bf16",
            "gemm m=515 n=30522 k=768 tb=t order=row types=f16 alpha=0.5",
            "gemm m=1001 n=515 k=771 types=f16 epilogue=bias beta=0.5",
            "gemm m=1024 n=512,1024 k=512",
            "reduce shape=4096x1024,4096 axes=1",
            "prelu dir=fwd shape=32x64x3136 dtype=f16",
        ],
        ["gemm m=1024 n=700 k=512", "reduce shape=4096x2048 axes=1"],
    ),
}
# For each export: the ends of spans that are ranked with --ranges, and sizes inside them. No plan
# above has such problems.
WIDE = "gemm m=2048 k=1024 ta=t types=bf16"
BY_ROWS = "gemm n=384 k=256 tb=t order=row types=f16 epilogue=bias+relu"
ODD = "gemm m=1001 k=768 ta=t types=bf16"
SPANS = {
    "tuned": (
        [
            f"{WIDE} n=1,300",
            f"{BY_ROWS} m=1,200",
            "reduce func=argmax shape=1,64x32000 axes=1 dtype=bf16",
            "prelu dir=fwd,bwd shape=1,24x32x784",
        ],
        [
            f"{WIDE} n=1,2,7,14,17,65,131,299,300",
            f"{BY_ROWS} m=3,77,199",
            "reduce func=argmax shape=1,3,33,63x32000 axes=1 dtype=bf16",
            "prelu dir=fwd,bwd shape=1,5,23x32x784",
        ],
    ),
    "forced": (
        ["gemm m=256 n=1,8 k=8192", f"{ODD} n=64,512"],
        ["gemm m=256 n=1,3,7 k=8192", f"{ODD} n=65,257,511"],
    ),
}
# The same for the two kernels of sm_90a. exported.cu needs a reduction in each export.
HOPPER_PLANS = {
    "tuned": (
        "wgmma,general",
        [
            f"{LINEAR} m=100",
            "gemm m=1001 n=77 k=515 types=bf16 beta=0.5",
            "reduce shape=64x64 axes=1",
        ],
        [],
    ),
    "forced": (
        "bf16x6,general",
        ["gemm m=260 n=100 k=516 epilogue=bias", "reduce shape=64x64 axes=1"],
        [],
    ),
}
HOPPER_SPANS = {
    "tuned": ([f"{WIDE} n=17,64"], [f"{WIDE} n=17,23,41,63"]),
    "forced": (["gemm m=256 n=17,64 k=512 ta=t"], ["gemm m=256 n=17,23,41,63 k=512 ta=t"]),
}
WAYS = {"source": ".o", "binaries": "_cubins.o"}
ROUTES = ["exact", "nearest", "heuristic", "miss", "failed"]
ELEMENTS = ["f16", "bf16", "f32", "e4m3", "i32", "i64"]
TOLERANCES = {"f16": 4e-3, "bf16": 2e-2, "f32": 2e-4, "i32": 0, "i64": 0}


def case_line(problem, prefix, header):
    """A canonical problem as exported.cu takes it, and the type of its result."""
    operation, *words = problem.split()
    f = dict(word.split("=") for word in words)
    if operation == "gemm":
        types = f["types"], "bf16" if f["types"] == "e4m3" else f["types"]
        numbers = {key: f[key] for key in ("m", "n", "k", "batch", "alpha", "beta", "scale_a")}
        numbers.update(ta=int(f["ta"] == "t"), tb=int(f["tb"] == "t"))
        numbers["skew"] = int(f["align"] != "256")
        for key in ("types", "order", "epilogue"):
            name = f"_{key}_{f[key]}".upper().replace("+", "_")
            numbers[key] = re.search(rf"{name} = (\d+)", header)[1]
    else:
        numbers = {f"side{axis}": side for axis, side in enumerate(f["shape"].split("x"))}
        if operation == "reduce":
            types = f["dtype"], f["itype" if f["func"] == "argmax" else "out"]
            kind = f"{prefix}_reduce_{f['func']}_axes_{f['axes']}_{f['dtype']}"
            numbers["axes"] = f["axes"]
        else:
            types = f["dtype"], f["dtype"]
            kind = f"{prefix}_prelu_{f['dir']}_weights_1n1_nchw_{f['dtype']}"
            numbers["backward"] = int(f["dir"] == "bwd")
        numbers["kind"] = kinds(header).index(kind.upper())
    numbers.update(zip(("in", "out"), map(ELEMENTS.index, types)), forced=int(prefix == "forced"))
    return " ".join([operation, *(f"{key}={value}" for key, value in numbers.items())]), types[1]


def anatomy(side, timed):
    """Where a call's time goes. A negative gap is an overlap."""
    launches, samples = timed.get("launches", []), sorted(timed.get("samples") or [0])
    gap_us = timed["time_us"] - sum(launch["duration_us"] for launch in launches)
    parts = " + ".join(f"{one['duration_us']:.2f} {one['name'][-24:]}" for one in launches)
    tenths = " ".join(f"{samples[len(samples) * tenth // 10]:.2f}" for tenth in (1, 3, 5, 7, 9))
    host = f"; host {timed['host_us']:.1f} us" if "host_us" in timed else ""
    return f"{'':9} {side:8} {parts} + {gap_us:.2f} of gaps; {len(samples)} samples: {tenths}{host}"


def tell(ways, row):
    """Prints each way's outcome beside kernrank's row, if there is one."""
    misses = []
    for way, got in ways.items():
        change = got["time_us"] / row["time_us"] - 1 if row else 0
        misses.append(abs(change) > 0.03)
        versus = f"{row['time_us']:8.2f} us {change:+6.1%}" if row else ""
        print(
            f"  {way:8} {ROUTES[got['route']]:9} {got['time_us']:8.2f} us {versus:18} "
            f"error {got['error']:.1e} {got['candidate']} {got['reason']}",
            flush=True,
        )
    if row and (any(misses) or len(row.get("launches", [])) > 1):
        for side, timed in {"kernrank": row, **ways}.items():
            print(anatomy(side, timed))


@unittest.skipUnless(NVCC, "there is no nvcc")
class ExportTest(OnGpu):
    plans, spans = PLANS, SPANS

    def real(self, *arguments, **how):
        result = self.kernrank(*arguments, program=KERNRANK, **how)
        print(result.stderr, end="", flush=True)
        return result.stdout

    def rank(self, prefix):
        providers, swept, _ = self.plans[prefix]
        examples = [name for name in EXAMPLES if name in providers.split(",")]
        own = [f'kernel "{SOURCE}/profiles/kernels/{name}.cu"' for name in examples]
        flags = f"--device 0 --advice no --providers {providers}"
        for lines, more in [
            (swept, f"--budget 0.5 -o {prefix}.results"),
            (self.spans[prefix][0], f"--budget 0.4 --ranges -o {prefix}-spans.results"),
        ]:
            self.real("run", self.write("p", *own, *lines), flags, more, status=(0, 1))
        # cuBLASLt may lose every race, so some problems are ranked again with it alone.
        if "cublaslt" in providers:
            linear = self.write("p", *(line for line in swept if line.startswith(LINEAR)))
            flags = "--device 0 --advice no --providers cublaslt --budget 0.5"
            self.real("run", linear, flags, f"--resume -o {prefix}.results")

    def build(self):
        arch = self.records("tuned.results", "conditions")[0]["device"]["arch"]
        nvcc = [NVCC, "-std=c++17", "-c"]
        cupti = f"-I{ROOT}/extras/CUPTI/include"
        jobs = [[*nvcc, f"-arch=sm_{arch}", "-O2", "-I.", cupti, SOURCE / "tests/gpu/exported.cu"]]
        for name in PLANS:
            target = re.search(r"nvcc \S+ (-arch=\w+)", self.read(f"{name}.h").decode())[1]
            jobs.append([*nvcc, target, f"-D{name.upper()}_KERNELS", "-x", "cu", f"{name}.h"])
        cc = ["cc", "-std=c11", *CUDA, "-x", "c", "-c"]
        jobs += [[*cc, f"-D{n.upper()}_KERNELS", f"{n}.h", "-o", f"{n}_cubins.o"] for n in PLANS]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda job: call(self.folder, *job), jobs))
        paths = [f"{flag}{path}" for path in LIBRARIES for flag in ("-L", "-Xlinker=-rpath=")]
        for way, ending in WAYS.items():
            parts = ["exported.o", *(name + ending for name in PLANS), *paths, "-o", way]
            call(self.folder, NVCC, f"-arch=sm_{arch}", *parts, "-lcublasLt", "-lcupti")

    def call_all(self, way, lines):
        """A line that ends the program costs only its own outcome."""
        outcomes = []
        while len(outcomes) < len(lines):
            done = subprocess.run(
                [self.folder / way],
                input="".join(f"{line}\n" for line in lines[len(outcomes) :]),
                env=self.environment,
                capture_output=True,
                text=True,
                timeout=PATIENCE_S,
                check=False,
            )
            print(done.stderr, end="")
            outcomes += objects("\n".join(re.findall(r"^\{.*", done.stdout, re.MULTILINE)))
            if len(outcomes) < len(lines):
                reason = f"status {done.returncode}: {done.stderr}"
                outcomes.append(
                    {"route": 4, "error": 0, "time_us": 0, "candidate": "", "reason": reason}
                )
        return outcomes

    def check(self, prefix):
        header = self.read(f"{prefix}.h").decode()
        _, swept, others = self.plans[prefix]
        reported, problem = {}, None
        for record in map(json.loads, as_version_1(self.read(f"{prefix}.results").decode())):
            problem = record["problem"] if record.get("record") == "problem" else problem
            if record.get("record") == "row" and record.get("time_us"):
                reported[problem, record["candidate"]] = record
        ranked = self.real("list", self.write("p", *swept)).splitlines()
        problems = self.real("list", self.write("p", *swept, *others)).splitlines()
        cases = [case_line(problem, prefix, header) for problem in problems]
        lines = [line for line, _ in cases]
        # Only the ranked problems, which come first, can run a kernel.
        outcomes = {
            "source": self.call_all("source", lines),
            "binaries": self.call_all("binaries", lines[: len(ranked)]),
        }
        for at, (problem, (line, out)) in enumerate(zip(problems, cases)):
            print(re.sub(r" (ld.|stride\w*|order=col|math|mask|scale_b)\b\S*", "", problem))
            by_library = problem.startswith("gemm") and "prelu" not in problem
            expected = ROUTES[:1] if problem in ranked else ROUTES[1:3] if by_library else ["miss"]
            ways = {way: every[at] for way, every in outcomes.items() if at < len(every)}
            tell(ways, reported.get((problem, ways["source"]["candidate"])))
            for way, got in ways.items():
                with self.subTest(line, way=way):
                    self.assertIn(ROUTES[got["route"]], expected, got["reason"])
                    self.assertLessEqual(got["error"], TOLERANCES[out])
        return {got["candidate"].split(":")[0] for got in outcomes["binaries"]}

    def check_spans(self, prefix):
        """Each size runs what dispatch says that it gets. Returns the providers of the ranges."""
        header = self.read(f"{prefix}.h").decode()
        problems = self.real("list", self.write("p", *self.spans[prefix][1])).splitlines()
        cases = [case_line(problem, prefix, header) for problem in problems]
        outcomes = {way: self.call_all(way, [line for line, _ in cases]) for way in WAYS}
        providers = set()
        for at, (problem, (line, out)) in enumerate(zip(problems, cases)):
            words = re.findall(r" ((?:m|n|k|shape|dir)=\S+)", problem)
            query = f"--query {','.join(words)} --format json"
            answers = objects(self.real(f"dispatch {prefix}-spans.results", query, status=(0, 1)))
            (answer,) = (one for one in answers if one["candidate"])
            print(answer["problem"], *words, f"(the table expects {answer['time_us']} us)")
            ways = {way: every[at] for way, every in outcomes.items()}
            tell(ways, None)
            for way, got in ways.items():
                with self.subTest(line, way=way):
                    self.assertLessEqual(got["error"], TOLERANCES[out])
                    if answer["candidate"] == "default":
                        self.assertEqual(ROUTES[got["route"]], "heuristic", got["reason"])
                    elif answer["exact"]:  # whose winner may give way to the next finalist
                        self.assertEqual(ROUTES[got["route"]], "exact", got["reason"])
                    else:
                        self.assertEqual(got["candidate"], answer["candidate"], got["reason"])
                        self.assertIn(ROUTES[got["route"]], ROUTES[:2], got["reason"])
                        providers.add(got["candidate"].split(":")[0])
        return providers

    def export_and_build(self):
        for prefix in PLANS:
            self.rank(prefix)
            flags = f"--binaries --prefix {prefix} -o {prefix}.h"
            self.real(f"export {prefix}.results {prefix}-spans.results", flags, status=(0, 1))
        self.build()
        print("\n  kernels  route        exported   kernrank's")

    def test_exported_files_give_right_answers(self):
        self.export_and_build()
        winners = set().union(*map(self.check, PLANS))
        self.assertLessEqual({"cublaslt", "skinny", "realign", *EXAMPLES}, winners)
        self.assertLessEqual({"skinny", "realign"}, set().union(*map(self.check_spans, PLANS)))

    @needs_hopper
    def test_the_hopper_kernels_give_right_answers(self):
        self.plans, self.spans = HOPPER_PLANS, HOPPER_SPANS
        self.export_and_build()
        for prefix, kernel in ("tuned", "wgmma"), ("forced", "bf16x6"):
            self.assertEqual(self.check(prefix), {kernel, "general"})
            self.assertEqual(self.check_spans(prefix), {kernel})


if __name__ == "__main__":
    main()
