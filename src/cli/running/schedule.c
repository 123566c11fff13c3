#include "cli/running/schedule.h"

#include "base/clock.h"
#include "base/integer.h"

#define SHORTEST_BUDGET_S 0.001

struct schedule schedule_of(const struct tasks *tasks, double total_s) {
    struct schedule schedule = {total_s > 0 ? clock_now_s() + total_s : 0, .left = tasks->count};
    for (size_t i = 0; i < tasks->count; i++)
        schedule.planned_s += tasks->items[i].budget_s;
    return schedule;
}

/* A task has costs that no budget shortens, so the later ones are expected to overrun as the
 * earlier did. */
double schedule_next(struct schedule *schedule, double planned_s) {
    double now_s = clock_now_s(), share = fmin(planned_s / schedule->planned_s, 1);
    if (schedule->given_s > 0) {
        schedule->overrun_s += fmax(now_s - schedule->began_s - schedule->given_s, 0);
        schedule->done++;
    }
    double expected_s =
        schedule->overrun_s * (double)schedule->left-- / (double)GREATER(schedule->done, 3);
    schedule->planned_s -= planned_s;
    schedule->began_s = now_s;
    schedule->given_s = schedule->end_s > 0 ? fmax(share * (schedule->end_s - now_s - expected_s),
                                                   SHORTEST_BUDGET_S)
                                            : planned_s;
    return schedule->given_s;
}
