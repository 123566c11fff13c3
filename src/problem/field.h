/* A field is one `key=value` of a problem or of the run settings, declared once in a table that
 * the parser, the form, the help and the check of the man pages all read. */
#ifndef KERNRANK_PROBLEM_FIELD_H
#define KERNRANK_PROBLEM_FIELD_H

#include "base/text.h"
#include "problem/count_list.h"
#include "problem/maths/layout.h"

enum field_kind {
    FIELD_INTEGER, /* int64_t */
    FIELD_REAL,    /* double */
    FIELD_CHOICE,  /* int */
    FIELD_SHAPE,   /* struct shape */
    FIELD_AXES,    /* unsigned, a bit for each axis; see axes_resolve */
    FIELD_TEXT,    /* char[size] */
};

/* A field whose fallback is "auto" holds this (a shape: rank 0) until its owner works it out. */
enum { FIELD_AUTO = -1 };
enum { LONGEST_FIELD = 1024 }; /* bytes in the text of any value but a list, with its terminator */
#define AXES_ALL (~0U)
/* No size, stride or tensor may count more elements than this. */
#define MAX_ELEMENTS (INT64_C(1) << 46)

struct shape {
    int rank;
    int64_t size[MAX_RANK];
};

struct choice {
    const char *name; /* NULL ends a list */
    int value;
    const char *aliases; /* other spellings, separated by spaces; may be NULL */
    const char *help;    /* may be NULL */
};

struct field {
    const char *key; /* NULL ends a table */
    enum field_kind kind;
    size_t offset;
    const char *fallback; /* the text that stands in when none is given; NULL if required */
    const char *help;
    double least, most;           /* of numbers; a `most` of 0 means MAX_ELEMENTS */
    const struct choice *choices; /* of FIELD_CHOICE */
    size_t size;                  /* of FIELD_TEXT */
    bool main;                    /* shown even when it has its usual value */
    bool extent;                  /* a size of the problem, as opposed to how it is stored */
    bool counts_inputs; /* an extent that usually changes from call to call, as tokens do */
    bool is_switch;     /* a setting whose flag takes no value, and means yes */
    bool label;         /* no part of a problem's identity */
    bool is_measured;   /* a label that holds only for these sizes */
    /* Printed only where it is not implied, so that older lines keep their text. */
    bool is_quiet;
    bool is_data;      /* it chooses the input that is timed, and a winner holds for any */
    bool takes_counts; /* a choice that may also be a list such as 40+0+216; see count_list.h */
};

extern const struct choice yes_no_choices[];

/* The field with that key; otherwise NULL, and an error that suggests the nearest. */
const struct field *field_find(const struct field *table, const char *key, struct error *error);
/* Reads one value, not a sweep, into the struct at `owner`. */
bool field_parse(const struct field *field, const char *text, void *owner, struct error *error);
bool field_holds_list(const struct field *field, const void *owner); /* of counts */
/* Appends the value as text that field_parse reads back. */
void field_format(const struct field *field, const void *owner, struct strbuf *out);
/* The same text by value, like struct label. */
struct field_text {
    char text[LONGEST_FIELD + LONGEST_COUNT_LIST];
};
struct field_text field_text(const struct field *field, const void *owner);
/* Appends " key=value", quoted if the value needs it. */
void field_add_word(struct strbuf *line, const char *key, const char *value);
void field_add_value(struct strbuf *line, const char *value); /* the value alone */

/* Turns the axes as they were given, with "all" and those that count from the end, into bit i for
 * axis i of a shape of that rank. `key` names the field in an error. */
bool axes_resolve(const char *key, int rank, unsigned *axes, struct error *error);

const char *choice_name(const struct choice *choices, int value);
/* Fails, in the field `shape`, if the product of its sizes is over MAX_ELEMENTS. */
bool shape_check_elements(const struct shape *shape, struct error *error);
void shape_format(const struct shape *shape, struct strbuf *out);

#endif
