/* Stepping the value under the form's cursor. */
#include "ui/input/form.h"

static size_t cycled(size_t at, size_t count, int step) {
    return (at + (step == STEP_UP || step == STEP_DOUBLE ? 1 : count - 1)) % count;
}

static void step_operation(struct state *state, int step) {
    size_t at = 0, count = 0;
    for (; operation_at(count); count++)
        at = operation_at(count) == state->form.draft.operation ? count : at;
    if (count)
        form_switch_operation(state, operation_at(cycled(at, count, step))->name);
}

static void step_choice(struct state *state, struct slot slot, const char *now, int step) {
    const struct choice *choices = slot.field->choices;
    size_t at = 0, count = 0;
    for (; choices[count].name; count++)
        if (text_list_has(now, choices[count].name) ||
            (choices[count].aliases && text_list_has(choices[count].aliases, now)))
            at = count;
    if (count)
        form_set(state, slot, choices[cycled(at, count, step)].name);
}

static void step_number(struct state *state, struct slot slot, const char *now, int step) {
    double value;
    if (!text_to_real(now, &value)) {
        state_notify(state, STYLE_PLAIN, "Only a single number steps; Enter edits this one.");
        return;
    }
    value = step == STEP_UP       ? value + 1
            : step == STEP_DOWN   ? value - 1
            : step == STEP_DOUBLE ? value * 2
                                  : value / 2;
    if (slot.field->kind != FIELD_REAL)
        value = floor(value);
    if (value >= slot.field->least && (slot.field->most == 0 || value <= slot.field->most))
        form_set(state, slot, text_real(value).text);
}

void form_step(struct state *state, int step) {
    struct slot slot = form_slot(state);
    const struct problem *problem = &document_entry(&state->document)->problem;
    SCOPED_PTR char *now = form_text(state, slot);
    if (state->view != VIEW_SETUP && strcmp(now, "auto") == 0) {
        free(now);
        now = xstrdup(field_text(slot.field, problem).text);
    }
    if (slot.field == &more_field)
        form_open(state);
    else if (slot.field == &operation_field)
        step_operation(state, step);
    else if (slot.field->kind == FIELD_CHOICE)
        step_choice(state, slot, now, step);
    else
        step_number(state, slot, now, step);
}
