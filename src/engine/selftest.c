#include "engine/selftest.h"

#include "base/integer.h"
#include "problem/spec.h"

enum { CANDIDATES = 6, QUICK_CANDIDATES = 2 };

struct selftest_groups selftest_groups(void) {
    struct selftest_groups list = {0};
    for (size_t i = 0; operations[i]; i++) {
        for (const struct selftest_group *group = operations[i]->selftests; group->name; group++) {
            size_t at = 0;
            while (at < list.count && strcmp(list.items[at]->name, group->name) != 0)
                at++;
            if (at < list.count)
                continue;
            VEC_PUSH(&list, group);
            for (; at && list.items[at - 1]->gibibytes > group->gibibytes; at--)
                list.items[at] = list.items[at - 1];
            list.items[at] = group;
        }
    }
    return list;
}

static void add_cases(const struct selftest_group *group, struct problems *problems) {
    for (const char *const *line = group->lines; *line; line++) {
        SCOPED(spec) spec = {0};
        struct error error;
        if (!spec_parse(*line, &spec, &error) || !spec_expand(&spec, MAX_SWEEP, problems, &error))
            abort(); /* the tests run every group */
    }
}

struct job selftest_job(const struct selftest_group *group, const struct settings *base,
                        const struct device_info *device, bool quick) {
    struct job job = {.settings = *base, .candidate_limit = quick ? QUICK_CANDIDATES : CANDIDATES};
    job.settings.mode = MODE_CHECK;
    job.settings.fill = (int)group->data;
    job.settings.search = SEARCH_EXHAUSTIVE; /* the limit on candidates ends it, not the clock */
    job.settings.workspace_mib = LESSER(base->workspace_mib, 8);
    if (group->gibibytes &&
        (quick || device_is_cpu(device) || device->memory_bytes >> 30 < 2 * group->gibibytes))
        return job;
    SCOPED_VEC(problems) problems = {0};
    for (size_t i = 0; operations[i]; i++)
        for (const struct selftest_group *part = operations[i]->selftests; part->name; part++)
            if (strcmp(part->name, group->name) == 0)
                add_cases(part, &problems);
    problems_merge(&problems);
    for (size_t i = 0; i < problems.count; i++)
        job_add(&job, &problems.items[i]);
    return job;
}

enum selftest_verdict selftest_judge(const struct ranking *ranking, struct error *why) {
    const struct summary *summary = &ranking->summary;
    if (summary->outcome != OUTCOME_FINISHED) {
        error_set(why, "%s", summary->reason ? summary->reason : "did not finish");
        return summary->bad_input ? SELFTEST_SKIPPED : SELFTEST_FAILED;
    }
    bool any_right = false;
    error_set(why, "no candidate");
    for (size_t i = 0; i < ranking->rows.count; i++) {
        const struct row *row = ranking->rows.items[i];
        any_right |= row->status == STATUS_OK;
        if (row->status == STATUS_OK)
            continue;
        error_set(why, "%s is %s: %s", row->candidate, choice_name(status_choices, row->status),
                  row->reason ? row->reason : "");
        if (row->status != STATUS_UNSUPPORTED)
            return SELFTEST_FAILED;
    }
    return any_right ? SELFTEST_PASSED : SELFTEST_SKIPPED;
}
