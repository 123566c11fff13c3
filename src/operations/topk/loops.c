/* The CPU's candidates for top-k. */
#include "device/host/loops.h"
#include "operations/topk/topk.h"

/* Puts the k best terms of the row at `start` first in `terms`, in order. */
typedef void best_of(const struct workload *workload, int64_t start, struct topk_term *terms);

static int better_first(const void *left, const void *right) {
    const struct topk_term *a = left, *b = right;
    return topk_beats(*b, *a) - topk_beats(*a, *b);
}

static void sort_row(const struct workload *workload, int64_t start, struct topk_term *terms) {
    int64_t columns = last_axis_columns(&topk_of(workload->problem)->shape);
    for (int64_t i = 0; i < columns; i++)
        terms[i] = (struct topk_term){loops_read(workload, TOPK_SRC, start + i), i};
    qsort(terms, (size_t)columns, sizeof *terms, better_first);
}

/* `terms` has room for one more than k, into which the loser drops. */
static void insert_each(const struct workload *workload, int64_t start, struct topk_term *terms) {
    const struct topk *t = topk_of(workload->problem);
    for (int64_t i = 0; i < last_axis_columns(&t->shape); i++) {
        struct topk_term term = {loops_read(workload, TOPK_SRC, start + i), i};
        int64_t place = i < t->k ? i : t->k;
        for (; place && topk_beats(term, terms[place - 1]); place--)
            terms[place] = terms[place - 1];
        terms[place] = term;
    }
}

static void by_rows(const struct workload *workload, best_of *find, int64_t room) {
    const struct topk *t = topk_of(workload->problem);
    SCOPED_PTR struct topk_term *terms = xcalloc((size_t)room, sizeof *terms);
    for (int64_t row = 0, rows = last_axis_rows(&t->shape);
         row < rows && !device_abandoned(workload->device); row++) {
        find(workload, row * last_axis_columns(&t->shape), terms);
        for (int64_t i = 0; i < t->k; i++) {
            loops_write(workload, TOPK_DST, row * t->k + i, terms[i].value);
            loops_write(workload, TOPK_INDICES, row * t->k + i, (double)terms[i].index);
        }
    }
}

static void by_insertion(const struct workload *workload) {
    by_rows(workload, insert_each, topk_of(workload->problem)->k + 1);
}

static void by_sorting(const struct workload *workload) {
    by_rows(workload, sort_row, last_axis_columns(&topk_of(workload->problem)->shape));
}

const struct loop topk_loops[] = {
    {"insertion", "keeps the k best so far in order", by_insertion},
    {"sort", "sorts the whole row", by_sorting},
    {0},
};
