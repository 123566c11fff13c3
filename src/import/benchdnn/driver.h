/* Turns one case of a benchdnn driver, a pair of shapes under one value of each option, into a
 * problem. batch.c reads the files, and cases.c multiplies the lists out. */
#ifndef KERNRANK_IMPORT_BENCHDNN_DRIVER_H
#define KERNRANK_IMPORT_BENCHDNN_DRIVER_H

#include "import/benchdnn/tag.h"
#include "import/reader.h"

enum { BENCHDNN_MAX_OPTIONS = 64 };

struct benchdnn_case {
    struct dims first, second;
    struct benchdnn_setting {
        const char *name, *value; /* in the name, '_' is written '-' */
        bool used;
    } settings[BENCHDNN_MAX_OPTIONS];
    size_t setting_count;
};

/* The option's value, or `fallback` if it is unset or empty. A case with an option that the driver
 * never asks for is left out. */
const char *benchdnn_option(struct benchdnn_case *c, const char *name, const char *fallback);
/* Piece number `index` of a text such as "bf16:f32"; empty if there is none. */
struct label benchdnn_piece(const char *text, char separator, int index);
/* Fails unless each size of the second shape is the first's or 1, and a problem can have the rank.
 */
bool benchdnn_check_broadcast(const struct benchdnn_case *c, struct error *error);

/* These fill in a blank draft of their operation, or say why the case must be left out. */
bool benchdnn_matmul(struct benchdnn_case *c, struct draft *draft, struct error *error);
bool benchdnn_reduction(struct benchdnn_case *c, struct draft *draft, struct error *error);
bool benchdnn_prelu(struct benchdnn_case *c, struct draft *draft, struct error *error);

#endif
