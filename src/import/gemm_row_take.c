/* Settles the fields of a row that depend on several of its values, and takes its problems. */
#include "import/gemm_row.h"

static double number_of(const struct gemm_row *row, const char *key, double fallback) {
    const char *text = spec_get(&row->spec, key);
    double number;
    return text && text_to_real(text, &number) ? number : fallback;
}

static bool is_rocm(const struct gemm_row *row) {
    return row->source == SOURCE_HIPBLASLT || row->source == SOURCE_ROCBLAS;
}

static void settle_order(struct reading *reading, struct gemm_row *row) {
    if (!spec_get(&row->spec, "order")) {
        int convention = row->source ? CONVENTION_BLAS : reading->options->convention;
        reading->used_convention |= !row->source;
        if (!convention)
            draft_assume(&row->labels,
                         "column-major matrices, as in BLAS; for sizes from PyTorch or Triton, "
                         "choose --convention linear or row");
        gemm_row_put(row, "order", convention > CONVENTION_BLAS ? "row" : "col");
        gemm_row_default(row, "tb", convention == CONVENTION_LINEAR ? "t" : NULL);
    }
    for (int i = 0; i < 2; i++)
        if (row->orders[i])
            gemm_row_put(row, i ? "tb" : "ta",
                         strcmp(row->orders[i], spec_get(&row->spec, "order")) == 0 ? "n" : "t");
}

/* Our result is D, and takes the place of C. */
static bool settle_result(struct gemm_row *row, struct error *why) {
    const char *const pairs[][2] = {{"ldc", row->ldd.text}, {"stride_c", row->stride_d.text}};
    bool reads_c = number_of(row, "beta", 0) != 0;
    bool differs = row->has_type[OPERAND_C] && row->has_type[OPERAND_D] &&
                   row->types[OPERAND_C].dtype != row->types[OPERAND_D].dtype;
    for (size_t i = 0; i < (number_of(row, "batch", 1) > 1 ? 2U : 1U); i++) {
        const char *of_c = spec_get(&row->spec, pairs[i][0]);
        if (!*pairs[i][1])
            continue;
        differs |= of_c && strcmp(of_c, pairs[i][1]) != 0;
        gemm_row_put(row, pairs[i][0], pairs[i][1]);
    }
    return !(reads_c && differs) ||
           error_set(why, "beta with a C that is laid out or typed unlike D");
}

/* ROCm's benchmarks raise what is too small to the least that is valid. Their logs give strides of
 * 0 where none were set, and also for an operand that the batch shares. */
static void drop_small_rocm_strides(struct gemm_row *row) {
    const char *ta = spec_get(&row->spec, "ta"), *tb = spec_get(&row->spec, "tb");
    const char *const lds[][2] = {{"lda", !ta || strchr("nN", *ta) ? "m" : "k"},
                                  {"ldb", !tb || strchr("nN", *tb) ? "k" : "n"},
                                  {"ldc", "m"}};
    for (size_t i = 0; i < COUNT_OF(lds); i++)
        if (number_of(row, lds[i][0], 0) < number_of(row, lds[i][1], 0))
            gemm_row_put(row, lds[i][0], NULL);
    double stride_c = number_of(row, "stride_c", -1);
    for (int i = 0; i < 2; i++)
        if (stride_c == 0 && number_of(row, i ? "stride_b" : "stride_a", -1) == 0)
            gemm_row_put(row, i ? "stride_b" : "stride_a", NULL);
    if (stride_c < number_of(row, "m", 0) * number_of(row, "n", 0))
        gemm_row_put(row, "stride_c", NULL);
    if (row->ignores_batch)
        gemm_row_put(row, "batch", NULL);
}

static const struct element_type *type_of(const struct gemm_row *row, enum row_operand which,
                                          enum row_operand otherwise) {
    return row->has_type[which]       ? &row->types[which]
           : row->has_type[otherwise] ? &row->types[otherwise]
                                      : NULL;
}

/* The combination with that name, as the row's columns for single matrices change it. */
static struct gemm_types adjusted_types(struct gemm_row *row, const char *name) {
    struct draft draft = {{&gemm_operation}};
    struct error ignored;
    gemm_to_edit(&draft.problem)->order = ORDER_COL;
    draft_set(&draft, "types", name, &ignored);
    struct gemm_types types = gemm_types_of(gemm_of(&draft.problem));
    const struct element_type *a = type_of(row, OPERAND_A, OPERAND_B),
                              *b = type_of(row, OPERAND_B, OPERAND_A),
                              *d = type_of(row, OPERAND_D, OPERAND_C),
                              *sum = type_of(row, OPERAND_SUM, OPERAND_SUM);
    bool has_whole = spec_get(&row->spec, "types");
    /* Unless ROCm is told otherwise, the result has the --precision, and rocBLAS computes in it. */
    if (is_rocm(row) && has_whole)
        types.d = types.a;
    if (row->source == SOURCE_ROCBLAS && has_whole && !a && types.a == DTYPE_F16)
        types.accumulator = DTYPE_F16;
    if (a && b) {
        struct gemm_types whole = types;
        types = gemm_usual_types(*a, *b);
        if (has_whole && !row->has_type[OPERAND_A])
            types.a = whole.a;
        if (has_whole)
            gemm_types_set_result(&types, whole.d);
    }
    if (d)
        gemm_types_set_result(&types, d->dtype);
    if (sum) {
        types.accumulator = sum->dtype;
        types.shortcut = sum->shortcut ? sum->shortcut : types.shortcut;
    }
    if (row->shortcut && types.a == DTYPE_F32 && !types.shortcut) {
        if (row->source == SOURCE_CUTLASS && row->shortcut == SHORTCUT_TF32)
            draft_assume(&row->labels, "tf32, for a CUTLASS kernel that takes f32 on tensor cores");
        types.shortcut = row->shortcut;
    }
    return types;
}

static bool settle_types(struct reading *reading, struct gemm_row *row, struct error *why) {
    const struct element_type *result = type_of(row, OPERAND_D, OPERAND_C);
    const char *given = spec_get(&row->spec, "types");
    if (!given && type_of(row, OPERAND_A, OPERAND_B)) {
        given = "f32"; /* all of it is replaced */
    } else if (!given && result && !reading->options->types) {
        draft_assume(&row->labels, "operands of the result's type; choose with --types");
        row->types[OPERAND_A] = *result;
        row->has_type[OPERAND_A] = true;
        given = "f32";
    } else if (!given) {
        given = reading_types(reading, &row->labels);
    }
    SCOPED(strings) names = {0};
    SCOPED(strbuf) chosen = {0};
    text_split(given, ',', &names);
    for (size_t i = 0; i < names.count; i++) {
        struct gemm gemm;
        struct gemm_types types = adjusted_types(row, names.items[i]);
        if (!gemm_choose_types(&gemm, types, why))
            return false;
        if (row->is_scaled && !dtype_is_fp8(types.a))
            return error_set(why, "scales on operands of type %s", dtype_name(types.a));
        strbuf_printf(&chosen, "%s%s", i ? "," : "", gemm_types_choices[gemm.types].name);
    }
    gemm_row_put(row, "types", chosen.data);
    return true;
}

static bool settle(struct reading *reading, struct gemm_row *row, struct error *why) {
    const struct field *epilogue = field_find(gemm_operation.fields, "epilogue", why);
    int scaling;
    settle_order(reading, row);
    if (!settle_result(row, why) || !settle_types(reading, row, why) ||
        !gemm_choose_scaling(row->scale_modes[0], row->scale_modes[1], &scaling, why))
        return false;
    if (is_rocm(row))
        drop_small_rocm_strides(row);
    gemm_row_default(row, "scaling", choice_name(gemm_scalings, scaling));
    gemm_row_default(row, "epilogue", choice_name(epilogue->choices, row->epilogue));
    strbuf_printf(&row->group, "%s%s", row->group.length && row->name.length ? "/" : "",
                  strbuf_text(&row->name));
    draft_name(&row->labels, strbuf_text(&row->group));
    return true;
}

bool gemm_row_take(struct reading *reading, struct gemm_row *row, struct error *error) {
    struct error *why = &row->left_out;
    if (!*why->text && settle(reading, row, why)) {
        if (reading_take_spec(reading, &row->spec, &row->labels, error))
            return true;
        /* The benchmarks take what our grammar does not, such as a size of 0. */
        if (!row->source)
            return false;
        why = error;
    }
    reading_leave_out(reading, row->labels.problem.count, why->text);
    return true;
}
