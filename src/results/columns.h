/* The columns of a ranking, declared once for the workstation and the printed tables. */
#ifndef KERNRANK_RESULTS_COLUMNS_H
#define KERNRANK_RESULTS_COLUMNS_H

#include "results/board.h"

#define TIE_MARK "="    /* after a rank */
#define SEARCH_MARK "~" /* before a time that is not from the last race */

enum column_id {
    COLUMN_RANK,
    COLUMN_CANDIDATE,
    COLUMN_TIME,
    COLUMN_SPREAD,
    COLUMN_SAMPLES,
    COLUMN_RATE,
    COLUMN_CEILING,
    COLUMN_SPEEDUP,
    COLUMN_ERROR,
    COLUMN_WORKSPACE,
    COLUMN_TRAITS,
    COLUMN_STATUS,
    COLUMN_COUNT
};

struct column {
    const char *key, *heading, *help;
    bool right_aligned;
    bool larger_is_better;
};

extern const struct column columns[COLUMN_COUNT];

/* What speed-ups are measured against. Without a library that is kernrank's own plain code, which
 * no program runs, so a speed-up over it is not a gain. */
struct baseline_words {
    const char *name;  /* "the default", "kernrank's plain kernel" */
    const char *brief; /* for a legend: "default", "plain kernel" */
    bool is_ours;
};
struct baseline_words baseline_for(const struct problem *problem, bool on_cpu);
struct baseline_words baseline_of(const struct ranking *ranking);
struct baseline_words baseline_of_table(const struct range_table *table);

/* The heading over this ranking, which may be NULL: that of the rate is its unit. */
const char *column_heading(enum column_id id, const struct ranking *ranking);
/* The number behind a cell; NAN if it is unknown, and for the candidate. */
double column_value(enum column_id id, const struct ranking *ranking, const struct row *row);
/* In TFLOP/s, or GB/s for an operation that counts no FLOPs. */
double column_rate(const struct problem *problem, double time_us);
/* Appends the cell as printable text, "-" if it is unknown. */
void column_format(enum column_id id, const struct ranking *ranking, const struct row *row,
                   struct strbuf *out);

/* A time in the unit that suits it, as "12.34 us"; "-" if it is unknown. */
struct label time_label(double microseconds);
/* A wait, roughly: "42 s", "7 min", "2.5 h". */
struct label duration_label(double seconds);
/* A row's error, as "3.2e-03" or "0"; "-" if it is unknown. */
struct label error_label(double error);
/* Whether the ranking has had its last race, and the row's time is not from it. */
bool row_time_is_from_search(const struct ranking *ranking, const struct row *row);
/* The shell command that runs the row again, to be freed. That of a user's kernel also needs its
 * --kernel FILE, which it leaves out. */
char *row_command(const struct ranking *ranking, const struct row *row) NEVER_NULL;

#endif
