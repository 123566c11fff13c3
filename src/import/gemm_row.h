/* A GEMM that is given as named values: a row of a table, or the flags of a benchmark. */
#ifndef KERNRANK_IMPORT_GEMM_ROW_H
#define KERNRANK_IMPORT_GEMM_ROW_H

#include "import/headings.h"
#include "import/reader.h"

/* What a column may describe apart. The last is the accumulator. */
enum row_operand { OPERAND_A, OPERAND_B, OPERAND_C, OPERAND_D, OPERAND_SUM, ROW_OPERANDS };

struct gemm_row {
    enum table_source source;
    char separator; /* of the table, which tells how its numbers may be written */
    struct spec spec;
    struct draft labels;
    struct strbuf group, name;
    struct error left_out; /* why, if its text is not empty */

    /* What becomes fields only once the whole row is known. */
    struct element_type types[ROW_OPERANDS];
    bool has_type[ROW_OPERANDS];
    const char *orders[2]; /* of A and B: "row", "col" or NULL */
    enum scale_extent scale_modes[2];
    struct label ldd, stride_d;
    int epilogue;
    enum shortcut shortcut; /* that the kernel takes with f32 */
    bool is_scaled;
    bool ignores_batch; /* as rocBLAS's functions without "batched" in their name do */
};

struct gemm_row gemm_row_new(enum table_source source, char separator);
void gemm_row_free(struct gemm_row *row);
/* `key` is what heading_key makes of the heading. Fails on a mistake. A value that is beyond our
 * grammar makes the row one to leave out. */
bool gemm_row_set(struct gemm_row *row, const char *key, const char *heading, const char *cell,
                  struct error *error);
/* Sets a field's text, which may sweep; NULL unsets it. */
void gemm_row_put(struct gemm_row *row, const char *key, const char *value);
/* The same, unless the row has one. */
void gemm_row_default(struct gemm_row *row, const char *key, const char *value);
/* Takes the row's problems or leaves it out. */
bool gemm_row_take(struct reading *reading, struct gemm_row *row, struct error *error);

#endif
