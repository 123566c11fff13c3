/* A pretend GPU, linked in place of device/cuda/. It is the CPU device with candidates,
 * times and faults that follow a script (script.h). */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/random.h"
#include "device/devices.h"
#include "device/host/host.h"
#include "device/provider.h"
#include "tests/support/script.h"

/* There is one such device, and only the device process uses it. */
static struct {
    struct device_ops ops;
    struct timings timings;
    struct timing last_call;
    struct random random;
    double finish_delay_s;
    bool faulted;
    struct user_file user_file;
    char last_called[256];
} gpu;

struct stage_script {
    const struct workload *workload;
    struct script script;
    size_t proposed;
    bool is_floor, is_compiled;
};

struct scripted_plan {
    struct scripted_candidate candidate;
    int calls;
    void *answer;    /* that it last computed */
    uint64_t digest; /* of the inputs then */
};

static void hoard(double mib) {
    if (mib > 0 && mmap(NULL, (size_t)mib << 20, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
        abort();
}

static void crash_if(bool wanted) {
    if (wanted)
        raise(SIGSEGV);
}

static void pause_for(double seconds) {
    struct timespec time = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    if (seconds > 0)
        nanosleep(&time, NULL);
}

static void hold(const char *path) {
    int file = *path ? creat(path, 0600) : -1;
    if (file < 0)
        return;
    close(file);
    while (access(path, F_OK) == 0)
        pause_for(0.005);
}

static void *open_script(const struct provider *provider, const struct workload *workload,
                         struct error *error) {
    (void)error;
    struct stage_script state = {workload, script_read(),
                                 .is_floor = provider->kind == PROVIDER_FLOOR,
                                 .is_compiled = provider->ops->request != NULL};
    return xmemdup(&state, sizeof state);
}

static void close_script(void *state) {
    VEC_FREE(&((struct stage_script *)state)->script.candidates);
    free(state);
}

static void propose(void *opaque, struct proposals *proposals) {
    struct stage_script *state = opaque;
    const struct scripted_candidates *candidates = &state->script.candidates;
    if (state->is_floor) {
        if (proposals->round)
            proposals_add(proposals, "default");
        return;
    }
    crash_if(proposals->round && state->script.segv_listing);
    for (size_t i = 0; i < candidates->count; i++)
        if (text_list_has(candidates->items[i].flags, "compiled") == state->is_compiled &&
            (proposals->round || text_list_has(candidates->items[i].flags, "baseline")))
            proposals_add(proposals, candidates->items[i].name);
    while (proposals->round && !proposals_full(proposals) && state->proposed < state->script.many) {
        char name[32];
        TEXT_FORMAT(name, "many=%zu", state->proposed++);
        proposals_add(proposals, name);
    }
}

static bool find_candidate(const struct stage_script *state, const char *config,
                           struct scripted_candidate *found) {
    *found = (struct scripted_candidate){
        .kernel = "floor", .flags = "silent", .time_us = state->script.floor_us};
    if (state->is_floor)
        return true;
    if (text_starts_with(config, "many=")) {
        *found = (struct scripted_candidate){
            .kernel = "many",
            .blocks = 132,
            .registers = 32,
            .time_us = 301 + (double)(hash_text(0, config) % 100000) / 100};
        TEXT_COPY(found->name, config);
        return true;
    }
    for (size_t i = 0; i < state->script.candidates.count; i++) {
        *found = state->script.candidates.items[i];
        if (strcmp(found->name, config) == 0)
            return true;
    }
    return false;
}

static enum readiness prepare(void *state, const char *config, struct candidate *plan,
                              struct error *error) {
    struct scripted_plan scripted = {0};
    const char *flags = scripted.candidate.flags;
    bool known = find_candidate(state, config, &scripted.candidate);
    error_set(error, known ? "the script says so" : "the script has no such candidate");
    if (!known || text_list_has(flags, "unsupported"))
        return NOT_SUPPORTED;
    if (text_list_has(flags, "failed"))
        return BROKEN;
    crash_if(text_list_has(flags, "segv-preparing"));
    pause_for(scripted.candidate.delay_s);
    hold(scripted.candidate.hold);
    hoard(scripted.candidate.hoard_mib);
    plan->state = xmemdup(&scripted, sizeof scripted);
    plan->recipe.description = xasprintf("scripted to take %g us", scripted.candidate.time_us);
    plan->recipe.traits = (text_list_has(flags, "reduced") ? TRAIT_REDUCED_PRECISION : 0) |
                          (text_list_has(flags, "nondeterministic") ? TRAIT_NONDETERMINISTIC : 0);
    plan->recipe.traits |= text_list_has(flags, "finite") ? TRAIT_FINITE : 0;
    plan->recipe.traits |= text_list_has(flags, "emulated") ? TRAIT_EMULATED : 0;
    plan->method = (text_list_has(flags, "any-size") ? METHOD_ANY_SIZE : 0) |
                   (text_list_has(flags, "library") ? METHOD_ONE_ALGORITHM : 0);
    plan->folds = text_list_has(flags, "folds");
    return READY;
}

static double batch_size(const struct problem *problem) {
    struct dimension n = dimension_size_called(problem, "n");
    return dimension_coordinate(n.field ? n : dimension_size_called(problem, "shape0"), problem);
}

static void misbehave(const struct workload *workload, int slot, const struct scripted_plan *plan) {
    const char *flags = plan->candidate.flags;
    double size = batch_size(workload->problem);
    const struct tensor *output = &workload->tensors[slot];
    int64_t last = layout_offset(&output->layout, layout_elements(&output->layout) - 1);
    if (text_list_has(flags, "wrong") || (text_list_has(flags, "once") && plan->calls > 1) ||
        (plan->candidate.wrong_at > 0 && fmod(size, plan->candidate.wrong_at) == 0))
        element_store(output->dtype, workload->data[slot], last,
                      element_load(output->dtype, workload->data[slot], last) + 1);
    if (text_list_has(flags, "size-bits") && size < 8)
        *(unsigned char *)workload->data[slot] ^= 1;
    if (text_list_has(flags, "overrun"))
        element_store(output->dtype, workload->data[slot], layout_span(&output->layout), 1);
    if (text_list_has(flags, "vandal"))
        element_store(workload->tensors[0].dtype, workload->data[0], 0, 77);
}

static uint64_t digest_inputs(const struct workload *workload) {
    uint64_t digest = 0;
    for (int i = 0; i < MAX_TENSORS; i++)
        if (workload->tensors[i].role == TENSOR_INPUT || workload->tensors[i].role == TENSOR_PRIOR)
            digest =
                hash_bytes(digest, workload->data[i], (size_t)tensor_bytes(&workload->tensors[i]));
    return digest;
}

/* Runs the plain loops, with neutral values for the terms that the candidate misses. */
static void run_loops(const struct workload *workload, const char *flags) {
    const struct tensor *input = &workload->tensors[0];
    int64_t last = layout_span(&input->layout) - 1;
    struct workload seen = *workload;
    seen.data[0] = xmemdup(workload->data[0], (size_t)tensor_bytes(input));
    if (text_list_has(flags, "short"))
        element_store(input->dtype, seen.data[0], last, 0);
    for (int64_t at = text_list_has(flags, "nan-blind") ? 0 : last + 1; at <= last; at++)
        if (isnan(element_load(input->dtype, seen.data[0], at)))
            element_store(input->dtype, seen.data[0], at, 0);
    for (int64_t at = text_list_has(flags, "gappy") ? 0 : last + 1; at <= last; at++)
        if (at % 256 / 32 == 3)
            element_store(input->dtype, seen.data[0], at, -HUGE_VAL);
    seen.problem->operation->loops[0].run(&seen);
    free(seen.data[0]);
}

/* One call. Returns whether the inputs were new to it: an old answer is only copied, which keeps
 * the thousands of calls of a race short. */
static bool compute(const struct workload *workload, struct scripted_plan *plan, bool timed) {
    const char *flags = plan->candidate.flags;
    int slot = 0, outputs = 0;
    for (int i = MAX_TENSORS; i-- > 0;)
        if (workload->tensors[i].role == TENSOR_OUTPUT && ++outputs)
            slot = i;
    const struct tensor *output = &workload->tensors[slot];
    size_t bytes = (size_t)tensor_bytes(output);
    double found = fabs(element_load(output->dtype, workload->data[slot], 0));
    plan->calls++;
    if (text_list_has(flags, "silent"))
        misbehave(workload, slot, plan);
    if (text_list_has(flags, "silent") || (text_list_has(flags, "untimed") && timed) ||
        (text_list_has(flags, "lazy") && found < 1e30))
        return false;
    uint64_t digest = text_list_has(flags, "remembers") ? 0 : digest_inputs(workload);
    bool is_new = !plan->answer || digest != plan->digest;
    if (is_new || outputs > 1 || layout_span(&output->layout) != layout_elements(&output->layout))
        run_loops(workload, flags);
    else
        memcpy(workload->data[slot], plan->answer, bytes);
    if (is_new) {
        free(plan->answer);
        plan->answer = xmemdup(workload->data[slot], bytes);
        plan->digest = digest;
    }
    misbehave(workload, slot, plan);
    return is_new;
}

static enum readiness enqueue(void *opaque, const struct candidate *plan, struct error *error) {
    (void)error;
    const struct workload *workload = ((struct stage_script *)opaque)->workload;
    struct scripted_plan *scripted = plan->state;
    const struct scripted_candidate *candidate = &scripted->candidate;
    bool timed = gpu.last_call.time_us < 0;
    bool computed = compute(workload, scripted, timed);
    gpu.faulted |= text_list_has(candidate->flags, "fault");
    crash_if(text_list_has(candidate->flags, "segv"));
    pause_for(candidate->hang_s);
    TEXT_COPY(gpu.last_called, candidate->name);
    if (!timed)
        return READY;
    double size = batch_size(workload->problem);
    double padding =
        candidate->tile > 0 ? ceil(size / candidate->tile) * candidate->tile / size : 1;
    double time_us = candidate->time_us +
                     padding * (candidate->per_mflop_us * problem_flops(workload->problem) / 1e6 +
                                candidate->per_kb_us * problem_bytes(workload->problem) / 1e3);
    if (size >= candidate->dip_from && size <= candidate->dip_to)
        time_us *= 2;
    if (!computed && text_list_has(candidate->flags, "cached"))
        time_us /= 2;
    if (candidate->slows_after > 0 && scripted->calls > candidate->slows_after)
        time_us *= 2;
    double wobble = 0; /* the sum of three uniform numbers in [-1, 1] has a deviation of 1 */
    for (int i = 0; i < 3; i++)
        wobble += 2 * unit_interval(random_next(&gpu.random)) - 1;
    time_us *= fmax(1 + candidate->noise * wobble, 0.01);
    gpu.last_call = (struct timing){time_us, time_us};
    VEC_PUSH(&gpu.last_call.launches, (struct launch){xstrdup(candidate->kernel),
                                                      {(int64_t)candidate->blocks, 1, 1},
                                                      {256, 1, 1},
                                                      (int64_t)candidate->registers,
                                                      1024,
                                                      time_us});
    return READY;
}

static void release(void *plan) {
    free(((struct scripted_plan *)plan)->answer);
    free(plan);
}

static const struct provider_ops script_ops = {.open = open_script,
                                               .close = close_script,
                                               .propose = propose,
                                               .prepare = prepare,
                                               .enqueue = enqueue,
                                               .release = release};

static void request(void *state, const char *config) {
    (void)state;
    (void)config;
}

static void add_compiling_provider(struct providers *providers) {
    static struct provider_ops ops;
    ops = script_ops;
    ops.request = request;
    struct script script = script_read();
    bool is_wanted = false;
    for (size_t i = 0; i < script.candidates.count; i++)
        is_wanted |= text_list_has(script.candidates.items[i].flags, "compiled");
    if (is_wanted)
        VEC_PUSH(providers, (struct provider){"jit", PROVIDER_OWN, .ops = &ops});
    VEC_FREE(&script.candidates);
}

static bool list_providers(struct device *device, const struct strings *kernel_paths,
                           struct providers *providers, struct error *error) {
    (void)device;
    for (size_t i = 0; i < kernel_paths->count; i++) {
        user_file_free(&gpu.user_file);
        if (!user_file_read(kernel_paths->items[i], &gpu.user_file, error))
            return false;
    }
    /* The rows pass for those of the last kernel file. */
    VEC_PUSH(providers,
             (struct provider){"script", PROVIDER_LIBRARY, .ops = &script_ops,
                               .user_file = kernel_paths->count ? &gpu.user_file : NULL});
    VEC_PUSH(providers, (struct provider){"floor", PROVIDER_FLOOR, .ops = &script_ops});
    add_compiling_provider(providers);
    return true;
}

static int64_t free_bytes(struct device *device) {
    return device->info.memory_bytes;
}

static void begin_timing(const struct workload *workload) {
    (void)workload;
    gpu.last_call = (struct timing){.time_us = -1};
}

static void end_timing(struct device *device) {
    (void)device;
    VEC_PUSH(&gpu.timings, gpu.last_call);
    gpu.last_call = (struct timing){0};
}

static void collect(struct device *device, struct timings *timings) {
    (void)device;
    for (size_t i = 0; i < gpu.timings.count; i++)
        VEC_PUSH(timings, gpu.timings.items[i]);
    VEC_FREE(&gpu.timings);
}

static bool count(const struct workload *workload, const struct counted_call *call,
                  struct counter_values *values, struct error *error) {
    struct script script = script_read();
    VEC_FREE(&script.candidates);
    crash_if(script.segv_counting);
    if (script.no_permission)
        return error_set(error, COUNTERS_NEED_PERMISSION);
    if (!call->enqueue(call->context, error))
        return false;
    SCOPED(strings) words = script_counters(gpu.last_called);
    for (size_t i = 0; i < words.count; i++) {
        char *value = words.items[i], *key = strsep(&value, "=");
        if (counter_find(key) || text_list_has(workload->settings->metrics, key))
            counter_values_add(values, key, strtod(value, NULL));
    }
    return true;
}

static bool check_metrics(struct device *device, const struct strings *metrics,
                          struct error *error) {
    (void)device;
    SCOPED(strings) known = script_counters(NULL);
    for (size_t i = 0; i < known.count; i++)
        *strchrnul(known.items[i], '=') = '\0';
    for (size_t i = 0; i < metrics->count; i++)
        if (!strings_contain(&known, metrics->items[i]))
            return error_in_field(error, "metrics", "the script has no \"%s\"", metrics->items[i]);
    return true;
}

static bool is_shared(struct device *device) {
    (void)device;
    return true;
}

static bool finish(struct device *device, struct error *error) {
    pause_for(gpu.finish_delay_s);
    device->lost = gpu.faulted;
    return !gpu.faulted || error_set(error, "an illegal memory access was encountered");
}

bool gpus_list(struct device_infos *found, struct error *error) {
    struct script script = script_read();
    VEC_FREE(&script.candidates);
    if (script.absent)
        return error_set(error, "the script has none");
    VEC_PUSH(found, script.info);
    return true;
}

struct device *gpus_open(const struct device_info *info, const struct settings *settings,
                         struct error *error) {
    (void)error;
    struct script script = script_read();
    VEC_FREE(&script.candidates);
    pause_for(script.open_delay_s);
    struct device *device = host_open();
    gpu.ops = *device->ops;
    gpu.ops.providers = list_providers;
    gpu.ops.free_bytes = free_bytes;
    gpu.ops.begin_timing = begin_timing;
    gpu.ops.end_timing = end_timing;
    gpu.ops.collect = collect;
    gpu.ops.is_shared = script.shared ? is_shared : NULL;
    gpu.ops.count = count;
    gpu.ops.check_metrics = check_metrics;
    gpu.ops.finish = finish;
    gpu.finish_delay_s = script.finish_delay_s;
    gpu.random.state = (uint64_t)settings->seed;
    device->ops = &gpu.ops;
    device->info = *info;
    device->can_hang = true;
    device->deadline_s = script.deadline_s;
    device->peak_size = 32;
    device->sm = (struct sm_limits){2048, 32, 1 << 16, 228 << 10, 1 << 10};
    if (settings->timer == TIMER_EVENTS)
        TEXT_COPY(device->info.timer, "events");
    return device;
}
