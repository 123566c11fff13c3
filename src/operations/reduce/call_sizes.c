/* What a kernel file can take of a reduction at run time; see kernrank-kernel(7). */
#include "kernel/call_sizes.h"
#include "operations/reduce/reduce.h"

/* The kept or the reduced axes, merged as at the capacity, from the fastest. */
struct merged_axes {
    int rank;
    struct formula size[MAX_RANK], step[MAX_RANK];
};

/* An axis of one element may have any stride. */
static void require_of_axis(struct formula size, struct formula condition, struct call_sizes *out) {
    out->same_form =
        formula_and(out->same_form, formula_or(condition, formula_equal(size, formula_of(1))));
}

/* `merged` is the part at the capacity. Its axes must adjoin and lie in order in every call. */
static struct merged_axes merge_axes(const struct reduce *largest, const struct reduce *marked,
                                     unsigned axes, const struct layout *merged,
                                     struct recipe *recipe, struct call_sizes *out) {
    struct layout source = reduce_source_layout(largest);
    struct merged_axes part = {0};
    int order[MAX_RANK];
    for (int i = layout_sort_axes(&source, order); i-- > 0;) {
        int axis = order[i], last = part.rank - 1;
        if (!(axes >> axis & 1))
            continue;
        struct formula size = formula_of_marked(recipe, marked->shape.size[axis]),
                       step = formula_of_marked(recipe, marked->strides.size[axis]);
        if (part.rank < merged->rank &&
            step.value == merged->stride[merged->rank - 1 - part.rank]) {
            if (part.rank)
                require_of_axis(size, formula_less(part.step[last], step), out);
            part.size[part.rank] = size;
            part.step[part.rank++] = step;
        } else {
            struct formula next = formula_multiply(part.size[last], part.step[last]);
            require_of_axis(size, formula_equal(step, next), out);
            part.size[last] = formula_multiply(part.size[last], size);
        }
    }
    return part;
}

static bool only_slowest_varies(const struct merged_axes *part) {
    for (int i = 0; i + 1 < part->rank; i++)
        if (part->size[i].expression)
            return false;
    return true;
}

/* Adds the part's steps, gives its number of elements, and lengthens the span by it. */
static struct formula add_part(const struct merged_axes *part, const char *prefix,
                               struct formula *span, struct call_sizes *out) {
    struct formula count = formula_of(1);
    for (int i = 0; i < MAX_RANK; i++) {
        struct word name;
        TEXT_FORMAT(name.text, "%s%d", prefix, i);
        call_sizes_add(out, name.text, "steps", part->step[i]);
    }
    for (int i = 0; i < part->rank; i++) {
        struct formula steps = formula_subtract(part->size[i], formula_of(1));
        count = formula_multiply(count, part->size[i]);
        *span = formula_add(*span, formula_multiply(steps, part->step[i]));
    }
    return count;
}

bool reduce_call_sizes(const struct problem *largest, struct recipe *recipe, struct call_sizes *out,
                       struct error *error) {
    const struct reduce *r = reduce_of(largest);
    struct problem marked = formula_mark_sizes(recipe, largest);
    struct reduce_maths m = reduce_maths_of(r);
    struct merged_axes kept = merge_axes(r, reduce_of(&marked), ~r->axes, &m.kept, recipe, out),
                       reduced =
                           merge_axes(r, reduce_of(&marked), r->axes, &m.reduced, recipe, out);
    struct formula span = formula_of(1), outputs = add_part(&kept, "kept_step_", &span, out),
                   terms = add_part(&reduced, "reduced_step_", &span, out);
    call_sizes_add(out, "outputs", "outputs", outputs);
    call_sizes_add(out, "terms", "terms", terms);
    call_sizes_add(out, "elements", NULL, formula_multiply(outputs, terms));
    call_sizes_add(out, "span", NULL, span);
    if (outputs.expression && m.out.size[0] * m.out.stride[0] != m.outputs)
        return error_set(error, "a kept axis can vary only if it is the slowest of the result");
    return (only_slowest_varies(&kept) && only_slowest_varies(&reduced)) ||
           error_set(error, "only the slowest kept axis and the slowest reduced one can vary");
}
