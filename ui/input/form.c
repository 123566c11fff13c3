#include "ui/input/form.h"

#include "problem/sweep.h"
#include "ui/input/menu.h"
#include "ui/input/typing.h"
#include "ui/jobs/jobs.h"
#include "ui/model/cursor.h"

const struct field operation_field = {"op", FIELD_TEXT, .help = "the operation"};
const struct field more_field = {"more", FIELD_TEXT, .help = "the less common fields"};

static bool in_setup(const struct state *state) {
    return state->view == VIEW_SETUP;
}

size_t form_setting_count(void) {
    size_t count = 0;
    while (settings_fields[count].key)
        count++;
    return count;
}

static const char *draft_text(const struct form *form, const struct field *field) {
    const char *text = form->draft.values[field - form->draft.operation->fields];
    return text ? text : field->fallback ? field->fallback : "";
}

/* Where that size of a shape begins; NULL past the last. */
static const char *size_start(const char *text, int axis) {
    for (; text && axis > 0; axis--)
        text = text[sweep_size_length(text)] ? text + sweep_size_length(text) + 1 : NULL;
    return text;
}

static void list_slots(struct form *form) {
    form->slots.count = 0;
    VEC_PUSH(&form->slots, (struct slot){&operation_field, -1});
    for (const struct field *field = form->draft.operation->fields; field->key; field++) {
        if (field->is_measured && strcmp(field->key, form->error.field) != 0)
            continue;
        if (!field->main && !form->expanded && !form->roomy && field != form->edited.field &&
            !spec_get(&form->draft, field->key) && strcmp(field->key, form->error.field) != 0)
            continue;
        const char *text = draft_text(form, field);
        bool sized = field->kind == FIELD_SHAPE && strpbrk(text, "0123456789");
        VEC_PUSH(&form->slots, (struct slot){field, sized ? 0 : -1});
        for (int axis = 1; sized && axis < MAX_RANK && size_start(text, axis); axis++)
            VEC_PUSH(&form->slots, (struct slot){field, axis});
    }
    if (!form->roomy)
        VEC_PUSH(&form->slots, (struct slot){&more_field, -1});
}

static void move_to(struct form *form, struct slot slot) {
    for (size_t i = 0; i < form->slots.count; i++)
        if (form->slots.items[i].field == slot.field &&
            form->slots.items[i].axis <= GREATER(slot.axis, 0))
            form->at = i;
    form->at = cursor_moved(form->at, 0, form->slots.count);
}

static void replace_draft(struct form *form, struct spec spec) {
    spec_free(&form->draft);
    form->draft = spec;
}

void form_sync(struct state *state) {
    struct form *form = &state->form;
    const struct document *document = &state->document;
    if (form->revision != document->revision || form->line != document_entry(document)->line) {
        replace_draft(form, spec_copy(document_spec(document)));
        form->revision = document->revision;
        form->line = document_entry(document)->line;
        form->error = (struct error){0};
    }
    if (state->mode != MODE_FIELD && state->mode != MODE_MENU)
        form->edited = (struct slot){0};
    struct slot slot = form->at < form->slots.count ? form->slots.items[form->at] : form->edited;
    list_slots(form);
    move_to(form, form->edited.field ? form->edited : slot);
}

void form_free(struct form *form) {
    spec_free(&form->draft);
    spec_free(&form->before);
    VEC_FREE(&form->slots);
    strings_free(&form->last_lines);
}

struct slot form_slot(const struct state *state) {
    const struct form *form = &state->form;
    return in_setup(state) ? (struct slot){&settings_fields[form->setting_at], -1}
                           : form->slots.items[form->at];
}

char *form_text(const struct state *state, struct slot slot) {
    const struct form *form = &state->form;
    if (in_setup(state))
        return xstrdup(field_text(slot.field, &state->document.settings).text);
    if (slot.field == &operation_field || slot.field == &more_field)
        return xstrdup(slot.field == &more_field ? "" : form->draft.operation->name);
    const char *text = size_start(draft_text(form, slot.field), slot.axis);
    return xstrndup(text, slot.axis < 0 ? strlen(text) : sweep_size_length(text));
}

/* The axes belong to the operation's first shape. */
static const struct field *axes_field(const struct form *form, struct slot slot) {
    const struct field *shape = NULL, *axes = NULL;
    for (const struct field *field = form->draft.operation->fields; field->key; field++) {
        shape = !shape && field->kind == FIELD_SHAPE ? field : shape;
        axes = field->kind == FIELD_AXES ? field : axes;
    }
    return slot.field == shape && slot.axis >= 0 ? axes : NULL;
}

unsigned form_reduced_axes(const struct state *state, struct slot slot) {
    const struct field *field = axes_field(&state->form, slot);
    struct problem parsed;
    struct error ignored;
    if (!field)
        return 0;
    bool single = field_parse(field, draft_text(&state->form, field), &parsed, &ignored);
    const struct problem *problem = single ? &parsed : &document_entry(&state->document)->problem;
    unsigned axes = *(const unsigned *)(const void *)((const char *)problem + field->offset);
    int rank = 0;
    while (rank < MAX_RANK && size_start(draft_text(&state->form, slot.field), rank))
        rank++;
    axes_resolve(field->key, rank, &axes, &ignored); /* the form shows that error itself */
    return axes;
}

bool form_is_refused(const struct state *state) {
    SCOPED_PTR char *draft = spec_text(&state->form.draft);
    SCOPED_PTR char *line = spec_text(document_spec(&state->document));
    return strcmp(draft, line) != 0;
}

static bool commit_draft(struct state *state, bool typing) {
    struct form *form = &state->form;
    form->error = (struct error){0};
    if (!form_is_refused(state))
        return true;
    bool in_field = state->mode == MODE_FIELD;
    if (!document_replace(&state->document, &form->draft, in_field && form->amending, &form->error))
        return false;
    form->amending = in_field;
    jobs_follow_edit(state, typing);
    return true;
}

void form_apply(struct state *state, struct spec *spec) {
    struct form *form = &state->form;
    if (spec->operation != form->draft.operation)
        VEC_PUSH(&form->last_lines, spec_text(document_spec(&state->document)));
    replace_draft(form, *spec);
    *spec = (struct spec){0};
    commit_draft(state, false);
}

bool form_set_setting(struct state *state, const char *key, const char *value) {
    struct settings settings = state->document.settings;
    state->form.error = (struct error){0};
    if (!settings_set(&settings, key, value, &state->form.error))
        return false;
    if (settings_equal(&settings, &state->document.settings))
        return true;
    document_configure(&state->document, &settings);
    if (jobs_are_running(state) && state->jobs.purpose == PURPOSE_RUN && jobs_exceed_line(state))
        jobs_run_all(state, false);
    else
        jobs_follow_edit(state, false);
    return true;
}

/* Text for one size that names several replaces the whole shape. Empty text is the default. */
static void write_slot(struct form *form, const struct spec *base, struct slot slot,
                       const char *text) {
    const char *whole = spec_get(base, slot.field->key);
    const char *start = slot.axis >= 0 && whole ? size_start(whole, slot.axis) : NULL;
    SCOPED_PTR char *value = start && !size_start(text, 1)
                                 ? xasprintf("%.*s%s%s", (int)(start - whole), whole, text,
                                             start + sweep_size_length(start))
                                 : xstrdup(text);
    struct error ignored;
    spec_set(&form->draft, slot.field->key, *value ? value : NULL, &ignored);
}

void form_set(struct state *state, struct slot slot, const char *text) {
    if (in_setup(state)) {
        form_set_setting(state, slot.field->key, *text ? text : slot.field->fallback);
        return;
    }
    write_slot(&state->form, &state->form.draft, slot, text);
    commit_draft(state, false);
}

static void start_typing(struct state *state, struct slot slot, const char *offer) {
    struct form *form = &state->form;
    form->edited = slot;
    form->amending = false;
    spec_free(&form->before);
    form->before = spec_copy(&form->draft);
    editor_set(&state->editor, offer, true);
    state->mode = MODE_FIELD;
    state->jobs.choosing_example &= in_setup(state);
}

static void accept_choice(struct state *state, const char *choice) {
    form_set(state, state->form.edited, choice);
}

static void pick_choice(struct state *state, struct slot slot, const char *now) {
    const struct field *field = slot.field;
    bool several = strchr(now, ',') != NULL;
    state->form.edited = slot;
    menu_open(state, field->help, accept_choice);
    state->menu.multiple = state->menu.literal = !in_setup(state);
    if (field->fallback && !in_setup(state) && strcmp(field->fallback, "auto") == 0)
        menu_add(state, "auto", "follows the other fields");
    for (const struct choice *choice = field->choices; choice->name; choice++) {
        menu_add(state, choice->name, choice->help);
        if (text_list_has(now, choice->name))
            menu_start_on_last(state, several);
    }
}

static const char *example_of(const struct state *state, const struct operation *operation) {
    return jobs_on_cpu(state) ? operation->small_example : operation->example;
}

void form_switch_operation(struct state *state, const char *name) {
    const struct form *form = &state->form;
    struct error error;
    const struct operation *operation = operation_find(name, &error);
    if (!operation || operation == form->draft.operation)
        return;
    const char *line = example_of(state, operation);
    SCOPED_PTR char *start = xasprintf("%s ", operation->name);
    for (size_t i = 0; i < form->last_lines.count; i++)
        if (text_starts_with(form->last_lines.items[i], start))
            line = form->last_lines.items[i];
    SCOPED(spec) spec = {0};
    if (spec_parse(line, &spec, &error))
        form_apply(state, &spec);
    state->form.at = state->form.at != 0;
}

void form_pick_operation(struct state *state) {
    menu_open(state, "operation", form_switch_operation);
    for (size_t i = 0; operation_at(i); i++) {
        menu_add(state, operation_at(i)->name, operation_at(i)->summary);
        if (operation_at(i) == state->form.draft.operation)
            menu_start_on_last(state, false);
    }
}

void form_open(struct state *state) {
    struct slot slot = {form_slot(state).field, -1};
    SCOPED_PTR char *text = form_text(state, slot);
    if (slot.field == &more_field)
        state->form.expanded = !state->form.expanded;
    else if (slot.field == &operation_field)
        form_pick_operation(state);
    else if (slot.field->kind == FIELD_CHOICE)
        pick_choice(state, slot, text);
    else
        start_typing(state, slot, text);
}

bool form_has_keys(const struct state *state) {
    return in_setup(state) || (state->view < VIEW_SETUP && state->form.focused);
}

void form_type_over(struct state *state, const char *text) {
    struct slot slot = form_slot(state);
    if (slot.field == &more_field || slot.field == &operation_field)
        return;
    if (slot.field->kind == FIELD_CHOICE)
        form_open(state);
    else
        start_typing(state, slot, "");
    typing_insert(state, text);
}

void form_follow_typing(struct state *state) {
    struct form *form = &state->form;
    const char *text = state->editor.text;
    form->error = (struct error){0};
    if (in_setup(state)) {
        struct settings trial = state->document.settings;
        if (*text)
            settings_set(&trial, form->edited.field->key, text, &form->error);
        return;
    }
    write_slot(form, &form->before, form->edited, text);
    if (spec_size(&form->draft, MAX_LINE_PROBLEMS) > MAX_CHECKED_AS_TYPED ||
        !commit_draft(state, true))
        state->jobs.due_s = 0; /* what was typed on the way here is not wanted */
    else if (form->amending)
        jobs_follow_edit(state, true);
}

/* Returns to the line as it was before the typing, without running anything. */
static void retract(struct state *state) {
    struct form *form = &state->form;
    if (form->amending) {
        document_retract(&state->document);
        form->revision = state->document.revision;
        state->shown = state_ranking(state, document_entry(&state->document));
        jobs_follow_edit(state, false);
    }
    form->amending = false;
}

void form_accept(struct state *state) {
    struct form *form = &state->form;
    if (in_setup(state))
        form_set(state, form->edited, state->editor.text);
    else if (!commit_draft(state, true))
        retract(state);
    else if (state->jobs.due_s > 0 || !jobs_are_running(state))
        jobs_follow_edit(state, false);
    state->mode = in_setup(state) && *form->error.text ? MODE_FIELD : MODE_VIEW;
}

void form_cancel(struct state *state) {
    retract(state);
    state->mode = MODE_VIEW;
    replace_draft(&state->form, spec_copy(&state->form.before));
    state->form.error = (struct error){0};
    if (!in_setup(state))
        commit_draft(state, false);
}

void form_toggle(struct state *state) {
    struct slot slot = form_slot(state);
    const struct field *field = in_setup(state) ? NULL : axes_field(&state->form, slot);
    if (!field) {
        form_step(state, STEP_UP);
        return;
    }
    unsigned axes = form_reduced_axes(state, slot) ^ 1U << slot.axis;
    SCOPED(strbuf) text = {0};
    for (int axis = 0; axis < MAX_RANK && size_start(draft_text(&state->form, slot.field), axis);
         axis++)
        if (axes >> axis & 1)
            strbuf_printf(&text, "%s%d", text.length ? "+" : "", axis);
    if (text.length)
        form_set(state, (struct slot){field, -1}, strbuf_text(&text));
    else
        state_notify(state, STYLE_PLAIN, "One axis must stay reduced; choose another first.");
}

void form_reset(struct state *state) {
    const struct field *field = form_slot(state).field;
    if (field->fallback)
        form_set(state, (struct slot){field, -1}, "");
}

void form_undo(struct state *state) {
    if (form_is_refused(state))
        state->form.revision = 0;
    else if (document_undo(&state->document))
        jobs_follow_edit(state, false);
    else
        state_notify(state, STYLE_PLAIN, "Nothing to undo.");
}

void form_redo(struct state *state) {
    if (document_redo(&state->document))
        jobs_follow_edit(state, false);
    else
        state_notify(state, STYLE_PLAIN, "Nothing to redo.");
}

void form_load_example(struct state *state) {
    struct profile profile = {0};
    struct error ignored; /* the examples are valid */
    profile_add_text(&profile, example_of(state, operations[0]), &ignored);
    document_adopt(&state->document, &profile, NULL, &ignored);
}
