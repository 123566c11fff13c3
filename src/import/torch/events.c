#include "import/torch/events.h"

#include <string.h>

enum { MAX_EVENT_BYTES = 1 << 20 };

static void keep(struct event_cutter *cutter, const char *start, const char *end) {
    if (cutter->event.length < MAX_EVENT_BYTES)
        strbuf_add_bytes(&cutter->event, start, (size_t)(end - start));
}

char *event_cutter_next(struct event_cutter *cutter, const char **text) {
    const char *start = *text, *at = start;
    for (; *at; at++) {
        if (cutter->in_string) {
            cutter->in_string = *at != '"' || cutter->escaped;
            cutter->escaped = *at == '\\' && !cutter->escaped;
        } else if (*at == '"') {
            cutter->in_string = true;
        } else if (*at == '{' || *at == '[') {
            if (!cutter->event_depth && *at == '{' && cutter->in_list) {
                cutter->event_depth = cutter->depth + 1;
                strbuf_clear(&cutter->event);
                start = at;
            }
            if (!cutter->event_depth)
                cutter->in_list = *at == '[' && cutter->depth < 2;
            cutter->depth++;
        } else if ((*at == '}' || *at == ']') && cutter->depth) {
            cutter->in_list &= cutter->event_depth != 0;
            if (cutter->depth-- == cutter->event_depth) {
                keep(cutter, start, *text = at + 1);
                cutter->event_depth = 0;
                return cutter->event.data;
            }
        }
    }
    if (cutter->event_depth)
        keep(cutter, start, at);
    *text = at;
    return NULL;
}

void event_cutter_start_line(struct event_cutter *cutter) {
    cutter->in_string = cutter->escaped = false;
}

void event_cutter_free(struct event_cutter *cutter) {
    strbuf_free(&cutter->event);
}
