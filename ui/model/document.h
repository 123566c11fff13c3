/* The document: the profile being worked on, the problems that its lines expand to, the settings,
 * and the history of changes to them. Every line is valid. Without a file it is a scratch profile.
 */
#ifndef KERNRANK_UI_MODEL_DOCUMENT_H
#define KERNRANK_UI_MODEL_DOCUMENT_H

#include "formats/profile.h"
#include "results/board.h"

enum { MAX_LINE_PROBLEMS = 100000 }; /* of a line that is typed, not read from a file */

/* The gist of an entry's ranking, valid until the boards change. */
struct standing {
    const struct ranking *ranking;     /* NULL if there is none, like the rows */
    uint64_t revision, era;            /* of the ranking, and of the state, when it was looked up */
    const struct row *best, *baseline; /* `best` only once it is finished */
    const struct range_entry *range;   /* of a range table, if that serves the problem instead */
    struct range_sample expected;      /* its times */
    bool range_is_outdated;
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

/* Holds what is not in the document now; applying it turns it into its own inverse. */
struct change {
    enum change_kind kind;
    size_t line;
    struct profile_line content;
    struct settings settings;
    uint64_t version;
};
struct changes VEC_OF(struct change);

struct document {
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
    uint64_t file_stamp; /* of the file when it was read or written */
    bool grown;          /* the user has added lines */
};

/* Takes over the profile, and forgets the history. On failure only frees the profile. */
bool document_adopt(struct document *document, struct profile *profile, const char *path,
                    struct error *error);
void document_free(struct document *document);

/* A document that has adopted a profile always has a current entry. */
struct entry *document_entry(const struct document *document);
const struct spec *document_spec(const struct document *document);
/* The number of the first entry on the current line, and how many it has. */
size_t document_line_start(const struct document *document);
size_t document_line_size(const struct document *document);
/* The problem's canonical text, made when it is first needed. */
const char *entry_key(struct entry *entry);

/* These change nothing if the spec is invalid. With `amend`, one undo also takes back the change
 * before. A new line follows the current one, and becomes it. */
bool document_replace(struct document *document, const struct spec *spec, bool amend,
                      struct error *error);
bool document_insert(struct document *document, const struct spec *spec, struct error *error);
bool document_remove(struct document *document, struct error *error);
void document_configure(struct document *document, const struct settings *settings);
/* False if there is nothing to take back or repeat. */
bool document_undo(struct document *document);
bool document_redo(struct document *document);
/* Undoes the last change for good. */
void document_retract(struct document *document);

/* Moves the lines of one definition of an operation to another, which is no edit. They lose fields
 * that it lacks. If one is invalid then, this fails and changes nothing. */
bool document_redefine(struct document *document, const struct operation *old,
                       const struct operation *now, struct error *error);

/* One line that belongs to no file is not worth asking about. */
bool document_is_scratch(const struct document *document);
bool document_has_unsaved_edits(const struct document *document);
/* The file names `kernels`, whatever the document's own lines say. */
bool document_save(struct document *document, const char *path, const struct strings *kernels,
                   struct error *error);

#endif
