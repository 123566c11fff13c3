/* Follows a table of a struct's members to copy and free it, and to move it to and from JSON. */
#ifndef KERNRANK_RESULTS_MEMBERS_H
#define KERNRANK_RESULTS_MEMBERS_H

#include <jansson.h>

#include "problem/field.h"

enum member_kind {
    MEMBER_STRING,  /* char *, owned */
    MEMBER_TEXT,    /* char[size] */
    MEMBER_REAL,    /* double */
    MEMBER_INTEGER, /* int64_t */
    MEMBER_TRIPLE,  /* int64_t[3] */
    MEMBER_BOOL,    /* bool */
    MEMBER_CHOICE,  /* int, by name */
    MEMBER_FLAGS,   /* unsigned, as an array of names */
    MEMBER_REALS,   /* a vector of doubles */
    MEMBER_STRUCTS, /* a vector of the structs that `items` describes */
};

struct member {
    const char *key; /* NULL ends a table */
    enum member_kind kind;
    size_t offset, size; /* of a vector, the size is that of an item */
    const struct choice *choices;
    const struct member *items;
};

#define MEMBER(kind, type, name) \
    { #name, kind, offsetof(type, name), sizeof(((type *)NULL)->name) }
#define NAMED(kind, type, name, names) \
    { #name, kind, offsetof(type, name), .choices = names }
#define VECTOR(kind, type, name, table) \
    { #name, kind, offsetof(type, name), sizeof(*((type *)NULL)->name.items), .items = table }

/* Makes the reals unknown, and the strings copies of `text`, which may be NULL. */
void members_blank(const struct member *table, void *owner, const char *text);
/* Gives a shallow copy strings and vectors of its own. */
void members_duplicate(const struct member *table, void *owner);
void members_free(const struct member *table, void *owner);
/* Leaves out what is unknown, empty, zero or false, except for reals and choices. */
json_t *members_to_json(const struct member *table, const void *owner);
/* Leaves a member alone if its key is missing or null. */
bool members_from_json(const struct member *table, const json_t *object, void *owner,
                       struct error *error);
/* A JSON string of any bytes: those that are not UTF-8 become '?'. */
json_t *json_from_text(const char *text);
json_t *json_from_texts(const struct strings *texts); /* an array of those */
/* Arrays of three integers, and of the names of the bits that are set. */
json_t *json_from_triple(const int64_t *sizes);
json_t *json_from_flags(const struct choice *choices, unsigned flags);
/* Appends JSON without spaces, and with its reals rounded. */
void json_add_compact(const json_t *json, struct strbuf *out);
/* What a real is once it has been written so and read back. */
double json_rounded(double value);

#endif
