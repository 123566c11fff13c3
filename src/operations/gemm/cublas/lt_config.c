#include "operations/gemm/cublas/lt_config.h"

#include "problem/capacity.h"

#include <string.h>

static const char *const keys[LT_ATTRIBUTES] = {
    "algo", "tile", "stages", "splitk", "reduction", "swizzle", "custom", "inner", "cluster"};
static const struct lt_shape *const shapes[LT_ATTRIBUTES] = {
    [LT_TILE] = lt_tiles, [LT_STAGES] = lt_stages, [LT_CLUSTER] = lt_clusters};
static const char *const reductions[] = {"none", "inplace", "compute", NULL, "output"};

const struct lt_shape *lt_shape_find(const struct lt_shape *table, int id) {
    while (table->id && table->id != id)
        table++;
    return table;
}

/* A number that has no name here, from a newer library, stands as it is. */
static struct label value_text(enum lt_attribute attribute, int value) {
    struct label label;
    const struct lt_shape *shape =
        shapes[attribute] ? lt_shape_find(shapes[attribute], value) : NULL;
    if (shape && shape->id && shape->y)
        TEXT_FORMAT(label.text, "%dx%d", shape->x, shape->y);
    else if (shape && shape->id)
        TEXT_FORMAT(label.text, "%dxauto", shape->x);
    else if (attribute == LT_REDUCTION && (size_t)value < COUNT_OF(reductions) && reductions[value])
        TEXT_COPY(label.text, reductions[value]);
    else
        TEXT_FORMAT(label.text, "%d", value);
    return label;
}

void lt_config_format(const struct lt_config *config, struct strbuf *out) {
    for (int i = 0; i < LT_ATTRIBUTES; i++)
        if (i == LT_ALGO || config->at[i])
            strbuf_printf(out, "%s%s=%s", i == LT_ALGO ? "" : ",", keys[i],
                          value_text((enum lt_attribute)i, config->at[i]).text);
}

static bool parse_value(enum lt_attribute attribute, const char *text, int *value) {
    int64_t number;
    if (text_to_integer(text, &number)) {
        *value = attribute == LT_SPLITK && number == 1 ? 0 : (int)number;
        /* Whatever the library hands out must read back, and it has a split of -1. */
        return number >= (attribute == LT_SPLITK ? INT32_MIN : 0) &&
               number <= (attribute >= LT_INNER ? UINT16_MAX : INT32_MAX);
    }
    for (*value = 0; attribute == LT_REDUCTION && *value < (int)COUNT_OF(reductions); ++*value)
        if (reductions[*value] && strcmp(reductions[*value], text) == 0)
            return true;
    char *end;
    long x = strtol(text, &end, 10),
         y = *end == 'x' && strcmp(end, "xauto") != 0 ? strtol(end + 1, NULL, 10) : 0;
    for (const struct lt_shape *shape = shapes[attribute]; shape && shape->id; shape++) {
        *value = shape->id;
        if (shape->x == x && shape->y == y)
            return strcmp(value_text(attribute, shape->id).text, text) == 0;
    }
    return false;
}

static bool parse_item(char *item, struct lt_config *config, struct error *error) {
    char *value = strchr(item, '=');
    if (value)
        *value++ = '\0';
    struct suggestion nearest = {.typed = item};
    for (int i = 0; i < LT_ATTRIBUTES; i++) {
        if (value && strcmp(keys[i], item) == 0)
            return parse_value((enum lt_attribute)i, value, &config->at[i]) ||
                   error_set(error, "cuBLASLt has no %s \"%.40s\"", item, value);
        suggestion_offer(&nearest, keys[i]);
    }
    return error_set(error, "\"%.40s\" is not a cuBLASLt attribute with a value%s", item,
                     value ? nearest.hint : "");
}

bool lt_config_parse(const char *text, struct lt_config *config, struct error *error) {
    SCOPED(strings) items = {0};
    *config = (struct lt_config){{[LT_ALGO] = -1}};
    SCOPED_PTR char *settings = xstrndup(text, capacity_start(text));
    text_split(settings, ',', &items);
    for (size_t i = 0; i < items.count; i++)
        if (!parse_item(items.items[i], config, error))
            return false;
    return config->at[LT_ALGO] >= 0 || error_set(error, "the configuration has no algo=NUMBER");
}

void lt_config_describe(const struct lt_config *config, struct strbuf *out) {
    static const char *const sums[] = {"", ", summed in place", ", summed in the compute type", "",
                                       ", summed in the output type"};
    const int *at = config->at;
    const struct lt_shape *stages = lt_shape_find(lt_stages, at[LT_STAGES]);
    strbuf_printf(out, "cuBLASLt algorithm %d", at[LT_ALGO]);
    if (at[LT_TILE])
        strbuf_printf(out, ", %s tiles", value_text(LT_TILE, at[LT_TILE]).text);
    if (at[LT_CLUSTER])
        strbuf_printf(out, " in clusters of %s", value_text(LT_CLUSTER, at[LT_CLUSTER]).text);
    if (stages->y)
        strbuf_printf(out, ", %d stages of depth %d", stages->y, stages->x);
    else if (stages->id)
        strbuf_printf(out, ", stages of depth %d", stages->x);
    if (at[LT_SPLITK] < 0)
        strbuf_add(out, ", k split as the library sees fit");
    else if (at[LT_SPLITK])
        strbuf_printf(out, ", k split %d ways%s", at[LT_SPLITK],
                      (size_t)at[LT_REDUCTION] < COUNT_OF(sums) ? sums[at[LT_REDUCTION]] : "");
    if (at[LT_SWIZZLE])
        strbuf_add(out, ", blocks swizzled");
    if (at[LT_CUSTOM])
        strbuf_printf(out, ", variant %d", at[LT_CUSTOM]);
}
