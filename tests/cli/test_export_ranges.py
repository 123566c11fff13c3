"""Range tables in an exported header: its look-ups against brute force, and what its calls ask of
the pretend CUDA."""

import itertools
import re

from exports import CUDA, NVCC_STRICT, STRICT, call, look_up_program, lt, results, row
from pretend_calls import LAUNCH, PretendCalls, main, took
from range_tables import entry, table

LAYER = "gemm m=4096 k=4096 ta=t types=bf16 n="
SKINNY = "skinny:warps=8,rows=1,unroll=2,split=1"
ENTRIES = [entry(1, 16, lt(1)), entry(17, 40), entry(41, 100, lt(2))]
TABLE = table(f"{LAYER}100", ["n"], ENTRIES)
GRID = table(
    "gemm m=64 n=48 k=32 ta=t types=f16 order=row batch=4",
    ["batch", "m"],
    [entry((1, 8), (2, 64), lt(3)), entry((3, 8), (4, 24)), entry((3, 32), (4, 64), lt(4))],
    {"m": [0, 1], "batch": [1, 0], "lda": [0, 1], "stride_a": [0, 1], "stride_c": [0, 1]},
    steps=[1, 8],
)
# It makes the kind of reduction that pretend_cuda.inc names.
SUM = {"reduce shape=999x512 axes=1": [row("general:default")]}


def algo_for(made, *key):
    """By brute force: the number of the entry's algorithm, "default", or None past the span."""
    for one in made["entries"]:
        sides = map(range, one["low"], [high + 1 for high in one["high"]], made["steps"])
        if key in itertools.product(*sides):
            return one["row"]["candidate"].split("=")[1] if "row" in one else "default"
    return None


def route_for(algo, layouts):
    if algo is None:
        return took(999, "heuristic: the sizes are outside the table's span")
    if algo == "default":
        return took(999, "heuristic: the table keeps the default")
    return f"matmul algo={algo} \\S+ \\S+ {layouts}; exact: cublaslt:algo={algo}$"


class Ranges(PretendCalls):
    def test_the_look_up_agrees_with_brute_force_and_with_dispatch(self):
        self.write("r", *results({f"{LAYER}20": [lt(7)]}, TABLE, GRID))
        self.kernrank("export r -o tuned.h")
        call(self.folder, "cc", "-std=c11", *STRICT, self.write("main.c", look_up_program()))
        line = [(n,) for n in range(103)]
        for number, keys in enumerate([line, list(itertools.product(range(6), range(0, 73, 4)))]):
            algos = [7 if key == (20,) else algo_for([TABLE, GRID][number], *key) for key in keys]
            names = [{None: "miss", "default": a}.get(a, f"cublaslt:algo={a}") for a in algos]
            text = "".join(f"{number} {key[0]} {key[-1]}\n" for key in keys)
            self.assertEqual(call(self.folder, "./a.out", text=text).split(), names)
            queries = [f"--query {','.join(map(str, key))}" for key in keys]
            answers = self.json("dispatch r", *queries, status=1)
            self.assertEqual([answer["candidate"] or "miss" for answer in answers], names)

    def test_each_size_reaches_its_algorithm_with_its_own_layouts(self):
        cases = {}
        for n in range(1, 104):
            layouts = f"1000000:4096:4096:4096:0 2000000:4096:{n}:4096:0 3000000:4096:{n}:4096:0"
            cases[f"n={n}"] = route_for(algo_for(TABLE, n), layouts)
        for batch, m in itertools.product(range(1, 6), range(4, 73, 4)):
            a, b, d = (size if batch > 1 else r"\d+" for size in (m * 32, 48 * 32, m * 48))
            layouts = f"2000000:48:32:48:{b} 1000000:{m}:32:{m}:{a} 3000000:48:{m}:48:{d}"
            line = f"m={m} n=48 k=32 types=2 order=0 batch={batch}"
            cases[line] = route_for(algo_for(GRID, batch, m), layouts)
        self.check(results(SUM, TABLE, GRID), cases)

    def test_a_call_that_an_entry_cannot_take_falls_back(self):
        rankings = {f"{LAYER}4": [row(SKINNY)], f"{LAYER}20": [lt(20, workspace_bytes=512)]}
        rankings |= {f"{LAYER}{n}": [lt(n)] for n in (200, 300)}
        cases = {
            "n=4": f"{LAUNCH}exact: {SKINNY}",
            "n=4 load_error=98": took(1, "exact"),
            "n=20": took(20, "exact"),
            "n=20 workspace=256": took(20, "nearest: .*more workspace"),
            "n=150": took(200, "nearest"),
            "n=30": took(999, "heuristic: the table keeps the default"),
            "n=9 breaks=1 refuses=15": took(1, took(999, "heuristic: .*does not take")),
            "n=9 breaks=1": took(1, took(1, took(999, "heuristic: .*did not launch"))),
            "n=9 alpha=2": took(1, "nearest: .*alpha"),
            "n=9 offset=16": took(1, "nearest: .*aligned"),
            "n=9 offset=2": took(999, "heuristic: .*aligned"),
            "n=9 lda=4104": took(200, "nearest"),
            "n=9 beta=1": took(200, "nearest"),
            "n=9 math=1": took(999, "heuristic: no table"),
            "n=9 gpu=100": took(999, "heuristic: .*another kind of GPU"),
            "n=9 version=130200": took(999, "heuristic: .*another version"),
        }
        self.check(results(rankings | SUM, TABLE), cases)

    def test_the_table_that_suits_a_call_serves_it(self):
        later = table(f"{LAYER}60", ["n"], [entry(10, 50), entry(51, 60, lt(5))])
        loose = table(f"{LAYER}100 align=16", ["n"], [entry(1, 100, lt(6))])
        doubled = table(f"{LAYER}100 alpha=2", ["n"], [entry(1, 100, lt(8))])
        cases = {
            "n=9": took(1, "exact"),
            "n=12": took(999, "heuristic: the table keeps the default"),
            "n=55": took(5, "exact"),
            "n=12 offset=16": took(6, "exact"),
            "n=12 alpha=2": took(8, "exact"),
            "n=12 gpu=100": took(9, "exact"),
        }
        other = results({}, table(f"{LAYER}20", ["n"], [entry(1, 20, lt(9))]), name="NVIDIA H100")
        self.check([*results(SUM, TABLE, later, loose, doubled), *other], cases)

    def test_only_a_pinned_table_comes_before_a_ranking(self):
        elsewhere = results({f"{LAYER}5": [lt(5)]}, timer="events")
        for pinned, algos in [(False, (4, 5)), (True, (2, 2))]:
            one = table(f"{LAYER}100", ["n"], [entry(1, 100, lt(2))], pinned=pinned)
            cases = {f"n={n}": took(algo, "exact") for n, algo in zip((4, 5), algos)}
            self.check([*results({f"{LAYER}4": [lt(4)], **SUM}, one), *elsewhere], cases)

    def test_kernels_take_every_size_of_their_ranges(self):
        def general(low, high, size="shape0"):
            return entry(low, high, row(f"general:default:{size}=..{high}"))

        realign = lt(7, provider="realign:rows=1008,columns=64,", workspace_bytes=2 << 20)
        realign["candidate"] += ":n=..64"
        tables = [
            table(f"{LAYER}4", ["n"], [entry(1, 4, row(f"{SKINNY}:n=..4"))]),
            table("gemm m=1001 n=64 k=768 ta=t types=bf16", ["n"], [entry(8, 64, realign)]),
            table("reduce shape=900x512 axes=1", ["shape0"], [general(1, 99), general(100, 900)]),
            table("prelu shape=900x64", ["shape0"], [general(1, 900)]),
        ]
        cases = {f"n={n}": f"{LAUNCH}exact: {SKINNY}:n=..4" for n in range(1, 5)}
        cases["m=1001 n=24 k=768"] = rf"({LAUNCH})+matmul algo=7 [^;]*; {LAUNCH}exact"
        cases["m=1001 n=24 k=768 breaks=7"] = rf"({LAUNCH})+{took(7, took(999, 'heuristic: .*refused'))}"
        cases["shape=901"] = cases["shape=901 prelu=64"] = cases["shape=9 prelu=65"] = "miss: no such"
        cases["shape=5 offset=4"] = "miss: .*aligned"
        for rows, most in [(1, 99), (99, 99), (100, 900), (900, 900)]:
            cases[f"grids=1 shape={rows}"] = f"({LAUNCH})+exact: general:default:shape0=..{most}$"
            cases[f"grids=1 shape={rows} prelu=64"] = f"({LAUNCH})+exact: general:default"
        kind = "-DPRELU_KIND=TUNED_PRELU_FWD_WEIGHTS_1N_NCHW_F32"
        printed = dict(zip(cases, self.check(results({}, *tables), cases, defines=[kind])))
        for more in ("", " prelu=64"):
            small, large = (printed[f"grids=1 shape={rows}{more}"] for rows in (100, 900))
            self.assertLess(*(int(re.search(r"blocks=(\d+)", text)[1]) for text in (small, large)))
        call(self.folder, "c++", "-std=c++17", *STRICT, *CUDA, "-fsyntax-only", "-xc++", "tuned.h")
        call(self.folder, *NVCC_STRICT, "-arch=sm_90", "-DTUNED_KERNELS", "-x", "cu", "-c", "tuned.h")

    def test_a_source_that_a_ranking_and_several_ranges_use_stands_once(self):
        kernel = row(f"{SKINNY}:n=..4")
        one = table(f"{LAYER}4", ["n"], [entry(1, 1, kernel), entry(2, 2), entry(3, 4, kernel)])
        self.write("r", *results({f"{LAYER}2": [kernel]}, one))
        header = self.kernrank("export r").stdout
        self.assertEqual(re.findall(r"namespace (unit_\d+)", header), ["unit_0"])
        self.assertEqual(header.count("(const void *)unit_0::"), 3)

    def test_the_context_has_room_for_the_largest_size(self):
        def room(most):
            kernel = row(f"general:default:shape1=..{most}")
            one = table(f"reduce shape=100000x{most} axes=0", ["shape1"], [entry(1, most, kernel)])
            header = self.kernrank("export", self.write("r", *results({}, one))).stdout
            return [int(n) for n in re.findall(r"(?:_BYTES \(\(size_t\)|COUNTER_BYTES = )(\d+)", header)]

        (small_workspace, small_counters), (workspace, counters) = room(8), room(1024)
        self.assertGreater(workspace, small_workspace)
        self.assertGreaterEqual(counters, small_counters)

    def test_a_table_that_keeps_the_default_everywhere_compiles(self):
        self.write("r", *results({}, table(f"{LAYER}9", ["n"], [entry(1, 9)])))
        self.kernrank("export r -o tuned.h")
        for compiler in (["cc", "-std=c11", "-xc"], ["c++", "-std=c++17", "-xc++"]):
            call(self.folder, *compiler, *STRICT, *CUDA, "-fsyntax-only", "tuned.h")

    def test_what_cannot_be_done_is_said(self):
        self.write("r", *results({}, TABLE))
        self.refuses("export r --tolerance 3", "--tolerance", "range table")
        self.write("r", *results(SUM, TABLE))
        self.assertIn("--past-end", self.kernrank("export r --past-end extend").stderr)
        self.write("r", *results({}, TABLE, kind="cpu"))
        self.refuses("export r", "for n=1..100", "ranked on the CPU")
        mine = row("mine:default:n=..9", kernel_path=self.write("mine.cu", "// edited"))
        self.write("r", *results({}, table(f"{LAYER}9", ["n"], [entry(1, 9, mine)])))
        self.refuses("export r", "mine.cu", "has changed since it was verified")
        self.refuses("export r -o mine.cu --force", "is an input")


if __name__ == "__main__":
    main()
