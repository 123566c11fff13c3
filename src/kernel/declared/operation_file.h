/* An operation file is a kernel file whose first directive is `operation`. Its declaration becomes
 * a struct operation, and its kernel is that operation's reference and baseline. */
#ifndef KERNRANK_KERNEL_DECLARED_OPERATION_FILE_H
#define KERNRANK_KERNEL_DECLARED_OPERATION_FILE_H

#include "kernel/user_file.h"
#include "problem/operation.h"

/* Registers the operation of a file that was read from `path`. `operation` becomes NULL if it is an
 * ordinary kernel file. */
bool operation_file_read(const char *path, const struct user_file *user,
                         const struct operation **operation, struct error *error);
/* Also makes the operation's name stand for this definition. A file that cannot be read counts as
 * an ordinary one, whose faults the race reports. */
bool operation_file_adopt(const char *path, const struct operation **operation,
                          struct error *error);
/* The same for all the kernel files of a job, of which no two may declare one name. `last` receives
 * the operation of the last operation file, or NULL; it may be NULL itself. */
bool operation_files_adopt(const struct strings *paths, const struct operation **last,
                           struct error *error);
/* The text of the operation's file as that of a file which competes on it, to be freed; NULL if its
 * file is not among these. */
char *operation_file_as_competitor(const struct operation *operation, const struct strings *paths);

#endif
