/* .npy files: what is written, what is read, and what is refused. */
#include "base/file.h"
#include "formats/npy.h"
#include "tests/support/scratch.h"
#include "tests/unit/checks.h"

#define HEADER(type, fortran, shape) \
    "{'descr': '" type "', 'fortran_order': " #fortran ", 'shape': " shape ", }\n"

static struct tensor first_tensor(const char *line) {
    struct problem problem = parsed(line);
    struct tensor tensors[MAX_TENSORS];
    problem_tensors(&problem, DATA_RANDOM, tensors);
    return tensors[0];
}

static const char *write_array(const char *header, const void *data, size_t bytes) {
    struct strbuf file = {0};
    strbuf_printf(&file, "\x93NUMPY%c%c%c%c%s", 1, 0, (int)strlen(header), 0, header);
    strbuf_add_bytes(&file, data, bytes);
    scratch_bytes("a.npy", file.data, file.length);
    strbuf_free(&file);
    return "a.npy";
}

static char changes[400]; /* of the latest load */

static bool load(const char *path, const struct tensor *tensor, void *storage,
                 struct error *error) {
    SCOPED(strbuf) text = {0};
    bool ok = npy_load(path, tensor, storage, &text, error);
    TEXT_COPY(changes, strbuf_text(&text));
    return ok;
}

TEST(a_column_major_matrix_is_saved_by_rows) {
    static const int8_t storage[] = {1, 4, 99, 2, 5, 99, 3, 6};
    struct tensor a = first_tensor("gemm m=2 n=1 k=3 lda=3 types=i8");
    struct strbuf file = {0};
    struct error error;
    assert_true(npy_save("a.npy", &a, storage, &error) && file_read("a.npy", 1000, &file, &error));
    assert_int_equal(file.length, 128 + 6);
    assert_memory_equal(file.data, "\x93NUMPY\1\0\x76\0", 10);
    assert_contains(file.data + 10, "{'descr': '|i1', 'fortran_order': False, 'shape': (2, 3), }");
    assert_memory_equal(file.data + 127, "\n\1\2\3\4\5\6", 7);
    strbuf_free(&file);
}

TEST(every_type_and_layout_reads_back_without_touching_gaps) {
    static const char *const lines[] = {
        "gemm m=3 n=1 k=4 lda=5 batch=2 types=f16",
        "gemm m=3 n=1 k=4 ta=t types=e4m3",
        "gemm m=3 n=1 k=4 lda=4 types=ci8",
        "gemm m=3 n=2 k=4 order=row types=c64",
        "reduce shape=70x90 strides=2x200 dtype=bf16",
        "reduce shape=1 dtype=i32",
        "gemm m=70 n=1 k=50 types=f64",
        "reduce shape=2x4194309 strides=4194400x1 dtype=i8",
        "prelu shape=2x11x3 layout=nchw8c dtype=u8",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct tensor tensor = first_tensor(lines[i]);
        size_t bytes = (size_t)tensor_bytes(&tensor);
        void *saved = memset(xcalloc(bytes, 1), 0x5a, bytes), *loaded = xmemdup(saved, bytes);
        for (int64_t index = 0; index < layout_elements(&tensor.layout); index++)
            element_store(tensor.dtype, saved, layout_offset(&tensor.layout, index),
                          (double)(index % 101) - 9);
        struct error error;
        assert_succeeds(npy_save("a.npy", &tensor, saved, &error) &&
                            load("a.npy", &tensor, loaded, &error),
                        &error);
        assert_int_equal(memcmp(saved, loaded, bytes), 0);
        assert_string_equal(changes, "");
        free(saved);
        free(loaded);
    }
}

TEST(other_types_and_orders_are_converted) {
    struct tensor src = first_tensor("reduce shape=2x2 dtype=i8");
    struct error error;
    int8_t storage[4];
    write_array(HEADER(">i2", True, "(2, 1, 2)"), "\0\1\xff\xfe\0\3\1\0", 8);
    assert_succeeds(load("a.npy", &src, storage, &error), &error);
    assert_memory_equal(storage, ((int8_t[]){1, 3, -2, 127}), 4);
    assert_string_equal(changes,
                        "1 of 4 values do not fit the range of i8 (the first, 256, became 127)");

    struct tensor complex = first_tensor("gemm m=2 n=1 k=1 types=ci8");
    write_array(HEADER("<f2", False, "(2,)"), "\0\x3c\0\xc2", 4);
    assert_succeeds(load("a.npy", &complex, storage, &error), &error);
    assert_memory_equal(storage, ((int8_t[]){1, 0, -3, 0}), 4);
}

TEST(values_that_change_are_counted) {
    static const float values[] = {1, 70000, 2049, -INFINITY, NAN, 0.1F};
    static const char *const cases[][2] = {
        {"reduce shape=6 dtype=f64", ""},
        {"reduce shape=6 dtype=bf16",
         "3 of 6 values were rounded to fit bf16 (the first, 70000, became 70144)"},
        {"reduce shape=6 dtype=f16",
         "1 of 6 values do not fit the range of f16 (the first, 70000, became inf), and 2 of 6 "
         "values were rounded to fit f16 (the first, 2049, became 2048)"},
        {"reduce shape=6 dtype=i32",
         "2 of 6 values do not fit the range of i32 (the first, -inf, became -2.14748365e+09), and "
         "1 of 6 values were rounded to fit i32 (the first, 0.100000001, became 0)"},
    };
    write_array(HEADER("=f4", False, "(6,)"), values, sizeof values);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct tensor src = first_tensor(cases[i][0]);
        struct error error;
        assert_succeeds(load("a.npy", &src, (double[6]){0}, &error), &error);
        assert_string_equal(changes, cases[i][1]);
    }
}

TEST(small_floats_are_rounded_as_everywhere_else) {
    static const char *const lines[] = {
        "reduce shape=8192 dtype=bf16", "reduce shape=8192 dtype=f16",
        "gemm m=1 n=1 k=8192 types=e4m3", "gemm m=1 n=1 k=8192 types=e5m2"};
    static float values[8192];
    static uint16_t loaded[COUNT_OF(values)], expected[COUNT_OF(values)];
    for (int i = 0; i < (int)COUNT_OF(values); i++) /* with ties, subnormals and overflows */
        values[i] = ldexpf((float)(i - 4096), i % 41 - 32);
    write_array(HEADER("=f4", False, "(8192,)"), values, sizeof values);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct tensor tensor = first_tensor(lines[i]);
        struct error error;
        assert_succeeds(load("a.npy", &tensor, loaded, &error), &error);
        for (int at = 0; at < (int)COUNT_OF(values); at++)
            element_store(tensor.dtype, expected, at, (double)values[at]);
        assert_memory_equal(loaded, expected, sizeof expected);
    }
}

TEST(a_file_that_does_not_fit_is_refused) {
    static const char *const cases[][2] = {
        {HEADER("|u1", False, "(3, 2)"),
         "has shape (3, 2), but the problem's src has shape (2, 3)"},
        {HEADER("|u1", False, "(2, 3, 99999999999999999999)"), "has shape"},
        {HEADER("<f8", False, "(2, 3)"), "cut short"},
        {HEADER("<c8", False, "(2, 3)"), "complex"},
        {HEADER("|O", False, "(2, 3)"), "not a plain number"},
        {HEADER("<U4", False, "(2, 3)"), "not a plain number"},
        {HEADER("|u1", False, "(2, -3)"), "damaged"},
        {"{}", "damaged"},
    };
    struct tensor src = first_tensor("reduce shape=2x3");
    struct error error;
    float storage[6];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(load(write_array(cases[i][0], "123456", 6), &src, storage, &error));
        assert_contains(error.text, "a.npy: ");
        assert_contains(error.text, cases[i][1]);
    }
    assert_false(load(scratch_text("a.npy", "1,2,3"), &src, storage, &error));
    assert_contains(error.text, "not a NumPy .npy file");
    assert_false(npy_save("/dev/full", &src, (float[6]){0}, &error));
    assert_contains(error.text, "No space");
}

TEST(elements_that_share_memory_must_agree) {
    struct tensor a = first_tensor("gemm m=2 n=1 k=1 batch=2 stride_a=0");
    struct error error;
    float storage[2];
    assert_true(load(write_array(HEADER("|u1", False, "(2, 2)"), "1212", 4), &a, storage, &error));
    assert_false(load(write_array(HEADER("|u1", False, "(2, 2)"), "1213", 4), &a, storage, &error));
    assert_contains(error.text, "share memory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_column_major_matrix_is_saved_by_rows),
        cmocka_unit_test(every_type_and_layout_reads_back_without_touching_gaps),
        cmocka_unit_test(other_types_and_orders_are_converted),
        cmocka_unit_test(values_that_change_are_counted),
        cmocka_unit_test(small_floats_are_rounded_as_everywhere_else),
        cmocka_unit_test(a_file_that_does_not_fit_is_refused),
        cmocka_unit_test(elements_that_share_memory_must_agree),
    };
    scratch_enter();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
