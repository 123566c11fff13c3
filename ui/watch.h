/* The user's kernel files, watched for saves, and so are the headers beside them. All zeros is an
 * empty list. */
#ifndef KERNRANK_UI_WATCH_H
#define KERNRANK_UI_WATCH_H

#include "base/text.h"

struct watched {
    char *path;
    char *target;    /* the name of the file itself, behind any links */
    int folder;      /* inotify's number for the folder of that */
    char name[64];   /* of its provider */
    char digest[17]; /* of it and its headers, when they were last looked at */
    bool saved;      /* since the caller last cleared this */
};

struct watch {
    struct VEC_OF(struct watched) files;
    int fd;
    bool open;
};

/* A file that is there already is left alone. Fails if the file cannot be found; one that can be
 * found but not watched is added, with a negative `folder`. */
bool watch_add(struct watch *watch, const char *path, struct error *error);
void watch_remove(struct watch *watch, size_t index);
/* To be freed. */
struct strings watch_paths(const struct watch *watch);
/* Readable when watch_read has news; negative without files. */
int watch_fd(const struct watch *watch);
/* Marks the files that were saved, and says whether there were any. */
bool watch_read(struct watch *watch);
void watch_free(struct watch *watch);

#endif
