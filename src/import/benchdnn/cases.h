/* The options in force in a benchdnn batch file, and the cases that they make of a problem. */
#ifndef KERNRANK_IMPORT_BENCHDNN_CASES_H
#define KERNRANK_IMPORT_BENCHDNN_CASES_H

#include <regex.h>

#include "import/benchdnn/driver.h"

/* All zeros is the state after --reset. */
struct benchdnn_options {
    struct VEC_OF(struct benchdnn_list {
        char *name;
        struct strings values;
    }) lists;
    regex_t match;
    bool has_match;
};

/* `name` is without its dashes in front, and `value` a list separated by commas. */
bool benchdnn_set_option(struct benchdnn_options *options, const char *name, const char *value,
                         struct error *error);
void benchdnn_reset(struct benchdnn_options *options);

/* Whether the word is a problem, such as 8x64:1x64_n"name". */
bool benchdnn_is_problem(const char *word);
/* Takes or leaves out every case of the problem, and adds their number to `cases`. Without a
 * `driver` the options or the file's path must tell which one it is. */
bool benchdnn_read_problem(struct reading *reading, const struct benchdnn_options *options,
                           const char *driver, const char *word, size_t *cases,
                           struct error *error);

#endif
