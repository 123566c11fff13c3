/* The form with the line under it, and the settings. */
#include "ui/input/form.h"
#include "ui/draw/draw.h"

enum { FIELD_GAP = 2, KEY_WIDTH = 12, VALUE_WIDTH = 18 };

static bool is_at_fault(const struct form *form, const struct field *field) {
    return *form->error.text && strcmp(form->error.field, field->key) == 0;
}

static void draw_typed(const struct state *state, struct pen *pen) {
    draw_editor(&state->editor, pen, STYLE_BOLD | STYLE_UNDERLINE);
    pen_glyph(pen, STYLE_UNDERLINE, ' ');
}

static void draw_value(const struct state *state, size_t index, struct pen *pen) {
    const struct form *form = &state->form;
    struct slot slot = form->slots.items[index];
    bool given = slot.field == &operation_field || slot.field->main ||
                 (slot.field != &more_field && spec_get(&form->draft, slot.field->key));
    int style = index == form->at && form->focused ? STYLE_CURSOR
                : is_at_fault(form, slot.field)    ? STYLE_BAD
                : given                            ? STYLE_PLAIN
                                                   : STYLE_DIM;
    style |= (given ? STYLE_BOLD : 0) | (index == form->at && !form->focused ? STYLE_UNDERLINE : 0);
    SCOPED_PTR char *text = form_text(state, slot);
    if (slot.field == &more_field)
        pen_text(pen, style, form->expanded ? "less" : "more…");
    else if (slot.axis >= 0 && form_reduced_axes(state, slot) >> slot.axis & 1)
        pen_printf(pen, style, "[%s]", text);
    else
        pen_text(pen, style, *text ? text : "-");
}

/* Draws the slots of one field, and returns the number of the slot after them. */
static size_t draw_field(const struct state *state, size_t index, struct pen *pen) {
    const struct form *form = &state->form;
    const struct field *field = form->slots.items[index].field;
    bool typing = state->mode == MODE_FIELD && form->edited.field == field;
    bool whole = typing && (form->edited.axis < 0 || strpbrk(state->editor.text, "xX"));
    int start = pen->x;
    if (field != &more_field)
        pen_printf(pen, is_at_fault(form, field) ? STYLE_BAD | STYLE_BOLD : STYLE_ACCENT, "%s ",
                   field->key);
    if (whole)
        draw_typed(state, pen);
    for (; index < form->slots.count && form->slots.items[index].field == field; index++) {
        if (whole)
            continue;
        if (form->slots.items[index].axis > 0)
            pen_text(pen, STYLE_DIM, " x ");
        if (typing && form->slots.items[index].axis == form->edited.axis)
            draw_typed(state, pen);
        else
            draw_value(state, index, pen);
        pen_add_zone(pen, start, ZONE_SLOT, index);
        start = pen->x;
    }
    return index;
}

/* Returns the line that holds the cursor. */
static int flow_fields(const struct state *state, struct pen *pen, int *error_x) {
    const struct form *form = &state->form;
    int cursor_y = 0;
    pen->x = 1;
    for (size_t index = 0; index < form->slots.count; pen->x += FIELD_GAP) {
        struct pen measure = pen_for_measuring(pen);
        draw_field(state, index, &measure);
        bool optional = form->slots.items[index].field == &more_field && index != form->at;
        if (pen->x > 1 && measure.x > pen_room(pen) && !optional)
            *pen = (struct pen){pen->canvas, pen->area, 1, pen->y + 1};
        if (is_at_fault(form, form->slots.items[index].field))
            *error_x = pen->x;
        cursor_y = index <= form->at ? pen->y : cursor_y;
        index = draw_field(state, index, pen);
    }
    return cursor_y;
}

int draw_form(const struct state *state, struct pen pen, int *error_x) {
    struct pen measure = pen_for_measuring(&pen);
    int cursor_y = flow_fields(state, &measure, error_x);
    pen.y = LESSER(pen.area.height - 1 - cursor_y, 0);
    if (pen.area.height)
        flow_fields(state, &pen, error_x);
    return measure.y + 1;
}

static void describe_outputs(const struct problem *problem, struct strbuf *out) {
    struct tensor tensors[MAX_TENSORS];
    problem_tensors(problem, DATA_RANDOM, tensors);
    for (const struct tensor *tensor = tensors; tensor < tensors + MAX_TENSORS; tensor++) {
        if (tensor->role != TENSOR_OUTPUT)
            continue;
        struct shape shape = {tensor->layout.rank - tensor->is_complex, {1}};
        for (int axis = 0; axis < shape.rank; axis++)
            shape.size[axis] = tensor->layout.size[axis];
        shape.rank = GREATER(shape.rank, 1);
        strbuf_printf(out, "%s %s ", out->length ? "," : "→", tensor->name);
        shape_format(&shape, out);
        strbuf_printf(out, " %s%s", tensor->is_complex ? "complex " : "",
                      dtype_name(tensor->dtype));
    }
}

/* Which problem of a sweep is meant: the values of the fields that sweep. */
static void draw_place_in_sweep(const struct document *document, bool plotted, struct pen *pen) {
    const struct spec *spec = document_spec(document);
    SCOPED(strbuf) text = {0};
    for (size_t i = 0; spec->operation->fields[i].key; i++) {
        const struct field *field = &spec->operation->fields[i];
        const char *value = spec->values[i];
        if (!value || field->label || (!strchr(value, ',') && !strstr(value, "..")))
            continue;
        strbuf_printf(&text, "%s=%s ", field->key,
                      field_text(field, &document_entry(document)->problem).text);
    }
    pen_text(pen, STYLE_BOLD, strbuf_text(&text));
    pen_printf(pen, STYLE_DIM, "(%zu of %zu%s) ",
               document->current - document_line_start(document) + 1, document_line_size(document),
               plotted ? " in the sweep" : "; p plots the sweep");
}

static void draw_advice_on_slot(const struct state *state, struct pen *pen) {
    struct slot slot = form_slot(state);
    if (state->mode == MODE_FIELD && form_is_refused(state))
        pen_printf(pen, STYLE_WARNING, "Enter runs %.0f problems",
                   spec_size(&state->form.draft, MAX_LINE_PROBLEMS));
    else if (state->mode == MODE_FIELD && (slot.field->kind == FIELD_INTEGER || slot.axis >= 0))
        pen_text(pen, STYLE_DIM, "sweep with 1,8,64 or 1..512 or 64..4096:x2");
    else if (form_reduced_axes(state, slot))
        pen_text(pen, STYLE_DIM, "axes in [brackets] are reduced; Space toggles");
    else if (slot.field->kind == FIELD_INTEGER && state->mode == MODE_VIEW)
        pen_printf(pen, STYLE_DIM, "%s; type a number", slot.field->help);
    else
        pen_text(pen, STYLE_DIM, slot.field->help);
}

int draw_hint(const struct state *state, struct pen pen, int error_x) {
    const struct form *form = &state->form;
    pen.x = 1;
    if (*form->error.text) {
        int latest_x = pen.area.width - canvas_measure(form->error.text) - 2;
        pen.x = GREATER(LESSER(error_x, latest_x), 1);
        pen_text(&pen, STYLE_BAD, pen.x == error_x ? "▲ " : "! ");
        pen_wrap(&pen, STYLE_BAD, form->error.text);
        return pen.y + 1;
    }
    if (document_line_size(&state->document) > 1 && state->mode != MODE_FIELD)
        draw_place_in_sweep(&state->document, state->view == VIEW_PLOT, &pen);
    else if (form->focused)
        draw_advice_on_slot(state, &pen);
    else if (state->document.entries.count > 1)
        pen_printf(&pen, STYLE_DIM, "problem %zu of %zu", state->document.current + 1,
                   state->document.entries.count);
    SCOPED(strbuf) outputs = {0};
    describe_outputs(&document_entry(&state->document)->problem, &outputs);
    int latest_x = pen.area.width - canvas_measure(strbuf_text(&outputs)) - 1;
    pen.x = GREATER(latest_x, pen.x + 1);
    pen_text(&pen, STYLE_DIM, strbuf_text(&outputs));
    return 1;
}

static void draw_setting(const struct state *state, size_t index, struct pen *pen) {
    const struct form *form = &state->form;
    const struct field *field = &settings_fields[index];
    bool current = index == form->setting_at, typing = current && state->mode == MODE_FIELD;
    SCOPED_PTR char *text = form_text(state, (struct slot){field, -1});
    pen->x = 2;
    pen_text(pen, STYLE_ACCENT, field->key);
    pen->x = KEY_WIDTH + 2;
    if (typing)
        draw_typed(state, pen);
    else
        pen_text(pen, strcmp(text, field->fallback) ? STYLE_BOLD : STYLE_PLAIN, *text ? text : "-");
    pen->x = GREATER(pen->x + 1, KEY_WIDTH + VALUE_WIDTH / 2 + 2);
    if (is_at_fault(form, field))
        pen_text(pen, STYLE_BAD, form->error.text + strlen(field->key) + 2);
    else
        pen_text(pen, STYLE_DIM, field->help);
    draw_item(pen, index, current, !typing);
}

void draw_setup(struct state *state, struct pen pen) {
    struct form *form = &state->form;
    const struct worker_status *status = &state->jobs.status;
    size_t count = form_setting_count();
    draw_rule(&pen, "Run settings");
    form->setting_top =
        cursor_scrolled(form->setting_top, form->setting_at, count, pen.area.height - 1);
    for (size_t i = form->setting_top; i < count; i++, pen_newline(&pen))
        draw_setting(state, i, &pen);
    draw_rule(&pen, "");
    draw_label(&pen, " kernels");
    for (size_t i = 0; i < state->kernels.count; i++)
        pen_printf(&pen, STYLE_PLAIN, "  %s", state->kernels.items[i].path);
    if (!state->kernels.count)
        pen_text(&pen, STYLE_DIM, "  none; open a .cu file to enter it in the race");
    pen_newline(&pen);
    if (*status->notice) {
        draw_label(&pen, " note");
        pen.x += 2;
        pen_wrap(&pen, STYLE_WARNING, status->notice);
    }
}
