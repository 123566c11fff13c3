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

/* Any of these may be NULL. */
struct import_options {
    const char *from;   /* --from: an importer's name; otherwise each file's content decides */
    const char *types;  /* --types: for tables without a type; may sweep; otherwise f32 */
    const char *tokens; /* --tokens: the n of tables of linear layers; may sweep; otherwise 1024 */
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
void import_free(struct import *import);

#endif
