/* Failures travel as a message in the caller's buffer; only front ends print them. */
#ifndef KERNRANK_BASE_ERROR_H
#define KERNRANK_BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

struct error {
    char text[4096]; /* room for a compiler's log */
    char field[24];  /* the key at fault, for a form to point at; empty if there is none */
};

/* These return false, so that a failing function can end in `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
/* Writes "FIELD: message" and remembers the field. */
bool error_in_field(struct error *error, const char *field, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Writes "PATH: " and what errno says. */
bool error_from_errno(struct error *error, const char *path);
/* Puts "PLACE: " before the message that is already there. */
bool error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
