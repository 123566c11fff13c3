#include "results/record.h"

#include "results/range_table.h"

const struct choice status_choices[] = {
    {"ok", STATUS_OK, NULL, "verified against the reference"},
    {"unverified", STATUS_UNVERIFIED, NULL, "not checked, or the check proves nothing"},
    {"wrong", STATUS_WRONG, NULL, "gave a wrong answer or wrote out of bounds"},
    {"crashed", STATUS_CRASHED, NULL, "faulted the device or missed its deadline"},
    {"failed", STATUS_FAILED, NULL, "did not compile or launch"},
    {"unsupported", STATUS_UNSUPPORTED, NULL, "cannot do this problem on this device"},
    {0},
};

static const struct choice methods[] = {{"opaque", METHOD_OPAQUE},
                                        {"one-algorithm", METHOD_ONE_ALGORITHM},
                                        {"adaptive-split", METHOD_ADAPTIVE_SPLIT},
                                        {"any-size", METHOD_ANY_SIZE},
                                        {"callers-scales", METHOD_CALLERS_SCALES},
                                        {0}};
static const struct choice outcomes[] = {
    {"open", OUTCOME_OPEN}, {"finished", OUTCOME_FINISHED}, {"skipped", OUTCOME_SKIPPED}, {0}};

static const struct member launch_members[] = {
    MEMBER(MEMBER_STRING, struct launch, name),
    MEMBER(MEMBER_TRIPLE, struct launch, grid),
    MEMBER(MEMBER_TRIPLE, struct launch, block),
    MEMBER(MEMBER_INTEGER, struct launch, registers),
    MEMBER(MEMBER_INTEGER, struct launch, shared_bytes),
    MEMBER(MEMBER_REAL, struct launch, duration_us),
    {0},
};

static const struct member counter_members[] = {
    MEMBER(MEMBER_STRING, struct counter_value, name),
    MEMBER(MEMBER_REAL, struct counter_value, value),
    {0},
};

const struct member row_members[] = {
    MEMBER(MEMBER_STRING, struct row, candidate),
    NAMED(MEMBER_CHOICE, struct row, status, status_choices),
    MEMBER(MEMBER_STRING, struct row, reason),
    MEMBER(MEMBER_BOOL, struct row, baseline),
    MEMBER(MEMBER_BOOL, struct row, finalist),
    NAMED(MEMBER_FLAGS, struct row, traits, trait_choices),
    NAMED(MEMBER_FLAGS, struct row, method, methods),
    MEMBER(MEMBER_REAL, struct row, time_us),
    MEMBER(MEMBER_REAL, struct row, busy_us),
    MEMBER(MEMBER_REAL, struct row, spread_us),
    MEMBER(MEMBER_INTEGER, struct row, sample_count),
    MEMBER(MEMBER_REAL, struct row, error),
    MEMBER(MEMBER_INTEGER, struct row, workspace_bytes),
    MEMBER(MEMBER_REAL, struct row, compile_ms),
    MEMBER(MEMBER_REAL, struct row, first_call_ms),
    MEMBER(MEMBER_REAL, struct row, host_us),
    MEMBER(MEMBER_STRING, struct row, description),
    MEMBER(MEMBER_STRING, struct row, folded),
    MEMBER(MEMBER_STRING, struct row, lt_algo),
    MEMBER(MEMBER_BOOL, struct row, epilogue_apart),
    MEMBER(MEMBER_STRING, struct row, kernel_path),
    MEMBER(MEMBER_STRING, struct row, kernel_digest),
    MEMBER(MEMBER_INTEGER, struct row, losers_ahead),
    VECTOR(MEMBER_STRUCTS, struct row, launches, launch_members),
    VECTOR(MEMBER_STRUCTS, struct row, counters, counter_members),
    MEMBER(MEMBER_STRING, struct row, counters_missing),
    MEMBER(MEMBER_TEXT, struct row, occupancy_limit),
    VECTOR(MEMBER_REALS, struct row, samples, NULL),
    {0},
};

static const struct member advice_members[] = {
    MEMBER(MEMBER_TEXT, struct advice, change),
    MEMBER(MEMBER_STRING, struct advice, problem),
    MEMBER(MEMBER_REAL, struct advice, time_us),
    MEMBER(MEMBER_REAL, struct advice, speedup),
    {0},
};

static const struct member coverage_members[] = {
    MEMBER(MEMBER_TEXT, struct coverage, provider),
    MEMBER(MEMBER_INTEGER, struct coverage, tried),
    MEMBER(MEMBER_REAL, struct coverage, space),
    MEMBER(MEMBER_BOOL, struct coverage, exact),
    {0},
};

const struct member summary_members[] = {
    NAMED(MEMBER_CHOICE, struct summary, outcome, outcomes),
    MEMBER(MEMBER_STRING, struct summary, reason),
    MEMBER(MEMBER_TEXT, struct summary, field),
    MEMBER(MEMBER_BOOL, struct summary, bad_input),
    MEMBER(MEMBER_BOOL, struct summary, builtin_wrong),
    MEMBER(MEMBER_REAL, struct summary, wall_s),
    MEMBER(MEMBER_REAL, struct summary, check_s),
    MEMBER(MEMBER_REAL, struct summary, floor_us),
    MEMBER(MEMBER_REAL, struct summary, peak_flops),
    MEMBER(MEMBER_REAL, struct summary, sm_mhz),
    MEMBER(MEMBER_REAL, struct summary, memory_mhz),
    MEMBER(MEMBER_REAL, struct summary, other_processes),
    MEMBER(MEMBER_TEXT, struct summary, throttle),
    MEMBER(MEMBER_TEXT, struct summary, raced_again),
    VECTOR(MEMBER_STRUCTS, struct summary, advice, advice_members),
    VECTOR(MEMBER_STRUCTS, struct summary, coverage, coverage_members),
    {0},
};

bool conditions_match(const struct conditions *a, const struct conditions *b) {
    return !strcmp(a->device.name, b->device.name) && !strcmp(a->device.timer, b->device.timer) &&
           !strcmp(a->device.cublas, b->device.cublas) && a->settings.cache == b->settings.cache;
}

char *conditions_text(const struct conditions *conditions) {
    const struct device_info *device = &conditions->device;
    return xasprintf("%s (timer %s, cache %s%s%s)", device->name, device->timer,
                     choice_name(cache_modes, conditions->settings.cache),
                     *device->cublas ? ", cuBLAS " : "", device->cublas);
}

struct row row_new(const char *candidate) {
    struct row row = {.status = STATUS_UNVERIFIED, .speedup = (double)NAN};
    members_blank(row_members, &row, NULL);
    row.candidate = xstrdup(candidate);
    return row;
}

struct summary summary_new(void) {
    struct summary summary = {0};
    members_blank(summary_members, &summary, NULL);
    return summary;
}

struct row row_copy(const struct row *row) {
    struct row copy = *row;
    members_duplicate(row_members, &copy);
    return copy;
}

void row_free(struct row *row) {
    members_free(row_members, row);
    *row = (struct row){0};
}

void row_list_free(struct row_list *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        row_free(rows->items[i]);
        free(rows->items[i]);
    }
    VEC_FREE(rows);
}

struct losers losers_copy(const struct losers *losers) {
    struct losers copy = *losers;
    copy.bytes = losers->bytes ? xmemdup(losers->bytes, losers->size) : NULL;
    copy.place = xstrdup_or_null(losers->place);
    return copy;
}

void losers_free(struct losers *losers) {
    free(losers->bytes);
    free(losers->place);
    *losers = (struct losers){0};
}

struct summary summary_copy(const struct summary *summary) {
    struct summary copy = *summary;
    members_duplicate(summary_members, &copy);
    return copy;
}

void summary_free(struct summary *summary) {
    members_free(summary_members, summary);
    *summary = summary_new();
}

void record_free(struct record *record) {
    switch (record->kind) {
    case RECORD_CONDITIONS:
        free(record->conditions);
        break;
    case RECORD_PROBLEM:
        free(record->problem);
        break;
    case RECORD_LAUNCH:
        free(record->candidate);
        break;
    case RECORD_ROW:
        row_free(&record->row);
        break;
    case RECORD_LOSERS:
        losers_free(&record->losers);
        break;
    case RECORD_SUMMARY:
        summary_free(&record->summary);
        break;
    case RECORD_RANGES:
        range_table_free(record->table);
        free(record->table);
        break;
    }
    *record = (struct record){.kind = RECORD_LAUNCH};
}

void records_free(struct records *records) {
    VEC_FREE_WITH(records, record_free);
}

bool rows_tie(const struct row *a, const struct row *b) {
    return fabs(a->time_us - b->time_us) <= estimates_margin(row_estimate(a), row_estimate(b));
}
