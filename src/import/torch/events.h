/* Cuts the events out of a trace in Chrome's format, so that each can be parsed by itself. They are
 * the objects of a list that is the whole file, or a member of its outermost object. */
#ifndef KERNRANK_IMPORT_TORCH_EVENTS_H
#define KERNRANK_IMPORT_TORCH_EVENTS_H

#include "base/strbuf.h"

/* All zeros is the start of a file. */
struct event_cutter {
    struct strbuf event;       /* so far; it stops growing at a size that no operator's event has */
    size_t depth, event_depth; /* the latter is 0 between events */
    bool in_list, in_string, escaped;
};

/* Reads on from `*text`. Returns the next event, which the caller may change, or NULL once the text
 * is used up. */
char *event_cutter_next(struct event_cutter *cutter, const char **text);
/* No string goes on over a line's end, so a stray quote spoils only its own line. */
void event_cutter_start_line(struct event_cutter *cutter);
void event_cutter_free(struct event_cutter *cutter);

#endif
