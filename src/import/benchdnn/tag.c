#include "import/benchdnn/tag.h"

#include <ctype.h>

#include "import/scan.h"

bool tag_is_free(const char *name) {
    return !*name || text_list_has("any undef", name);
}

static const char *without_alias(const char *name) {
    if (tag_is_free(name) || text_list_has("x nc ncw nchw ncdhw ncx", name))
        return "abx";
    if (text_list_has("nwc nhwc ndhwc nxc", name))
        return "axb";
    if (text_list_has("nCw8c nChw8c nCdhw8c", name))
        return "aBx8b";
    return text_list_has("nCw16c nChw16c nCdhw16c", name) ? "aBx16b" : name;
}

/* In a name with an x, that stands for the axes not named, and letters past the rank drop out. */
static bool read_axes(const char *letters, size_t length, int rank, struct tag *tag) {
    unsigned named = 0;
    bool stretches = memchr(letters, 'x', length) != NULL;
    for (size_t i = 0; i < length; i++) {
        int axis = tolower((unsigned char)letters[i]) - 'a';
        if (axis < 0 || axis > 'x' - 'a' || named >> axis & 1 || (axis >= rank && !stretches))
            return false;
        named |= 1U << axis;
    }
    for (size_t i = 0; i < length; i++)
        for (int axis = 0; axis < rank; axis++)
            if (letters[i] == 'x' ? !(named >> axis & 1)
                                  : tolower((unsigned char)letters[i]) == 'a' + axis)
                tag->axis[tag->count++] = axis;
    return tag->count == rank;
}

bool tag_parse(const char *name, int rank, struct tag *tag, struct error *error) {
    const char *at = without_alias(name);
    size_t length = strcspn(at, "0123456789");
    *tag = (struct tag){0};
    bool ok = read_axes(at, length, rank, tag);
    for (at += length; ok && *at; at++) {
        int64_t block;
        at = size_scan(at, &block);
        ok =
            at && block > 0 && *at >= 'a' && *at < 'a' + rank && tag->count < rank + TAG_MAX_BLOCKS;
        if (!ok)
            break;
        tag->axis[tag->count] = *at - 'a';
        tag->block[tag->count++] = block;
    }
    return ok || error_set(error, "layout %.40s on a tensor of rank %d", name, rank);
}

bool tag_equal(const struct tag *a, const struct tag *b) {
    return a->count == b->count && memcmp(a->axis, b->axis, sizeof a->axis) == 0 &&
           memcmp(a->block, b->block, sizeof a->block) == 0;
}
