/* Records as lines of JSON; kernrank-results(5) describes the format. */
#ifndef KERNRANK_RESULTS_RECORD_JSON_H
#define KERNRANK_RESULTS_RECORD_JSON_H

#include "results/record.h"

/* Appends one line, with its newline. */
void record_format(const struct record *record, struct strbuf *out);
/* Keys that it does not know are passed over, and those that are missing stay unknown. */
bool record_parse(const char *line, size_t length, struct record *record, struct error *error);

/* The keys of a problem record. */
json_t *problem_to_json(const struct problem *problem);
bool problem_from_json(const json_t *object, struct problem *problem, struct error *error);
/* Reads the keys of a row record. After a failure too, the row is to be freed. */
bool row_from_json(const json_t *object, struct row *row, struct error *error);

#endif
