/* Rounding to, and storing, every element type. */
#include "base/random.h"
#include "tests/unit/checks.h"

static const int small_floats[] = {DTYPE_F16, DTYPE_BF16, DTYPE_E4M3, DTYPE_E5M2};

TEST(known_codes_have_their_values) {
    static const struct {
        int dtype;
        unsigned code;
        double value;
    } cases[] = {
        {DTYPE_F16, 0x3c00, 1},     {DTYPE_F16, 0x7bff, 65504},     {DTYPE_F16, 0x0001, 0x1p-24},
        {DTYPE_F16, 0x8000, -0.0},  {DTYPE_F16, 0xfc00, -INFINITY}, {DTYPE_F16, 0x7c01, NAN},
        {DTYPE_E4M3, 0x38, 1},      {DTYPE_E4M3, 0x7e, 448},        {DTYPE_E4M3, 0x78, 256},
        {DTYPE_E4M3, 0x01, 0x1p-9}, {DTYPE_E4M3, 0x7f, NAN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_same_real(small_float_decode(cases[i].dtype, cases[i].code), cases[i].value);
}

TEST(bf16_and_e5m2_are_the_upper_halves_of_wider_types) {
    for (uint32_t code = 0; code < 1 << 16; code++) {
        uint32_t bits = code << 16;
        float wide;
        memcpy(&wide, &bits, sizeof wide);
        assert_same_real(small_float_decode(DTYPE_BF16, code), wide);
    }
    for (unsigned code = 0; code < 256; code++)
        assert_same_real(small_float_decode(DTYPE_E5M2, code),
                         small_float_decode(DTYPE_F16, code << 8));
}

TEST(every_code_reads_back_and_ties_go_to_even) {
    for (size_t i = 0; i < COUNT_OF(small_floats); i++) {
        int dtype = small_floats[i];
        for (unsigned code = 0; code < 1U << 8 * dtype_bytes(dtype); code++) {
            double value = small_float_decode(dtype, code);
            assert_same_real(element_round(dtype, value), value);
            if (!isfinite(value) || !isfinite(small_float_decode(dtype, code + 1)))
                continue;
            double next = small_float_decode(dtype, code + 1), middle = (value + next) / 2;
            assert_int_equal(small_float_encode(dtype, value), code);
            assert_int_equal(small_float_encode(dtype, middle), code + code % 2);
            assert_int_equal(small_float_encode(dtype, nextafter(middle, value)), code);
            assert_int_equal(small_float_encode(dtype, nextafter(middle, next)), code + 1);
        }
    }
}

TEST(values_out_of_range_overflow_or_saturate) {
    static const struct {
        int dtype;
        double value, rounded;
    } cases[] = {
        {DTYPE_F16, 65519.9, 65504},   {DTYPE_F16, 65520, INFINITY},
        {DTYPE_F16, -1e-300, -0.0},    {DTYPE_BF16, -1e39, -INFINITY},
        {DTYPE_E5M2, 61440, INFINITY}, {DTYPE_E4M3, 480, 448},
        {DTYPE_E4M3, -INFINITY, -448}, {DTYPE_I8, 127.5, 127},
        {DTYPE_I8, -1e9, -128},        {DTYPE_I8, 2.5, 2},
        {DTYPE_I8, -3.5, -4},          {DTYPE_U8, -1, 0},
        {DTYPE_U8, 300, 255},          {DTYPE_I32, 3e9, INT32_MAX},
        {DTYPE_I32, NAN, 0},           {DTYPE_I64, -1e30, -0x1p63},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_same_real(element_round(cases[i].dtype, cases[i].value), cases[i].rounded);
}

TEST(a_stored_value_loads_as_its_rounding) {
    struct random random = {3};
    void *memory = xcalloc(4, sizeof(double));
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        for (int i = 0; i < 2000; i++) {
            double value = ldexp(unit_interval(random_next(&random)) - 0.5,
                                 (int)random_below(&random, 100) - 30);
            element_store(dtype, memory, 3, value);
            assert_true(element_load(dtype, memory, 3) == element_round(dtype, value));
        }
    }
    free(memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_codes_have_their_values),
        cmocka_unit_test(bf16_and_e5m2_are_the_upper_halves_of_wider_types),
        cmocka_unit_test(every_code_reads_back_and_ties_go_to_even),
        cmocka_unit_test(values_out_of_range_overflow_or_saturate),
        cmocka_unit_test(a_stored_value_loads_as_its_rounding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
