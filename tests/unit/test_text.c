/* The base layer's strings, numbers, maps and errors. */
#include "base/integer.h"
#include "base/random.h"
#include "base/strmap.h"
#include "tests/unit/checks.h"

TEST(copies_are_never_cut_inside_a_character) {
    static const char text[] = "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80";
    static const size_t kept[] = {0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10};
    for (size_t size = 1; size <= COUNT_OF(kept); size++) {
        char copy[16], formatted[16];
        text_copy(copy, size, text);
        text_format(formatted, size, "%s", text);
        assert_int_equal(strlen(copy), kept[size - 1]);
        assert_string_equal(copy, formatted);
    }
}

TEST(integers_are_whole_decimal_and_in_range) {
    static const char *const bad[] = {"",     "-",   " 1",  "1 ",
                                      "0x10", "1.0", "1e3", "9223372036854775808"};
    int64_t value;
    assert_true(text_to_integer("-9223372036854775808", &value) && value == INT64_MIN);
    assert_true(text_to_integer("+010", &value) && value == 10);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(text_to_integer(bad[i], &value));
}

TEST(reals_are_finite_and_read_back) {
    static const char *const bad[] = {"", ".", "nan", "inf", "1e999", "0x1p3", "1,5", " 1", "1e"};
    double value;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(text_to_real(bad[i], &value));
    assert_string_equal(text_real(0.1).text, "0.1");
    struct random random = {1};
    for (int i = 0; i < 5000; i++) {
        uint64_t bits = random_next(&random);
        double original;
        memcpy(&original, &bits, sizeof original);
        if (isfinite(original)) {
            assert_true(text_to_real(text_real(original).text, &value));
            assert_same_real(value, original);
        }
    }
}

TEST(bytes_get_a_unit) {
    assert_string_equal(text_bytes(1023).text, "1023 B");
    assert_string_equal(text_bytes(1536).text, "1.5 KiB");
    assert_string_equal(text_bytes(140.0 * (1 << 30)).text, "140 GiB");
}

TEST(counted_nouns_get_their_plural) {
    assert_string_equal(text_counted(0, "row").text, "0 rows");
    assert_string_equal(text_counted(1, "entry").text, "1 entry");
    assert_string_equal(text_counted(2, "entry").text, "2 entries");
}

TEST(lists_match_whole_items) {
    assert_true(text_list_has("cublas,cublaslt x", "CUBLASLT"));
    assert_false(text_list_has("cublaslt", "cublas"));
    assert_false(text_list_has("a,,b", ""));
    struct strings pieces = {0};
    text_split(",a,", ',', &pieces);
    assert_int_equal(pieces.count, 3);
    assert_string_equal(pieces.items[1], "a");
    strings_free(&pieces);
}

TEST(suggestions_are_near_or_absent) {
    static const char *const cases[][2] = {{"bf61", " (did you mean bf16?)"},
                                           {"epi", " (did you mean epilogue?)"},
                                           {"quaternion", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct suggestion nearest = {.typed = cases[i][0]};
        suggestion_offer(&nearest, "f16");
        suggestion_offer(&nearest, "bf16");
        suggestion_offer(&nearest, "epilogue");
        assert_string_equal(nearest.hint, cases[i][1]);
    }
}

TEST(the_known_words_are_listed_if_none_is_near) {
    static const char *const cases[][2] = {{"bf61", " (did you mean bf16?)"},
                                           {"quaternion", "; choose from i8 bf16 f32"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct suggestion nearest = {cases[i][0], .hint = "; choose from", .lists = true};
        suggestion_offer(&nearest, "i8");
        suggestion_offer(&nearest, "bf16");
        suggestion_offer(&nearest, "f32");
        assert_string_equal(nearest.hint, cases[i][1]);
    }
}

TEST(only_valid_harmless_text_is_printable) {
    static const char *const bad[] = {"\x1b[2J",          "\xc2\x9b", "\xc0\xaf",    "\xed\xa0\x80",
                                      "\xf4\x90\x80\x80", "\xe2\x82", "\xe2\x80\xa8"};
    assert_true(text_is_printable("caf\xc3\xa9 \xf0\x9f\x98\x80"));
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct strbuf shown = {0};
        text_add_printable(&shown, bad[i]);
        assert_false(text_is_printable(bad[i]));
        assert_true(shown.data[0] == '?' && text_is_printable(shown.data));
        strbuf_free(&shown);
    }
}

TEST(shell_words_are_quoted_when_needed) {
    static const char *const cases[][2] = {
        {"m=1,2", "m=1,2"}, {"", "''"}, {"$(x)", "'$(x)'"}, {"it's", "'it'\\''s'"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct strbuf word = {0};
        strbuf_add_shell_word(&word, cases[i][0]);
        assert_taken_text(strbuf_take(&word), cases[i][1]);
    }
}

TEST(maps_keep_every_key_as_they_grow) {
    struct strmap map = {0};
    size_t value = 0;
    assert_false(strmap_get(&map, "0", NULL));
    for (size_t i = 0; i < 1000; i++)
        assert_true(strmap_put(&map, text_real((double)i).text, i));
    assert_false(strmap_put(&map, "7", 7));
    for (size_t i = 0; i < 1000; i++)
        assert_true(strmap_get(&map, text_real((double)i).text, &value) && value == i);
    assert_false(strmap_get(&map, "1000", &value));
    strmap_free(&map);
}

TEST(errors_keep_their_field_under_a_prefix) {
    struct error error;
    assert_false(error_in_field(&error, "lda", "is %d", 3));
    assert_false(error_prefix(&error, "%s:%d", "a.profile", 7));
    assert_string_equal(error.text, "a.profile:7: lda: is 3");
    assert_string_equal(error.field, "lda");
}

TEST(sizes_saturate) {
    assert_true(saturating_mul(INT64_C(1) << 32, INT64_C(1) << 31) == INT64_MAX);
    assert_true(saturating_add(INT64_MAX, 1) == INT64_MAX);
    assert_int_equal(round_up(17, 8), 24);
    assert_int_equal(alignment_of(48, 256), 16);
    assert_int_equal(alignment_of(0, 256), 256);
}

TEST(random_numbers_are_splitmix64) {
    struct random random = {0};
    assert_true(random_next(&random) == UINT64_C(0xe220a8397b1dcdaf));
    assert_true(random_next(&random) == UINT64_C(0x6e789e6aa1b965f4));
}

struct numbers VEC_OF(int);

static int by_number(const void *a, const void *b) {
    return ORDER_OF(*(const int *)a, *(const int *)b);
}

TEST(vectors_insert_remove_and_sort) {
    SCOPED_VEC(numbers) numbers = {0};
    VEC_SORT(&numbers, by_number);
    VEC_INSERT(&numbers, 0, 2);
    VEC_INSERT(&numbers, 1, 1);
    VEC_INSERT(&numbers, 0, 4);
    VEC_INSERT(&numbers, 1, 3);
    VEC_REMOVE(&numbers, 2);
    assert_int_equal(numbers.count, 3);
    assert_memory_equal(numbers.items, ((int[]){4, 3, 1}), 3 * sizeof(int));
    VEC_SORT(&numbers, by_number);
    assert_memory_equal(numbers.items, ((int[]){1, 3, 4}), 3 * sizeof(int));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_are_never_cut_inside_a_character),
        cmocka_unit_test(integers_are_whole_decimal_and_in_range),
        cmocka_unit_test(reals_are_finite_and_read_back),
        cmocka_unit_test(bytes_get_a_unit),
        cmocka_unit_test(counted_nouns_get_their_plural),
        cmocka_unit_test(lists_match_whole_items),
        cmocka_unit_test(suggestions_are_near_or_absent),
        cmocka_unit_test(the_known_words_are_listed_if_none_is_near),
        cmocka_unit_test(only_valid_harmless_text_is_printable),
        cmocka_unit_test(shell_words_are_quoted_when_needed),
        cmocka_unit_test(maps_keep_every_key_as_they_grow),
        cmocka_unit_test(vectors_insert_remove_and_sort),
        cmocka_unit_test(errors_keep_their_field_under_a_prefix),
        cmocka_unit_test(sizes_saturate),
        cmocka_unit_test(random_numbers_are_splitmix64),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
