#include "engine/candidate_run.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "engine/tensor_files.h"
#include "engine/verify.h"

/* A deadline also allows for the work itself, at rates that any working kernel beats. */
#define SLOWEST_FLOPS 1e11
#define SLOWEST_BYTES_PER_S 1e9
#define BASELINE_PATIENCE 6 /* a library's first call may load or compile much of the library */
#define PROFILER_START_S 60

bool candidate_is_sound(const struct candidate_run *candidate) {
    return candidate->is_prepared && candidate->row.status <= STATUS_UNVERIFIED &&
           !candidate->mistrusted;
}

bool candidate_is_users(const struct candidate_run *candidate) {
    return candidate->search->provider->user_file != NULL;
}

bool candidate_is_default(const struct candidate_run *candidate) {
    return candidate->row.baseline && candidate->search->provider->kind == PROVIDER_LIBRARY;
}

bool candidate_is_long(const struct problem_run *run, const struct candidate_run *candidate) {
    return problem_run_finds_long(run, candidate_expected_us(candidate));
}

double candidate_expected_us(const struct candidate_run *candidate) {
    return row_is_timed(&candidate->row) ? candidate->row.time_us : candidate->rough_us;
}

const char *candidate_config(const struct candidate_run *candidate) {
    return candidate->row.candidate + strlen(candidate->search->provider->name) + 1;
}

static void set_status(struct candidate_run *candidate, enum status status, const char *reason) {
    free(candidate->row.reason);
    candidate->row.reason = *reason ? xstrdup(reason) : NULL;
    candidate->row.status = (int)status;
    candidate->unsaved = true;
}

void candidate_reject(struct candidate_run *candidate, enum status status, const char *reason) {
    struct row *row = &candidate->row;
    set_status(candidate, status, reason);
    row->time_us = row->busy_us = row->spread_us = (double)NAN;
    row->sample_count = 0;
    row->finalist = false;
    VEC_FREE(&row->samples);
}

void candidate_mistrust(struct candidate_run *candidate, const char *format, ...) {
    char reason[256] = "mistrusted: ";
    size_t length = strlen(reason);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason + length, sizeof reason - length, format, arguments);
    va_end(arguments);
    set_status(candidate, STATUS_UNVERIFIED, reason);
    candidate->mistrusted = true;
}

static void reject_unready(struct candidate_run *candidate, enum readiness readiness,
                           const struct error *error) {
    candidate_reject(candidate, readiness == NOT_SUPPORTED ? STATUS_UNSUPPORTED : STATUS_FAILED,
                     error->text);
}

static void apply_exclusions(const struct problem_run *run, struct candidate_run *candidate) {
    unsigned excluded = candidate->row.traits & (unsigned)run->settings->exclude;
    if (excluded && candidate_is_sound(candidate))
        candidate_reject(
            candidate, STATUS_UNSUPPORTED,
            excluded & TRAIT_REDUCED_PRECISION ? "excluded: it sums in reduced precision"
            : excluded & TRAIT_EMULATED        ? "excluded: it emulates f32 with narrower products"
                                               : "excluded: its bits may differ between runs");
    if (candidate->row.traits & TRAIT_FINITE && run->settings->fill == DATA_SPECIAL &&
        candidate_is_sound(candidate))
        candidate_reject(candidate, STATUS_UNSUPPORTED,
                         "it assumes finite inputs, and these are not");
}

/* What a new race does not find out again. */
static void recall_earlier_row(const struct earlier *earlier, struct row *row) {
    for (size_t i = 0; earlier && i < earlier->rows.count; i++) {
        const struct row *old = &earlier->rows.items[i];
        if (strcmp(old->candidate, row->candidate) != 0)
            continue;
        row->folded = xstrdup_or_null(old->folded);
        row->counters_missing = xstrdup_or_null(old->counters_missing);
        TEXT_COPY(row->occupancy_limit, old->occupancy_limit);
        for (size_t j = 0; j < old->counters.count; j++)
            counter_values_add(&row->counters, old->counters.items[j].name,
                               old->counters.items[j].value);
    }
}

static enum readiness prepare(struct problem_run *run, struct candidate_run *candidate,
                              const char *config, struct error *error) {
    const struct provider_search *search = candidate->search;
    struct candidate *prepared = &candidate->prepared;
    double compile_ms = 0;
    enum readiness readiness =
        search->provider->ops->prepare(search->state, config, prepared, error);
    if (readiness == READY && prepared->recipe.steps.count)
        readiness = run->device->ops->recipes->load(&run->operands.workload, &prepared->recipe,
                                                    &candidate->loaded, &compile_ms, error);
    candidate->row.compile_ms = compile_ms > 0 ? compile_ms : (double)NAN;
    return readiness;
}

struct candidate_run *candidate_prepare(struct problem_run *run, struct provider_search *search,
                                        const char *config) {
    struct candidate_run *candidate = xcalloc(1, sizeof *candidate);
    SCOPED_PTR char *name = xasprintf("%s:%s", search->provider->name, config);
    candidate->search = search;
    candidate->row = row_new(name);
    candidate->is_seed = strings_contain(&run->task->seeds, name);
    recall_earlier_row(run->task->earlier, &candidate->row);
    struct row *row = &candidate->row;
    if (search->provider->user_file) {
        row->kernel_path = xstrdup(search->provider->user_file->path);
        row->kernel_digest = xstrdup(search->provider->user_file->digest);
    }

    struct error error;
    problem_run_suspect(run, row, false, 0);
    enum readiness readiness = prepare(run, candidate, config, &error);
    problem_run_clear_suspect(run);
    candidate->is_prepared = readiness == READY;
    if (!candidate->is_prepared) {
        reject_unready(candidate, readiness, &error);
        return candidate;
    }
    row->description = xstrdup_or_null(candidate->prepared.recipe.description);
    row->traits = candidate->prepared.recipe.traits;
    row->method = candidate->prepared.method;
    row->lt_algo = xstrdup_or_null(candidate->prepared.lt_algo);
    row->epilogue_apart = candidate->prepared.epilogue_apart;
    row->workspace_bytes = candidate->prepared.workspace_bytes;
    apply_exclusions(run, candidate);
    return candidate;
}

double candidate_deadline_s(const struct problem_run *run, bool is_baseline) {
    if (run->device->deadline_s > 0)
        return run->device->deadline_s;
    return run->settings->deadline_s * (is_baseline ? BASELINE_PATIENCE : 1);
}

static void watch(struct problem_run *run, const struct candidate_run *candidate, int calls) {
    const struct problem *problem = run->operands.workload.problem;
    const struct device *device = run->device;
    double limit_s = candidate_deadline_s(run, candidate->row.baseline);
    limit_s += calls * (problem_flops(problem) / SLOWEST_FLOPS +
                        problem_bytes(problem) / SLOWEST_BYTES_PER_S + candidate->rough_us * 2e-6);
    problem_run_suspect(run, &candidate->row, true, device->can_hang ? limit_s : 0);
}

static enum readiness try_enqueue(const struct problem_run *run,
                                  const struct candidate_run *candidate, struct error *error) {
    const struct provider_search *search = candidate->search;
    enum readiness readiness = READY;
    if (search->provider->ops->enqueue)
        readiness = search->provider->ops->enqueue(search->state, &candidate->prepared, error);
    if (readiness == READY && candidate->loaded)
        readiness = run->device->ops->recipes->enqueue(candidate->loaded, error);
    return readiness;
}

static void enqueue(const struct problem_run *run, struct candidate_run *candidate) {
    struct error error;
    enum readiness readiness = try_enqueue(run, candidate, &error);
    if (readiness != READY)
        reject_unready(candidate, readiness, &error);
}

static void wait_for(struct problem_run *run, struct candidate_run *candidate) {
    struct error error;
    if (!problem_run_finish(run, &error))
        candidate_reject(candidate, STATUS_FAILED, error.text);
    problem_run_clear_suspect(run);
}

static void call_once(struct problem_run *run, struct candidate_run *candidate, int poison,
                      bool is_timed) {
    struct error error;
    operands_poison(&run->operands, poison, candidate->prepared.workspace_bytes);
    if (!problem_run_finish(run, &error)) {
        candidate_reject(candidate, STATUS_FAILED, error.text);
        return;
    }
    bool is_first = isnan(candidate->row.first_call_ms);
    watch(run, candidate, 1);
    if (is_timed)
        run->device->ops->begin_timing(&run->operands.workload);
    double start_s = clock_now_s();
    enqueue(run, candidate);
    double enqueued_s = clock_now_s();
    if (is_timed)
        run->device->ops->end_timing(run->device);
    wait_for(run, candidate);
    if (is_first) {
        double end_s = clock_now_s();
        candidate->row.first_call_ms = (end_s - start_s) * 1e3;
        /* A GPU's first enqueue is mostly the loading of code; the CPU's is the call itself. */
        candidate->rough_us = (end_s - (run->device->can_hang ? enqueued_s : start_s)) * 1e6;
    }
}

static void note_wrong(struct problem_run *run, const struct candidate_run *candidate,
                       const struct judgement *judgement) {
    struct error error;
    run->summary.builtin_wrong |= candidate->search->provider->kind == PROVIDER_OWN;
    if (run->job->debug_folder && !run->debug_dumped) {
        run->debug_dumped = true;
        operands_stop_sampling(&run->operands);
        if (!tensor_files_dump(&run->operands, run->job->debug_folder, true, &error))
            reporter_fail(run->reporter, FAILURE_OUTPUT, &error);
    }
    struct checked_operands *operands = &run->operands;
    if (judgement->damaged && operands->is_designed) /* a dump's reference saw the damage */
        operands_use_designed(operands, operands->data, operands->draw);
    else if (judgement->damaged)
        operands_fill(operands);
}

/* What a call did to memory that is neither an operand nor its guard band, or NULL. */
static const char *find_own_damage(const struct problem_run *run,
                                   const struct candidate_run *candidate, int poison) {
    if (!candidate->search->provider->is_kernel_file)
        return NULL;
    if (!operands_workspace_sufficed(&run->operands, poison, candidate->prepared.workspace_bytes))
        return "wrote past the end of the workspace that it declares";
    return run->device->ops->recipes->find_damage(candidate->loaded);
}

static void reject_wrong(const struct checked_operands *operands, struct candidate_run *candidate,
                         const char *why) {
    SCOPED(strbuf) reason = {0};
    if (operands->is_designed)
        strbuf_printf(&reason, "with %s: ", data_description(operands->data));
    strbuf_add(&reason, why);
    if (operands->is_designed && candidate_is_users(candidate) &&
        DATA_NOT_FINITE >> operands->data & 1)
        strbuf_add(&reason, "; a kernel for finite inputs only can say //kr trait finite");
    candidate_reject(candidate, STATUS_WRONG, strbuf_text(&reason));
}

/* Only the main input gives the row its status and error; a designed one can just fail it. */
static void note_right(const struct checked_operands *operands, struct candidate_run *candidate,
                       const struct judgement *judgement) {
    struct row *row = &candidate->row;
    row->traits |= judgement->needed_allowance ? TRAIT_REDUCED_PRECISION : 0;
    if (operands->is_designed)
        return;
    if (candidate->has_digest && judgement->digest != candidate->digest)
        row->traits |= TRAIT_NONDETERMINISTIC;
    candidate->digest = judgement->digest;
    candidate->has_digest = true;
    set_status(candidate, judgement->status, judgement->reason);
}

void candidate_judge(struct problem_run *run, struct candidate_run *candidate, int poison) {
    struct row *row = &candidate->row;
    struct error error;
    if (!candidate_is_sound(candidate) || problem_run_abandoned(run))
        return;
    if (!run->checks || candidate->search->provider->kind == PROVIDER_FLOOR) {
        set_status(candidate, STATUS_UNVERIFIED, "not checked: the run only times");
        return;
    }
    if (run->operands.reference_has_failed) {
        candidate_mistrust(candidate, "the reference kernel has failed");
        return;
    }
    /* A library that does not say how it sums leaves it to the check to find out. */
    struct judgement judgement =
        verify_outputs(&run->operands, poison,
                       row->traits | (row->method & METHOD_OPAQUE ? TRAIT_REDUCED_PRECISION : 0));
    const char *damage = find_own_damage(run, candidate, poison);
    if (problem_run_abandoned(run))
        return;
    if (!run->operands.is_designed || judgement.status == STATUS_WRONG)
        row->error = fmax(row->error, judgement.error);
    if (!problem_run_finish(run, &error)) {
        candidate_reject(candidate, STATUS_FAILED, error.text);
    } else if (judgement.status == STATUS_WRONG || damage) {
        reject_wrong(&run->operands, candidate, damage ? damage : judgement.reason);
        note_wrong(run, candidate, &judgement);
    } else {
        note_right(&run->operands, candidate, &judgement);
        apply_exclusions(run, candidate);
    }
}

void candidate_check(struct problem_run *run, struct candidate_run *candidate, int poison) {
    call_once(run, candidate, poison, false);
    candidate_judge(run, candidate, poison);
}

void candidate_try(struct problem_run *run, struct candidate_run *candidate) {
    if (!run->silent && candidate->search->provider->kind != PROVIDER_FLOOR)
        reporter_emit(run->reporter,
                      (struct record){RECORD_LAUNCH, .candidate = candidate->row.candidate});
    call_once(run, candidate, POISON_NAN,
              candidate_is_default(candidate) && run->settings->mode != MODE_CHECK);
    candidate_judge(run, candidate, POISON_NAN);
}

void candidate_time(struct problem_run *run, struct candidate_run *candidate, int count,
                    enum call_checks kind) {
    const struct device_ops *ops = run->device->ops;
    watch(run, candidate, count);
    for (int i = 0; i < count; i++) {
        if (kind == CALLS_PLAIN)
            operands_restore_priors(&run->operands);
        else if (kind == CALLS_CHECKED && i == 0)
            operands_poison(&run->operands, POISON_LARGE, candidate->prepared.workspace_bytes);
        else
            operands_poison_outputs(&run->operands, POISON_LARGE);
        ops->begin_timing(&run->operands.workload);
        double start_s = clock_now_s();
        if (candidate_is_sound(candidate))
            enqueue(run, candidate);
        ops->end_timing(run->device);
        if (run->device->can_hang)
            candidate->row.host_us = fmin(candidate->row.host_us, (clock_now_s() - start_s) * 1e6);
    }
    wait_for(run, candidate);
    if (kind == CALLS_CHECKED)
        candidate_judge(run, candidate, POISON_LARGE);
}

struct counted_candidate {
    struct problem_run *run;
    const struct candidate_run *candidate;
};

/* Each pass renews the deadline, since the user's metrics may take any number of them. */
static bool enqueue_counted(void *context, struct error *error) {
    const struct counted_candidate *counted = context;
    watch(counted->run, counted->candidate, 1);
    return try_enqueue(counted->run, counted->candidate, error) == READY;
}

bool candidate_count(struct problem_run *run, struct candidate_run *candidate, size_t launch_count,
                     struct counter_values *values, struct error *error) {
    struct counted_candidate counted = {run, candidate};
    struct counted_call call = {enqueue_counted, &counted, launch_count};
    problem_run_suspect(run, &candidate->row, true, PROFILER_START_S);
    operands_restore_priors(&run->operands);
    bool ok = problem_run_finish(run, error) &&
              run->device->ops->count(&run->operands.workload, &call, values, error);
    if (run->device->lost)
        reporter_fault(run->reporter, error);
    problem_run_clear_suspect(run);
    return ok;
}

void candidate_report(struct problem_run *run, struct candidate_run *candidate, bool durable) {
    /* Work cut short by a new job says nothing true about the candidate. */
    if (candidate->search->provider->kind != PROVIDER_FLOOR && !problem_run_abandoned(run))
        problem_run_emit_row(run, &candidate->row, durable);
    candidate->unsaved = !durable;
}

void candidate_retire(struct problem_run *run, struct candidate_run *candidate) {
    const struct provider_search *search = candidate->search;
    if (candidate->unsaved)
        candidate_report(run, candidate, true);
    if (candidate->prepared.state && search->provider->ops->release)
        search->provider->ops->release(candidate->prepared.state);
    if (candidate->loaded)
        run->device->ops->recipes->unload(candidate->loaded);
    recipe_free(&candidate->prepared.recipe);
    free(candidate->prepared.lt_algo);
    row_free(&candidate->row);
    VEC_FREE(&candidate->times);
    VEC_FREE(&candidate->busy_times);
    free(candidate);
}
