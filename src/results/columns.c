#include "results/columns.h"

#include <math.h>

#define LIMIT_SLACK 1.1
#define UNKNOWN ((double)NAN)

const struct column columns[COLUMN_COUNT] = {
    [COLUMN_RANK] = {"rank", "rank", "place among the verified; " TIE_MARK " ties with the winner",
                     .right_aligned = true},
    [COLUMN_CANDIDATE] = {"candidate", "candidate", "provider:config, enough to run it again"},
    [COLUMN_TIME] = {"time", "time",
                     "median, first start to last end; " SEARCH_MARK " is not from the last race",
                     .right_aligned = true},
    [COLUMN_SPREAD] = {"spread", "spread", "interquartile range, as a share of the time",
                       .right_aligned = true},
    [COLUMN_SAMPLES] = {"samples", "samples", "timed calls", .right_aligned = true,
                        .larger_is_better = true},
    [COLUMN_RATE] = {"rate", "rate", "TFLOP/s of a GEMM, otherwise GB/s", .right_aligned = true,
                     .larger_is_better = true},
    [COLUMN_CEILING] = {"ceiling", "ceiling", "share of the measured memory or arithmetic limit",
                        .right_aligned = true, .larger_is_better = true},
    [COLUMN_SPEEDUP] = {"speedup", "speed-up",
                        "over the library's default, or else kernrank's plain kernel",
                        .right_aligned = true, .larger_is_better = true},
    [COLUMN_ERROR] = {"error", "error", "largest difference from the reference, relative",
                      .right_aligned = true},
    [COLUMN_WORKSPACE] = {"workspace", "workspace", "scratch memory used", .right_aligned = true},
    [COLUMN_TRAITS] = {"traits", "traits",
                       "baseline; what it trades or assumes; nondet: bits may differ between runs"},
    [COLUMN_STATUS] = {"status", "status", "only an ok row is ranked"},
};

static const struct baseline_words plain_kernel = {"kernrank's plain kernel", "plain kernel", true};

struct baseline_words baseline_for(const struct problem *problem, bool on_cpu) {
    if (on_cpu)
        return (struct baseline_words){"kernrank's plain loop", "plain loop", true};
    if (problem->operation->declaration)
        return (struct baseline_words){"the reference kernel", "reference", true};
    if (!problem->operation->recipe_makers && !problem->operation->library_caveat)
        return plain_kernel;
    return (struct baseline_words){"the default", "default"};
}

struct baseline_words baseline_of(const struct ranking *ranking) {
    bool on_cpu = device_is_cpu(&ranking->conditions->device);
    const struct row *row =
        ranking->problem.operation->library_caveat && !on_cpu ? ranking_baseline(ranking) : NULL;
    return row && !(row->method & METHOD_OPAQUE) ? plain_kernel
                                                 : baseline_for(&ranking->problem, on_cpu);
}

struct baseline_words baseline_of_table(const struct range_table *table) {
    return baseline_for(&table->span.top, device_is_cpu(&table->conditions->device));
}

const char *column_heading(enum column_id id, const struct ranking *ranking) {
    if (id != COLUMN_RATE || !ranking)
        return columns[id].heading;
    return problem_flops(&ranking->problem) > 0 ? "TFLOP/s" : "GB/s";
}

double column_rate(const struct problem *problem, double time_us) {
    double flops = problem_flops(problem);
    return flops > 0 ? flops / time_us * 1e-6 : problem_bytes(problem) / time_us * 1e-3;
}

/* The least time that memory and arithmetic allow. With either unmeasured there is no telling which
 * binds. A winner may beat a measured limit by a little, and is then the limit; if it does by more,
 * the measurement was no limit. */
static double least_time_us(const struct ranking *ranking) {
    const struct summary *summary = &ranking->summary;
    const struct row *winner = ranking_winner(ranking);
    double flops = problem_flops(&ranking->problem);
    if (!(summary->floor_us > 0) || (flops > 0 && !(summary->peak_flops > 0)))
        return UNKNOWN;
    double least_us = fmax(summary->floor_us, flops > 0 ? flops / summary->peak_flops * 1e6 : 0);
    if (!winner || winner->time_us >= least_us)
        return least_us;
    return winner->time_us * LIMIT_SLACK >= least_us ? winner->time_us : UNKNOWN;
}

static double ceiling_share(const struct ranking *ranking, double time_us) {
    double share = least_time_us(ranking) / time_us;
    return share > LIMIT_SLACK ? UNKNOWN : share > 1 ? 1 : share;
}

double column_value(enum column_id id, const struct ranking *ranking, const struct row *row) {
    double time_us = row_is_timed(row) ? row->time_us : UNKNOWN;
    switch (id) {
    case COLUMN_RANK:
        return row->rank ? (double)row->rank : UNKNOWN;
    case COLUMN_TIME:
        return time_us;
    case COLUMN_SPREAD:
        return row->spread_us / time_us;
    case COLUMN_SAMPLES:
        return row_is_timed(row) ? (double)row->sample_count : UNKNOWN;
    case COLUMN_RATE:
        return column_rate(&ranking->problem, time_us);
    case COLUMN_CEILING:
        return ceiling_share(ranking, time_us);
    case COLUMN_SPEEDUP:
        return row->speedup;
    case COLUMN_ERROR:
        return row->error;
    case COLUMN_WORKSPACE:
        return row->status <= STATUS_WRONG ? (double)row->workspace_bytes : UNKNOWN;
    case COLUMN_TRAITS:
        return row->traits;
    case COLUMN_STATUS:
        return row->status;
    default:
        return UNKNOWN;
    }
}

/* The decimals that give a positive value this many significant digits. */
static int decimals_for(double value, int digits) {
    return value > 0 ? (int)fmax(0, fmin(9, digits - 1 - floor(log10(value)))) : 0;
}

struct label time_label(double microseconds) {
    struct label label = {"-"};
    double size = fabs(microseconds), unit = size >= 1e6 ? 1e6 : size >= 1e3 ? 1e3 : 1;
    const char *name = size >= 1e6 ? "s" : size >= 1e3 ? "ms" : "us";
    if (isfinite(microseconds))
        TEXT_FORMAT(label.text, "%.*f %s", decimals_for(fmax(size / unit, 1), 4),
                    microseconds / unit, name);
    return label;
}

struct label duration_label(double seconds) {
    struct label label;
    if (seconds < 100)
        TEXT_FORMAT(label.text, "%.0f s", ceil(seconds));
    else if (seconds < 100 * 60)
        TEXT_FORMAT(label.text, "%.0f min", seconds / 60);
    else
        TEXT_FORMAT(label.text, "%.1f h", seconds / 3600);
    return label;
}

struct label error_label(double error) {
    struct label label = {"-"};
    if (!isnan(error))
        TEXT_FORMAT(label.text, error == 0 ? "%.0f" : "%.1e", error);
    return label;
}

bool row_time_is_from_search(const struct ranking *ranking, const struct row *row) {
    return ranking->summary.outcome == OUTCOME_FINISHED && row_is_timed(row) && !row->finalist;
}

static void add_traits(const struct row *row, struct strbuf *out) {
    size_t start = out->length;
    strbuf_add(out, row->baseline ? "baseline" : "");
    for (const struct choice *trait = trait_choices; trait->name; trait++)
        if (row->traits & (unsigned)trait->value)
            strbuf_printf(out, "%s%s", out->length > start ? "," : "",
                          trait->value == TRAIT_NONDETERMINISTIC ? "nondet" : trait->name);
    strbuf_add(out, out->length > start ? "" : "-");
}

void column_format(enum column_id id, const struct ranking *ranking, const struct row *row,
                   struct strbuf *out) {
    double value = column_value(id, ranking, row);
    if (isnan(value) && id != COLUMN_CANDIDATE) {
        strbuf_add(out, "-");
        return;
    }
    switch (id) {
    case COLUMN_RANK:
        strbuf_printf(out, "%.0f%s", value, row->tied ? TIE_MARK : "");
        break;
    case COLUMN_CANDIDATE:
        text_add_printable(out, row->candidate);
        break;
    case COLUMN_TIME:
        strbuf_add(out, row_time_is_from_search(ranking, row) ? SEARCH_MARK : "");
        strbuf_add(out, time_label(value).text);
        break;
    case COLUMN_SPREAD:
        strbuf_printf(out, "%.1f%%", 100 * value);
        break;
    case COLUMN_RATE:
        strbuf_printf(out, value < 1e-3 ? "%.*e" : "%.*f",
                      value < 1e-3 ? 1 : decimals_for(value, 3), value);
        break;
    case COLUMN_CEILING:
        strbuf_printf(out, "%.0f%%", 100 * value);
        break;
    case COLUMN_SPEEDUP:
        strbuf_printf(out, "%.2fx", value);
        break;
    case COLUMN_ERROR:
        strbuf_add(out, error_label(value).text);
        break;
    case COLUMN_WORKSPACE:
        strbuf_add(out, value == 0 ? "0" : text_bytes(value).text);
        break;
    case COLUMN_TRAITS:
        add_traits(row, out);
        break;
    case COLUMN_STATUS:
        strbuf_add(out, choice_name(status_choices, row->status));
        break;
    default:
        strbuf_printf(out, "%.0f", value);
    }
}

char *row_command(const struct ranking *ranking, const struct row *row) {
    struct strbuf command = {0};
    SCOPED_PTR char *problem = problem_text(&ranking->problem, PROBLEM_BRIEF);
    /* Without labels the line holds no space inside a word, and nothing that a shell reads. */
    strbuf_printf(&command, "kernrank run %s --candidate ", problem);
    strbuf_add_shell_word(&command, row->candidate);
    if (row->kernel_path) {
        strbuf_add(&command, " --kernel ");
        strbuf_add_shell_word(&command, row->kernel_path);
    }
    struct settings settings = ranking->conditions->settings;
    settings.ranges = false;
    settings_add_flags(&settings, &command);
    return strbuf_take(&command);
}
