/* Has the kernrank program read results and compile their winners. The compiler and its libraries
 * then stay out of the application, which may hold other versions of them. */
#ifndef KERNRANK_API_BUNDLING_H
#define KERNRANK_API_BUNDLING_H

#include "api/message.h"
#include "preload/library/mapping.h"

/* The lists are those of kernrank_load. Appends what the program said to `notices`. */
enum kernrank_status bundling_run(const char *const *paths, const char *const *flags,
                                  struct mapping *mapping, struct strbuf *notices);

#endif
