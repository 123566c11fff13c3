#include "ui/input/typing.h"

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
    else if (state->mode == MODE_PROMPT)
        prompt_cancel(state);
    state->mode = MODE_VIEW;
}
