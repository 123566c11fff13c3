/* The state of one problem's run, shared by the search (search.h), the races (race.h) and the
 * steps that a single candidate goes through (candidate_run.h). */
#ifndef KERNRANK_ENGINE_PROBLEM_RUN_H
#define KERNRANK_ENGINE_PROBLEM_RUN_H

#include "base/random.h"
#include "device/provider.h"
#include "device/sensors.h"
#include "engine/checked_operands.h"
#include "engine/message.h"

/* A crashed row is named with the first of these if it happened in a side measurement, on some
 * other problem, and with the second before a provider's name if that crashed outside any
 * candidate. */
#define PROBE_PREFIX "advice:"
#define SEARCH_PREFIX "search:"

#define LONG_CALL_US 1000 /* from here on, what ran before a call no longer shows in its time */
#define MOST_OVERRUN 0.08 /* of the budget, for what follows the last race */

struct candidate_run {
    struct provider_search *search;
    struct candidate prepared;
    struct loaded_recipe *loaded; /* NULL if its recipe is empty */
    bool is_prepared;
    bool is_required; /* a baseline, or asked for by name: it stays for the last race */
    bool is_seed;     /* it did well at a neighbouring size */
    bool unsaved;     /* its row has changed since the journal last got it */
    bool examined;    /* on the designed inputs */
    bool mistrusted;  /* its answers are right, but its time cannot be true */
    struct row row;
    struct samples times, busy_times;
    double rough_us;    /* by the host's clock, from its first call */
    double searched_us; /* its time before the last race */
    uint64_t digest;    /* of its last answer to the main input */
    bool has_digest;
};
struct candidate_runs VEC_OF(struct candidate_run *);

/* One provider's part in the run. */
struct provider_search {
    const struct provider *provider;
    void *state;
    struct strmap seen;         /* configurations */
    struct candidate_runs kept; /* its fastest, still prepared, best first */
    int round, crashes;
    int64_t tried;
    double spent_s;
    bool has_more;
};
struct provider_searches VEC_OF(struct provider_search *);

/* An open device, with what else lasts from task to task. */
struct device_session {
    struct reporter reporter;
    struct device *device;
    struct sensors *sensors;
    double compiling_s;  /* what a search's first batch of kernels is expected to take, or 0 */
    double closing_s;    /* what the latest ranking took after its last race */
    struct strmap peaks; /* a peak problem's text -> its rate in MFLOP/s; 0 if it has none */
    struct strmap clear_winners; /* the providers that have beaten all others by a wide margin */

    /* Of the latest job. */
    struct job job;
    struct providers providers;
    struct conditions conditions;
    bool announced; /* whether those have been recorded */
};

struct problem_run {
    struct device_session *session;
    const struct job *job;
    const struct task *task;
    const struct settings *settings;
    struct device *device;
    struct reporter *reporter;
    struct checked_operands operands;
    struct provider_searches searches;
    struct random random;
    struct summary summary;
    double start_s, budget_s;
    double excused_s;          /* of long compilations, by which `start_s` has moved */
    double raced_s;            /* when the last race ended; 0 before */
    double timing_overhead_us; /* what a timed call costs beyond the call itself */
    int64_t tried;
    bool silent;       /* a side measurement, which emits no records */
    bool checks;       /* whether answers are verified */
    bool has_users;    /* a user's kernel takes part */
    bool probes_crash; /* a side measurement has, so none is made */
    bool is_counting;  /* hardware counters are being collected */
    bool debug_dumped;
};

/* Starts its clock. Close its searches and operands, and then free its summary. */
struct problem_run problem_run_new(struct device_session *session, const struct task *task);
void problem_run_emit_row(struct problem_run *run, const struct row *row, bool durable);
/* Names what is to blame if the process dies, until the next such call. */
void problem_run_suspect(const struct problem_run *run, const struct row *row, bool is_running,
                         double limit_s);
/* The same for a provider that is listing its candidates. */
void problem_run_suspect_provider(const struct problem_run *run, const struct provider *provider);
void problem_run_clear_suspect(const struct problem_run *run);
void problem_run_progress(struct problem_run *run, enum phase phase);
/* The same for the wait for a provider's kernels. */
void problem_run_compiling(struct problem_run *run, const struct provider *provider);
/* Gives back time that is not to count against the budget, of the problem or of its span. */
void problem_run_excuse(struct problem_run *run, double seconds);
/* Waits for the device, and ends the process if it has faulted. */
bool problem_run_finish(struct problem_run *run, struct error *error);
bool problem_run_abandoned(const struct problem_run *run);
/* Whether the usual few dozen calls of a finalist would take most of the budget, at this time for
 * each. The number of samples and the baselines' later checks then give way. */
bool problem_run_finds_long(const struct problem_run *run, double call_us);
/* Whether no program could call the library as its baselines do, so that a ranking of them alone
 * would leave nothing to apply or export. */
bool problem_run_needs_kernel(const struct problem_run *run);
/* Whether it is past that time, or the run has been told to end. */
bool problem_run_is_over(const struct problem_run *run, double until_s);
double problem_run_elapsed_s(const struct problem_run *run);

#endif
