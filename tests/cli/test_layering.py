"""Includes point one way, CUDA and curses stay in their own folders, and so do operations."""

import re
import unittest

from harness import SOURCE

BELOW = {"base": set(), "runtime": set(), "problem": {"base"}}
BELOW["trace"] = {"base", "problem"}
BELOW["formats"] = {"base", "problem", "kernel"}
BELOW["results"] = {"base", "problem", "kernel", "trace"}
BELOW["kernel"] = {"base", "problem", "runtime"}
BELOW["device"] = {"base", "problem", "runtime", "kernel", "trace"}
BELOW["operations"] = {"base", "problem", "kernel", "runtime", "device"}
BELOW["import"] = {"base", "problem", "formats", "operations"}
BELOW["dispatch"] = {"base", "problem", "results"}
BELOW["engine"] = {"base", "problem", "kernel", "device", "results", "formats"}
BELOW["preload"] = BELOW["operations"] | {"operations", "trace"}
BELOW["export"] = BELOW["engine"] | {"runtime", "operations", "dispatch", "preload"}
BELOW["api"] = BELOW["preload"] | {"preload"}
BELOW["top"] = {"base", "problem", "kernel", "trace", "device", "results", "preload"}
BELOW["ui"] = BELOW["engine"] | {"dispatch", "engine", "export", "import", "top"}
BELOW["cli"] = BELOW["ui"] | {"operations", "preload", "ui"}
CUDA = re.compile(r"cuda|cublas|cupti|nvrtc|nvml|driver_types|library_types\.h|cuComplex")
CALLS_CUDA = re.compile(r"src/(runtime|kernel/compiler|trace|device/cuda|operations/\w+/cublas|preload/library)/")
CURSES = re.compile(r"(ncursesw?/)?(n?curses|term|panel|menu|form)\.h|ncurses")
WITHOUT_CYCLES = {"problem", "kernel", "runtime", "trace", "device", "operations", "dispatch", "export"}
WITHOUT_CYCLES |= {"engine", "cli"}

OPERATIONS = re.findall(
    r"^include src/operations/(\w+)/", (SOURCE / "src/operations/build.am").read_text("utf-8"), re.MULTILINE
)
MAY_NAME_OPERATIONS = (
    # Importers, and the one exporter to another tool's format.
    "src/import/",
    "src/cli/printing/report_cugemmprof.c",
    # What other libraries' kernels compute, to judge by their names.
    "src/top/advice.c",
    # The interception of cuBLAS, and standing in for it.
    "src/preload/",
    "src/api/plan.c",
    "src/api/product.c",
    "src/export/bundle.c",
    "src/export/picks.c",
    "src/cli/running/expected_times.c",
    # Kernels that serve several operations, and the prelude of all kernel files.
    "src/operations/shared/",
    "src/kernel/include/kernrank.cuh",
    # The entry points of an exported header, whose interface is released.
    "src/export/gemm_part.c",
    "src/export/header.c",
    "src/export/parts.h",
    "src/export/shaped_part.c",
    "src/export/template/",
)
# GEMM's own words: PReLU is one of its epilogues, and cuBLASLt can reduce a split sum.
# A reduction has the norm of a vector. Two operations call CUDA's __reduce functions.
HOMONYMS = {("gemm", "prelu"), ("gemm", "reduce"), ("reduce", "norm")}
HOMONYMS |= {("topk", "reduce"), ("grouped", "reduce")}
# A grouped GEMM has the slots, the reference and the test data of a GEMM.
BUILDS_ON = {("grouped", "gemm")}

SOURCES = {
    str(file.relative_to(SOURCE)): file.read_text("utf-8")
    for folder in ("src", "ui")
    for file in (SOURCE / folder).rglob("*")
    if file.suffix in (".c", ".h", ".cu", ".cuh", ".inc")
}
INCLUDES = [
    (path, header, bracket == "<")
    for path, text in SOURCES.items()
    if not path.endswith(".inc")
    for bracket, header in re.findall(r'^\s*#\s*include\s*([<"])([^>"]+)', text, re.MULTILINE)
]
TOKEN = re.compile(r"""/\*.*?\*/|//(?!kr )[^\n]*|'(?:\\.|[^'\n])+'|"(?:\\.|[^"\n])*"|\w+""", re.DOTALL)


def layer_of(path):
    return re.sub(r"^src/", "", path).split("/")[0]


def is_allowed(path, header, is_system):
    layer = layer_of(path)
    if is_system and CUDA.match(header):
        return bool(CALLS_CUDA.match(path))
    if is_system:
        return layer == "ui" or not CURSES.match(header)
    return header == "config.h" or (
        ".." not in header and layer_of(header) in BELOW[layer] | {layer}
    )


def on_cycles(includes):
    """The includes that lie on or between cycles. A file and its header count as one module."""
    edges = {
        tuple(re.sub(r"^src/|\.\w+$", "", name) for name in (path, header))
        for path, header, is_system in includes
        if not is_system and layer_of(path) in WITHOUT_CYCLES
    }
    while True:
        including, included = {one for one, _ in edges}, {other for _, other in edges}
        kept = {(a, b) for a, b in edges if a != b and a in included and b in including}
        if kept == edges:
            return sorted(edges)
        edges = kept


def names(text, operation):
    """Whether code has the name in an identifier, a path or a problem. Prose does not count."""
    in_string = re.compile(rf'^"{operation}("| \w+=)|operations/{operation}/')
    return any(
        in_string.search(token) if token[0] == '"' else operation in token.lower().split("_")
        for token in TOKEN.findall(text)
        if token[0] not in "/'"
    )


def foreign_names(path, text):
    own = path.split("/")[2] if path.startswith("src/operations/") else None
    return [
        operation
        for operation in OPERATIONS
        if operation != own
        and (own, operation) not in BUILDS_ON
        and (f"operations/{operation}/" in text if (own, operation) in HOMONYMS else names(text, operation))
    ]


class Layering(unittest.TestCase):
    def test_the_sources_keep_to_it(self):
        self.assertEqual({layer_of(path) for path, _, _ in INCLUDES}, set(BELOW))
        self.assertEqual([include for include in INCLUDES if not is_allowed(*include)], [])

    def test_modules_do_not_include_each_other(self):
        self.assertEqual(on_cycles(INCLUDES), [])

    def test_no_two_types_share_a_name(self):
        places = {}
        for path, text in SOURCES.items():
            host = text if path.endswith((".c", ".h")) else ""
            for tag in re.findall(r"\b(?:struct|enum) (\w+) (?:\{|VEC_OF)", host):
                places.setdefault(tag, set()).add(path)
        self.assertIn("problem", places)
        self.assertEqual({tag: paths for tag, paths in places.items() if len(paths) > 1}, {})

    def test_only_its_folder_names_an_operation(self):
        naming = [path for path, text in SOURCES.items() if foreign_names(path, text)]
        self.assertEqual([path for path in naming if not path.startswith(MAY_NAME_OPERATIONS)], [])
        for exception in MAY_NAME_OPERATIONS:
            self.assertTrue(any(path.startswith(exception) for path in naming), exception)

    def test_only_the_runtime_launches(self):
        launch = re.compile(r"\b(cu(da)?LaunchKernel\w*|cublasLtMatmul)\(")
        launching = {path for path, text in SOURCES.items() if launch.search(text)}
        # The runtime calls through its tables, and this file has the one over the driver.
        self.assertEqual(launching, {"src/preload/library/gpu.c"})

    def test_the_rules_catch_breaches(self):
        for include in [
            ("src/base/a.c", "problem/spec.h", False),
            ("src/results/a.c", "device/devices.h", False),
            ("src/formats/a.c", "engine/job.h", False),
            ("src/problem/a.c", "problem/../engine/job.h", False),
            ("ui/a.c", "cli/commands/commands.h", False),
            ("src/device/a.c", "operations/gemm/gemm.h", False),
            ("src/device/host/a.c", "cublasLt.h", True),
            ("src/cli/a.c", "curses.h", True),
        ]:
            self.assertFalse(is_allowed(*include), include)
        mutual = [("src/device/a.c", "device/b.h", False), ("src/device/b.h", "device/a.h", False)]
        self.assertEqual(len(on_cycles(mutual)), 2)
        for code in ["&prelu_operation", "x[PRELU_SRC]", 'f("prelu")', '"prelu dir=fwd"', "//kr op prelu"]:
            self.assertEqual(foreign_names("src/operations/reduce/a.c", code), ["prelu"], code)
        self.assertEqual(foreign_names("ui/a.c", '/* gemm */ f("reduce this axis", reduced);'), [])


if __name__ == "__main__":
    unittest.main()
