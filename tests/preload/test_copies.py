"""With several copies of cuBLAS in a process, each call reaches the one that it would without
kernrank. A stand-in exits if it is given another's handle."""

import os
import platform
import sys
import unittest
from pathlib import Path

from harness import SOURCE
from preloaded import CROWD, PreloadTest, direct, values

TESTS = SOURCE / "tests/preload"
BUILT = Path(CROWD).parent
GLOBAL, OLDER, RENAMED, ANOTHER = 130100, 120901, 130200, 130300
PRELUDE = f"""
import ctypes, os
from ctypes import CDLL, byref, c_float, c_void_p
CDLL("{BUILT}/libcuda.so.1")
def load_global():
    CDLL("{BUILT}/libcublas.so.13", ctypes.RTLD_GLOBAL)
memory = ctypes.create_string_buffer(1024)
a, c = [c_void_p(-(-ctypes.addressof(memory) // 256) * 256 + at) for at in (0, 256)]
def made(create):
    handle = c_void_p()
    assert not create(byref(handle))
    return handle
def multiply(sgemm, handle):
    assert not sgemm(handle, 0, 0, 4, 4, 4, byref(c_float(1)), a, 4, a, 4, byref(c_float()), c, 4)
def use(wrapper, create="wrapped_create"):
    handle = made(getattr(wrapper, create))
    wrapper.wrapped_set_stream(handle, None)
    multiply(wrapper.wrapped_sgemm, handle)
    wrapper.wrapped_destroy(handle)
"""


class CopiesTest(PreloadTest):
    def setUp(self):
        super().setUp()
        self.results({"m=4 n=4 k=4": [direct(1)]})

    def copy(self, name, version, symbols="libcublas.so.13"):
        """As in a wheel, the file has a name of its own and the symbols keep their version."""
        script = self.write(f"{name}.map", f"{symbols} {{ global: *; }};")
        words = f"-DSTANDIN_VERSION={version}", f"-Wl,--version-script={script}"
        return self.shared_object(name, *words, "-O0", TESTS / "standin_cublas.c")

    def wrapper(self, name, library, *more):
        words = TESTS / "wrapper.c", library, f"-Wl,-rpath,{BUILT}"
        return f"CDLL({self.shared_object(name, *words, *more)!r})"

    def expect(self, versions, *lines, notice=False):
        """The copy that does each product. Results exist for the global one alone."""
        program = "-Bc", "\n".join([PRELUDE, *lines])
        plain = self.kernrank(program, program=sys.executable)
        recorded = self.real("record -o p --force --", (sys.executable, *program))
        applied = self.real("apply r --", (sys.executable, *program))
        for result in plain, recorded, applied:
            self.assertEqual(values(result.stdout, "matmul", "version"), versions)
        self.assertIn(f"1 problem from {len(versions)} call", recorded.stderr)
        self.assertEqual("cannot tell" in recorded.stderr, notice)
        self.assertEqual(values(applied.stdout, "matmul", "algo"), [v == GLOBAL for v in versions])

    def test_wrappers_that_tail_call_two_major_versions(self):
        old = self.wrapper("old.so", BUILT / "libcublas.so.12")
        new = self.wrapper("new.so", BUILT / "libcublas.so.13")
        for start in "load_global()", "":
            lines = start, f"old, new = {old}, {new}", "use(old); use(new); use(old)"
            self.expect([OLDER, GLOBAL, OLDER], *lines)

    def test_a_handle_that_was_made_unseen(self):
        old = self.wrapper("old.so", BUILT / "libcublas.so.12")
        self.expect([OLDER], "load_global()", f"use({old}, 'cublasCreate_v2')")

    def test_a_renamed_copy_gives_way_to_a_global_one_only_if_that_came_first(self):
        renamed = self.copy("libcublas-1a2b.so.13", RENAMED)
        for flags in (), ("-fno-plt",):
            wheel = self.wrapper("wheel.so", renamed, *flags)
            uses = "use(wheel); use(wheel, 'wrapped_create_here')"
            self.expect([GLOBAL] * 2, "load_global()", f"wheel = {wheel}", uses)
            self.expect([RENAMED] * 2, f"wheel = {wheel}", "load_global()", uses)

    def test_two_renamed_copies_keep_their_own_handles(self):
        first = self.wrapper("first.so", self.copy("libcublas-1a2b.so.13", RENAMED))
        second = self.wrapper("second.so", self.copy("libvendored.so", ANOTHER))
        lines = [
            f"first, second = {first}, {second}",
            "for one in first, second, first: use(one, 'wrapped_create_here')",
        ]
        self.expect([RENAMED, ANOTHER, RENAMED], *lines)
        self.expect([ANOTHER], lines[0], "use(second)", notice=True)

    def test_a_stub_that_loads_cublas_on_first_use(self):
        library = f'-DLIBRARY="{BUILT}/libcublas.so.12"'
        stub = self.shared_object("libstub.so", library, TESTS / "loader_stub.c")
        plug_in = self.wrapper("plug-in.so", stub)
        self.expect([OLDER], f"CDLL({stub!r}, ctypes.RTLD_GLOBAL)", f"use({plug_in})")
        self.expect([OLDER], f"use({plug_in}, 'wrapped_create_here')")

    def test_a_program_that_loads_cublas_only_if_it_finds_no_function_of_it(self):
        self.copy("libcublas.so.14", GLOBAL, "libcublas.so.14")
        self.environment["LD_LIBRARY_PATH"] = str(self.folder)
        self.expect(
            [GLOBAL],
            "scope = CDLL(None)",
            "if not hasattr(scope, 'cublasCreate_v2'): scope = CDLL('libcublas.so.14')",
            "multiply(scope.cublasSgemm_v2, made(scope.cublasCreate_v2))",
        )

    def test_a_callers_copy_is_looked_for_again_only_after_a_library_is_loaded(self):
        source = self.write(
            "counter.c",
            "#define _GNU_SOURCE",
            "#include <dlfcn.h>",
            "int walks;",
            "int dl_iterate_phdr(void *visit, void *data) {",
            "    walks++;",
            '    return ((int (*)(void *, void *))dlsym(RTLD_NEXT, "dl_iterate_phdr"))(visit, data);',
            "}",
        )
        self.environment["LD_PRELOAD"] = self.shared_object("counter.so", source)
        first = self.wrapper("first.so", self.copy("libcublas-1a2b.so.13", RENAMED))
        second = self.wrapper("second.so", self.copy("libvendored.so", ANOTHER))
        lines = [
            f"first = {first}; use(first)",
            "walks = ctypes.c_int.in_dll(CDLL(None), 'walks'); walks.value = 0",
            "for _ in range(100): first.wrapped_destroy(made(first.wrapped_create))",
            "assert walks.value <= 100, walks",
            f"use({second})",
        ]
        self.expect([RENAMED, ANOTHER], *lines, notice=True)

    def test_a_handle_of_cublaslt(self):
        lt = self.copy("libcublasLt.so.12", OLDER, "libcublasLt.so.12")
        self.expect(
            [GLOBAL],
            f"load_global(); old, scope = {self.wrapper('old.so', lt)}, CDLL(None)",
            "old.cublasLtDestroy(made(old.wrapped_lt_create))",
            "old.wrapped_lt_destroy(made(old.cublasLtCreate))",
            "scope.cublasLtDestroy(made(scope.cublasLtCreate))",
            "multiply(scope.cublasSgemm_v2, made(scope.cublasCreate_v2))",
        )

    def test_cublasltmatmul_goes_where_its_handle_is_from(self):
        lt = self.copy("libcublasLt.so.12", ANOTHER, "libcublasLt.so.12")
        program = self.python(
            "import standin; from ctypes import CDLL, byref",
            f"old = {self.wrapper('old.so', BUILT / 'libcublas.so.12')}",
            f"other = {self.wrapper('other.so', lt)}",
            "for create in other.wrapped_lt_create, old.wrapped_create, blas.SCOPE.cublasLtCreate:",
            "    standin.handle = c_void_p(); create(byref(standin.handle)); lt(4, 4, 4)",
            "    blas.call('cublasLtDestroy', standin.handle)",
        )
        for command in "record -o p", "apply r":
            output = self.real(command, program).stdout
            self.assertEqual(values(output, "matmul", "version"), [ANOTHER, OLDER, GLOBAL])

    @unittest.skipUnless(platform.machine() == "x86_64", "dlsym is covered only on x86-64")
    def test_functions_that_are_looked_up_in_a_library(self):
        """Only the first copy's are seen, and each call goes to the copy that it was looked up in."""
        new, old = [f"CDLL('{BUILT}/libcublas.so.{major}')" for major in (13, 12)]
        call = "multiply({0}.cublasSgemm_v2, made({0}.cublasCreate_v2))".format
        self.expect([GLOBAL] * 2, old, call(new), call(new))
        self.expect([OLDER], "load_global()", call(old))
        program = sys.executable, "-Bc", "\n".join([PRELUDE, call(new), call(old), call(new)])
        result = self.real("apply r --report --", program)
        self.assertEqual(values(result.stdout, "matmul", "version"), [GLOBAL, OLDER, GLOBAL])
        self.assertIn("calls: 2 replaced", result.stderr)
        own = self.python(f"blas.SCOPE = {new}".replace("CDLL", "ctypes.CDLL"), "lt(4, 4, 4)")
        self.assertEqual(values(self.real("apply r", own).stdout, "matmul", "algo"), [1])

    def test_other_lookups_keep_their_meaning(self):
        """RTLD_NEXT goes on from the caller, and RTLD_DEFAULT includes the caller's own scope."""
        source = self.write(
            "next.c",
            "#define _GNU_SOURCE",
            "#include <dlfcn.h>",
            "int layer(void) {",
            '    int (*next)(void) = dlsym(RTLD_NEXT, "layer");',
            "    return DIGIT + (next ? 10 * next() : 0);",
            "}",
            'int sees_itself(void) { return dlsym(RTLD_DEFAULT, "sees_itself") && !dlerror(); }',
            'int fails(void) { return !dlsym(dlopen(0, RTLD_NOW), "absent") && dlerror(); }',
        )
        inner = self.shared_object("inner.so", "-DDIGIT=2", source)
        outer = self.shared_object("outer.so", "-DDIGIT=1", source, "-Wl,--no-as-needed", inner)
        program = self.python(
            f"outer = ctypes.CDLL({outer!r})",
            "print(outer.layer(), outer.sees_itself(), outer.fails())",
        )
        self.assertEqual(self.real("apply r", program).stdout, "21 1 1\n")

    def test_cublas_in_ld_preload(self):
        copy = self.copy("libcublas-1a2b.so.13", GLOBAL)
        for value in copy, f"libm.so.6 {copy}", f":{BUILT}/libcublas.so.13:libm.so.6":
            self.environment["LD_PRELOAD"] = value
            result = self.real("apply r --report --", (CROWD,), status=7)
            self.assertIn("400 replaced, 400 passed through", result.stderr)

    def test_other_preloaded_libraries_stay_in_front(self):
        tracer = self.shared_object("libcublas_tracer.so", "-xc", os.devnull)
        for before, after in [
            ("", "@"),
            (tracer, f"{tracer}:@"),
            (f"{tracer} {BUILT}/libcublas.so.13", f"{tracer} @:{BUILT}/libcublas.so.13"),
        ]:
            self.environment["LD_PRELOAD"] = before
            shown = self.real("apply r -- printenv LD_PRELOAD").stdout.strip()
            self.assertRegex(shown, "^" + after.replace("@", "/[^: ]*libkernrank-preload.so") + "$")

    def test_the_hints_name_a_cublas_that_the_command_puts_in_front(self):
        script = f'LD_PRELOAD={BUILT}/libcublas.so.13:$LD_PRELOAD "$0"'
        result = self.real("record -o p --", ("sh", "-c", script, CROWD), status=7)
        self.assertIn("before libkernrank-preload.so in $LD_PRELOAD", result.stderr)
        self.assertIn("--xla_gpu_enable_triton_gemm=false", result.stderr)


if __name__ == "__main__":
    unittest.main()
