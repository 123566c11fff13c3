/* The header and the tabs. */
#include "ui/actions.h"
#include "ui/draw.h"
#include "ui/moves.h"
#include "ui/work.h"

static struct label reading(double value, bool fine) {
    struct label label = {"-"};
    if (isfinite(value))
        TEXT_FORMAT(label.text, "%.*f", value < 10 && fine ? 1 : 0, value);
    return label;
}

static void format_readings(const struct readings *r, bool full, struct strbuf *out) {
    const double gib = 1 << 30;
    strbuf_printf(out, "%s", reading(r->sm_mhz, false).text);
    if (full)
        strbuf_printf(out, "/%s MHz  memory %s", reading(r->sm_max_mhz, false).text,
                      reading(r->memory_mhz, false).text);
    strbuf_printf(out, " MHz  %s", reading(r->power_w, false).text);
    if (full)
        strbuf_printf(out, "/%s", reading(r->power_limit_w, false).text);
    strbuf_printf(out, " W  %s°C  %s/%s GiB ", reading(r->temperature_c, false).text,
                  reading(r->memory_used_bytes / gib, true).text,
                  reading(r->memory_total_bytes / gib, true).text);
}

static void draw_conditions(const struct device_info *device, const struct settings *settings,
                            struct pen *pen) {
    bool precise = strcmp(device->timer, "cupti") == 0;
    struct pen name = pen_part(pen, pen->x, GREATER(pen_room(pen) - 18, 12));
    pen_text(&name, STYLE_BOLD, device->name);
    pen->x += name.x + 2;
    if (strcmp(device->kind, "cpu") == 0)
        pen_text(pen, STYLE_WARNING, "CPU timings");
    else
        pen_printf(pen, precise ? STYLE_DIM : STYLE_WARNING, "%s%s", precise ? "" : "timed by ",
                   precise ? "CUPTI" : device->timer);
    pen_printf(pen, STYLE_DIM, ", %s", settings->cache == CACHE_COLD ? "cold" : "warm");
}

void draw_header(const struct state *state, struct pen pen) {
    const struct worker_status *status = &state->work.status;
    const struct readings *readings = &state->readings;
    const struct ranking *ranking = state->table.ranking;
    bool saved = state_is_saved(state, state->shown) && ranking;
    struct strbuf right = {0};
    int style = STYLE_WARNING | STYLE_BOLD;
    if (*readings->throttle)
        strbuf_printf(&right, "throttled: %s ", readings->throttle);
    if (readings->other_processes > 0)
        strbuf_printf(&right, "%sanother process on the GPU ", right.length ? " " : "");
    if (right.length) {
        struct pen part = {pen.canvas, layout_cut_right(&pen.area, LESSER((int)right.length + 2,
                                                                          pen.area.width / 2))};
        pen_right(&part, part.area.width, style, strbuf_text(&right));
        strbuf_clear(&right);
    }
    if (saved)
        strbuf_printf(&right, "saved %.10s ", ranking->conditions->date);
    else if (status->has_device && !work_on_cpu(state))
        format_readings(readings, pen.area.width >= 120, &right);
    int width = canvas_measure(strbuf_text(&right));
    if (width && pen.area.width - width >= 38) {
        struct pen part = {pen.canvas, layout_cut_right(&pen.area, width + 1), .x = 1};
        pen_text(&part, saved ? STYLE_WARNING : STYLE_PLAIN, strbuf_text(&right));
    }
    strbuf_free(&right);
    pen_text(&pen, STYLE_ACCENT | STYLE_BOLD, " kernrank  ");
    if (ranking)
        draw_conditions(&ranking->conditions->device, &ranking->conditions->settings, &pen);
    else if (status->has_device)
        draw_conditions(&status->device, &state->sheet.settings, &pen);
    else
        pen_text(&pen, STYLE_DIM, status->busy ? "opening the device" : "no device is open");
}

static struct label duration_label(double seconds) {
    struct label label;
    TEXT_FORMAT(label.text, "%.0f %s",
                ceil(seconds / (seconds > 7200  ? 3600
                                : seconds > 120 ? 60
                                                : 1)),
                seconds > 7200  ? "h"
                : seconds > 120 ? "min"
                                : "s");
    return label;
}

static void draw_progress(const struct state *state, struct pen pen) {
    const struct worker_status *status = &state->work.status;
    struct strbuf text = {0};
    double done =
        ((double)status->task + status->task_fraction) / (double)GREATER(status->task_count, 1);
    if (state->work.stopping)
        strbuf_add(&text, "stopping");
    else if (status->task_count > 1)
        strbuf_printf(&text, "%zu of %zu", status->task + 1, status->task_count);
    else
        strbuf_add(&text, choice_name(phase_choices, (int)status->phase));
    char left[48] = " ";
    if (status->job_left_s > 0 && !state->work.stopping)
        TEXT_FORMAT(left, " %s left ", duration_label(status->job_left_s).text);
    int after = GREATER((int)strlen(left), 10);
    int bar = LESSER(pen_room(&pen) - after - GREATER((int)text.length, 9) - 2, 40);
    bar = bar < 3 ? 0 : bar;
    pen_right(&pen, GREATER(pen_room(&pen) - bar - after - 1, 0), STYLE_ACCENT, strbuf_text(&text));
    pen.x++;
    for (int i = 0; i < bar; i++)
        pen_glyph(&pen, i < done * bar ? STYLE_ACCENT : STYLE_DIM, i < done * bar ? L'━' : L'─');
    pen_right(&pen, after, STYLE_PLAIN, left);
    strbuf_free(&text);
}

static void draw_file_name(const struct state *state, struct pen pen) {
    const struct sheet *sheet = &state->sheet;
    const char *path = sheet->path                 ? sheet->path
                       : state->opened.paths.count ? state->opened.paths.items[0]
                                                   : "";
    char *text =
        xasprintf("%s%s ", basename(path), sheet_has_unsaved_edits(sheet) ? " (edited)" : "");
    int slack = pen_room(&pen) - canvas_measure(text);
    pen.x += GREATER(slack, 0);
    pen_tail(&pen, STYLE_DIM, text);
    free(text);
}

void draw_tabs(const struct state *state, struct pen pen) {
    /* Each starts with its key. */
    static const char *const titles[] = {"table", "list", "plot", "roofline", "compare", "Setup"};
    for (const struct action *action = actions; action->help; action++) {
        if (action->run_with != move_to_view || action->argument > VIEW_SETUP)
            continue;
        const char *title = titles[action->argument];
        bool current = action->argument == (int)state->view;
        int start = pen.x, style = current ? STYLE_BAND | STYLE_BOLD : STYLE_PLAIN;
        pen_glyph(&pen, style, ' ');
        pen_glyph(&pen, (current ? style : STYLE_ACCENT | STYLE_BOLD) | STYLE_UNDERLINE,
                  (uint32_t)*title);
        pen_printf(&pen, style, "%s ", title + 1);
        canvas_add_zone(pen.canvas, pen_since(&pen, start), ZONE_ACTION,
                        (size_t)(action - actions));
    }
    (work_is_busy(state) ? draw_progress : draw_file_name)(state, pen);
}
