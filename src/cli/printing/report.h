/* Rankings as text, in every format. */
#ifndef KERNRANK_CLI_PRINTING_REPORT_H
#define KERNRANK_CLI_PRINTING_REPORT_H

#include "cli/printing/listing.h"
#include "results/board.h"

struct report {
    enum format format;
    int64_t rows;           /* as in struct options */
    bool has_counters;      /* CSV then has their columns, after the usual ones */
    struct strings metrics; /* and those of the users' metrics last */

    size_t problems, skipped, unfinished, without_answer;
    size_t tables;
    size_t compared;          /* problems with a best row and a baseline; the sums are over these */
    size_t over_own_baseline; /* those of them whose baseline is not a library's */
    const char *own_baseline;
    double log_speedups;
    double best_us, baseline_us; /* weighted by count */
    json_t *overview;            /* a row for each problem, while they are few */
};

struct report report_new(const struct options *options);
/* Before the first ranking: gives CSV the columns for the counters that the board holds. */
void report_expect(struct report *report, const struct board *board);
/* Prints the ranking, after a header if it is the first. Fails if its rows cannot be read. */
bool report_print(struct report *report, const struct ranking *ranking, struct error *error);
/* In a format for people. */
void report_print_ranges(struct report *report, const struct range_table *table);
/* Frees the report. A complete one of several problems ends in a summary, if its format has one. */
void report_close(struct report *report, bool is_complete);

/* Whether some candidate was verified; in a time-only run, timed. */
bool ranking_has_answer(const struct ranking *ranking);
/* Whether nothing could be run because the device or its libraries lack the problem. */
bool ranking_is_unsupported(const struct ranking *ranking);

/* One for each family of formats. */
void report_print_table(const struct report *report, const struct ranking *ranking);
void report_print_data(const struct report *report, const struct ranking *ranking);
void report_print_cugemmprof(const struct report *report, const struct ranking *ranking);
/* The end of a table, if any of the rows that it has shown has counters. */
void report_print_counters(enum format format, const struct ranking *ranking,
                           const struct row_list *shown);
/* Adds the names of the users' metrics that the row has, unless they are listed. */
void report_add_metrics(const struct row *row, struct strings *names);

#endif
