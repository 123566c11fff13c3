/* Records as lines of JSON; kernrank-results(5) describes the format. */
#ifndef KERNRANK_RESULTS_RECORD_JSON_H
#define KERNRANK_RESULTS_RECORD_JSON_H

#include "results/record.h"

/* Appends one line, with its newline. */
void record_format(const struct record *record, struct strbuf *out);
/* Keys that it does not know are passed over, and those that are missing stay unknown. */
bool record_parse(const char *line, size_t length, struct record *record, struct error *error);

/* As much of a line as places a row in its ranking. */
struct glance {
    enum record_kind kind;
    const char *candidate; /* within the line or record, and not terminated */
    size_t candidate_length;
    int status;
    bool baseline, finalist;
    double time_us;
};

/* Reads the start of a launch or row as record_format writes it, and does not check the rest. False
 * for any other line. */
bool record_glance(const char *line, size_t length, struct glance *glance);
struct glance glance_of(const struct record *record);

#endif
