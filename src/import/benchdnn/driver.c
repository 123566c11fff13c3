/* What the drivers share, and the two small ones: reduction and prelu. */
#include "import/benchdnn/driver.h"

#include "base/integer.h"
#include "operations/prelu/prelu.h"
#include "operations/reduce/reduce.h"

const char *benchdnn_option(struct benchdnn_case *c, const char *name, const char *fallback) {
    for (size_t i = 0; i < c->setting_count; i++) {
        if (strcmp(c->settings[i].name, name) == 0) {
            c->settings[i].used = true;
            return *c->settings[i].value ? c->settings[i].value : fallback;
        }
    }
    return fallback;
}

struct label benchdnn_piece(const char *text, char separator, int index) {
    struct label piece = {{0}};
    for (; text && index > 0; index--)
        text = strchr(text, separator) ? strchr(text, separator) + 1 : NULL;
    if (text)
        TEXT_FORMAT(piece.text, "%.*s", (int)(strchrnul(text, separator) - text), text);
    return piece;
}

static bool check_broadcast(const struct benchdnn_case *c, struct error *error) {
    for (int axis = 0; axis < c->first.rank; axis++)
        if (c->second.size[axis] != 1 && c->second.size[axis] != c->first.size[axis])
            return error_set(error, "shapes that do not agree");
    return c->first.rank <= MAX_RANK || error_set(error, "more than %d axes", MAX_RANK);
}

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
    if (!check_broadcast(c, error) || !read_func(c, draft, error) ||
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

static bool read_prelu_layout(const char *name, int rank, int *layout, struct error *error) {
    static const char *const names[] = {[LAYOUT_PLAIN] = "abx",
                                        [LAYOUT_CHANNELS_LAST] = "axb",
                                        [LAYOUT_BLOCKED_8] = "aBx8b",
                                        [LAYOUT_BLOCKED_16] = "aBx16b"};
    struct tag tag, known;
    if (!tag_parse(name, rank, &tag, error))
        return false;
    for (*layout = 0; *layout < (int)COUNT_OF(names); ++*layout)
        if (tag_parse(names[*layout], rank, &known, error) && tag_equal(&tag, &known))
            return true;
    return error_set(error, "prelu in layout %.40s", name);
}

/* Whether slopes in `layout` lie as ours do, which follow the source, padding at the end aside. */
static bool slopes_follow(const struct prelu *p, int layout) {
    int long_axes = 0;
    for (int axis = 0; axis < p->weights.rank; axis++)
        long_axes += p->weights.size[axis] > 1;
    if (p->weights.rank == 1 || p->weights.size[1] == 1)
        return layout < LAYOUT_BLOCKED_8 || !long_axes;
    return layout == p->layout || long_axes == 1;
}

bool benchdnn_prelu(struct benchdnn_case *c, struct draft *draft, struct error *error) {
    struct prelu *p = prelu_to_edit(&draft->problem);
    const char *types = benchdnn_option(c, "sdt", "f32"), *tags = benchdnn_option(c, "stag", "abx");
    struct label src_tag = benchdnn_piece(tags, ':', 0), weights_tag = benchdnn_piece(tags, ':', 1);
    int weights_layout;
    if (!check_broadcast(c, error) ||
        !draft_set(draft, "dir", benchdnn_option(c, "dir", "FWD_D"), error) ||
        !draft_set(draft, "dtype", benchdnn_piece(types, ':', 0).text, error) ||
        !draft_set(draft, "wtype", benchdnn_piece(types, ':', strchr(types, ':') != NULL).text,
                   error) ||
        !read_prelu_layout(src_tag.text, c->first.rank, &p->layout, error) ||
        !read_prelu_layout(weights_tag.text, c->first.rank, &weights_layout, error))
        return false;
    p->shape.rank = p->weights.rank = c->first.rank;
    memcpy(p->shape.size, c->first.size, sizeof p->shape.size);
    memcpy(p->weights.size, c->second.size, sizeof p->weights.size);
    return tag_is_free(weights_tag.text) || slopes_follow(p, weights_layout) ||
           error_set(error, "slopes that are not in the source's layout (--stag=%.40s)", tags);
}
