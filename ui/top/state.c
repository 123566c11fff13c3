#include "ui/top/state.h"

#include <stdio.h>

void top_notify(struct top *top, int style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(top->notice, sizeof top->notice, format, arguments);
    va_end(arguments);
    top->notice_style = style;
}

void top_prompt(struct top *top, const char *label, const char *offer, top_handler *accept) {
    TEXT_COPY(top->request, label);
    editor_set(&top->editor, offer, true);
    top->mode = TOP_MODE_PROMPT;
    top->accept = accept;
}

void top_ask(struct top *top, top_handler *agree, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(top->request, sizeof top->request, format, arguments);
    va_end(arguments);
    top->mode = TOP_MODE_QUESTION;
    top->accept = agree;
}

void top_free(struct top *top) {
    top_table_free(&top->table);
    free(top->saved_path);
    VEC_FREE(&top->taken);
    free(top->profile_path);
}
