#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

bool error_set(struct error *error, const char *format, ...) {
    char text[sizeof error->text]; /* the arguments may point into the error itself */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    TEXT_COPY(error->text, text);
    error->field[0] = '\0';
    return false;
}

bool error_in_field(struct error *error, const char *field, const char *format, ...) {
    char text[sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    TEXT_FORMAT(error->text, "%s: %s", field, text);
    TEXT_COPY(error->field, field);
    return false;
}

bool error_from_errno(struct error *error, const char *path) {
    return error_set(error, "%s: %s", path, strerror(errno));
}

bool error_prefix(struct error *error, const char *format, ...) {
    char place[sizeof error->text];
    char cause[sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    TEXT_COPY(cause, error->text);
    TEXT_FORMAT(error->text, "%s: %s", place, cause);
    return false;
}
