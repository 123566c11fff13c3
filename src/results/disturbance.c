#include "results/disturbance.h"

static void add_sentence(struct strings *sentences, size_t count, const struct board *board,
                         const char *cause, const struct ranking *example) {
    SCOPED_PTR char *text = problem_text(&example->problem, PROBLEM_BRIEF);
    VEC_PUSH(sentences, xasprintf("%zu of %zu problems %s timed while %s %s", count,
                                  board->rankings.count, count == 1 ? "was" : "were", cause, text));
}

struct strings disturbances_of(const struct board *board) {
    const struct ranking *slowest = NULL, *first_shared = NULL;
    size_t throttled = 0, shared = 0;
    for (size_t i = 0; i < board->rankings.count; i++) {
        const struct ranking *ranking = board->rankings.items[i];
        const struct summary *summary = &ranking->summary;
        throttled += *summary->throttle != '\0';
        if (*summary->throttle && (!slowest || summary->sm_mhz < slowest->summary.sm_mhz))
            slowest = ranking;
        if (summary->other_processes > 0 && !shared++)
            first_shared = ranking;
    }
    struct strings sentences = {0};
    if (slowest) {
        char cause[224], clock[64] = ", as";
        if (slowest->summary.sm_mhz > 0)
            TEXT_FORMAT(clock, "; the lowest clock after a race was %.0f MHz,",
                        slowest->summary.sm_mhz);
        TEXT_FORMAT(cause, "the clocks were held down by %s%s at", slowest->summary.throttle,
                    clock);
        add_sentence(&sentences, throttled, board, cause, slowest);
    }
    if (first_shared)
        add_sentence(&sentences, shared, board, "another process used the GPU, first at",
                     first_shared);
    return sentences;
}
