/* The user's kernel files, watched for saves, and so are the headers beside them. All zeros is an
 * empty list. */
#ifndef KERNRANK_UI_FILES_KERNEL_WATCH_H
#define KERNRANK_UI_FILES_KERNEL_WATCH_H

#include "base/text.h"

struct watched {
    char *path;
    char *target;    /* the name of the file itself, behind any links */
    int folder;      /* inotify's number for the folder of that */
    char name[64];   /* of its provider */
    char digest[17]; /* of it and its headers, when they were last looked at */
    bool saved;      /* since the caller last cleared this */
};

struct kernel_watch {
    struct VEC_OF(struct watched) files;
    int fd;
    bool open;
};

/* A file that is there already is left alone. Fails if the file cannot be found; one that can be
 * found but not watched is added, with a negative `folder`. */
bool kernel_watch_add(struct kernel_watch *watch, const char *path, struct error *error);
void kernel_watch_remove(struct kernel_watch *watch, size_t index);
/* To be freed. */
struct strings kernel_watch_paths(const struct kernel_watch *watch);
/* Readable when kernel_watch_read has news; negative without files. */
int kernel_watch_fd(const struct kernel_watch *watch);
/* Marks the files that were saved, and says whether there were any. */
bool kernel_watch_read(struct kernel_watch *watch);
void kernel_watch_free(struct kernel_watch *watch);

#endif
