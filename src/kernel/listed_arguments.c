#include "kernel/listed_arguments.h"

const struct argument_type argument_types[] = {
    [ARGUMENT_POINTER] = {"pointer", sizeof(void *)},   [ARGUMENT_INTEGER] = {"whole number"},
    [ARGUMENT_MAP] = {"tensor map", RUNTIME_MAP_BYTES}, [ARGUMENT_HALF] = {"half", 2, DTYPE_F16},
    [ARGUMENT_BF16] = {"bf16", 2, DTYPE_BF16},          [ARGUMENT_FLOAT] = {"float", 4, DTYPE_F32},
    [ARGUMENT_DOUBLE] = {"double", 8, DTYPE_F64},
};

/* An operand that the problem does not use is null, whatever is added to it. */
static void resolve_pointer(const struct evaluation *evaluation, const char *name,
                            struct runtime_argument *argument) {
    const struct operation *operation = evaluation->largest.operation;
    struct tensor tensors[MAX_TENSORS];
    problem_tensors(&evaluation->largest, DATA_RANDOM, tensors);
    if (!strcmp(name, MAP_OF_WORKSPACE))
        argument->kind = RUNTIME_WORKSPACE;
    if (!strcmp(name, POINTER_COUNTERS))
        argument->kind = RUNTIME_COUNTERS;
    for (int slot = 0; slot < MAX_TENSORS; slot++)
        if (operation->kernel_operands[slot] && !strcmp(name, operation->kernel_operands[slot]) &&
            tensors[slot].role != TENSOR_ABSENT) {
            argument->kind = RUNTIME_OPERAND;
            argument->which = slot;
        }
    if (argument->kind == RUNTIME_CONSTANT)
        *argument = (struct runtime_argument){0};
}

/* Replaces the whole number in `bits` by the bits of the real one. */
static bool make_real(const struct evaluation *evaluation, const struct argument_rule *rule,
                      int line, int64_t *bits) {
    float named = 0;
    if (rule->scalar == SCALAR_BITS)
        memcpy(&named, &(uint32_t){(uint32_t)evaluation->values[rule->bits]}, sizeof named);
    const double scalars[] = {1, evaluation->constants.alpha, evaluation->constants.beta, named};
    int dtype = argument_types[rule->kind].dtype;
    int64_t divisor = 1;
    if (!evaluation_value(evaluation, line, rule->divisor, &divisor))
        return false;
    double value = rule->factor * scalars[rule->scalar] * (rule->value ? (double)*bits : 1);
    if (!divisor || !isfinite(element_round(dtype, value / (double)divisor)))
        return error_set(evaluation->error, "%s:%d: %s is not finite as a %s",
                         evaluation->file->path, line, rule->text, argument_types[rule->kind].name);
    *bits = 0;
    element_store(dtype, bits, 0, value / (double)divisor);
    return true;
}

bool listed_arguments_add(const struct evaluation *evaluation, const struct argument_rule *argument,
                          int expression, struct recipe *recipe, size_t step) {
    struct launch_signature *signature = &recipe->signatures[step];
    struct runtime_step *launch = &recipe->steps.items[step];
    struct runtime_argument made = {RUNTIME_CONSTANT, .expression = expression};
    if (!evaluation_value(evaluation, signature->line, argument->value, &made.value) ||
        (argument->kind >= ARGUMENT_HALF &&
         !make_real(evaluation, argument, signature->line, &made.value)))
        return false;
    if (argument->kind == ARGUMENT_POINTER)
        resolve_pointer(evaluation, argument->pointer.text, &made);
    if (argument->kind == ARGUMENT_MAP)
        made = (struct runtime_argument){RUNTIME_MAP, argument->map};
    signature->kinds[launch->argument_count] = (unsigned char)argument->kind;
    launch->arguments[launch->argument_count++] = made;
    return true;
}

void listed_arguments_finish(const struct evaluation *evaluation, struct recipe *recipe,
                             size_t step) {
    /* A step's arguments and their kinds start out as null pointers. */
    recipe->signatures[step].implied = evaluation->file->binary.unused_scratch_pointers;
    recipe->steps.items[step].argument_count += recipe->signatures[step].implied;
}

struct assertion {
    struct strbuf *source;
    const struct launch_rule *rule;
    int kernel;
    size_t place;
};

/* `test` is a member of kr_parameter. It holds for all if the count is wrong, which is told apart.
 */
static void assert_parameter(const struct assertion *a, const char *test, const char *complaint) {
    strbuf_printf(a->source,
                  "static_assert(kr_parameters<decltype(" KERNEL_VARIABLE "%d)> != %zu || "
                  "kr_parameter<decltype(" KERNEL_VARIABLE "%d), %zu>::%s, "
                  "\"" OWN_ASSERTION "argument %zu of %s, %s, %s\"); ",
                  a->kernel, a->rule->arguments.count, a->kernel, a->place, test, a->place + 1,
                  a->rule->name, a->rule->arguments.items[a->place].text, complaint);
}

static void assert_pointer(const struct evaluation *evaluation, const struct assertion *a,
                           const struct runtime_argument *argument) {
    struct tensor tensors[MAX_TENSORS];
    assert_parameter(a, "kr_is_pointer", "is a pointer, but the parameter is not");
    if (argument->kind != RUNTIME_OPERAND)
        return;
    problem_tensors(&evaluation->largest, DATA_RANDOM, tensors);
    int dtype = tensors[argument->which].dtype;
    SCOPED_PTR char *test = xasprintf("kr_may_point_to(%d)", dtype);
    SCOPED_PTR char *complaint = xasprintf(
        "holds %s in this problem, but the parameter points to another type", dtype_name(dtype));
    assert_parameter(a, test, complaint);
}

static void assert_argument(const struct evaluation *evaluation, const struct assertion *a,
                            const struct runtime_argument *argument) {
    enum argument_kind kind = a->rule->arguments.items[a->place].kind;
    if (kind == ARGUMENT_POINTER) {
        assert_pointer(evaluation, a, argument);
    } else if (kind == ARGUMENT_MAP) {
        assert_parameter(a, "kr_is_map", "is a tensor map, but the parameter is not");
    } else if (kind == ARGUMENT_INTEGER) {
        assert_parameter(a, "kr_is_whole",
                         "is a whole number, but the parameter is not; a float takes float(...)");
        if (argument->value > INT32_MAX)
            assert_parameter(a, "kr_exceeds_int", "is too large for an int");
    } else {
        SCOPED_PTR char *test = xasprintf("kr_code == %d", argument_types[kind].dtype);
        SCOPED_PTR char *complaint =
            xasprintf("is a %s, but the parameter is not; half(), bf16(), float() and double() "
                      "give the type",
                      argument_types[kind].name);
        assert_parameter(a, test, complaint);
    }
}

void listed_arguments_assert(const struct evaluation *evaluation, const struct launch_rule *rule,
                             const struct runtime_step *step, struct strbuf *source) {
    for (int more = 0; more < 2; more++)
        strbuf_printf(source,
                      "static_assert(kr_parameters<decltype(" KERNEL_VARIABLE "%d)> %s %zu, "
                      "\"" OWN_ASSERTION "%s has %s parameters than the %zu that args() lists\"); ",
                      step->kernel, more ? "<=" : ">=", rule->arguments.count, rule->name,
                      more ? "more" : "fewer", rule->arguments.count);
    for (size_t i = 0; i < rule->arguments.count; i++)
        assert_argument(evaluation, &(struct assertion){source, rule, step->kernel, i},
                        &step->arguments[i]);
}
