#include "cli/running/shares.h"

#include "base/integer.h"

/* About what it takes to time the baselines and the heuristics' choices, and to find and verify a
 * span's first few entries. */
#define LEAST_BUDGET_S 0.25
#define LEAST_SPAN_BUDGET_S 6.0
#define STAKE_WITHOUT_LIBRARY 20
#define NEGLIGIBLE_SHARE 0.002 /* of all stakes */

bool shares_in_shard(size_t position, int64_t shard, int64_t shard_count) {
    return (int64_t)position % shard_count == shard - 1;
}

static double weight_of(const struct task *task) {
    const struct span_task *ranges = task->ranges;
    double weight = 0;
    for (size_t i = 0; ranges && i < ranges->members.count; i++)
        if (range_holds(ranges->span.range, ranges->members.items[i].point))
            weight += ranges->members.items[i].weight_us;
    return weight > 0 ? weight : problem_weight_us(&task->problem);
}

static double least_s(const struct task *task) {
    return task->ranges ? LEAST_SPAN_BUDGET_S : LEAST_BUDGET_S;
}

/* The time that tuning may save, on a relative scale. Winners beat a library's GEMMs by a few
 * percent, while a framework's other kernels take several times their ideal time. */
static double stake_of(const struct task *task) {
    const struct operation *operation = task->problem.operation;
    return weight_of(task) *
           (operation->recipe_makers || operation->library_caveat ? 1 : STAKE_WITHOUT_LIBRARY);
}

/* A span's gain grows slowly with its budget, so it goes by the square root of its stake. The lone
 * problems count as one more span. */
static void weigh(struct tasks *tasks) {
    bool has_spans = false;
    double lone = 0;
    for (size_t i = 0; i < tasks->count; i++)
        has_spans |= tasks->items[i].ranges != NULL;
    for (struct task *task = tasks->items; task < tasks->items + tasks->count; task++) {
        task->budget_s = has_spans ? stake_of(task) : weight_of(task);
        lone += task->ranges ? 0 : task->budget_s;
    }
    for (struct task *task = tasks->items; task < tasks->items + tasks->count; task++)
        task->budget_s /= sqrt(task->ranges ? task->budget_s : lone);
}

void shares_divide(struct tasks *tasks, double total_s) {
    double all_least_s = 0, total_weight = 0;
    weigh(tasks);
    for (size_t i = 0; i < tasks->count; i++) {
        all_least_s += least_s(&tasks->items[i]);
        total_weight += tasks->items[i].budget_s;
    }
    double scale = fmin(1, total_s / 2 / all_least_s);
    for (struct task *task = tasks->items; task < tasks->items + tasks->count; task++)
        task->budget_s =
            scale * least_s(task) + (total_s - scale * all_least_s) * task->budget_s / total_weight;
}

struct weighed {
    size_t position;
    double weight; /* for each second that it needs */
};

static int heaviest_first(const void *left, const void *right) {
    const struct weighed *a = left, *b = right;
    return a->weight != b->weight ? ORDER_OF(b->weight, a->weight)
                                  : ORDER_OF(a->position, b->position);
}

size_t shares_drop_lightest(struct tasks *tasks, double total_s) {
    SCOPED_VEC(weighed_tasks VEC_OF(struct weighed)) order = {0};
    SCOPED_PTR bool *stays = xcalloc(tasks->count + 1, sizeof *stays);
    size_t kept = 0, dropped = 0;
    double all = 0, taken = 0;
    for (size_t i = 0; i < tasks->count; i++) {
        double stake = stake_of(&tasks->items[i]);
        VEC_PUSH(&order, (struct weighed){i, stake / least_s(&tasks->items[i])});
        all += stake;
    }
    VEC_SORT(&order, heaviest_first);
    for (size_t i = 0; i < order.count && total_s > 0 && taken < (1 - NEGLIGIBLE_SHARE) * all;
         i++) {
        double needed_s = least_s(&tasks->items[order.items[i].position]);
        stays[order.items[i].position] = true;
        total_s -= needed_s;
        taken += order.items[i].weight * needed_s;
    }
    for (struct task *task = tasks->items; task < tasks->items + tasks->count; task++) {
        if (stays[task - tasks->items] || (task->ranges && task->ranges->pin)) {
            tasks->items[kept++] = *task;
            continue;
        }
        dropped += task->ranges ? task->ranges->members.count : 1;
        task_free(task);
    }
    tasks->count = kept;
    return dropped;
}
