#include "api/message.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char message[sizeof((struct error *)NULL)->text];

enum kernrank_status message_set(enum kernrank_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return status;
}

const char *kernrank_message(void) {
    return message;
}
