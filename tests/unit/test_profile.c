/* The line reader, profiles, the shipped ones, and the manual page of the grammar. */
#include <glob.h>

#include "base/file.h"
#include "base/installed.h"
#include "formats/lines.h"
#include "formats/profile.h"
#include "tests/support/scratch.h"
#include "tests/unit/checks.h"

#define BYTES(literal) literal, sizeof(literal) - 1

/* The lines, each followed by |; or the error. */
static char *read_back(const void *bytes, size_t count) {
    struct lines lines;
    struct error error;
    struct strbuf text = {0};
    lines_open(&lines, scratch_bytes("text", bytes, count), &error);
    for (const char *line; (line = lines_next(&lines, &error));)
        strbuf_printf(&text, "%s|", line);
    if (lines.failed) {
        strbuf_clear(&text);
        strbuf_add(&text, error.text);
    }
    lines_close(&lines);
    return strbuf_take(&text);
}

TEST(lines_are_the_same_however_they_were_saved) {
    static const struct {
        const char *bytes;
        size_t count;
    } cases[] = {
        {BYTES("x y\n\n\xc3\xa9\n")},
        {BYTES("x y\r\n\r\n\xc3\xa9")},
        {BYTES("x y\r\r\xc3\xa9\r")},
        {BYTES("\xef\xbb\xbfx\xc2\xa0y\n\xe2\x80\x8b\n\xc3\xa9\n")},
        {BYTES("x\xa0y\n\n\xe9\n")},
        {BYTES("\xff\xfex\0 \0y\0\r\0\n\0\r\0\n\0\xe9\0")},
        {BYTES("\xfe\xff\0x\0 \0y\0\n\0\n\0\xe9")},
        {BYTES("x\0 \0y\0\n\0\n\0\xe9\0")},
        {BYTES("\0x\0 \0y\0\n\0\n\0\xe9\0\n")},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_taken_text(read_back(cases[i].bytes, cases[i].count), "x y||\xc3\xa9|");
    assert_taken_text(read_back(BYTES("\xe9 \xc3\xa9 \xff")), "\xc3\xa9 \xc3\xa9 \xc3\xbf|");
}

TEST(a_surrogate_pair_may_straddle_two_blocks) {
    for (int spaces = (1 << 15) - 3; spaces <= (1 << 15) - 1; spaces++) {
        struct strbuf text = {0};
        strbuf_add(&text, "\xff\xfe");
        for (int i = 0; i < spaces; i++)
            strbuf_add_bytes(&text, BYTES(" \0"));
        strbuf_add_bytes(&text, BYTES("\x3d\xd8\x00\xde"));
        char *wanted = xasprintf("%*s\xf0\x9f\x98\x80|", spaces, "");
        assert_taken_text(read_back(text.data, text.length), wanted);
        free(wanted);
        strbuf_free(&text);
    }
}

TEST(a_line_ending_may_straddle_two_blocks) {
    for (int length = (1 << 16) - 2; length <= 1 << 16; length++) {
        char *text = xasprintf("%*s\r\ny", length, "x"), *wanted = xasprintf("%*s|y|", length, "x");
        assert_taken_text(read_back(text, strlen(text)), wanted);
        free(text);
        free(wanted);
    }
}

TEST(what_is_not_text_is_named) {
    assert_taken_text(read_back(BYTES("one\ntwo\0three")),
                      "text:2: a NUL byte; this is a binary or damaged file, not text");
    assert_taken_text(read_back(BYTES("\x1f\x8b\x08")), "text: the gzip data is cut short");
    assert_taken_text(
        read_back(BYTES("BZh91AY")),
        "text: a binary file, not text: it is compressed with bzip2; unpack it first");
    assert_taken_text(read_back(BYTES("\xff\xfex\0y")),
                      "text:1: UTF-16 text that ends in half a character");
    assert_taken_text(read_back(BYTES("\xff\xfex\0\n\0\x3d\xd8")),
                      "text:2: UTF-16 text that ends in half a character");
    assert_taken_text(read_back(BYTES("\xff\xfex\0\r\0\n\0y\0\x00\xde\n\0z\0")),
                      "text:2: UTF-16 text with an unpaired surrogate; the file is damaged");
    char *line = xasprintf("\n%*s", MAX_LINE_BYTES + 1, "x");
    assert_taken_text(read_back(line, strlen(line)),
                      "text:2: the line is longer than the limit of 4 MiB");
    free(line);
}

static bool load(const char *path, struct problems *problems, struct error *error) {
    struct profile profile = {0};
    bool ok =
        profile_load(path, &profile, error) && profile_expand(&profile, path, problems, error);
    profile_free(&profile);
    return ok;
}

TEST(errors_give_the_file_and_line) {
    static const char *const cases[][2] = {
        {"# sizes\n\ngemm m=1 n=1 k=1\ngemm m=0 n=1 k=1\n", "p:4: m: must be at least 1"},
        {"gemm m=1..1000 n=1..1000 k=1\nprelu shape=4",
         "p:2: the profile makes more than the limit"},
        {"\r\ngemm q=1", "p:2: unknown key"},
        {"{\"kernrank\":\"results\",\"version\":1}\n", "p:1: this is a results file"},
        {"m,n,k\n1,2,3\n", "kernrank import"},
    };
    struct problems problems = {0};
    struct error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(load(scratch_text("p", cases[i][0]), &problems, &error));
        assert_contains(error.text, cases[i][1]);
        assert_int_equal(problems.count, 0);
    }
    assert_false(load("absent", &problems, &error));
    assert_contains(error.text, "absent: No such file");
    assert_false(load(".", &problems, &error));
    assert_contains(error.text, "directory");
    VEC_FREE(&problems);
}

static void replace_line(struct profile_line *line, const struct spec *spec) {
    struct profile_line fresh = profile_line_new(spec, line->text);
    profile_line_free(line);
    *line = fresh;
}

TEST(editing_keeps_comments_and_untouched_lines) {
    struct profile profile = {0};
    struct spec spec;
    struct error error;
    struct strbuf saved = {0};
    scratch_text("p",
                 "# top\ngemm  k=1 n=1 m=1,2\ngemm m=1 name=\"a #b\"   # why\nprelu shape=4\n");
    assert_true(profile_load("p", &profile, &error) && spec_parse("reduce shape=8", &spec, &error));
    replace_line(&profile.items[2], &spec);
    replace_line(&profile.items[2], &profile.items[2].spec);
    struct profile_line added = profile_line_new(&profile.items[1].spec, "");
    VEC_INSERT(&profile, 1, added);
    assert_true(profile_save("p", &profile, &(struct strings){0}, &error) &&
                file_read("p", 1000, &saved, &error));
    assert_taken_text(strbuf_take(&saved),
                      "# top\ngemm m=1,2 n=1 k=1\ngemm  k=1 n=1 m=1,2\nreduce shape=8   # why\n"
                      "prelu shape=4\n");
    spec_free(&spec);
    profile_free(&profile);
}

TEST(shipped_profiles_are_found_and_load) {
    char *folder = installed_data("profiles");
    assert_non_null(folder);
    char *pattern = xasprintf("%s/*.profile", folder);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    assert_true(found.gl_pathc >= 8);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct problems problems = {0};
        struct strbuf text = {0};
        struct error error;
        assert_succeeds(load(found.gl_pathv[i], &problems, &error) &&
                            file_read(found.gl_pathv[i], 1 << 20, &text, &error),
                        &error);
        assert_true(problems.count > 0 && text_starts_with(strbuf_text(&text), "# "));
        strbuf_free(&text);
        VEC_FREE(&problems);
    }
    globfree(&found);
    free(pattern);
    free(folder);
}

static char *read_manual(void) {
    char *path = scratch_source_path("man/kernrank-profile.5");
    struct strbuf text = {0};
    struct error error;
    assert_succeeds(file_read(path, 1 << 20, &text, &error), &error);
    free(path);
    return strbuf_take(&text);
}

/* The text from `start` up to the next `end`, to be freed. */
static char *passage(const char *text, const char *start, const char *end) {
    assert_contains(text, start);
    const char *from = strstr(text, start), *to = from ? strstr(from + 1, end) : NULL;
    return to ? xstrndup(from, (size_t)(to - from)) : xstrdup(from ? from : "");
}

static void assert_mentions(const char *entry, const char *macro, const char *word) {
    struct strbuf words = {0};
    for (const char *at = entry; *at; at++)
        strbuf_add_bytes(&words, *at == '\n' ? " " : at, 1);
    char *wanted = xasprintf("%s %s ", macro, word);
    assert_contains(strbuf_text(&words), wanted);
    free(wanted);
    strbuf_free(&words);
}

TEST(the_manual_has_every_field_value_and_default) {
    char *manual = read_manual();
    for (size_t i = 0; operations[i]; i++) {
        char *heading = xasprintf("\n.Ss %s\n", operations[i]->name),
             *section = passage(manual, heading, "\n.S");
        for (const struct field *field = operations[i]->fields; field->key; field++) {
            char *item = xasprintf("\n.It Ic %s ", field->key);
            char *entry = passage(field->label ? manual : section, item, "\n.It Ic ");
            if (!field->fallback || *field->fallback)
                assert_mentions(entry, "Pq", field->fallback ? field->fallback : "required");
            for (const struct choice *choice = field->choices; choice && choice->name; choice++)
                assert_mentions(entry, "Cm", choice->name);
            free(entry);
            free(item);
        }
        free(section);
        free(heading);
    }
    free(manual);
}

TEST(the_manuals_examples_are_valid) {
    char *manual = read_manual();
    struct problems problems = {0};
    struct error error;
    for (const char *at = manual; (at = strstr(at, "\n.Bd -literal")); at++) {
        char *example = passage(strchr(at + 1, '\n'), "\n", "\n.Ed");
        assert_succeeds(load(scratch_text("example", example), &problems, &error), &error);
        free(example);
    }
    assert_true(problems.count > 20);
    VEC_FREE(&problems);
    free(manual);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_the_same_however_they_were_saved),
        cmocka_unit_test(a_surrogate_pair_may_straddle_two_blocks),
        cmocka_unit_test(a_line_ending_may_straddle_two_blocks),
        cmocka_unit_test(what_is_not_text_is_named),
        cmocka_unit_test(errors_give_the_file_and_line),
        cmocka_unit_test(editing_keeps_comments_and_untouched_lines),
        cmocka_unit_test(shipped_profiles_are_found_and_load),
        cmocka_unit_test(the_manual_has_every_field_value_and_default),
        cmocka_unit_test(the_manuals_examples_are_valid),
    };
    scratch_enter();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
