/* The steps that one candidate goes through. Each leaves its outcome in the candidate's row. */
#ifndef KERNRANK_ENGINE_CANDIDATE_RUN_H
#define KERNRANK_ENGINE_CANDIDATE_RUN_H

#include "engine/problem_run.h"

struct candidate_run *candidate_prepare(struct problem_run *run, struct provider_search *search,
                                        const char *config);
/* Its first call, which is checked. That of a library's default is also timed, and the device keeps
 * the timing until it is collected. */
void candidate_try(struct problem_run *run, struct candidate_run *candidate);
/* One call on the present input, and the judging of it. On the main input it also
 * notices answers that change from call to call. */
void candidate_check(struct problem_run *run, struct candidate_run *candidate, int poison);
/* Judges what its last call left. `poison` is what operands_poison was given. */
void candidate_judge(struct problem_run *run, struct candidate_run *candidate, int poison);

enum call_checks {
    CALLS_PLAIN,    /* each finds the outputs as the one before left them */
    CALLS_POISONED, /* no earlier answer is left to find */
    CALLS_CHECKED,  /* the same, and the last one's answer is judged */
};
/* Makes `count` timed calls, whose timings the device keeps until they are collected. */
void candidate_time(struct problem_run *run, struct candidate_run *candidate, int count,
                    enum call_checks kind);
/* Makes the untimed calls that its hardware counters take. A failure is not held against it. */
bool candidate_count(struct problem_run *run, struct candidate_run *candidate, size_t launch_count,
                     struct counter_values *values, struct error *error);

/* Whether nothing has gone against it so far. */
/* How long a call may take, beyond its work. */
double candidate_deadline_s(const struct problem_run *run, bool is_baseline);

bool candidate_is_sound(const struct candidate_run *candidate);
bool candidate_is_default(const struct candidate_run *candidate); /* a library's */
bool candidate_is_users(const struct candidate_run *candidate);
double candidate_expected_us(const struct candidate_run *candidate);
/* As problem_run_finds_long. */
bool candidate_is_long(const struct problem_run *run, const struct candidate_run *candidate);
const char *candidate_config(const struct candidate_run *candidate);
void candidate_reject(struct candidate_run *candidate, enum status status, const char *reason);
/* Takes it out of the ranking. The row keeps its time, as unverified. */
void candidate_mistrust(struct candidate_run *candidate, const char *format, ...) PRINTF_LIKE(2, 3);
void candidate_report(struct problem_run *run, struct candidate_run *candidate, bool durable);
/* Saves its row if need be, and frees it. */
void candidate_retire(struct problem_run *run, struct candidate_run *candidate);

#endif
