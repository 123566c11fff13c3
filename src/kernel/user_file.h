/* A user's kernel file on disk, with the files that belong to it. Reading one compiles and runs
 * nothing. */
#ifndef KERNRANK_KERNEL_USER_FILE_H
#define KERNRANK_KERNEL_USER_FILE_H

#include "kernel/user_headers.h"

#define DIRECTIVES_EXTENSION ".kr"
#define METADATA_EXTENSION ".json"

struct user_file {
    char *path;   /* absolute */
    char *folder; /* where it finds its headers */
    struct strbuf code;
    bool is_binary; /* a cubin or PTX */
    bool has_own_directives;
    char *directives; /* the text of NAME.kr, if the file has none of its own; else NULL */
    char *metadata;   /* the text of NAME.json beside a binary, or NULL */
    struct user_headers headers;
    char digest[17];      /* of all of these */
    char *missing_folder; /* why an include folder was not found, or NULL */
};

/* Free the file whether or not this succeeds. */
bool user_file_read(const char *path, struct user_file *file, struct error *error);
void user_file_free(struct user_file *file);

/* Whether the path ends as a kernel file's does. */
bool user_file_has_extension(const char *path);
/* The path with another extension, to be freed. */
char *user_file_beside(const char *path, const char *extension) NEVER_NULL;
/* Appends the absolute paths of the folders that follow "//kr include" in a file in `folder`. */
bool user_file_find_folders(const char *words, const char *folder, struct strings *folders,
                            struct error *error);

#endif
