/* cmocka, and what the tests of the grammar and the file formats share. */
#ifndef KERNRANK_TESTS_UNIT_CHECKS_H
#define KERNRANK_TESTS_UNIT_CHECKS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "problem/capacity.h"
#include "problem/spec.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline void assert_contains(const char *text, const char *part) {
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text ? text : "");
}

static inline void assert_succeeds(bool ok, const struct error *error) {
    if (!ok)
        fail_msg("%s", error->text);
}

/* Equal to the bit, except that any NaN matches another. */
static inline void assert_same_real(double found, double wanted) {
    if (isnan(wanted) ? !isnan(found) : found != wanted || !signbit(found) != !signbit(wanted))
        fail_msg("found %.17g, wanted %.17g", found, wanted);
}

/* Compares and frees. */
static inline void assert_taken_text(char *text, const char *wanted) {
    assert_string_equal(text, wanted);
    free(text);
}

static inline struct problem parsed(const char *line) {
    struct problem problem = {0};
    struct error error;
    if (!problem_parse(line, &problem, &error))
        fail_msg("%s: %s", line, error.text);
    return problem;
}

/* ":n=..16,ldb=..16", for the sizes in which a larger problem differs; to be freed. */
static inline char *capacity_between(const struct problem *problem, const struct problem *largest) {
    struct capacity capacity = {0};
    struct strbuf text = {0};
    for (const struct field *field = problem->operation->fields; field->key; field++)
        for (struct dimension at = {field};
             field_holds_sizes(field) && at.axis < dimension_count(field, problem); at.axis++)
            if (dimension_size(at, problem) != dimension_size(at, largest)) {
                capacity.sizes[capacity.count] = at;
                capacity.most[capacity.count++] = dimension_size(at, largest);
            }
    capacity_format(&capacity, &text);
    return strbuf_take(&text);
}

#endif
