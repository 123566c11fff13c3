/* The command's side of the exchange: a private folder that holds the file while a command runs. */
#ifndef KERNRANK_PRELOAD_EXCHANGE_FILE_H
#define KERNRANK_PRELOAD_EXCHANGE_FILE_H

#include "base/strbuf.h"
#include "preload/exchange.h"

struct exchange_file {
    struct exchange *exchange;
    size_t bytes;
    char *folder, *path;
    char *library; /* a path of the library that LD_PRELOAD can hold */
};

/* `tail` follows the structure. Close the file whether or not this succeeds. */
bool exchange_file_open(struct exchange_file *file, const struct strbuf *tail, struct error *error);
/* For a file that is the caller's, without a folder. It takes space only as that is used. */
bool exchange_file_fill(struct exchange_file *file, int fd, const struct strbuf *tail,
                        struct error *error);
/* Makes a further file of zeros, and maps it; NULL if that fails. */
void *exchange_file_map_new(const char *path, size_t bytes, struct error *error);
/* NAME=VALUE of the variables with which a program preloads the library. */
struct strings exchange_file_settings(const struct exchange_file *file);
/* The folder stays if anything else was put in it. */
void exchange_file_close(struct exchange_file *file);

#endif
