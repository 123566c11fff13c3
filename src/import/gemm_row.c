/* Reads a row's values one by one. gemm_row_take.c settles what depends on several. */
#include "import/gemm_row.h"

#include <strings.h>

#include "import/cells.h"

struct gemm_row gemm_row_new(enum table_source source, char separator) {
    return (struct gemm_row){source, separator, {&gemm_operation}, .labels.problem.count = 1};
}

void gemm_row_free(struct gemm_row *row) {
    spec_free(&row->spec);
    strbuf_free(&row->group);
    strbuf_free(&row->name);
}

void gemm_row_put(struct gemm_row *row, const char *key, const char *value) {
    struct error ignored;
    spec_set(&row->spec, key, value, &ignored);
}

void gemm_row_default(struct gemm_row *row, const char *key, const char *value) {
    if (!spec_get(&row->spec, key))
        gemm_row_put(row, key, value);
}

/* Takes off what other programs put around a plain choice: torch.float16, CUBLAS_OP_T, 1.0. */
static struct label plain_choice(const struct gemm_row *row, const char *cell) {
    struct label plain;
    struct error ignored;
    if (cells_whole_number(cell, row->separator, &plain, &ignored))
        return plain;
    word_skip(&cell, "torch.");
    word_skip(&cell, "CUBLAS_");
    word_skip(&cell, "OP_");
    TEXT_COPY(plain.text, strcasecmp(cell, "y") == 0 ? "yes" : cell);
    return plain;
}

static bool is_off(const struct gemm_row *row, const char *cell) {
    double number;
    return text_list_has("0 no false n f none off non-supported", plain_choice(row, cell).text) ||
           (text_to_real(cell, &number) && number == 0);
}

static bool read_number(const struct gemm_row *row, const char *key, const char *cell,
                        struct label *number, struct error *error) {
    return cells_whole_number(cell, row->separator, number, error) ||
           error_prefix(error, "%s", key);
}

static bool read_field(struct gemm_row *row, const char *key, const char *cell,
                       struct error *error) {
    const struct field *field = field_find(gemm_operation.fields, key, error);
    struct label value;
    if (!field)
        return false;
    if (field->kind == FIELD_INTEGER && strcasecmp(cell, "auto") != 0) {
        if (!read_number(row, key, cell, &value, error))
            return false;
    } else if (field->kind == FIELD_REAL) {
        TEXT_COPY(value.text, cell);
        if (strchr(value.text, ','))
            *strchr(value.text, ',') = '.';
    } else {
        value = plain_choice(row, cell);
    }
    if (strcmp(key, "count") == 0 && strcmp(value.text, "0") == 0) {
        error_set(&row->left_out, "a count of 0");
        return true;
    }
    if (strcmp(key, "count") == 0)
        return field_parse(field, value.text, &row->labels.problem, error);
    if (strcmp(key, "accumulate") == 0 && is_off(row, cell)) /* to some, that means beta */
        return true;
    /* An epilogue that we lack is no mistake in the table. */
    if (text_list_has("epilogue accumulate", key))
        value_check(&gemm_operation, key, value.text, &row->left_out);
    return spec_set(&row->spec, key, value.text, error);
}

/* "row", "col" or NULL. As in BLAS, a matrix that is not transposed lies by columns. */
static const char *order_named(const char *name) {
    struct label simple = cells_simplify(name);
    return text_list_has("row rowmajor r t", simple.text)                    ? "row"
           : text_list_has("col column colmajor columnmajor n", simple.text) ? "col"
                                                                             : NULL;
}

/* C, D and the accumulator all give the order of the result. */
static bool set_order(struct gemm_row *row, int operand, const char *order) {
    if (order && operand <= OPERAND_B)
        row->orders[operand] = order;
    else if (order)
        gemm_row_put(row, "order", order);
    return order != NULL;
}

static bool read_order(struct gemm_row *row, int operand, const char *cell) {
    return set_order(row, operand, order_named(cell));
}

/* CuTe names the axis along which a matrix's elements are adjacent. */
static bool read_major(struct gemm_row *row, int operand, const char *cell) {
    static const char *const rows[] = {"m", "k", "m"}, *const columns[] = {"k", "n", "n"};
    return set_order(row, operand,
                     text_list_has(columns[operand], cell) ? "row"
                     : text_list_has(rows[operand], cell)  ? "col"
                                                           : NULL);
}

static bool read_transposes(struct gemm_row *row, const char *cell) {
    struct error ignored;
    return strlen(cell) == 2 && strspn(cell, "ntcNTC") == 2 &&
           spec_set(&row->spec, "ta", (char[]){cell[0], '\0'}, &ignored) &&
           spec_set(&row->spec, "tb", cell + 1, &ignored);
}

/* Transposes such as TN, an order for each matrix such as RCR or TNT, or one order for all. */
static bool read_layout(struct gemm_row *row, const char *cell) {
    int letters = (int)strspn(cell, strlen(cell) == 3 ? "rcntRCNT" : "rcRC");
    if (cell[letters] || letters < 2 || letters > 3)
        return read_transposes(row, cell) || read_order(row, OPERAND_C, cell);
    for (int i = 0; i < letters; i++)
        set_order(row, i, strchr("rRtT", cell[i]) ? "row" : "col");
    return true;
}

/* CUTLASS adds the layout, as in f16:column, and has no C if its type is void. */
static bool read_type(struct gemm_row *row, int operand, const char *cell) {
    const char *layout = row->source == SOURCE_CUTLASS ? strchrnul(cell, ':') : strchr(cell, '\0');
    SCOPED_PTR char *name = xstrndup(cell, (size_t)(layout - cell));
    struct error ignored;
    if (*layout && strcmp(layout, ":*") != 0 && !read_order(row, operand, layout + 1))
        return false;
    if (text_list_has("void *", name))
        return true;
    return row->has_type[operand] = element_type_parse(name, &row->types[operand], &ignored);
}

/* One of our combinations, or else the type of both operands. */
static bool read_types(struct gemm_row *row, const char *cell) {
    struct label name = plain_choice(row, cell);
    struct element_type type;
    struct error why;
    if (!value_check(&gemm_operation, "types", name.text, &why)) {
        int id = element_type_parse(cell, &type, &row->left_out)
                     ? gemm_types_find(gemm_usual_types(type, type))
                     : -1;
        if (id < 0)
            row->left_out = why;
        TEXT_COPY(name.text, choice_name(gemm_types_choices, id));
    }
    return spec_set(&row->spec, "types", name.text, &why);
}

static bool read_activation(struct gemm_row *row, const char *cell) {
    static const struct choice activations[] = {
        {"identity", ACTIVATION_NONE}, {"relu", ACTIVATION_RELU}, {"gelu", ACTIVATION_GELU}, {0}};
    int activation = ACTIVATION_NONE;
    bool known = is_off(row, cell) || word_find(activations, cell, &activation);
    row->epilogue |= activation;
    return known;
}

static bool read_scaling(struct gemm_row *row, const char *cell) {
    struct label simple = cells_simplify(cell);
    const char *name = simple.text;
    struct error ignored;
    word_skip(&name, "per");
    for (const struct choice *scaling = gemm_scalings; scaling->name; scaling++)
        if (word_skip(&name, scaling->name))
            return (!*name || strcmp(name, "wise") == 0) &&
                   spec_set(&row->spec, "scaling", scaling->name, &ignored);
    return is_off(row, cell);
}

/* hipBLASLt's modes: none, a scalar, a vector. Its first versions had a switch. */
static bool read_scale_mode(struct gemm_row *row, int operand, const char *cell) {
    struct label mode = plain_choice(row, cell);
    row->scale_modes[operand] =
        text_list_has("2 v vector", mode.text) ? SCALE_OF_ROW : SCALE_OF_TENSOR;
    row->is_scaled |= !is_off(row, cell);
    return is_off(row, cell) || text_list_has("1 true s scalar 2 v vector", mode.text);
}

static bool read_function(struct gemm_row *row, const char *cell) {
    word_skip(&cell, "rocblas_");
    row->ignores_batch |= row->source == SOURCE_ROCBLAS && !strcasestr(cell, "batched");
    return text_list_has("gemm gemm_ex gemm_batched gemm_batched_ex gemm_strided_batched "
                         "gemm_strided_batched_ex matmul universal batched",
                         cell);
}

/* CUTLASS's class of instructions, which a kernel's name holds too. */
static bool read_op_class(struct gemm_row *row, const char *cell) {
    if (!row->shortcut && strcasestr(cell, "tensorop"))
        row->shortcut = SHORTCUT_TF32;
    return true;
}

static bool read_kernel_name(struct gemm_row *row, const char *cell) {
    static const char *const others[] = {
        "spgemm", "sptensorop", "bstensorop", "sparse", "blockwise", "groupwise",
        "planar", "grouped",    "fprop",      "dgrad",  "wgrad",     "syr",
        "herk",   "her2k",      "symm",       "hemm",   "trmm"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcasestr(cell, others[i]))
            return false;
    if (strcasestr(cell, "f16gemm"))
        row->shortcut = strcasestr(cell, "bf16gemm") ? SHORTCUT_BF16 : SHORTCUT_F16;
    return read_op_class(row, cell);
}

static bool read_math_mode(struct gemm_row *row, const char *cell) {
    row->shortcut = is_off(row, cell) ? SHORTCUT_NONE : SHORTCUT_TF32;
    return is_off(row, cell) || strcmp(cell, "1") == 0;
}

static bool read_unsupported(struct gemm_row *row, const char *cell) {
    return is_off(row, cell);
}

static bool read_groups(struct gemm_row *row, const char *cell) {
    return is_off(row, cell) || strcmp(plain_choice(row, cell).text, "1") == 0;
}

/* Each has one of the two functions, which says whether our grammar has the value. */
static const struct choice_reader {
    const char *key;
    bool (*read)(struct gemm_row *row, const char *cell);
    bool (*read_for_operand)(struct gemm_row *row, int operand, const char *cell);
    int operand;
} choice_readers[] = {
    {"types", read_types},
    {"a_type", NULL, read_type, OPERAND_A},
    {"b_type", NULL, read_type, OPERAND_B},
    {"c_type", NULL, read_type, OPERAND_C},
    {"d_type", NULL, read_type, OPERAND_D},
    {"compute_type", NULL, read_type, OPERAND_SUM},
    {"layout", read_layout},
    {"a_layout", NULL, read_order, OPERAND_A},
    {"b_layout", NULL, read_order, OPERAND_B},
    {"order", NULL, read_order, OPERAND_C},
    {"a_major", NULL, read_major, OPERAND_A},
    {"b_major", NULL, read_major, OPERAND_B},
    {"c_major", NULL, read_major, OPERAND_C},
    {"activation", read_activation},
    {"scaling", read_scaling},
    {"a_scale_mode", NULL, read_scale_mode, OPERAND_A},
    {"b_scale_mode", NULL, read_scale_mode, OPERAND_B},
    {"function", read_function},
    {"op_class", read_op_class},
    {"kernel", read_kernel_name},
    {"math_mode", read_math_mode},
    {"unsupported", read_unsupported},
    {"groups", read_groups},
};

static void read_choice(struct gemm_row *row, const struct choice_reader *reader,
                        const char *heading, const char *cell) {
    bool is_known = reader->read ? reader->read(row, cell)
                                 : reader->read_for_operand(row, reader->operand, cell);
    if (!is_known && !*row->left_out.text)
        error_set(&row->left_out, "%.40s=%.60s", heading, cell);
}

static bool read_switch(struct gemm_row *row, const char *key, const char *cell,
                        struct error *error) {
    if (is_off(row, cell))
        return true;
    if (!text_list_has("1 yes true t", plain_choice(row, cell).text))
        return error_set(error, "%s: \"%.60s\" is neither yes nor no", key, cell);
    row->epilogue |= strcmp(key, "bias") == 0 ? EPILOGUE_BIAS : 0;
    row->is_scaled |= strcmp(key, "scaled") == 0;
    return strcmp(key, "fast_accum") != 0 || spec_set(&row->spec, "accumulate", "fast", error);
}

bool gemm_row_set(struct gemm_row *row, const char *key, const char *heading, const char *cell,
                  struct error *error) {
    if (!*cell || text_list_has("- NA N/A #N/A null NaN", cell)) {
        if (!text_list_has("name group form types unsupported", key))
            draft_assume(&row->labels, "the field's default, where a cell is empty");
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(choice_readers); i++) {
        if (strcmp(key, choice_readers[i].key) == 0) {
            read_choice(row, &choice_readers[i], heading, cell);
            return true;
        }
    }
    if (text_list_has("bias scaled fast_accum", key))
        return read_switch(row, key, cell, error);
    if (text_list_has("ldd stride_d", key))
        return read_number(row, key, cell, strcmp(key, "ldd") == 0 ? &row->ldd : &row->stride_d,
                           error);
    if (strcmp(key, "transposes") == 0)
        return read_transposes(row, cell) ||
               error_set(error, "transposes: \"%.60s\" is not a pair such as TN", cell);
    if (text_list_has("name group", key)) {
        struct strbuf *name = strcmp(key, "name") == 0 ? &row->name : &row->group;
        strbuf_printf(name, "%s%s", name->length ? "/" : "", cell);
    } else if (strcmp(key, "form") == 0) {
        if (strcasecmp(cell, "fused") == 0)
            error_set(&row->left_out, "a fused layer, which would count its separate parts twice");
    } else {
        return read_field(row, key, cell, error);
    }
    return true;
}
