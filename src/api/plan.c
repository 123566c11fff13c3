/* A plan is a call that has been described once. Each run gives a copy of it the operands and the
 * stream, and takes that through the same stages as the preloaded library does. */
#include <float.h>

#include "api/machine.h"
#include "api/operands.h"
#include "api/product.h"
#include "api/results.h"
#include "operations/gemm/library_types.h"
#include "preload/called.h"
#include "preload/host_cost.h"
#include "runtime/match.h"

/* The winner of a call with fully aligned operands, found once for calls within a capture and once
 * for those outside. */
struct cached_match {
    enum verdict verdict;
    struct winner *winner;
    int64_t key[RUNTIME_SPAN_KEYS]; /* in the winner's table */
    int sm_count;                   /* of the context for which it was found */
    struct kernrank_winner shown;
    char *reason;
};

struct kernrank_plan {
    kernrank_results *results;
    char *text;
    struct plan_operands operands;
    struct runtime_problem called;
    struct ledger_problem counted;
    struct call call; /* without operands or a stream */
    int device;
    bool is_gemm;
    bool can_run; /* it has found its GPU, and cuBLAS if it needs that */
    struct product_plan product;
    struct cached_match matches[2]; /* the second is that of a captured call */
    _Atomic float own_us;
};

static bool is_mismatch(enum verdict verdict) {
    return verdict == VERDICT_OTHER_LIBRARY || verdict == VERDICT_OTHER_GPU;
}

/* The call's verdict in words, which may be written to `room`. */
static const char *reason_of(const struct call *call, char room[EXPLANATION_BYTES]) {
    if (!is_mismatch(call->verdict))
        return verdict_text(call->verdict);
    match_explain(call, room);
    return room;
}

static enum verdict find_winner(const kernrank_plan *plan, struct call *call) {
    enum verdict verdict = match_winner(call, &plan->called);
    return verdict == VERDICT_NOT_RANKED ? match_past_span(call, &plan->called) : verdict;
}

static struct cached_match no_match(enum verdict verdict, const char *reason) {
    struct cached_match match = {verdict, .reason = xstrdup(reason)};
    match.shown = (struct kernrank_winner){NULL,        match.reason, (double)NAN,
                                           (double)NAN, (double)NAN,  (double)NAN};
    return match;
}

static struct cached_match match_of(const struct call *call) {
    const struct winner *winner = call->winner;
    char room[EXPLANATION_BYTES];
    struct cached_match match = no_match(call->verdict, reason_of(call, room));
    match.winner = call->winner;
    memcpy(match.key, call->key, sizeof match.key);
    match.sm_count = call->machine.sm_count;
    if (!winner || call->verdict == VERDICT_PAST_SPAN || is_mismatch(call->verdict))
        return match;
    struct range_sample times = winner_times(call->exchange, winner, call->key);
    if (call->verdict == VERDICT_SEEN)
        match.shown = (struct kernrank_winner){winner->candidate,
                                               NULL,
                                               times.time_us,
                                               winner->host_us + OWN_HOST_US,
                                               .steps = winner->recipe.step_count,
                                               .from_range = winner->table_at != 0};
    match.shown.default_us = times.default_us;
    match.shown.default_host_us = winner->default_host_us;
    return match;
}

/* On the plan's device. Returns why it cannot run there, or NULL. The state of the default stream
 * does not matter yet, and asking for it would fail while another stream is captured. */
static const char *match_in_advance(kernrank_plan *plan) {
    if (plan->is_gemm && !product_find_cublas(&plan->call, plan->device))
        return "cuBLASLt cannot be loaded; load it before making the plan of a GEMM";
    struct call call = plan->call;
    if (!call_find_gpu(&call))
        return verdict_text(VERDICT_NO_CONTEXT);
    for (int slot = 0; slot < MAX_TENSORS; slot++)
        call.data[slot] = (const void *)(uintptr_t)RUNTIME_FULL_ALIGNMENT;
    for (int captured = 0; captured < 2; captured++) {
        call.site.is_captured = captured;
        call.verdict = find_winner(plan, &call);
        plan->matches[captured] = match_of(&call);
    }
    if (plan->is_gemm && plan->results->mode == KERNRANK_LOADED)
        product_ask_heuristic(&call, &plan->product.heuristic);
    plan->can_run = true;
    return NULL;
}

static const char *find_device(kernrank_plan *plan) {
    struct saved_context saved;
    if (!machine_open())
        return "there is no GPU, or no driver that is recent enough";
    if (plan->device == KERNRANK_CURRENT_DEVICE)
        plan->device = machine_current_device();
    if (!machine_enter(plan->device, &saved))
        return "there is no GPU of that number, or it cannot be used";
    const char *failure = match_in_advance(plan);
    machine_leave(&saved);
    return failure;
}

static void describe(const struct problem *problem, kernrank_plan *plan) {
    const struct mapping *mapping = &plan->results->mapping;
    plan->text = problem_text(problem, PROBLEM_CANONICAL);
    plan_operands_of(problem, &plan->operands);
    plan->call = (struct call){NULL, mapping, mapping->exchange,
                               .reads_result = plan->operands.reads_result};
    plan->is_gemm = called_is_gemm(problem);
    if (plan->is_gemm) {
        product_describe(problem, &plan->product, &plan->call);
        plan->called = library_problem_of(&plan->call.gemm);
    } else {
        plan->called = called_problem(problem);
        plan->counted = called_for_ledger(problem);
    }
}

enum kernrank_status kernrank_plan_new(kernrank_results *results, const char *problem, int device,
                                       kernrank_plan **plan) {
    struct problem parsed;
    struct error error;
    if (plan)
        *plan = NULL;
    if (!results || !problem || !plan)
        return message_set(KERNRANK_BAD_INPUT,
                           "kernrank_plan_new needs results, a problem and a place for the plan");
    if (device < KERNRANK_CURRENT_DEVICE)
        return message_set(KERNRANK_BAD_INPUT, "%d is not the number of a GPU", device);
    if (!results_parse_problem(results, problem, &parsed, &error))
        return message_set(KERNRANK_BAD_INPUT, "%s", error.text);
    kernrank_plan *made = *plan = xcalloc(1, sizeof *made);
    results->users++;
    made->results = results;
    made->device = device;
    describe(&parsed, made);
    bool is_recording = results->mode == KERNRANK_RECORDING;
    const char *failure =
        is_recording ? "the program's calls are being recorded" : find_device(made);
    for (int captured = 0; failure && captured < 2; captured++)
        made->matches[captured] =
            no_match(is_recording ? VERDICT_SEEN : VERDICT_NO_CONTEXT, failure);
    return KERNRANK_OK;
}

void kernrank_plan_free(kernrank_plan *plan) {
    if (!plan)
        return;
    for (int captured = 0; captured < 2; captured++)
        free(plan->matches[captured].reason);
    recipe_free(&plan->product.heuristic);
    kernrank_results_free(plan->results);
    free(plan->text);
    free(plan);
}

const char *kernrank_plan_problem(const kernrank_plan *plan) {
    return plan ? plan->text : NULL;
}

int kernrank_plan_operand_count(const kernrank_plan *plan) {
    return plan ? plan->operands.count : 0;
}

const struct kernrank_operand *kernrank_plan_operand(const kernrank_plan *plan, int number) {
    return plan && number >= 0 && number < plan->operands.count ? &plan->operands.at[number] : NULL;
}

const struct kernrank_winner *kernrank_plan_winner(const kernrank_plan *plan, int captured) {
    return plan ? &plan->matches[captured != 0].shown : NULL;
}

static void count(const kernrank_plan *plan, const struct call *call) {
    if (plan->results->mode == KERNRANK_LOADED)
        return;
    struct ledger_entry *entry = call_count(call, plan->is_gemm ? NULL : &plan->counted);
    if (entry && plan->own_us > 0)
        entry->own_us = plan->own_us;
}

static enum kernrank_status compute_by_heuristic(const kernrank_plan *plan, struct call *call) {
    SCOPED(recipe) own = {0};
    const struct recipe *recipe = &plan->product.heuristic;
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
    if (call->gemm.align != plan->call.gemm.align) {
        product_ask_heuristic(call, &own);
        recipe = &own;
    }
    if (!recipe->steps.count)
        return message_set(KERNRANK_MISS, "%s, and cuBLASLt has no algorithm for it",
                           verdict_text(call->verdict));
    enum verdict verdict = call->machine.gpu ? VERDICT_SEEN : call_locate(call);
    if (verdict == VERDICT_SEEN)
        verdict = launch_product(call, &recipe->plain, &status);
    if (verdict == VERDICT_NO_SCRATCH)
        return message_set(KERNRANK_FAILED, "there was no scratch memory for cuBLASLt");
    return verdict == VERDICT_REPLACED && !status
               ? KERNRANK_OK
               : message_set(KERNRANK_FAILED, "cuBLASLt failed, or the stream cannot be used");
}

/* Saves the search through all rankings and tables. Operands that are less aligned than the
 * cached match assumed can only rule candidates out, so its winner stands if it takes them. That
 * does not hold for a GEMM, which is ranked for each alignment. */
static enum verdict find_cached_winner(const kernrank_plan *plan, struct call *call) {
    if (plan->is_gemm || plan->matches[0].verdict != VERDICT_SEEN)
        return find_winner(plan, call);
    enum verdict verdict = call_locate(call);
    if (verdict != VERDICT_SEEN)
        return verdict;
    const struct cached_match *match = &plan->matches[call->site.is_captured];
    if (match->verdict != VERDICT_SEEN || match->sm_count != call->machine.sm_count ||
        runtime_match(&match->winner->recipe, &plan->called, call->data) & RUNTIME_MISALIGNED)
        return find_winner(plan, call);
    call->winner = match->winner;
    memcpy(call->key, match->key, sizeof call->key);
    return VERDICT_SEEN;
}

/* On the plan's device. Sets the call's verdict. */
static enum kernrank_status serve(const kernrank_plan *plan, struct call *call) {
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
    char room[EXPLANATION_BYTES];
    call->verdict = find_cached_winner(plan, call);
    if (call->verdict == VERDICT_SEEN)
        call->verdict = launch_winner(call, &status);
    if (call->verdict == VERDICT_REPLACED)
        return status ? message_set(KERNRANK_FAILED,
                                    "a launch failed after the old result was overwritten")
                      : KERNRANK_OK;
    if (is_mismatch(call->verdict))
        return message_set(KERNRANK_MISMATCH, "%s", reason_of(call, room));
    if (plan->is_gemm && plan->results->mode == KERNRANK_LOADED)
        return compute_by_heuristic(plan, call);
    return message_set(KERNRANK_MISS, "%s", reason_of(call, room));
}

static void enter_problem(const kernrank_plan *plan, const struct call *call) {
    if (plan->results->tracer.enter)
        plan->results->tracer.enter(plan->is_gemm ? &(struct ledger_problem){.gemm = call->gemm}
                                                  : &plan->counted);
}

void kernrank_plan_begin(const kernrank_plan *plan) {
    if (plan)
        enter_problem(plan, &plan->call);
}

void kernrank_plan_end(const kernrank_plan *plan) {
    if (plan && plan->results->tracer.leave)
        plan->results->tracer.leave();
}

static enum kernrank_status run(const kernrank_plan *plan, void *const *operands, void *stream,
                                bool is_counted) {
    if (!plan || !operands)
        return message_set(KERNRANK_BAD_INPUT, "kernrank_plan_run needs a plan and its operands");
    struct call call = plan->call;
    call.site.stream = stream;
    call.is_rehearsal = !is_counted;
    for (int i = 0; i < plan->operands.count; i++) {
        if (!operands[i])
            return message_set(KERNRANK_BAD_INPUT, "operand %s is NULL", plan->operands.at[i].name);
        call.data[plan->operands.slots[i]] = operands[i];
    }
    if (plan->is_gemm && !product_take_operands(&call))
        return message_set(
            KERNRANK_BAD_INPUT,
            "a matrix is not aligned to its elements, or a bias or scales to 16 bytes");
    struct saved_context saved;
    enum kernrank_status status;
    if (!plan->can_run) {
        call.verdict = plan->matches[0].verdict;
        status = message_set(KERNRANK_MISS, "%s", plan->matches[0].reason);
    } else if (!machine_enter(plan->device, &saved)) {
        call.verdict = VERDICT_NO_CONTEXT;
        status = message_set(KERNRANK_FAILED, "GPU %d can no longer be used", plan->device);
    } else {
        if (is_counted)
            enter_problem(plan, &call);
        status = serve(plan, &call);
        if (is_counted)
            kernrank_plan_end(plan);
        machine_leave(&saved);
    }
    if (is_counted)
        count(plan, &call);
    return status;
}

enum kernrank_status kernrank_plan_run(kernrank_plan *plan, void *const *operands, void *stream) {
    return run(plan, operands, stream, true);
}

enum kernrank_status kernrank_plan_rehearse(kernrank_plan *plan, void *const *operands,
                                            void *stream) {
    return run(plan, operands, stream, false);
}

/* Where there is no winner, the reason for that says more than the caller's. */
void kernrank_plan_pass(kernrank_plan *plan, enum kernrank_reason reason) {
    if (!plan)
        return;
    struct call call = plan->call;
    call.verdict = plan->matches[0].verdict;
    call.winner = plan->matches[0].winner;
    if (plan->can_run && call.verdict == VERDICT_SEEN)
        call.verdict = reason == KERNRANK_OWN_AS_FAST    ? VERDICT_OWN_AS_FAST
                       : reason == KERNRANK_HOST_BOUND   ? VERDICT_HOST_BOUND
                       : reason == KERNRANK_NOT_COMPARED ? VERDICT_NOT_COMPARED
                                                         : VERDICT_UNSUITED;
    count(plan, &call);
}

void kernrank_plan_set_own_time(kernrank_plan *plan, double time_us) {
    if (plan && time_us > 0 && time_us < (double)FLT_MAX)
        plan->own_us = (float)time_us;
}
