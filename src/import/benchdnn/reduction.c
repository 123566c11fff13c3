/* benchdnn's reduction: the shape of the source, and that of the result. */
#include "base/integer.h"
#include "import/benchdnn/driver.h"
#include "operations/reduce/reduce.h"

static bool read_func(struct benchdnn_case *c, struct draft *draft, struct error *error) {
    const char *algorithm = benchdnn_option(c, "alg", "sum");
    const char *p_text = benchdnn_option(c, "p", "1"), *eps_text = benchdnn_option(c, "eps", "0");
    if (text_list_has("sum mul min max mean", algorithm))
        return draft_set(draft, "func", algorithm, error);
    bool rooted = text_list_has("norm_lp_max norm_lp_sum", algorithm);
    double p, eps;
    if (!rooted && !text_list_has("norm_lp_power_p_max norm_lp_power_p_sum", algorithm))
        return error_set(error, "--alg=%.40s", algorithm);
    if (!text_to_real(eps_text, &eps) || eps != 0)
        return error_set(error, "a norm with --eps=%.40s", eps_text);
    if (!text_to_real(p_text, &p) || (p != 1 && !(p == 2 && rooted)))
        return error_set(error, "--alg=%.40s with --p=%.40s", algorithm, p_text);
    reduce_to_edit(&draft->problem)->func = p == 1 ? FUNC_NORM1 : FUNC_NORM2;
    return true;
}

/* Whether the axes that are kept lie in the same order in both. */
static bool keeps_order(const struct dims *result, const struct tag *a, const struct tag *b) {
    for (int i = 0, j = 0;; i++, j++) {
        while (i < a->count && result->size[a->axis[i]] == 1)
            i++;
        while (j < b->count && result->size[b->axis[j]] == 1)
            j++;
        if (i == a->count || j == b->count)
            return i == a->count && j == b->count;
        if (a->axis[i] != b->axis[j] || a->block[i] != b->block[j])
            return false;
    }
}

/* Lists the axes as they are stored, so that a block becomes an axis of its own. */
static bool store_in_order(const struct benchdnn_case *c, const struct tag *tag, struct reduce *r,
                           struct error *error) {
    if (tag->count > MAX_RANK)
        return error_set(error, "more than %d axes, blocks included", MAX_RANK);
    struct dims left = c->first;
    r->shape.rank = tag->count;
    r->axes = 0;
    for (int i = tag->count - 1; i >= 0; i--) {
        int axis = tag->axis[i];
        r->shape.size[i] = tag->block[i] ? tag->block[i] : left.size[axis];
        if (left.size[axis] % r->shape.size[i])
            return error_set(error, "a reduction whose blocked layout needs padding");
        left.size[axis] /= r->shape.size[i];
        r->axes |= (unsigned)(c->second.size[axis] < c->first.size[axis]) << i;
    }
    return r->axes || error_set(error, "a reduction over no axis");
}

/* Our results are dense, so the axes take the result's order and the source gets strides. */
static void stride_source(const struct dims *dims, const struct tag *src, const struct tag *dst,
                          struct reduce *r) {
    int64_t stride = 1;
    r->strides.rank = dims->rank;
    for (int i = dims->rank - 1; i >= 0; i--) {
        for (int j = 0; j < dims->rank; j++)
            if (dst->axis[j] == src->axis[i])
                r->strides.size[j] = stride;
        stride = saturating_mul(stride, dims->size[src->axis[i]]);
    }
}

bool benchdnn_reduction(struct benchdnn_case *c, struct draft *draft, struct error *error) {
    struct problem *problem = &draft->problem;
    const char *src_name = benchdnn_option(c, "stag", ""),
               *dst_name = benchdnn_option(c, "dtag", "");
    struct tag src, dst;
    int rank = c->first.rank;
    if (!benchdnn_check_broadcast(c, error) || !read_func(c, draft, error) ||
        !draft_set(draft, "dtype", benchdnn_option(c, "sdt", "f32"), error) ||
        !draft_set(draft, "out", benchdnn_option(c, "ddt", "f32"), error) ||
        !tag_parse(src_name, rank, &src, error) ||
        !tag_parse(tag_is_free(dst_name) ? src_name : dst_name, rank, &dst, error))
        return false;
    for (int i = rank; i < dst.count && !tag_is_free(dst_name); i++)
        if (c->second.size[dst.axis[i]] % dst.block[i])
            return error_set(error, "a reduction whose blocked layout needs padding");
    if (keeps_order(&c->second, &src, &dst))
        return store_in_order(c, &src, reduce_to_edit(problem), error);
    if (src.count > rank || dst.count > rank)
        return error_set(error, "a reduction from layout %.40s to %.40s", src_name, dst_name);
    stride_source(&c->first, &src, &dst, reduce_to_edit(problem));
    return store_in_order(c, &dst, reduce_to_edit(problem), error);
}
