#include "cli/printing/savings.h"

#include "cli/printing/listing.h"
#include "export/picks.h"
#include "preload/host_cost.h"
#include "results/columns.h"

static const struct listing_column listing[] = {
    {"calls", "calls", 9},
    {"default_us", "default", 10, LISTING_TIME},
    {"time_us", "tuned", 10, LISTING_TIME},
    {"speedup", "speed-up", 8, LISTING_RATIO},
    {"problem", "problem", -1},
    {0},
};

/* Of some calls together. */
struct summed_times {
    int64_t calls;
    double default_us, time_us, eager_us;
};

static void count_in(struct summed_times *sum, int64_t calls, struct range_sample times,
                     double host_us, double default_host_us) {
    double extra_us = host_cost_extra_us(host_us, default_host_us);
    if (isnan(times.default_us) || isnan(times.time_us))
        return;
    sum->calls += calls;
    sum->default_us += (double)calls * times.default_us;
    sum->time_us += (double)calls * times.time_us;
    sum->eager_us += (double)calls * (extra_us > 0 && !host_cost_pays(times, host_us, extra_us)
                                          ? times.default_us
                                          : times.time_us);
}

static void count_ranking(struct summed_times *sum, int64_t calls, const struct ranking *ranking) {
    const struct row *baseline = ranking_baseline(ranking), *best = picks_fastest_row(ranking, 0);
    best = best ? best : baseline;
    if (baseline)
        count_in(sum, calls, (struct range_sample){.time_us = best->time_us, baseline->time_us},
                 best->host_us, baseline->host_us);
}

/* Without a library, the baseline is kernrank's plain kernel, which the program never ran. */
static void print_line(struct savings *savings, const struct problem *problem, const char *title,
                       struct summed_times sum) {
    bool has_library = problem->operation->recipe_makers != NULL;
    json_t *object = json_object();
    if (!savings->lines++)
        listing_print_header(FORMAT_TABLE, listing);
    listing_set_integer(object, "calls", sum.calls);
    listing_set_real(object, "default_us", has_library ? sum.default_us : (double)NAN);
    listing_set_real(object, "time_us", sum.time_us);
    listing_set_real(object, "speedup", has_library ? sum.default_us / sum.time_us : (double)NAN);
    listing_set_text(object, "problem", title);
    listing_print_row(FORMAT_TABLE, listing, object);
    savings->default_us += has_library ? sum.default_us : 0;
    savings->time_us += has_library ? sum.time_us : 0;
    savings->eager_us += has_library ? sum.eager_us : 0;
    savings->other_calls += has_library || problem->operation->declaration ? 0 : sum.calls;
}

void savings_add_ranking(struct savings *savings, const struct ranking *ranking) {
    SCOPED_PTR char *text = problem_text(&ranking->problem, PROBLEM_BRIEF);
    struct summed_times sum = {0};
    count_ranking(&sum, ranking->problem.count, ranking);
    print_line(savings, &ranking->problem, text, sum);
}

static bool is_pinned(const struct tasks *tasks, const struct problem *call) {
    for (const struct task *task = tasks->items; task < tasks->items + tasks->count; task++)
        if (task->ranges && task->ranges->pin && span_holds(&task->ranges->span, call))
            return true;
    return false;
}

static struct range_sample expected_of(const struct range_table *table,
                                       const struct range_entry *entry, struct span_point point) {
    struct range_sample times = range_entry_estimate(entry, point);
    struct error ignored;
    if (entry->row.candidate &&
        !pick_is_allowed(&(struct pick){NULL, table, entry, &entry->row}, 0, &ignored))
        times.time_us = times.default_us;
    return times;
}

void savings_add_table(struct savings *savings, const struct range_table *table,
                       const struct board *board) {
    SCOPED_PTR char *title = span_title(&table->span);
    struct summed_times sum = {0};
    for (size_t i = 0; i < savings->calls->count; i++) {
        const struct problem *call = &savings->calls->items[i];
        if (!span_holds(&table->span, call) || (!table->pinned && is_pinned(savings->tasks, call)))
            continue;
        const struct ranking *exact = table->pinned ? NULL : board_find(board, call);
        struct span_point point = span_point_of(&table->span, call);
        const struct range_entry *entry = range_table_look_up(table, point);
        if (exact && ranking_baseline(exact))
            count_ranking(&sum, call->count, exact);
        else if (entry)
            count_in(&sum, call->count, expected_of(table, entry, point),
                     table->pinned ? 0 : entry->row.host_us, entry->default_host_us);
    }
    print_line(savings, &table->span.top, title, sum);
    if (table->remark)
        listing_print_note(FORMAT_TABLE, "    %s", table->remark);
}

void savings_print_total(const struct savings *savings) {
    double saved_us = savings->default_us - savings->time_us;
    output_printf("\n");
    if (savings->default_us > 0)
        listing_print_note(FORMAT_TABLE,
                           "expected saving: %s of the GEMMs' %s of GPU time (%.1f%%)",
                           time_label(saved_us).text, time_label(savings->default_us).text,
                           100 * saved_us / savings->default_us);
    if (savings->eager_us - savings->time_us > 0.01 * saved_us)
        listing_print_note(FORMAT_TABLE,
                           "outside CUDA graphs %s, since some winners cost the host too much",
                           time_label(savings->default_us - savings->eager_us).text);
    if (savings->other_calls)
        listing_print_note(FORMAT_TABLE,
                           "%lld other calls are replaced where the winner beats PyTorch's kernel",
                           (long long)savings->other_calls);
}
