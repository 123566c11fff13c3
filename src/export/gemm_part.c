/* The data behind template/gemm.inc and template/matmul.inc. */
#include <inttypes.h>

#include "export/parts.h"
#include "export/source.h"
#include "export/spans.h"
#include "operations/gemm/library_types.h"

#define TEXT_OF(...) #__VA_ARGS__
#define EXPANSION_OF(macro) TEXT_OF(macro)

static const char *const enumerated[] = {"types", "order",   "math",      "epilogue",
                                         "mask",  "scaling", "accumulate"};

static const struct field *field_called(const char *key) {
    struct error ignored;
    return field_find(gemm_operation.fields, key, &ignored);
}

static void add_constant(const struct template *template, const char *key, int value,
                         struct strbuf *out) {
    strbuf_add(out, template->upper);
    source_add_name_part(out, key);
    source_add_name_part(out, choice_name(field_called(key)->choices, value));
}

static void add_problem(const struct template *template, const struct gemm *g, struct strbuf *out) {
    const int64_t sizes[] = {g->m,   g->n,        g->k,        g->batch,    g->lda,  g->ldb,
                             g->ldc, g->stride_a, g->stride_b, g->stride_c, g->align};
    const double factors[] = {g->alpha, g->beta, g->scale_a, g->scale_b};
    const int choices[] = {g->types, g->order,   g->math,      g->epilogue,
                           g->mask,  g->scaling, g->accumulate};
    strbuf_add_char(out, '{');
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        strbuf_printf(out, "%" PRId64 ", ", sizes[i]);
    source_add_reals(out, factors, COUNT_OF(factors));
    strbuf_printf(out, ", '%c', '%c',\n      ", "ntc"[g->ta], "ntc"[g->tb]);
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (strcmp(enumerated[i], "scaling") == 0) /* the bias and the weights come before it */
            strbuf_add(out, "NULL, NULL, ");
        add_constant(template, enumerated[i], choices[i], out);
        strbuf_add(out, ", ");
    }
    strbuf_add(out, "NULL, NULL}");
}

static bool is_direct(const struct row *row, struct library_algo *algo) {
    return row->status == STATUS_OK && row_is_direct(row) && row->lt_algo &&
           library_algo_parse(row->lt_algo, algo);
}

static const struct row *direct_row(const struct header_point *point, struct library_algo *algo) {
    const struct row_list *rows = &point->rivals;
    if (is_direct(point->row, algo))
        return point->row;
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i]->finalist && is_direct(rows->items[i], algo))
            return rows->items[i];
    *algo = (struct library_algo){{0}};
    return NULL;
}

/* A call gives its own `math`, so a table serves only the one that it was ranked with. */
static struct runtime_problem describe(const struct problem *problem, void *unused) {
    const struct gemm column_major = gemm_column_major(gemm_of(problem)), *g = &column_major;
    (void)unused;
    return (struct runtime_problem)LIBRARY_PROBLEM(g, g->ta, g->tb, g->math);
}

bool gemm_part_span(const struct span *span, struct runtime_span *out, struct error *error) {
    return span_for_runtime(span, describe, NULL, out, error);
}

void gemm_part_add_point(struct template *template, const struct header_point *point,
                         struct runtime_recipe *recipe) {
    struct strbuf *out = template_piece(template, "gemms");
    struct gemm g = gemm_column_major(gemm_of(point->problem));
    struct library_algo algo;
    const struct row *direct = direct_row(point, &algo);
    strbuf_add(out, "    {");
    add_problem(template, &g, out);
    strbuf_add(out, ",\n     ");
    source_add_string(out, direct ? direct->candidate : NULL);
    strbuf_add(out, ",\n     {");
    source_add_words(out, algo.words, sizeof algo.words);
    strbuf_add(out, "}},\n");
    recipe->problem = describe(point->problem, NULL);
    recipe->matmul.alpha *= g.scale_a * g.scale_b; /* the header's scales are ones */
}

static const char *column_major_key(const char *key, int order) {
    static const char *const pairs[] = {"m", "n", "lda", "ldb", "stride_a", "stride_b"};
    for (size_t i = 0; order == ORDER_ROW && i < COUNT_OF(pairs); i++)
        if (strcmp(key, pairs[i]) == 0)
            return pairs[i ^ 1];
    return key;
}

void gemm_part_add_table(struct template *template, const struct keys *keys,
                         const struct problem *member, size_t number) {
    struct strbuf *out = template_piece(template, "gemm_tables");
    int order = gemm_of(member)->order;
    strbuf_printf(out, "    {%zu, {%s", number, keys->count ? "" : "0");
    for (int i = 0; i < keys->count; i++)
        strbuf_printf(out, "%soffsetof(struct %s_gemm_problem, %s)", i ? ", " : "", template->lower,
                      column_major_key(keys->at[i].field->key, order));
    strbuf_add(out, "}},\n");
}

static void add_type(const struct template *template, int id, struct strbuf *out) {
    struct gemm g = {.types = id, .order = ORDER_COL};
    struct gemm_types types = gemm_types_of(&g);
    struct runtime_matmul codes = library_matmul_of(&g);
    g.math = MATH_PEDANTIC;
    strbuf_printf(out, "    {%u, %u, %u, %u, %u, %u, ", codes.a_type, codes.b_type, codes.d_type,
                  codes.scale_type, codes.compute_type, library_matmul_of(&g).compute_type);
    strbuf_printf(out, "%d, %d, %d, %d, %d, ", gemm_element_bytes(&types, types.a),
                  gemm_element_bytes(&types, types.d), types.is_complex, dtype_is_fp8(types.a),
                  library_result_is_narrow(types));
    add_constant(template, "types",
                 gemm_column_major(&(struct gemm){.types = id, .order = ORDER_ROW}).types, out);
    strbuf_add(out, "},\n");
}

void gemm_part_finish(struct template *template) {
    struct strbuf *enums = template_piece(template, "gemm_enums");
    for (size_t i = 0; i < COUNT_OF(enumerated); i++) {
        strbuf_printf(enums, "enum %s_%s {\n", template->lower, enumerated[i]);
        for (const struct choice *choice = field_called(enumerated[i])->choices; choice->name;
             choice++) {
            strbuf_add(enums, "    ");
            add_constant(template, enumerated[i], choice->value, enums);
            strbuf_printf(enums, " = %d,\n", choice->value);
        }
        strbuf_add(enums, "};\n");
    }
    for (int id = 0; id < TYPES_COUNT; id++)
        add_type(template, id, template_piece(template, "type_table"));
    strbuf_add(template_piece(template, "call_problem"),
               EXPANSION_OF(LIBRARY_PROBLEM(g, ta, tb, g->math)));
    template_expand(template, "matmul.inc");
    template_expand(template, "gemm.inc");
}
