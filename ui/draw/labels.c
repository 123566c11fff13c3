/* The words, figures and styles that several views share. */
#include "ui/draw/draw.h"
#include "ui/jobs/jobs.h"

struct label figure_label(enum column_id figure, double value) {
    struct label label = time_label(value);
    if (figure != COLUMN_TIME && isfinite(value))
        TEXT_FORMAT(label.text,
                    figure == COLUMN_SPEEDUP ? "%.2fx"
                    : value >= 100           ? "%.0f"
                                             : "%.3g",
                    value);
    return label;
}

const char *figure_heading(enum column_id figure, const struct problem *problem) {
    return figure != COLUMN_RATE        ? columns[figure].heading
           : problem_flops(problem) > 0 ? "TFLOP/s"
                                        : "GB/s";
}

struct label cell_label(enum column_id id, const struct ranking *ranking, const struct row *row) {
    struct label label;
    SCOPED(strbuf) text = {0};
    column_format(id, ranking, row, &text);
    TEXT_COPY(label.text, strbuf_text(&text));
    return label;
}

struct baseline_words current_baseline(const struct state *state) {
    const struct ranking *ranking = state->table.ranking;
    return baseline_for(&state_entry(state)->problem,
                        ranking ? device_is_cpu(&ranking->conditions->device) : jobs_on_cpu(state));
}

int status_style(int status) {
    return status == STATUS_OK            ? STYLE_GOOD
           : status == STATUS_UNVERIFIED  ? STYLE_WARNING
           : status == STATUS_UNSUPPORTED ? STYLE_DIM
                                          : STYLE_BAD;
}
