/* A row's hardware counters as bars. */
#include <inttypes.h>

#include "results/findings.h"
#include "ui/draw/draw.h"

enum { TEXT_WIDTH = 21, LEAST_BAR = 4, MOST_BAR = 30, SHOWN_STALLS = 3 };

/* The part of a bar past `wanted` is drawn as a warning. Nothing is drawn for an unknown value. */
static void draw_gauge(struct pen *pen, const char *label, double share, double wanted,
                       const char *text) {
    if (isnan(share))
        return;
    draw_label(pen, label);
    int width = LESSER(GREATER(pen_room(pen) - TEXT_WIDTH - 1, LEAST_BAR), MOST_BAR);
    for (int i = 0; i < width; i++) {
        double middle = (i + 0.5) / width;
        pen_glyph(pen,
                  middle > share    ? STYLE_DIM
                  : middle > wanted ? STYLE_WARNING
                                    : STYLE_ACCENT,
                  middle > share ? L'·' : L'━');
    }
    pen_printf(pen, STYLE_PLAIN, " %s", text);
    pen_newline(pen);
}

static struct label value_label(const struct row *row, enum counter_id id) {
    return counter_label(&hardware_counters[id], counter_values_get(&row->counters, id));
}

static void draw_share(const struct row *row, enum counter_id id, struct pen *pen) {
    draw_gauge(pen, hardware_counters[id].label, counter_values_get(&row->counters, id), 1,
               value_label(row, id).text);
}

static void draw_traffic(const struct row *row, enum counter_id id, double needed,
                         double full_bytes, struct pen *pen) {
    double bytes = counter_values_get(&row->counters, id), times = bytes / needed;
    struct label text;
    if (times < 100)
        TEXT_FORMAT(text.text, "%s, %.1fx needed", text_bytes(bytes).text, times);
    else
        TEXT_FORMAT(text.text, "%s for %s", text_bytes(bytes).text, text_bytes(needed).text);
    draw_gauge(pen, hardware_counters[id].label, bytes / full_bytes,
               id == COUNTER_L2 ? 1 : needed / full_bytes, text.text);
}

/* The most of that traffic in any row, so that the bars of all rows share a scale. */
static double most_bytes(const struct ranking *ranking, enum counter_id id) {
    double most = problem_bytes(&ranking->problem);
    for (size_t i = 0; i < ranking->rows.count; i++)
        most = fmax(most, counter_values_get(&ranking->rows.items[i]->counters, id));
    return most;
}

static void draw_memory(const struct ranking *ranking, const struct row *row, struct pen *pen) {
    double read = counter_values_get(&row->counters, COUNTER_NEEDED_READ);
    double written = counter_values_get(&row->counters, COUNTER_NEEDED_WRITE);
    double dram =
        fmax(most_bytes(ranking, COUNTER_DRAM_READ), most_bytes(ranking, COUNTER_DRAM_WRITE));
    draw_traffic(row, COUNTER_DRAM_READ, read, dram, pen);
    draw_traffic(row, COUNTER_DRAM_WRITE, written, dram, pen);
    draw_traffic(row, COUNTER_L2, read + written, most_bytes(ranking, COUNTER_L2), pen);
    draw_share(row, COUNTER_L2_HITS, pen);
}

static void draw_multiprocessors(const struct ranking *ranking, const struct row *row,
                                 struct pen *pen) {
    const struct counter_values *values = &row->counters;
    double count = (double)ranking->conditions->device.sm_count;
    double used = count - counter_values_get(values, COUNTER_IDLE_SMS);
    struct label text;
    draw_share(row, COUNTER_TENSOR_USE, pen);
    draw_share(row, COUNTER_OCCUPANCY, pen);
    bool alone = isnan(counter_values_get(values, COUNTER_OCCUPANCY));
    TEXT_FORMAT(text.text, "%s%s%s%s", alone ? "at most " : "",
                value_label(row, COUNTER_POSSIBLE_OCCUPANCY).text,
                *row->occupancy_limit ? ", by " : "", row->occupancy_limit);
    draw_gauge(pen, alone ? "occupancy" : "possible",
               counter_values_get(values, COUNTER_POSSIBLE_OCCUPANCY), 1, text.text);
    TEXT_FORMAT(text.text, "%.0f of %.0f", used, count);
    draw_gauge(pen, "SMs used", used / count, 1, text.text);
    draw_share(row, COUNTER_SM_BALANCE, pen);
}

static void draw_threads(const struct ranking *ranking, const struct row *row, struct pen *pen) {
    const struct counter_values *values = &row->counters;
    double spilled = counter_values_get(values, COUNTER_SPILLED);
    double local = counter_values_get(values, COUNTER_LOCAL_BYTES);
    struct label text;
    TEXT_FORMAT(text.text, "%s bank conflicts", value_label(row, COUNTER_CONFLICT_SHARE).text);
    draw_gauge(pen, "shared mem", counter_values_get(values, COUNTER_CONFLICT_SHARE), 0, text.text);
    draw_gauge(pen, "spills", spilled / problem_bytes(&ranking->problem), 0,
               text_bytes(spilled).text);
    if (local > 0 || (isnan(spilled) && local == 0)) {
        draw_label(pen, isnan(spilled) ? "spills" : "");
        pen_printf(pen, STYLE_PLAIN, "%s local to each thread", text_bytes(local).text);
        pen_newline(pen);
    }
    const struct counter *stall;
    for (size_t i = 0; i < SHOWN_STALLS && (stall = findings_stall(row, i)); i++) {
        double share = counter_values_find(values, stall->key);
        TEXT_FORMAT(text.text, "%s %s", counter_label(stall, share).text, stall->label);
        draw_gauge(pen, i ? "" : "waits for", share, 1, text.text);
    }
}

void draw_counters(const struct ranking *ranking, const struct row *row, struct pen *pen) {
    if (!row->counters.count)
        return;
    draw_memory(ranking, row, pen);
    draw_multiprocessors(ranking, row, pen);
    draw_threads(ranking, row, pen);
    for (size_t i = 0; i < row->counters.count; i++) {
        const struct counter_value *metric = &row->counters.items[i];
        if (counter_find(metric->name))
            continue;
        SCOPED_PTR char *text =
            xasprintf("%s %s", counter_label(NULL, metric->value).text, metric->name);
        draw_label(pen, "metric");
        pen_wrap(pen, STYLE_PLAIN, text);
        pen_newline(pen);
    }
}
