#include "dispatch/merge.h"

#define ROUNDING 1e-12

/* The best table of the points up to one, given that it ends in this row. */
struct ending {
    const struct row *row;
    double loss;
    size_t entries;
    double total;  /* of losses times counts */
    size_t before; /* the ending that it continues */
};
struct endings VEC_OF(struct ending);

struct row_list dispatch_choices(const struct ranking *ranking,
                                 const struct dispatch_options *options) {
    struct row_list choices = {0};
    for (size_t i = 0; ranking->summary.outcome == OUTCOME_FINISHED && i < ranking->rows.count;
         i++) {
        struct row *row = ranking->rows.items[i];
        if (row->finalist && row->rank &&
            (!options->eligible || options->eligible(ranking, row, options->context)))
            VEC_PUSH(&choices, row);
    }
    return choices;
}

bool dispatch_is_settled(const struct ranking *ranking, const char *candidate) {
    const struct row *row = ranking_find(ranking, candidate);
    return row && (row->finalist || row->status != STATUS_OK);
}

double dispatch_loss(const struct row_list *choices, const struct row *row) {
    double fastest_us = row->time_us;
    for (size_t i = 0; i < choices->count && row != choices->items[0]; i++)
        fastest_us = fmin(fastest_us, choices->items[i]->time_us);
    return row->time_us / fastest_us - 1;
}

static bool is_better(const struct ending *a, const struct ending *b) {
    return a->entries != b->entries ? a->entries < b->entries : a->total < b->total;
}

/* The best way to reach the row from the endings of the point before, which start at `first`. */
static struct ending reach(const struct endings *endings, size_t first, size_t end,
                           const struct row *row) {
    struct ending best = {row, .entries = first == end ? 1 : SIZE_MAX};
    for (size_t i = first; i < end; i++) {
        const struct ending *before = &endings->items[i];
        bool continues = !strcmp(before->row->candidate, row->candidate);
        struct ending way = {row, 0, before->entries + !continues, before->total, i};
        best = is_better(&way, &best) ? way : best;
    }
    return best;
}

static bool is_allowed(const struct dispatch_point *point, const struct row *row, double loss,
                       double tolerance) {
    if (point->pinned)
        return row == point->row;
    return row == point->best || (tolerance > 0 && loss <= tolerance + ROUNDING);
}

static void choose_rows(struct dispatch_points *points, const struct dispatch_options *options) {
    SCOPED_VEC(endings) endings = {0};
    size_t first = 0;
    for (size_t i = 0; i < points->count; i++) {
        const struct dispatch_point *point = &points->items[i];
        SCOPED_VEC(row_list) choices = dispatch_choices(point->ranking, options);
        size_t end = endings.count;
        for (size_t j = 0; j < choices.count; j++) {
            double loss = dispatch_loss(&choices, choices.items[j]);
            if (!is_allowed(point, choices.items[j], loss, options->tolerance_percent / 100))
                continue;
            struct ending ending = reach(&endings, first, end, choices.items[j]);
            ending.loss = loss;
            ending.total += loss * (double)point->ranking->problem.count;
            VEC_PUSH(&endings, ending);
        }
        first = end;
    }
    size_t last = first;
    for (size_t i = first; i < endings.count; i++)
        last = is_better(&endings.items[i], &endings.items[last]) ? i : last;
    for (size_t i = points->count; endings.count && i-- > 0; last = endings.items[last].before) {
        points->items[i].row = endings.items[last].row;
        points->items[i].loss = endings.items[last].loss;
    }
}

static struct dispatch_cost cost_of(const struct dispatch_point *points, size_t count) {
    struct dispatch_cost cost = {0};
    double calls = 0;
    for (const struct dispatch_point *point = points; point < points + count; point++) {
        calls += (double)point->ranking->problem.count;
        cost.mean += point->loss * (double)point->ranking->problem.count;
        cost.worst = fmax(cost.worst, point->loss);
    }
    cost.mean /= fmax(calls, 1);
    return cost;
}

void dispatch_merge(struct dispatch_table *table, const struct dispatch_options *options) {
    choose_rows(&table->points, options);
    table->entries.count = 0;
    for (size_t i = 0; i < table->points.count;) {
        const struct dispatch_point *points = table->points.items;
        struct dispatch_entry entry = {.candidate = points[i].row->candidate, .points = &points[i]};
        for (; i < table->points.count && !strcmp(points[i].row->candidate, entry.candidate); i++) {
            entry.key = points[i].key;
            entry.pinned |= points[i].pinned;
            entry.point_count++;
        }
        entry.cost = cost_of(entry.points, entry.point_count);
        VEC_PUSH(&table->entries, entry);
    }
    if (table->points.count)
        table->cost = cost_of(table->points.items, table->points.count);
}
