/* The calling thread's message, which kernrank_message gives. */
#ifndef KERNRANK_API_MESSAGE_H
#define KERNRANK_API_MESSAGE_H

#pragma GCC visibility push(default)
#include "api/kernrank.h"
#pragma GCC visibility pop

#include "base/error.h"

/* Returns the status. */
enum kernrank_status message_set(enum kernrank_status status, const char *format, ...)
    PRINTF_LIKE(2, 3);

#endif
