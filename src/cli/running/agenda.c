#include "cli/running/agenda.h"

#include "cli/running/shares.h"
#include "dispatch/pin.h"

bool agenda_check_flags(const struct options *options, struct error *error) {
    const char *by = options->dispatch.by, *comma = by ? strchr(by, ',') : NULL;
    if (!options->settings.ranges)
        return !(by || options->dispatch.pins.count) ||
               error_set(error, "%s needs --ranges", by ? "--by" : "--pin");
    return !comma || !strchr(comma + 1, ',') ||
           error_set(error, "--by: a span has at most %d keys", SPAN_KEYS);
}

static bool check_spans(const struct options *options, struct error *error) {
    if (options->candidates.count)
        return error_set(error, "--candidate races at the given sizes alone; for one candidate "
                                "over --ranges, use --pin");
    if (options->settings.mode != MODE_BOTH)
        return error_set(error,
                         "--ranges needs both times and checks, so it takes no other --mode");
    if (options->settings.search == SEARCH_EXHAUSTIVE)
        return error_set(error,
                         "--ranges shares a budget among sizes, and --search exhaustive has none");
    return true;
}

static void drop_tasks_from(struct job *job, size_t first) {
    while (job->tasks.count > first)
        task_free(&job->tasks.items[--job->tasks.count]);
}

/* A pin for a part of a span gets a table of its own, which comes later and so serves that part. */
static void add_group(const struct options *options, const struct span_group *group,
                      struct job *job, bool *pins_used) {
    size_t first = job->tasks.count;
    job_add_group(job, group);
    for (size_t i = 0; i < options->dispatch.pins.count; i++) {
        struct span_group part = *group;
        struct pin pin;
        struct error reported_with_the_flag;
        if (!pin_parse(options->dispatch.pins.items[i], &pin, &reported_with_the_flag) ||
            !pin_narrow(&pin, &part.span))
            continue;
        pins_used[i] = true;
        if (!memcmp(&part.span.range, &group->span.range, sizeof part.span.range))
            drop_tasks_from(job, first);
        job_add_group(job, &part)->ranges->pin = xstrdup(pin_candidate(&pin));
    }
}

static bool add_groups(const struct options *options, const struct problems *problems,
                       bool are_sampled, struct job *job, struct error *error) {
    const struct strings *pins = &options->dispatch.pins;
    SCOPED(span_groups) groups =
        spans_find(problems, (struct span_rules){options->dispatch.by, are_sampled});
    SCOPED_PTR bool *pins_used = xcalloc(pins->count + 1, sizeof *pins_used);
    for (size_t i = 0; i < groups.count; i++) {
        size_t before = job->tasks.count;
        add_group(options, &groups.items[i], job, pins_used);
        if (!shares_in_shard(i, options->shard, options->shard_count))
            drop_tasks_from(job, before);
    }
    for (size_t i = 0; i < pins->count; i++)
        if (!pins_used[i])
            return error_set(error, "--pin %s: no span has those sizes", pins->items[i]);
    return true;
}

bool agenda_make(const struct options *options, const struct problems *problems, bool are_sampled,
                 struct agenda *agenda, struct error *error) {
    struct job job = {options->settings};
    bool ok =
        agenda_check_flags(options, error) && dispatch_check_keys(&options->dispatch, error) &&
        (!options->settings.ranges || add_groups(options, problems, are_sampled, &job, error));
    for (size_t i = 0; !options->settings.ranges && i < problems->count; i++)
        if (shares_in_shard(i, options->shard, options->shard_count))
            job_add(&job, &problems->items[i]);
    *agenda = (struct agenda){job.tasks};
    if (are_sampled && options->total_budget_s > 0)
        agenda->left_out = shares_drop_lightest(&agenda->tasks, options->total_budget_s);
    for (size_t i = 0; i < agenda->tasks.count; i++) {
        agenda->tasks.items[i].budget_s = task_budget_s(&job, &agenda->tasks.items[i]);
        agenda->span_count += agenda->tasks.items[i].ranges != NULL;
    }
    if (options->total_budget_s > 0)
        shares_divide(&agenda->tasks, options->total_budget_s);
    return ok && (!agenda->span_count || check_spans(options, error));
}

void agenda_free(struct agenda *agenda) {
    VEC_FREE_WITH(&agenda->tasks, task_free);
}
