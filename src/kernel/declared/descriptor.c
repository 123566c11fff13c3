#include "kernel/declared/descriptor.h"

#include <inttypes.h>

#include "base/integer.h"
#include "kernel/call_sizes.h"
#include "kernel/constants.h"

/* Shares of an output's largest magnitude: about a hundred roundings of f32 and of f64. */
#define USUAL_TOLERANCE 1e-5
#define F64_TOLERANCE 1e-14
#define MOST_ZEROS 0.95 /* masks and rectifiers make many */
enum { USUAL_LARGEST_WHOLE = 100 };

static const struct field labels[] = {LABEL_FIELDS, {0}};
_Static_assert(MAX_DECLARED_FIELDS + COUNT_OF(labels) <= MAX_FIELDS &&
                   sizeof(struct declared_values) <= PARAMETER_BYTES,
               "a declared operation fits a problem");

static const struct declared_values *values_of(const struct problem *problem) {
    return (const void *)problem->parameters;
}

/* Leaves `value` alone if there is no expression. */
static bool evaluate(const struct problem *problem, int expression, int64_t *value) {
    const struct declaration *d = declaration_of(problem->operation);
    int64_t symbols[MAX_DECLARED_SYMBOLS];
    for (size_t i = 0; expression && i < d->expressions.symbols.count; i++) {
        const struct field *field = d->symbols[i].field;
        symbols[i] =
            field ? dimension_size((struct dimension){field}, problem) : d->symbols[i].number;
    }
    return !expression || runtime_evaluate(d->expressions.nodes.items, expression, symbols, value);
}

static bool evaluate_number(const struct problem *problem, struct declared_number number,
                            double *value) {
    int64_t whole = 0;
    bool ok = evaluate(problem, number.expression, &whole);
    *value = number.expression ? (double)whole : number.real;
    return ok;
}

/* A tensor's clauses, worked out for one problem. */
struct tensor_facts {
    int64_t is_present, dtype, ulps, reads;
    struct layout layout;
    double low, high, extreme;
};

static bool lay_out(const struct problem *problem, const struct declared_tensor *tensor,
                    struct layout *layout, struct error *error) {
    int64_t stride = 1;
    while (tensor->shape[layout->rank])
        layout->rank++;
    for (int axis = layout->rank; axis-- > 0;) {
        if (!evaluate(problem, tensor->shape[axis], &layout->size[axis]))
            return error_set(error, "its shape overflows or divides by zero");
        if (layout->size[axis] < 1)
            return error_set(error, "side %d of its shape is %" PRId64, axis + 1,
                             layout->size[axis]);
        layout->stride[axis] = stride;
        stride = saturating_mul(stride, layout->size[axis]);
    }
    return stride <= MAX_ELEMENTS || error_set(error, "it has more than 2^46 elements");
}

static bool check_range(const struct tensor_facts *facts, struct error *error) {
    int dtype = (int)facts->dtype;
    double most = dtype_largest(dtype),
           least = dtype == DTYPE_U8 ? 0 : -most - dtype_is_integer(dtype);
    if (facts->low > facts->high || !isfinite(facts->high - facts->low))
        return error_set(error, "uniform(%g, %g) is not a rising range", facts->low, facts->high);
    return (fmin(facts->low, facts->extreme) >= least &&
            fmax(facts->high, facts->extreme) <= most) ||
           error_set(error, "its test data do not fit %s", dtype_name(dtype));
}

static bool find_facts(const struct problem *problem, const struct declared_tensor *tensor,
                       struct tensor_facts *facts, struct error *error) {
    static const char undefined[] = "an expression overflows or divides by zero";
    *facts = (struct tensor_facts){.is_present = 1, .ulps = 1};
    if (!evaluate(problem, tensor->condition, &facts->is_present) ||
        !evaluate(problem, tensor->type, &facts->dtype))
        return error_set(error, undefined);
    if (facts->dtype < 0 || facts->dtype >= DTYPE_COUNT)
        return error_set(error, "its type is %" PRId64 ", which is no type's code", facts->dtype);
    if (!facts->is_present)
        return true;
    bool is_whole = dtype_is_integer((int)facts->dtype);
    facts->low = is_whole ? 0 : -1;
    facts->high = is_whole ? USUAL_LARGEST_WHOLE : 1;
    if (!evaluate(problem, tensor->ulps, &facts->ulps) ||
        !evaluate(problem, tensor->reads, &facts->reads) ||
        !evaluate_number(problem, tensor->extreme, &facts->extreme) ||
        (tensor->has_range && !(evaluate_number(problem, tensor->low, &facts->low) &&
                                evaluate_number(problem, tensor->high, &facts->high))))
        return error_set(error, undefined);
    if (!tensor->has_extreme)
        facts->extreme = facts->high;
    if (facts->ulps < 0)
        return error_set(error, "ulps() is negative");
    if (tensor->reads && facts->reads < 1)
        return error_set(error, "reads() must be at least 1");
    return lay_out(problem, tensor, &facts->layout, error) && check_range(facts, error);
}

static bool complete(struct problem *problem, struct error *error) {
    const struct declaration *d = declaration_of(problem->operation);
    struct tensor_facts facts;
    int64_t value = 0;
    for (size_t i = 0; i < d->checks.count; i++)
        if (!evaluate(problem, d->checks.items[i].expression, &value) || !value)
            return error_set(error, "%s: %s", d->operation.name, d->checks.items[i].reason);
    for (int i = 0; i < d->tensor_count; i++)
        if (!find_facts(problem, &d->tensors[i], &facts, error))
            return error_prefix(error, "tensor %s", d->tensors[i].name);
    return !d->flops || (evaluate(problem, d->flops, &value) && value > 0) ||
           error_set(error, "flops must be from 1 to 2^63");
}

/* Every kind of data stays in the declared range, outside which the operation may mean nothing. */
static struct fill fill_of(const struct tensor_facts *facts, enum data_kind data) {
    bool has_both_signs = facts->low < 0 && facts->high > 0;
    double low = has_both_signs && data == DATA_POSITIVE ? 0 : facts->low;
    double high = has_both_signs && data == DATA_NEGATIVE ? 0 : facts->high;
    if (low == high)
        return (struct fill){FILL_CONSTANT, .sign = 1, .amplitude = low};
    double amplitude = (high - low) / (data == DATA_EXACT ? 2 : 1);
    return (struct fill){data == DATA_EXACT ? FILL_STEPS : FILL_UNIFORM, .sign = 1,
                         .amplitude = amplitude, .least = low / amplitude};
}

static void describe_input(const struct declared_tensor *tensor, const struct tensor_facts *facts,
                           enum data_kind data, struct tensor *input) {
    const struct layout *layout = &input->layout;
    bool is_real = !dtype_is_integer(input->dtype);
    bool nan = is_real && tensor->takes_nan, infinities = is_real && tensor->takes_infinities;
    bool is_spared = (data == DATA_NAN && !nan) || (data == DATA_INFINITIES && !infinities);
    input->elements_read = facts->reads;
    input->fill = fill_of(facts, data);
    input_plant(input, 1U << (layout->rank - 1), is_spared ? DATA_RANDOM : data, facts->extreme);
    if (data == DATA_SPECIAL && nan && infinities)
        input->fill.special_share = fill_special_share(layout->size[layout->rank - 1]);
}

/* Each value's scale is the largest magnitude of the reference; see engine/reference_kernel.h. */
static void describe_output(const struct declared_tensor *tensor, const struct tensor_facts *facts,
                            enum data_kind data, struct tensor *output) {
    struct tolerance *tolerance = &output->tolerance;
    *tolerance = tolerance_of_rounding(output->dtype);
    tolerance->relative *= (double)facts->ulps;
    tolerance->absolute *= (double)GREATER(facts->ulps, 1);
    /* Wide integers are indices or counts. Narrow ones are rounded, and near a tie either way. */
    bool is_exact = output->dtype == DTYPE_I32 || output->dtype == DTYPE_I64;
    tolerance->scaled = tensor->has_tolerance        ? tensor->tolerance
                        : is_exact                   ? 0
                        : output->dtype == DTYPE_F64 ? F64_TOLERANCE
                                                     : USUAL_TOLERANCE;
    tolerance->scaled_if_reduced = tolerance->scaled;
    tolerance->zero_share = data == DATA_RANDOM ? MOST_ZEROS : 1;
}

static void tensors(const struct problem *problem, enum data_kind data, struct tensor *out) {
    const struct declaration *d = declaration_of(problem->operation);
    struct tensor_facts facts;
    struct error checked_by_complete;
    for (int i = 0; i < d->tensor_count; i++) {
        const struct declared_tensor *tensor = &d->tensors[i];
        if (!find_facts(problem, tensor, &facts, &checked_by_complete))
            continue;
        bool is_wide = tensor->role == TENSOR_OUTPUT && values_of(problem)->is_reference;
        out[i].dtype = is_wide ? DTYPE_F64 : (int)facts.dtype;
        if (!facts.is_present)
            continue;
        out[i] = (struct tensor){tensor->name, tensor->role, out[i].dtype, .layout = facts.layout};
        (tensor->role == TENSOR_INPUT ? describe_input : describe_output)(tensor, &facts, data,
                                                                          &out[i]);
    }
}

static unsigned designed_inputs(const struct problem *problem) {
    const struct declaration *d = declaration_of(problem->operation);
    unsigned kinds = DATA_BIT(CHANGED) | DATA_PLANTED | DATA_BIT(NEGATIVE) | DATA_BIT(POSITIVE);
    for (int i = 0; i < d->tensor_count; i++)
        kinds |= (d->tensors[i].takes_nan ? DATA_BIT(NAN) : 0) |
                 (d->tensors[i].takes_infinities ? DATA_BIT(INFINITIES) : 0);
    return kinds;
}

static double flops(const struct problem *problem) {
    int64_t count = 0;
    evaluate(problem, declaration_of(problem->operation)->flops, &count);
    return (double)count;
}

static void maths(const struct problem *problem, struct maths *out) {
    (void)problem;
    *out = (struct maths){0};
}

static void add_field_constants(const struct problem *problem, int number, struct constants *out) {
    const struct declaration *d = declaration_of(problem->operation);
    const struct field *field = &d->fields[number];
    struct word name = word_upper_case(field->key);
    if (field->kind != FIELD_REAL) {
        constants_add(out, name.text, dimension_size((struct dimension){field}, problem));
        for (const struct choice *choice = field->choices;
             choice && choice->name && !d->is_type[number]; choice++) {
            SCOPED_PTR char *whole = xasprintf("%s_%s", field->key, choice->name);
            constants_add(out, word_upper_case(whole).text, choice->value);
        }
        return;
    }
    double real = values_of(problem)->fields[number].real;
    constants_add_float(out, name.text, real);
    out->alpha = strcmp(field->key, "alpha") ? out->alpha : real;
    out->beta = strcmp(field->key, "beta") ? out->beta : real;
}

static void constants(const struct problem *problem, struct constants *out) {
    const struct declaration *d = declaration_of(problem->operation);
    struct tensor all[MAX_TENSORS];
    bool is_wide = values_of(problem)->is_reference;
    problem_tensors(problem, DATA_RANDOM, all);
    for (int i = 0; i < d->field_count; i++)
        add_field_constants(problem, i, out);
    for (int i = 0; i < d->tensor_count; i++) {
        struct word name = word_upper_case(d->tensors[i].name);
        constants_add_type(out, name.text, all[i].dtype, false);
        constants_add_joined(out, name.text, "_ELEMENTS",
                             all[i].role ? layout_elements(&all[i].layout) : 0);
        is_wide |= all[i].dtype == DTYPE_F64;
    }
    constants_add(out, "REFERENCE", values_of(problem)->is_reference);
    constants_add_type(out, "REAL", is_wide ? DTYPE_F64 : DTYPE_F32, false);
}

/* A call that is not valid is refused. */
static bool call_sizes(const struct problem *largest, struct recipe *recipe, struct call_sizes *out,
                       struct error *error) {
    const struct declaration *d = declaration_of(largest->operation);
    struct problem marked = formula_mark_sizes(recipe, largest);
    struct formula symbols[MAX_DECLARED_SYMBOLS];
    for (size_t i = 0; i < d->expressions.symbols.count; i++) {
        const struct field *field = d->symbols[i].field;
        symbols[i] =
            field ? formula_of_marked(recipe, dimension_size((struct dimension){field}, &marked))
                  : formula_of(d->symbols[i].number);
        if (field && field->extent)
            call_sizes_add(out, field->key, field->key, symbols[i]);
    }
    const struct runtime_node *nodes = d->expressions.nodes.items;
    for (size_t i = 0; i < d->checks.count; i++)
        out->same_form =
            formula_and(out->same_form,
                        formula_translate(recipe, nodes, symbols, d->checks.items[i].expression));
    for (const struct declared_tensor *t = d->tensors; t < d->tensors + d->tensor_count; t++)
        if (formula_translate(recipe, nodes, symbols, t->type).expression ||
            (t->condition && formula_translate(recipe, nodes, symbols, t->condition).expression))
            return error_set(error, "the type or the presence of %s depends on a size that varies",
                             t->name);
    return true;
}

static void as_reference(struct problem *problem) {
    ((struct declared_values *)(void *)problem->parameters)->is_reference = true;
}

struct declaration *descriptor_new(void) {
    struct declaration *d = xcalloc(1, sizeof *d);
    d->operation = (struct operation){.fields = d->fields,
                                      .declaration = "",
                                      .complete = complete,
                                      .tensors = tensors,
                                      .designed_inputs = designed_inputs,
                                      .maths = maths,
                                      .constants = constants,
                                      .call_sizes = call_sizes,
                                      .as_reference = as_reference};
    return d;
}

void descriptor_finish(struct declaration *d) {
    struct operation *operation = &d->operation;
    struct strbuf example = {0}, prelude = {0};
    strbuf_add(&example, operation->name);
    strbuf_add(&prelude, "typedef kr_type<KR_REAL_TYPE> kr_real;\n");
    for (const struct field *field = d->fields; field->key; field++) {
        struct word name = word_upper_case(field->key);
        field_add_word(&example, field->key, field->fallback);
        if (field->kind == FIELD_REAL)
            strbuf_printf(&prelude, "#undef KR_%s\n#define KR_%s __uint_as_float(KR_%s_BITS)\n",
                          name.text, name.text, name.text);
    }
    for (int i = 0; i < d->tensor_count; i++) {
        operation->kernel_operands[i] = d->tensors[i].name;
        strbuf_printf(&prelude, "typedef kr_type<KR_%s_TYPE> kr_%s_t;\n",
                      word_upper_case(d->tensors[i].name).text, d->tensors[i].name);
    }
    memcpy(&d->fields[d->field_count], labels, sizeof labels);
    operation->example = operation->small_example = declaration_keep(d, strbuf_take(&example));
    operation->prelude = declaration_keep(d, strbuf_take(&prelude));
    operation->flops = d->flops ? flops : NULL;
}

void descriptor_free(struct declaration *d) {
    VEC_FREE(&d->checks);
    expressions_free(&d->expressions);
    strings_free(&d->texts);
    free(d);
}
