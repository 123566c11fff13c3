/* benchdnn's prelu: the shape of the source, and that of the slopes. */
#include "operations/prelu/prelu.h"

#include "import/benchdnn/driver.h"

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
    if (!benchdnn_check_broadcast(c, error) ||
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
