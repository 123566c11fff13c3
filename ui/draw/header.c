/* The header and the tabs. */
#include "ui/draw/draw.h"
#include "ui/input/actions.h"
#include "ui/input/navigation.h"
#include "ui/jobs/jobs.h"

enum { LEAST_DEVICE_WIDTH = 38, WIDE_HEADER = 120 };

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
    strbuf_printf(out, " W  %s°C  %s/%s GiB", reading(r->temperature_c, false).text,
                  reading(r->memory_used_bytes / gib, true).text,
                  reading(r->memory_total_bytes / gib, true).text);
}

static void draw_conditions(const struct device_info *device, const struct settings *settings,
                            struct pen *pen) {
    bool precise = strcmp(device->timer, "cupti") == 0;
    struct pen name = pen_part(pen, pen->x, GREATER(pen_room(pen) - (precise ? 13 : 23), 10));
    const char *maker = "NVIDIA ";
    bool tight =
        canvas_measure(device->name) > name.area.width && text_starts_with(device->name, maker);
    pen_text(&name, STYLE_BOLD, device->name + (tight ? strlen(maker) : 0));
    pen->x += name.x + 2;
    if (device_is_cpu(device))
        pen_text(pen, STYLE_WARNING, "CPU timings");
    else
        pen_printf(pen, precise ? STYLE_DIM : STYLE_WARNING, "%s%s", precise ? "" : "timed by ",
                   precise ? "CUPTI" : device->timer);
    pen_printf(pen, STYLE_DIM, ", %s", settings->cache == CACHE_COLD ? "cold" : "warm");
}

/* Takes the text's width from the right of the header, unless that would crowd out the device. */
static bool draw_at_right(struct pen *pen, int style, const char *start, const char *end) {
    int width = canvas_measure(start) + canvas_measure(end) + 1;
    if (pen->area.width - width < LEAST_DEVICE_WIDTH)
        return false;
    struct pen part = pen_cut_right(pen, width + 1);
    part.x = 1;
    pen_printf(&part, style, "%s%s ", start, end);
    return true;
}

static void draw_sensors(const struct state *state, struct pen *pen) {
    const struct readings *readings = &state->sensors.readings;
    const int warning = STYLE_WARNING | STYLE_BOLD;
    bool wide = pen->area.width >= WIDE_HEADER;
    /* In a container NVML sees no other process, but a run notices one. */
    if (readings->other_processes > 0 ||
        (state->shown && state->shown->summary.other_processes > 0))
        draw_at_right(pen, warning, wide ? "another process is using the GPU" : "GPU is shared",
                      "");
    if (*readings->throttle && !draw_at_right(pen, warning, "throttled: ", readings->throttle))
        draw_at_right(pen, warning, "throttled", "");
    SCOPED(strbuf) text = {0};
    format_readings(readings, wide, &text);
    if (!draw_at_right(pen, STYLE_PLAIN, strbuf_text(&text), ""))
        draw_at_right(pen, STYLE_PLAIN, reading(readings->sm_mhz, false).text, " MHz");
}

void draw_header(const struct state *state, struct pen pen) {
    const struct worker_status *status = &state->jobs.status;
    const struct ranking *ranking = state->table.ranking;
    if (ranking && state_is_saved(state, state->shown)) {
        char day[sizeof "2000-01-01"];
        TEXT_COPY(day, ranking->conditions->date);
        draw_at_right(&pen, STYLE_WARNING, "saved ", day);
    } else if (status->has_device && !jobs_on_cpu(state)) {
        draw_sensors(state, &pen);
    }
    pen_text(&pen, STYLE_ACCENT | STYLE_BOLD, " kernrank  ");
    if (ranking)
        draw_conditions(&ranking->conditions->device, &ranking->conditions->settings, &pen);
    else if (status->has_device)
        draw_conditions(&status->device, &state->document.settings, &pen);
    else
        pen_text(&pen, STYLE_DIM, status->busy ? "opening the device" : "no device is open");
}

static void draw_progress(const struct state *state, struct pen pen) {
    const struct worker_status *status = &state->jobs.status;
    char text[48];
    double compiling_s = worker_compiling_s(status);
    double done =
        ((double)status->task + status->task_fraction) / (double)GREATER(status->task_count, 1);
    if (state->jobs.stopping)
        TEXT_COPY(text, "stopping");
    else if (compiling_s > 0)
        TEXT_FORMAT(text, "compiling for %s", duration_label(compiling_s).text);
    else if (status->task_count > 1)
        TEXT_FORMAT(text, "%zu of %zu", status->task + 1, status->task_count);
    else
        TEXT_COPY(text, choice_name(phase_choices, (int)status->phase));
    char left[48] = " ";
    if (status->job_left_s > 0 && !state->jobs.stopping && compiling_s == 0)
        TEXT_FORMAT(left, " %s left ", duration_label(status->job_left_s).text);
    int after = GREATER((int)strlen(left), 10);
    int bar = LESSER(pen_room(&pen) - after - GREATER((int)strlen(text), 9) - 2, 40);
    bar = bar < 3 ? 0 : bar;
    pen_right(&pen, GREATER(pen_room(&pen) - bar - after - 1, 0), STYLE_ACCENT, text);
    pen.x++;
    for (int i = 0; i < bar; i++)
        pen_glyph(&pen, i < done * bar ? STYLE_ACCENT : STYLE_DIM, i < done * bar ? L'━' : L'─');
    pen_right(&pen, after, STYLE_PLAIN, left);
}

static void draw_file_name(const struct state *state, struct pen pen) {
    const struct document *document = &state->document;
    const char *path = document->path              ? document->path
                       : state->opened.paths.count ? state->opened.paths.items[0]
                                                   : "";
    SCOPED_PTR char *text =
        xasprintf("%s%s ", basename(path), document_has_unsaved_edits(document) ? " (edited)" : "");
    int slack = pen_room(&pen) - canvas_measure(text);
    pen.x += GREATER(slack, 0);
    pen_tail(&pen, STYLE_DIM, text);
}

void draw_tabs(const struct state *state, struct pen pen) {
    /* Each starts with its key. */
    static const char *const titles[] = {"table", "list", "plot", "roofline", "compare", "Setup"};
    for (const struct action *action = actions; action->help; action++) {
        if (action->run_with != navigate_to_view || action->argument > VIEW_SETUP)
            continue;
        const char *title = titles[action->argument];
        bool current = action->argument == (int)state->view;
        int start = pen.x, style = current ? STYLE_BAND | STYLE_BOLD : STYLE_PLAIN;
        pen_glyph(&pen, style, ' ');
        pen_glyph(&pen, (current ? style : STYLE_ACCENT | STYLE_BOLD) | STYLE_UNDERLINE,
                  (uint32_t)*title);
        pen_printf(&pen, style, "%s ", title + 1);
        pen_add_zone(&pen, start, ZONE_ACTION, (size_t)(action - actions));
    }
    (jobs_are_running(state) ? draw_progress : draw_file_name)(state, pen);
}
