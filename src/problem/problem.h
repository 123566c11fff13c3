/* A problem is one operation with its shapes and types: a plain value that may be copied. */
#ifndef KERNRANK_PROBLEM_PROBLEM_H
#define KERNRANK_PROBLEM_PROBLEM_H

#include "problem/operation.h"

enum { PROBLEM_NAME_SIZE = 160, PARAMETER_BYTES = 224 };

struct problem {
    const struct operation *operation;
    char name[PROBLEM_NAME_SIZE];
    int64_t count;
    double program_us; /* of one call, as it was traced in the application; 0 if it was not */
    /* The values of the operation's fields, as a struct of its own that holds no pointer. */
    _Alignas(int64_t) unsigned char parameters[PARAMETER_BYTES];
};

struct problems VEC_OF(struct problem);

/* A nearby problem that the user could have instead. */
struct variant {
    char change[96]; /* "m=50264" */
    struct problem problem;
};

/* The `offset` of a field that is a member of the operation's struct. */
#define PARAMETER_AT(type, member) (offsetof(struct problem, parameters) + offsetof(type, member))

/* The last rows of every operation's field table. */
#define LABEL_FIELDS                                                                            \
    {"name",       FIELD_TEXT, offsetof(struct problem, name),                                  \
     "",           "a label",  .size = PROBLEM_NAME_SIZE,                                       \
     .label = true},                                                                            \
        {"count",                                                                               \
         FIELD_INTEGER,                                                                         \
         offsetof(struct problem, count),                                                       \
         "1",                                                                                   \
         "how often the application calls it",                                                  \
         .least = 1,                                                                            \
         .label = true},                                                                        \
    {                                                                                           \
        "program_us", FIELD_REAL, offsetof(struct problem, program_us), "0",                    \
            "GPU microseconds of a call in the application", .label = true, .is_measured = true \
    }

/* Stands in every descriptor's file. If it fails, raise the limit. */
#define ASSERT_OPERATION_FITS(fields, parameters_type, maths_type)                                 \
    _Static_assert(COUNT_OF(fields) <= MAX_FIELDS && sizeof(parameters_type) <= PARAMETER_BYTES && \
                       sizeof(maths_type) <= MATHS_BYTES,                                          \
                   "the operation needs a larger MAX_FIELDS, PARAMETER_BYTES or MATHS_BYTES")

enum problem_style {
    PROBLEM_CANONICAL = 0, /* every field but the labels: the problem's identity */
    PROBLEM_BRIEF = 1,     /* leaves out the minor fields that would get the same value anyway */
    PROBLEM_LABELLED = 2,  /* adds name and count where they are set */
    PROBLEM_MEASURED = 4,  /* with PROBLEM_LABELLED, adds program_us too */
};
/* A line that parses back to the problem; the caller frees it. Styles combine with `|`. */
char *problem_text(const struct problem *problem, unsigned style) NEVER_NULL;
/* Whether the field would get the same value if it were left out. */
bool problem_implies(const struct problem *problem, const struct field *field);

/* The value of the first field that is a shape, or NULL if the operation has none. */
const struct shape *problem_shape(const struct problem *problem);

void problem_tensors(const struct problem *problem, enum data_kind data,
                     struct tensor tensors[MAX_TENSORS]);
/* Bytes of one call, counting each element read or written once. */
double problem_bytes(const struct problem *problem);
double problem_written_bytes(const struct problem *problem); /* the outputs' part of those */
/* 0 for an operation that is rated in bytes. */
double problem_flops(const struct problem *problem);
/* What a call takes on a data-centre GPU, roughly; good for the ratios between problems. */
double problem_rough_us(const struct problem *problem);
/* The GPU time of all its calls: as it was traced, or else roughly. */
double problem_weight_us(const struct problem *problem);
/* A time as program_us holds it. */
double problem_rounded_us(double time_us);
/* Adds the calls of an equal problem, with their time. */
void problem_absorb(struct problem *problem, const struct problem *twin);
/* Merges equal problems into the first of them. */
void problems_merge(struct problems *problems);

#endif
