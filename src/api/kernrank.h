/* libkernrank runs the winners of kernrank's results in a program of your own; see libkernrank(3).
 *
 * Load results once, make a plan for each shape, and run the plan as often as needed:
 *
 *     kernrank_results *results;
 *     kernrank_plan *plan;
 *     if (kernrank_load((const char *[]){"app.results", NULL}, NULL, &results) ||
 *         kernrank_plan_new(results, "reduce func=argmax shape=8x128256 axes=1", 0, &plan) ||
 *         kernrank_plan_run(plan, (void *[]){logits, tokens}, stream))
 *         fprintf(stderr, "%s\n", kernrank_message());
 *
 * Any thread may call any function, also with the same results and plans at once. No function
 * prints, and none aborts unless the host's memory runs out. The library links neither CUDA nor
 * cuBLAS, and uses the copies that the process has. Structures that it hands out belong to it, and
 * a later release may add members at their ends. */
#ifndef KERNRANK_H
#define KERNRANK_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kernrank_results kernrank_results;
typedef struct kernrank_plan kernrank_plan;

enum kernrank_status {
    KERNRANK_OK = 0,
    /* No winner takes this call: compute it in your own way. What it reads is unchanged. */
    KERNRANK_MISS = 1,
    /* As a miss, but because the results are for another GPU or another version of cuBLAS. */
    KERNRANK_MISMATCH = 2,
    /* An argument, a problem or a results file is wrong. Nothing was enqueued. */
    KERNRANK_BAD_INPUT = 3,
    /* CUDA, cuBLAS or the system failed. The outputs of a call may be partly written. */
    KERNRANK_FAILED = 4
};

/* Why this thread's latest call that gave a status other than KERNRANK_OK did so, and what to do
 * about it. The text lasts until the thread's next such call. */
const char *kernrank_message(void);

/* Results */

enum kernrank_mode {
    KERNRANK_LOADED = 0,    /* from files, by kernrank_load */
    KERNRANK_RECORDING = 1, /* under `kernrank record` or `tune`: there are no winners yet */
    KERNRANK_APPLYING = 2   /* under `kernrank apply` */
};

/* Reads results files and compiles the kernels of their winners, in a child process that runs the
 * kernrank which was installed with this library. Nothing is compiled afterwards, and no GPU is
 * needed yet. `paths` ends in NULL. So does `flags`, unless it is NULL itself: it may hold the
 * words of --kernel, --assume, --gpu-bound and --no-graph-scratch, as for `kernrank apply`. */
enum kernrank_status kernrank_load(const char *const *paths, const char *const *flags,
                                   kernrank_results **results);
/* Joins the `kernrank record`, `tune` or `apply` that started this process, whose profile or report
 * then includes the calls of these results' plans. KERNRANK_MISS if none did. */
enum kernrank_status kernrank_attach(kernrank_results **results);
enum kernrank_mode kernrank_results_mode(const kernrank_results *results);
/* What loading had to say, such as which winners it left out: whole lines, or an empty string. */
const char *kernrank_results_notices(const kernrank_results *results);
/* The problems that have a winner, each as a whole line in the form of kernrank_plan_problem. A
 * range table gives its largest. */
const char *kernrank_results_problems(const kernrank_results *results);
/* Whether a profile, a report or a trace lists the calls of kernrank_plan_pass. If not, they can be
 * spared. */
int kernrank_results_want_passes(const kernrank_results *results);
/* Plans keep what they need, so they may be freed before or after. Kernels that have run stay
 * loaded, since graphs may hold them. NULL is allowed. */
void kernrank_results_free(kernrank_results *results);

/* Plans */

enum { KERNRANK_CURRENT_DEVICE = -1 }; /* that of the thread's context, or 0 if it has none */

/* Finds what serves a problem on the GPU of that number: its own ranking, or else a range table.
 * `problem` is one line of kernrank-profile(5), without sweeps. A plan is made even if there is no
 * winner or no GPU. Make it after the process has loaded its cuBLAS, if it ever does; otherwise the
 * plan of a GEMM loads the one of the results' major version. */
enum kernrank_status kernrank_plan_new(kernrank_results *results, const char *problem, int device,
                                       kernrank_plan **plan);
/* Calls in flight and captured graphs do not need their plan. NULL is allowed. */
void kernrank_plan_free(kernrank_plan *plan);
/* The problem with every field spelled out, so that equal problems have equal text. */
const char *kernrank_plan_problem(const kernrank_plan *plan);

enum { KERNRANK_MAX_RANK = 8 };

enum kernrank_role {
    KERNRANK_INPUT = 0,
    KERNRANK_OUTPUT = 1,
    KERNRANK_UPDATED = 2 /* an output whose old value is read too, as with a beta that is not 0 */
};

struct kernrank_operand {
    const char *name; /* as for --load and --dump: "a", "src", "indices", ... */
    const char *type; /* "f16", "bf16", "f32", "f64", "e4m3", "e5m2", "i8", "u8", "i32" or "i64" */
    int32_t role;     /* enum kernrank_role */
    int32_t element_bytes;
    int32_t is_complex; /* if so, the last axis is of size 2, and holds the two parts */
    int32_t alignment;  /* in bytes, that the address must have */
    /* In a blocked layout `block` is not 0. Axis `block_axis` then keeps runs of that many elements
     * innermost, and its stride leads from one run to the next. */
    int32_t block, block_axis;
    int32_t rank;  /* 0 for a single element; axes that are reduced are left out of a result */
    int64_t bytes; /* from the first element to the end of the last */
    int64_t shape[KERNRANK_MAX_RANK];
    int64_t strides[KERNRANK_MAX_RANK]; /* in elements */
};

/* The inputs come first and then the outputs, each in the alphabetical order of their names. The
 * second function gives NULL past the end. An operand lasts as long as its plan. */
int kernrank_plan_operand_count(const kernrank_plan *plan);
const struct kernrank_operand *kernrank_plan_operand(const kernrank_plan *plan, int number);

/* Times are microseconds for one call, as they were ranked or as a range table interpolates them.
 * One that is not known is NaN. */
struct kernrank_winner {
    const char *candidate; /* provider:config; NULL if there is no winner */
    const char *reason;    /* why there is none; else NULL */
    double time_us;        /* on the GPU */
    double host_us;        /* to enqueue it, with this library's own work */
    /* The same of cuBLAS's default for a GEMM, and else of kernrank's plain general kernel. */
    double default_us, default_host_us;
    int32_t steps;      /* kernel launches and calls of cuBLASLt */
    int32_t from_range; /* whether a range table gave it */
};

/* What kernrank_plan_run runs on a stream that is being `captured` into a graph, or on one that is
 * not. They differ where a GEMM's winner costs the host more than it saves. A GEMM has a winner
 * only if that beat cuBLAS's default; any other problem's is the fastest that was ranked, and it is
 * for the caller to compare that with a kernel of its own. It lasts as long as the plan. */
const struct kernrank_winner *kernrank_plan_winner(const kernrank_plan *plan, int captured);

/* Enqueues one call on `stream`, a cudaStream_t or CUstream of the plan's GPU, which may be under
 * capture. `operands` are device addresses, in the order of kernrank_plan_operand, and an output
 * may overlap no other operand. Scratch memory is the library's concern. If the thread's context is
 * not on the plan's GPU, that GPU's primary context is used for the call.
 *
 * Without a winner the status is KERNRANK_MISS, but for a GEMM of results that were loaded, which
 * cuBLASLt's heuristic then computes. With attached results every call is counted, so while
 * recording, this notes the problem and gives KERNRANK_MISS. */
enum kernrank_status kernrank_plan_run(kernrank_plan *plan, void *const *operands, void *stream);

/* For frameworks that have kernels of their own */

enum kernrank_reason {
    KERNRANK_NO_WINNER = 0,   /* kernrank_plan_winner gave none, as always while recording */
    KERNRANK_OWN_AS_FAST = 1, /* the caller's own kernel is as fast */
    KERNRANK_HOST_BOUND = 2,  /* the winner would cost the host more than it saves */
    KERNRANK_UNSUITED = 3,    /* these operands do not suit the winner, as by their alignment */
    KERNRANK_NOT_COMPARED = 4 /* the caller could not time the two, as within a capture */
};

/* Counts a call that the caller computes itself without offering it to kernrank_plan_run: for the
 * profile while recording, and with this reason for `apply --report`. It does nothing with results
 * that were loaded. */
void kernrank_plan_pass(kernrank_plan *plan, enum kernrank_reason reason);
/* What this thread launches between these two is one call of the problem, for `top` and for the
 * times that `record` writes. They go around the caller's own kernel, and do nothing untraced. */
void kernrank_plan_begin(const kernrank_plan *plan);
void kernrank_plan_end(const kernrank_plan *plan);
/* As kernrank_plan_run, but the call is not counted: for timing the winner against that kernel. */
enum kernrank_status kernrank_plan_rehearse(kernrank_plan *plan, void *const *operands,
                                            void *stream);
/* Gives the GPU time of the caller's own kernel for the problem, which `apply --report` then takes
 * for the default's. */
void kernrank_plan_set_own_time(kernrank_plan *plan, double time_us);

#ifdef __cplusplus
}
#endif

#endif
