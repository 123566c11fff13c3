#include "ui/input/typing.h"

#include <ctype.h>

#include "ui/input/form.h"
#include "ui/input/menu.h"
#include "ui/input/navigation.h"
#include "ui/input/prompt.h"

static void follow_typing(struct state *state) {
    if (state->mode == MODE_FIELD)
        form_follow_typing(state);
    else if (state->mode == MODE_PROMPT)
        prompt_follow_typing(state);
    else
        menu_follow_typing(state);
}

void typing_insert(struct state *state, const char *text) {
    editor_insert(&state->editor, text);
    follow_typing(state);
}

void typing_move(struct state *state, int motion) {
    editor_move(&state->editor, (enum motion)motion);
}

void typing_erase(struct state *state, int motion) {
    editor_erase(&state->editor, (enum motion)motion);
    follow_typing(state);
}

void typing_accept(struct state *state, int distance) {
    if (state->mode == MODE_PROMPT) {
        prompt_accept(state);
    } else if (state->mode == MODE_MENU) {
        menu_accept(state);
    } else {
        form_accept(state);
        if (!distance || state->mode != MODE_VIEW)
            return;
        state_refresh(state);
        (state->view == VIEW_SETUP ? navigate_down : navigate_sideways)(state, distance);
    }
}

void typing_cancel(struct state *state) {
    if (state->mode == MODE_FIELD)
        form_cancel(state);
    else if (state->mode == MODE_PROMPT && state->prompt.kind == PROMPT_FILTER)
        table_filter(&state->table, "");
    state->mode = MODE_VIEW;
}

/* Printable text with `line_break` between its lines and none at its ends; to be freed. */
static char *clean(const char *bytes, const char *line_break) {
    SCOPED(strbuf) plain = {0};
    struct strbuf text = {0};
    bytes = text_past_mark(bytes);
    for (const char *at = bytes + strspn(bytes, "\r\n"); *at; at++)
        if (!text_starts_with(at, "\r\n"))
            strbuf_add_char(&plain, (char)(*at == '\r' ? '\n' : *at));
    for (size_t i = plain.length; i-- > 0 && strchr(" \t\n", plain.data[i]);)
        if (plain.data[i] == '\n') /* only blanks follow */
            plain.data[i] = '\0';
    text_add_lines(&text, strbuf_text(&plain), line_break);
    return strbuf_take(&text);
}

/* A number, a shape or a sweep goes where its digits would have been typed. */
static void paste_in_view(struct state *state, const char *text) {
    if (form_has_keys(state) && isdigit((unsigned char)*text) && !strpbrk(text, " \n"))
        form_type_over(state, text);
    if (state->mode == MODE_VIEW) {
        prompt_open(state, PROMPT_COMMAND);
        typing_insert(state, text);
    }
}

void typing_paste(struct state *state, const char *bytes) {
    if (state->mode == MODE_QUESTION)
        return;
    const struct editor *editor = &state->editor;
    bool in_view = state->mode == MODE_VIEW;
    bool keeps_lines =
        in_view || (state->mode == MODE_PROMPT && state->prompt.kind == PROMPT_COMMAND);
    SCOPED_PTR char *text = clean(bytes, keeps_lines ? "\n" : " ");
    size_t typed = in_view || editor->selected ? 0 : strlen(editor->text);
    if (typed + strlen(text) >= sizeof editor->text)
        state_notify(
            state, STYLE_WARNING,
            "Nothing was pasted: the limit is %s. Save the text as a profile, and open that.",
            text_bytes((double)sizeof editor->text).text);
    else if (*text)
        (in_view ? paste_in_view : typing_insert)(state, text);
}
