#include "kernel/constants.h"

#include "problem/spec.h"

void constants_add_joined(struct constants *out, const char *first, const char *second,
                          int64_t value) {
    struct constant constant = {.value = value};
    TEXT_FORMAT(constant.name.text, "KR_%s%s", first, second);
    VEC_PUSH(&out->integers, constant);
}

void constants_add(struct constants *out, const char *name, int64_t value) {
    constants_add_joined(out, name, "", value);
}

void constants_add_float(struct constants *out, const char *name, double value) {
    uint32_t bits;
    memcpy(&bits, &(float){(float)value}, sizeof bits);
    constants_add_joined(out, name, "_BITS", bits);
}

void constants_add_codes(struct constants *out, const char *prefix, const char *names) {
    SCOPED(strings) list = {0};
    text_split(names, ' ', &list);
    for (size_t i = 0; i < list.count; i++)
        constants_add_joined(out, prefix, list.items[i], (int64_t)i);
}

void constants_add_type(struct constants *out, const char *tensor, int dtype, bool is_complex) {
    constants_add_joined(out, tensor, "_TYPE", dtype);
    constants_add_joined(out, tensor, "_BYTES", dtype_bytes(dtype) * (is_complex ? 2 : 1));
}

/* Numbers the axes from the fastest; those beyond the rank get `absent`. */
static void add_axes(struct constants *out, const char *prefix, const int64_t *values, int rank,
                     int64_t absent) {
    for (int i = 0; i < MAX_RANK; i++)
        constants_add_joined(out, prefix, (char[]){(char)('0' + i), 0},
                             i < rank ? values[rank - 1 - i] : absent);
}

void constants_add_partition(struct constants *out, const struct layout *kept,
                             const struct layout *reduced, const struct layout *result) {
    int64_t outputs = layout_elements(kept), terms = layout_elements(reduced);
    constants_add(out, "ELEMENTS", outputs * terms);
    constants_add(out, "SPAN", layout_span(kept) + layout_span(reduced) - 1);
    constants_add(out, "OUTPUTS", outputs);
    constants_add(out, "TERMS", terms);
    constants_add(out, "KEPT_RANK", kept->rank);
    add_axes(out, "KEPT_SIZE_", kept->size, kept->rank, 1);
    add_axes(out, "KEPT_STEP_", kept->stride, kept->rank, 0);
    add_axes(out, "OUT_STEP_", result->stride, result->rank, 0);
    constants_add(out, "REDUCED_RANK", reduced->rank);
    add_axes(out, "REDUCED_SIZE_", reduced->size, reduced->rank, 1);
    add_axes(out, "REDUCED_STEP_", reduced->stride, reduced->rank, 0);
}

/* KR_OP_NAME for each built-in operation, which is its place in the list, and for `wanted`, whose
 * code it returns. */
static int64_t add_operations(struct constants *out, const struct operation *wanted) {
    enum { DECLARED_CODE = 1000 };
    int64_t code = DECLARED_CODE;
    for (int64_t i = 0; operations[i]; i++) {
        constants_add_joined(out, "OP_", word_upper_case(operations[i]->name).text, i);
        code = operations[i] == wanted ? i : code;
    }
    if (wanted->declaration && !operation_built_in(wanted->name))
        constants_add_joined(out, "OP_", word_upper_case(wanted->name).text, code);
    return code;
}

struct constants constants_of(const struct problem *problem, const struct kernel_target *target) {
    struct constants constants = {.alpha = 1}, *out = &constants;
    constants_add_codes(out, "", "F16 BF16 F32 F64 E4M3 E5M2 I8 U8 I32 I64");
    int64_t operation = add_operations(out, problem->operation);
    constants_add(out, "ARCH", target->arch);
    constants_add(out, "SMS", target->sm_count);
    constants_add(out, "THREADS_PER_SM", target->threads_per_sm);
    constants_add(out, "SHARED_BYTES", target->shared_bytes);
    constants_add(out, "L2_BYTES", target->l2_bytes);
    constants_add(out, "WORKSPACE_BYTES", target->workspace_bytes);
    constants_add(out, "OP", operation);
    problem->operation->constants(problem, out);
    return constants;
}

struct constants constants_of_example(const struct operation *operation) {
    struct problem problem;
    struct error error;
    if (!problem_example(operation, &problem, &error))
        return (struct constants){0};
    return constants_of(&problem, &(struct kernel_target){0});
}
