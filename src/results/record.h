/* What the worker reports. The same records are the lines of a results file (record_json.h), and
 * board.h folds them into rankings. A number that is not known is NAN; absent text is NULL. */
#ifndef KERNRANK_RESULTS_RECORD_H
#define KERNRANK_RESULTS_RECORD_H

#include "problem/facts.h"
#include "problem/problem.h"
#include "problem/settings.h"
#include "results/members.h"
#include "results/statistics.h"
#include "trace/counters.h"

enum status {
    STATUS_OK,
    STATUS_UNVERIFIED,
    STATUS_WRONG,
    STATUS_CRASHED,
    STATUS_FAILED,
    STATUS_UNSUPPORTED
};
extern const struct choice status_choices[];

/* Where and how the problems that follow were run. */
struct conditions {
    struct device_info device;
    struct settings settings;
    char program[24];      /* kernrank's version */
    char date[24];         /* UTC, as 2026-01-31T12:00:00Z */
    char environment[512]; /* NAME=VALUE of the variables that change what the libraries do */
    int64_t date_ns;       /* past the second of `date` */
};

/* Whether times may be set side by side: the same device, timer, cache mode and cuBLAS. */
bool conditions_match(const struct conditions *a, const struct conditions *b);
/* Those four in words; to be freed. */
char *conditions_text(const struct conditions *conditions) NEVER_NULL;

/* Everything known about one candidate. A later row for a candidate replaces the earlier. */
struct row {
    char *candidate;     /* provider:config */
    char *description;   /* the configuration in words */
    char *reason;        /* why the status is not ok */
    char *folded;        /* other configurations that launch the same kernels, comma-separated */
    char *lt_algo;       /* its cuBLASLt kernel, as library_algo_text gives it */
    char *kernel_path;   /* the user's kernel file that it was measured with */
    char *kernel_digest; /* of that file's text and its headers' */
    int status;          /* enum status */
    bool epilogue_apart; /* the library lacks the epilogue, and a second kernel applies it */
    bool baseline;       /* a library's default, or the plain general kernel */
    bool finalist;       /* its times come from the fresh last race, not from the search */
    unsigned traits;     /* enum trait */
    unsigned method;     /* enum method */
    double time_us;      /* median, first start to last end */
    double busy_us;      /* median sum of the kernels */
    double spread_us;    /* interquartile range of time_us */
    double error;        /* largest difference from the reference over its largest magnitude */
    double compile_ms, first_call_ms, host_us;
    int64_t sample_count, workspace_bytes;
    struct samples samples; /* in microseconds; up to a few hundred, of finalists */
    struct launches launches;
    struct counter_values counters; /* hardware counters; empty unless they were asked for */
    char *counters_missing;         /* why it has only those that need no profiler */
    char occupancy_limit[16];       /* as in struct occupancy */
    int64_t losers_ahead;           /* how many of its ranking's packed losers sort before it */

    /* Set by the board, never saved. */
    int64_t rank;   /* from 1; 0 unless the row is ok and timed */
    bool tied;      /* with the winner; the winner has it too if any other row does */
    double speedup; /* over the fastest baseline; for timed rows that are ok or unverified */
};
struct row_list VEC_OF(struct row *);

/* Most rows of a finished ranking, compressed (losers.h). All zeros is none. */
struct losers {
    int64_t count;
    int status;           /* enum status, the same for all */
    int64_t table_bytes;  /* when uncompressed */
    unsigned char *bytes; /* a zlib stream of `size` bytes */
    size_t size;
    char *place; /* the file and line that they were read from */
};

enum outcome {
    OUTCOME_OPEN,     /* still running, or interrupted */
    OUTCOME_FINISHED, /* the last race was run */
    OUTCOME_SKIPPED,  /* nothing could be run; see the reason */
};

struct advice {
    char change[96]; /* "m=50264" */
    char *problem;   /* the canonical text of the changed problem */
    double time_us;  /* of its baseline */
    double speedup;  /* of that over this problem's baseline */
};
struct advice_list VEC_OF(struct advice);

struct coverage {
    char provider[64];
    int64_t tried;
    double space; /* configurations that it could try */
    bool exact;   /* else `space` is an estimate */
};
struct coverage_list VEC_OF(struct coverage);

/* How a problem's run ended, and what was measured beside the candidates. */
struct summary {
    int outcome; /* enum outcome */
    char *reason;
    char field[24];     /* the field or flag that the reason is about, if there is one */
    bool bad_input;     /* skipped through the user's input: too large, a bad --load file, ... */
    bool builtin_wrong; /* one of kernrank's own kernels gave a wrong answer */
    double wall_s;
    double check_s;    /* the part of that spent on designed inputs */
    double floor_us;   /* of a plain kernel that only moves the problem's bytes */
    double peak_flops; /* per second, of the baseline on a large problem of the same types */
    double sm_mhz, memory_mhz, other_processes;
    char throttle[96];
    char raced_again[64]; /* what disturbed the last race, if it was run a second time */
    struct advice_list advice;
    struct coverage_list coverage;
};

enum record_kind {
    RECORD_CONDITIONS,
    RECORD_PROBLEM, /* begins a ranking; the records that follow belong to it */
    RECORD_LAUNCH,  /* names a candidate that is about to run for the first time */
    RECORD_ROW,
    RECORD_LOSERS,  /* only in files; the journal makes it from rows */
    RECORD_SUMMARY, /* ends the ranking */
    RECORD_RANGES,  /* stands between rankings */
};

struct record {
    enum record_kind kind;
    union {
        struct conditions *conditions;
        struct problem *problem;
        char *candidate;
        struct row row;
        struct losers losers;
        struct summary summary;
        struct range_table *table;
    };
};
struct records VEC_OF(struct record);

/* What is saved of a row and of a summary, which includes all that they own. */
extern const struct member row_members[], summary_members[];

/* A row or summary with nothing known. */
struct row row_new(const char *candidate);
struct summary summary_new(void);
struct row row_copy(const struct row *row);
struct losers losers_copy(const struct losers *losers);
struct summary summary_copy(const struct summary *summary);
void row_free(struct row *row);
/* For a list that owns its rows. */
void row_list_free(struct row_list *rows);
void losers_free(struct losers *losers);
void summary_free(struct summary *summary);
void record_free(struct record *record);
void records_free(struct records *records);

static inline bool row_is_timed(const struct row *row) {
    return row->status <= STATUS_UNVERIFIED && row->time_us > 0;
}

static inline bool row_is_rankable(const struct row *row) {
    return row->status == STATUS_OK && row_is_timed(row);
}

/* Whether it is one call of cuBLASLt and no more, which takes any sizes and scalars. */
static inline bool row_is_direct(const struct row *row) {
    return row->method & METHOD_ONE_ALGORITHM && !row->epilogue_apart;
}

static inline bool row_is_alarming(const struct row *row) {
    return row->status == STATUS_WRONG || row->status == STATUS_CRASHED;
}

static inline struct estimate row_estimate(const struct row *row) {
    return (struct estimate){row->time_us, row->spread_us, row->sample_count};
}

/* Whether the two times are too close to tell apart, given their spreads. */
bool rows_tie(const struct row *a, const struct row *b);

#endif
