/* Makes problems of other tools' files. kernrank-import(1) says what each importer takes. */
#ifndef KERNRANK_IMPORT_IMPORT_H
#define KERNRANK_IMPORT_IMPORT_H

#include "problem/problem.h"

struct importer {
    const char *name; /* for --from; NULL ends the table */
    const char *summary;
    const struct reader *reader;
    const char *dialect; /* tells a reader of several tools or drivers which one is meant */
};

extern const struct importer importers[];

/* What a table means by M, N and K. */
enum convention { CONVENTION_UNSET, CONVENTION_BLAS, CONVENTION_ROW, CONVENTION_LINEAR };
extern const struct choice import_conventions[];

/* Any of these may be NULL or 0. */
struct import_options {
    const char *from;        /* --from: an importer's name; otherwise each file's content decides */
    const char *types;       /* --types: for a model, and for files without a type; may sweep */
    const char *tokens;      /* --tokens: the n of linear layers; may sweep; otherwise 1024 */
    int convention;          /* --convention: for files that do not say how matrices are stored */
    int64_t tensor_parallel; /* --tp: how many GPUs share each layer of a model */
};

struct import {
    struct problems problems; /* merged, in order of first appearance */
    struct strings sources;   /* a comment for each file, to head the profile */
    struct strings notices;   /* printable lines for standard error: what was left out or assumed */
};

/* Reads the files ("-" is standard input) into a zeroed import. Fails on a file that cannot be
 * read or recognised, and if no problem is found at all. Print the notices and free the import
 * whether or not this succeeds. */
bool import_files(const struct strings *paths, const struct import_options *options,
                  struct import *import, struct error *error);
/* Whether the file is one that other commands import by themselves: a plain file that holds a
 * model's config.json or a PyTorch trace. */
bool import_is_direct(const char *path);
void import_free(struct import *import);

#endif
