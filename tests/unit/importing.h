/* Imports texts and compares the outcome. */
#ifndef KERNRANK_TESTS_UNIT_IMPORTING_H
#define KERNRANK_TESTS_UNIT_IMPORTING_H

#include "formats/profile.h"
#include "import/import.h"
#include "tests/support/scratch.h"
#include "tests/unit/checks.h"

struct import_case {
    const char *input;
    const char
        *problems;       /* every line of the profile below its heading; NULL if the import fails */
    const char *message; /* part of the notices or the error; NULL if there is only the summary */
    struct import_options options;
};

static inline void check_import(const char *path, const struct import_case *c) {
    struct strings paths = {0};
    struct import import = {0};
    struct error error = {""};
    struct strbuf messages = {0};
    strings_add(&paths, scratch_text(path, c->input));
    bool ok = import_files(&paths, &c->options, &import, &error);
    for (size_t i = 0; i < import.notices.count; i++)
        strbuf_printf(&messages, "%s\n", import.notices.items[i]);
    strbuf_add(&messages, ok ? "" : error.text);
    char *text = profile_text(&import.sources, &import.problems);
    if (ok != (c->problems != NULL) || (!c->message && import.notices.count != 1))
        fail_msg("%.400s\ngave\n%s%s", c->input, text, strbuf_text(&messages));
    if (ok)
        assert_string_equal(strchr(text, '\n') + 1, c->problems);
    assert_contains(strbuf_text(&messages), c->message ? c->message : "left out 0");
    free(text);
    strbuf_free(&messages);
    import_free(&import);
    strings_free(&paths);
}

#define CHECK_IMPORTS(cases)                     \
    for (size_t i = 0; i < COUNT_OF(cases); i++) \
    check_import("input", &(cases)[i])

#endif
