#include "ui/input/deeds.h"

#include "ui/files/opening.h"
#include "ui/input/form.h"
#include "ui/input/menu.h"
#include "ui/input/navigation.h"
#include "ui/input/prompt.h"
#include "ui/jobs/jobs.h"

static void follow_typing(struct state *state) {
    if (state->mode == MODE_FIELD)
        form_follow_typing(state);
    else if (state->mode == MODE_PROMPT)
        prompt_follow_typing(state);
    else
        menu_follow_typing(state);
}

void deed_type(struct state *state, const char *text) {
    editor_insert(&state->editor, text);
    follow_typing(state);
}

void deed_caret(struct state *state, int motion) {
    editor_move(&state->editor, (enum motion)motion);
}

void deed_erase(struct state *state, int motion) {
    editor_erase(&state->editor, (enum motion)motion);
    follow_typing(state);
}

void deed_accept(struct state *state, int distance) {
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

void deed_cancel(struct state *state) {
    if (state->mode == MODE_FIELD)
        form_cancel(state);
    else if (state->mode == MODE_PROMPT)
        prompt_cancel(state);
    state->mode = MODE_VIEW;
}

void deed_answer(struct state *state, int answer) {
    struct question *question = &state->question;
    if (answer == REPLY_SAVE && !question->offers_saving)
        return;
    state->mode = MODE_VIEW;
    if (answer == REPLY_SAVE)
        deed_write_profile(state);
    bool saved = answer == REPLY_SAVE && !document_has_unsaved_edits(&state->document);
    if (answer == REPLY_YES || saved) {
        char *subject = xstrdup(question->subject);
        question->agree(state, subject);
        free(subject);
    }
}

void deed_step(struct state *state, int step) {
    form_step(state, (enum step)step);
}

void deed_prompt(struct state *state, int kind) {
    prompt_open(state, (enum prompt_kind)kind);
}

void deed_run(struct state *state, int purpose) {
    state_freeze(state, false);
    jobs_run_current(state, (enum purpose)purpose);
}

void deed_run_all(struct state *state) {
    jobs_run_all(state, true);
}

void deed_redo(struct state *state) {
    if (document_redo(&state->document))
        jobs_follow_edit(state, false);
    else
        state_notify(state, STYLE_PLAIN, "Nothing to redo.");
}

void deed_edit_line(struct state *state) {
    prompt_offer_line(state, "edit");
}

void deed_add_line(struct state *state) {
    prompt_offer_line(state, "add");
}

void deed_duplicate_line(struct state *state) {
    struct error error;
    if (!document_insert(&state->document, document_spec(&state->document), &error))
        state_notify(state, STYLE_BAD, "%s", error.text);
}

void deed_delete_line(struct state *state) {
    struct error error;
    size_t size = document_line_size(&state->document);
    state->shown = NULL;
    if (document_remove(&state->document, &error))
        state_notify(state, STYLE_PLAIN, "Deleted a line of %zu problem%s; u brings it back.", size,
                     size == 1 ? "" : "s");
    else
        state_notify(state, STYLE_PLAIN, "%s", error.text);
}

void deed_write_profile(struct state *state) {
    if (state->document.path)
        files_save_profile(state, state->document.path);
    if (!state->document.path || state->notice_style == STYLE_BAD)
        prompt_open(state, PROMPT_SAVE_PROFILE);
}

void deed_mark(struct state *state) {
    table_mark(&state->table);
    navigate_down(state, 1);
}

void deed_reverse(struct state *state) {
    table_sort(&state->table, state->table.sort, !state->table.reversed);
}

void deed_freeze(struct state *state) {
    state_freeze(state, !state->frozen.rankings.count);
}

void deed_turn_plot(struct state *state) {
    series_turn(&state->series, &state->document);
}

void deed_next_figure(struct state *state) {
    enum column_id *figure = plot_is_heat_map(state) ? &state->heat_figure : &state->curve_figure;
    *figure = *figure == COLUMN_RATE   ? COLUMN_TIME
              : *figure == COLUMN_TIME ? COLUMN_SPEEDUP
                                       : COLUMN_RATE;
}

void deed_switch_plot(struct state *state) {
    state->curves = !state->curves;
}

void deed_suspend(struct state *state) {
    state->suspending = true;
}

void deed_repaint(struct state *state) {
    state->repainting = true;
}
