/* The sheet: the profile being worked on, the problems that its lines expand to, the settings, and
 * the history of changes to them. Every line is valid. Without a file it is a scratch profile. */
#ifndef KERNRANK_UI_SHEET_H
#define KERNRANK_UI_SHEET_H

#include "formats/profile.h"
#include "results/board.h"

enum { MAX_LINE_PROBLEMS = 100000 }; /* of a line that is typed, not read from a file */

/* The gist of an entry's ranking, valid until the boards change. */
struct standing {
    const struct ranking *ranking;     /* NULL if there is none, like the rows */
    uint64_t revision, era;            /* of the ranking, and of the state, when it was looked up */
    const struct row *best, *baseline; /* `best` only once it is finished */
};

/* One problem of one line. */
struct entry {
    struct problem problem;
    size_t line;
    const struct ranking *opened; /* the saved ranking that the line was made from, if any */
    struct standing standing;
    char *key;     /* see entry_key */
    uint64_t hash; /* of the key */
};
struct entries VEC_OF(struct entry);

enum change_kind { CHANGE_REPLACE, CHANGE_INSERT, CHANGE_REMOVE, CHANGE_SETTINGS };

/* Holds what is not in the sheet now; applying it turns it into its own inverse. */
struct change {
    enum change_kind kind;
    size_t line;
    struct profile_line content;
    struct settings settings;
    uint64_t version;
};
struct changes VEC_OF(struct change);

struct sheet {
    struct profile profile;
    char *path; /* NULL until it is saved */
    struct settings settings;
    struct VEC_OF(struct entries) lines;   /* the problems of each line of the profile */
    struct VEC_OF(struct entry *) entries; /* all of them, in order */
    size_t current;                        /* among the entries */
    struct changes undo, redo;
    uint64_t revision;               /* grows with every change */
    uint64_t version, saved_version; /* the same again when a change is undone */
    uint64_t settings_revision;
    bool grown; /* the user has added lines */
};

/* Takes over the profile, and forgets the history. On failure only frees the profile. */
bool sheet_adopt(struct sheet *sheet, struct profile *profile, const char *path,
                 struct error *error);
void sheet_free(struct sheet *sheet);

/* A sheet that has adopted a profile always has a current entry. */
struct entry *sheet_entry(const struct sheet *sheet);
const struct spec *sheet_spec(const struct sheet *sheet);
/* The number of the first entry on the current line, and how many it has. */
size_t sheet_line_start(const struct sheet *sheet);
size_t sheet_line_size(const struct sheet *sheet);
/* The problem's canonical text, made when it is first needed. */
const char *entry_key(struct entry *entry);

/* These change nothing if the spec is invalid. With `amend`, one undo also takes back the change
 * before. A new line follows the current one, and becomes it. */
bool sheet_replace(struct sheet *sheet, const struct spec *spec, bool amend, struct error *error);
bool sheet_insert(struct sheet *sheet, const struct spec *spec, struct error *error);
bool sheet_remove(struct sheet *sheet, struct error *error);
void sheet_configure(struct sheet *sheet, const struct settings *settings);
/* False if there is nothing to take back or repeat. */
bool sheet_undo(struct sheet *sheet);
bool sheet_redo(struct sheet *sheet);
/* Undoes the last change for good. */
void sheet_retract(struct sheet *sheet);

/* One line that belongs to no file is not worth asking about. */
bool sheet_is_scratch(const struct sheet *sheet);
bool sheet_has_unsaved_edits(const struct sheet *sheet);
/* The file names `kernels`, whatever the sheet's own lines say. */
bool sheet_save(struct sheet *sheet, const char *path, const struct strings *kernels,
                struct error *error);

#endif
