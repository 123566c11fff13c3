/* What a run ranks, in order: problems, and with --ranges the spans of their families. */
#ifndef KERNRANK_CLI_RUNNING_AGENDA_H
#define KERNRANK_CLI_RUNNING_AGENDA_H

#include "cli/arguments/options.h"
#include "engine/job.h"

struct agenda {
    struct tasks tasks; /* each with its planned budget */
    size_t span_count;
    size_t left_out; /* recorded problems that take too little time to get a share of the budget */
};

/* What can be judged without the problems. agenda_make does it too. */
bool agenda_check_flags(const struct options *options, struct error *error);
/* Keeps the options' shard. `are_sampled` as in struct span_rules. Free the agenda whether or not
 * this succeeds. */
bool agenda_make(const struct options *options, const struct problems *problems, bool are_sampled,
                 struct agenda *agenda, struct error *error);
void agenda_free(struct agenda *agenda);

#endif
