/* What is left of a program's output on top's screen. */
#include "tests/unit/checks.h"
#include "ui/top/output_lines.h"

/* A byte at a time, since a read may end anywhere. */
static void check_lines(const char *bytes, const char *expected) {
    SCOPED(output_lines) lines = {0};
    SCOPED(strbuf) text = {0};
    for (; *bytes; bytes++)
        output_lines_add(&lines, bytes, 1);
    output_lines_text(&lines, SIZE_MAX, &text);
    assert_string_equal(strbuf_text(&text), expected);
}

static void test_a_progress_bar_is_one_line(void **state) {
    (void)state;
    check_lines("a\r\n\r\n 10%\r 50%\r100%\r\nb", "a\n\n100%\nb\n");
    check_lines("kept\r", "kept\n");
    check_lines("wait é\b-\b\b\bX\tY\n\b\b", "waiX    Y\n");
    check_lines("a 1\r\n\rb 1\033[A\ra 2\r\n\rb 2\033[A\033[99A\033[1Ga 3\r\n", "a 3\nb 2\n");
}

static void test_escape_sequences_are_dropped(void **state) {
    (void)state;
    check_lines("\033[1;31mred\033[0m\033[2J\033[?1049h\033(B\033c!\a", "red!\n");
    check_lines("\033]0;title\ax\033]8;;link\033\\y", "xy\n");
    check_lines("\033]never ended\nseen \xc2\x9b\xff\x7f", "\nseen ???\n");
}

static void test_a_long_line_is_printed_whole(void **state) {
    (void)state;
    SCOPED(strbuf) line = {0};
    for (int i = 0; i < 5000; i++)
        strbuf_add(&line, "é€ ");
    strbuf_add(&line, "\n");
    check_lines(line.data, line.data);
}

static void test_only_the_latest_lines_are_kept(void **state) {
    (void)state;
    SCOPED(output_lines) lines = {0};
    SCOPED(strbuf) text = {0};
    for (int i = 1; i <= 100000; i++) {
        SCOPED_PTR char *line = xasprintf("%d\r\n", i);
        output_lines_add(&lines, line, strlen(line));
    }
    assert_in_range(lines.kept.count, 10000, 20000);
    assert_int_equal(lines.dropped + lines.kept.count, 100000);
    output_lines_text(&lines, 2, &text);
    assert_string_equal(text.data, "99999\n100000\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_progress_bar_is_one_line),
        cmocka_unit_test(test_escape_sequences_are_dropped),
        cmocka_unit_test(test_a_long_line_is_printed_whole),
        cmocka_unit_test(test_only_the_latest_lines_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
