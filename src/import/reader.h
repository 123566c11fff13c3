/* The interface between an import and the readers of each format.
 *
 * A line that a person wrote wrongly fails the import. Anything that is well formed but beyond our
 * grammar, and anything damaged in a program's log, is left out with its reason. */
#ifndef KERNRANK_IMPORT_READER_H
#define KERNRANK_IMPORT_READER_H

#include "import/gemm_terms.h"
#include "import/import.h"
#include "import/scan.h"
#include "import/tally.h"
#include "problem/spec.h"

/* What was left out or assumed for one reason, or a note. */
struct remark {
    const char *verb; /* that goes before the count; NULL for a note */
    char *text, *first_place;
    int64_t count;
};

/* An import in progress. */
struct reading {
    const struct import_options *options;
    const struct importer *importer; /* of this file */
    const char *file;
    size_t line;
    struct problem blank_gemm; /* see tally_blank */
    struct tally tally;
    struct VEC_OF(struct remark) remarks;
    struct strmap remark_index; /* by text */
    int64_t taken, left_out;
    bool has_unpaired_cublas, has_unpaired_cublaslt;
    bool used_types, used_tokens, used_convention, used_tensor_parallel;
};

struct reader {
    /* Whether the line shows that the file is of this format. */
    bool (*recognises)(const char *line);
    size_t state_bytes; /* a file's state starts as zeros */
    /* May change the line. The caller adds the place to an error. */
    bool (*read)(struct reading *reading, void *state, char *line, struct error *error);
    /* Optional: after the last line. */
    bool (*finish)(struct reading *reading, void *state, struct error *error);
    /* Optional: frees what the state points to. */
    void (*release)(void *state);
    bool is_log;  /* its lines may follow any other text, so it overrules the other formats */
    bool is_json; /* only for a file that starts as JSON; a long line comes in pieces */
};

extern const struct reader cublaslt_log_reader, cublas_log_reader, tunableop_reader,
    benchdnn_reader, commands_reader, table_reader, listing_reader, inductor_log_reader,
    torch_trace_reader, model_config_reader;

enum { MAX_ASSUMPTIONS = 8 };

/* A problem on its way in, with what had to be assumed about it. */
struct draft {
    struct problem problem;
    const char *assumed[MAX_ASSUMPTIONS];
    size_t assumption_count;
    bool is_result; /* one of perhaps many timings of the problem, whose counts do not add up */
};

void draft_assume(struct draft *draft, const char *literal);
/* Sets a field from its text, or says that the operation lacks that value. */
bool draft_set(struct draft *draft, const char *key, const char *value, struct error *error);
/* Names it, with any text made printable and cut to fit. */
void draft_name(struct draft *draft, const char *name);

/* Counts the draft in; fails, changing nothing, if it is not a valid problem. */
bool reading_take(struct reading *reading, struct draft *draft, struct error *error);
/* The same for each problem of a spec. `labels` gives the name, the count and the assumptions. */
bool reading_take_spec(struct reading *reading, const struct spec *spec, const struct draft *labels,
                       struct error *error);
void reading_assume(struct reading *reading, const struct draft *draft, int64_t count);
void reading_leave_out(struct reading *reading, int64_t count, const char *reason);
void reading_note(struct reading *reading, const char *text);
/* The text of --tokens or its default, which the draft then assumes. */
const char *reading_tokens(struct reading *reading, struct draft *draft);
/* The same for --types, where the file has none. */
const char *reading_types(struct reading *reading, struct draft *draft);

#endif
