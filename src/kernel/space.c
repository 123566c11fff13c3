/* The valid configurations of a file for a problem: their order, text and neighbours. */
#include <inttypes.h>

#include "base/integer.h"
#include "base/text.h"
#include "kernel/run_time.h"
#include "kernel/source.h"
#include "kernel/tensor_maps.h"

/* A configuration's code is a number whose digits are the positions of its tunables' values, the
 * first tunable's being the most significant. */
struct ranked {
    size_t code;
    int64_t preference;
};

struct kernel_space {
    const struct kernel_file *file;
    struct problem problem;
    struct capacity capacity;
    struct evaluation base; /* without an error; its values of level 0 are final */
    bool *valid;            /* by code; NULL until the configurations are asked for */
    struct VEC_OF(struct ranked) order;
};

/* What a step of that tunable adds to a code. For -1, the number of codes. */
static size_t place_of(const struct kernel_file *file, int tunable) {
    size_t place = 1;
    for (int i = tunable + 1; i < file->tunable_count; i++)
        place *= file->tunables[i].values.count;
    return place;
}

static size_t digit_of(const struct kernel_file *file, size_t code, int tunable) {
    return code / place_of(file, tunable) % file->tunables[tunable].values.count;
}

/* Appends valid configurations until the order has `most`. `code` has the digits so far. */
static void enumerate(struct kernel_space *space, int level, size_t code, size_t most) {
    if (level == space->file->tunable_count) {
        SCOPED(recipe) recipe = {0};
        struct launch_plan plan;
        if (evaluation_launches(&space->base, &recipe, &plan) &&
            tensor_maps_plan(&space->base, &recipe))
            VEC_PUSH(&space->order, (struct ranked){code, plan.preference});
        return;
    }
    const struct tunable *tunable = &space->file->tunables[level];
    for (size_t i = 0; i < tunable->values.count && space->order.count < most; i++) {
        space->base.values[tunable->symbol] = tunable->values.items[i];
        if (evaluation_level(&space->base, level + 1))
            enumerate(space, level + 1, code * tunable->values.count + i, most);
    }
}

static int compare_ranked(const void *left, const void *right) {
    const struct ranked *a = left, *b = right;
    if (a->preference != b->preference)
        return a->preference > b->preference ? -1 : 1;
    return ORDER_OF(a->code, b->code);
}

static bool build_code(const struct evaluation *evaluation, size_t code, struct recipe *recipe) {
    const struct kernel_file *file = evaluation->file;
    SCOPED(strbuf) sizes = {0}, maps = {0};
    struct launch_plan plan;
    for (int i = 0; i < file->tunable_count; i++) {
        evaluation->values[file->tunables[i].symbol] =
            file->tunables[i].values.items[digit_of(file, code, i)];
        if (!evaluation_level(evaluation, i + 1))
            return false;
    }
    if (!evaluation_launches(evaluation, recipe, &plan) || !tensor_maps_plan(evaluation, recipe) ||
        !run_time_complete(evaluation, &plan, recipe, &sizes))
        return false;
    tensor_maps_define(file, &maps);
    recipe->source =
        source_make(evaluation, &plan, recipe, strbuf_text(&sizes), strbuf_text(&maps));
    recipe->folder = xstrdup_or_null(file->folder);
    recipe->path = file->folder ? xstrdup(file->path) : NULL;
    recipe->description = evaluation_description(evaluation);
    return true;
}

static void populate(struct kernel_space *space) {
    if (space->valid)
        return;
    space->valid = xcalloc(place_of(space->file, -1), sizeof *space->valid);
    space->order.count = 0;
    enumerate(space, 0, 0, SIZE_MAX);
    for (size_t i = 0; i < space->order.count; i++)
        space->valid[space->order.items[i].code] = true;
    VEC_SORT(&space->order, compare_ranked);
}

static bool has_configuration(struct kernel_space *space, struct recipe *first,
                              struct error *error) {
    space->base.error = NULL;
    enumerate(space, 0, 0, 1);
    if (space->order.count)
        return true;
    space->base.error = error;
    build_code(&space->base, 0, first); /* fails, for the reason */
    return space->file->tunable_count &&
           error_prefix(error, "no configuration is valid; the first");
}

struct kernel_space *kernel_space_open(const struct kernel_file *file,
                                       const struct problem *problem,
                                       const struct capacity *capacity,
                                       const struct kernel_target *target, struct error *error) {
    struct kernel_space *space = xcalloc(1, sizeof *space);
    SCOPED(recipe) first = {0};
    space->file = file;
    space->problem = *problem;
    if (capacity)
        space->capacity = *capacity;
    if (evaluation_begin(&space->base, file, problem, &space->capacity, target, &first, error) &&
        has_configuration(space, &first, error))
        return space;
    kernel_space_close(space);
    return NULL;
}

void kernel_space_close(struct kernel_space *space) {
    if (!space)
        return;
    evaluation_free(&space->base);
    VEC_FREE(&space->order);
    free(space->valid);
    free(space);
}

bool kernel_space_is_baseline(const struct kernel_space *space) {
    int64_t holds = 1;
    return evaluation_value(&space->base, 0, space->file->baseline_condition, &holds) && holds;
}

size_t kernel_space_size(struct kernel_space *space) {
    populate(space);
    return space->order.count;
}

static void add_config(const struct kernel_space *space, size_t code, struct strings *configs) {
    struct strbuf text = {0};
    for (int i = 0; i < space->file->tunable_count; i++) {
        const struct tunable *tunable = &space->file->tunables[i];
        size_t digit = digit_of(space->file, code, i);
        if (digit || !tunable->is_optional)
            strbuf_printf(&text, "%s%s=%" PRId64, text.length ? "," : "", tunable->key.text,
                          tunable->values.items[digit]);
    }
    strbuf_add(&text, text.length ? "" : "default");
    capacity_format(&space->capacity, &text);
    VEC_PUSH(configs, strbuf_take(&text));
}

void kernel_space_list(struct kernel_space *space, size_t first, size_t count,
                       struct strings *configs) {
    for (size_t i = first; i < kernel_space_size(space) && i - first < count; i++)
        add_config(space, space->order.items[i].code, configs);
}

/* Reads "key=value" into the code. `given` has a bit for each tunable read so far. */
static bool read_setting(const struct kernel_file *file, struct scanner *scanner, size_t *code,
                         unsigned *given) {
    struct word key;
    int64_t value;
    if (!scanner_word(scanner, "the name of a tunable", &key) || !scanner_expect(scanner, "=") ||
        !scanner_integer(scanner, &value))
        return false;
    for (int i = 0; i < file->tunable_count; i++) {
        const struct tunable *tunable = &file->tunables[i];
        if (strcmp(tunable->key.text, key.text))
            continue;
        if (*given >> i & 1)
            return error_set(scanner->error, "%s is given twice", key.text);
        *given |= 1U << i;
        for (size_t digit = 0; digit < tunable->values.count; digit++)
            if (tunable->values.items[digit] == value) {
                *code += digit * place_of(file, i);
                return true;
            }
        return error_set(scanner->error, "%" PRId64 " is not a value of %s", value, key.text);
    }
    return error_set(scanner->error, "there is no tunable %s", key.text);
}

/* Leaves out any capacity. */
static bool read_config(const struct kernel_file *file, const char *config, size_t *code,
                        struct error *error) {
    SCOPED_PTR char *settings = xstrndup(config, capacity_start(config));
    struct scanner scanner = {settings, error};
    unsigned given = 0;
    *code = 0;
    if (!text_is_printable(config))
        return error_set(error, "a configuration must be printable text");
    for (bool more = strcmp(settings, "default") != 0; more; more = scanner_peek(&scanner) != 0)
        if ((given && !scanner_expect(&scanner, ",")) ||
            !read_setting(file, &scanner, code, &given))
            return false;
    for (int i = 0; i < file->tunable_count; i++)
        if (!(given >> i & 1) && !file->tunables[i].is_optional)
            return error_set(error, "%s is not given", file->tunables[i].key.text);
    return true;
}

/* Moves one tunable to its next value up or down, if it has one. */
static bool step(const struct kernel_file *file, size_t *code, int tunable, bool up) {
    size_t last = up ? file->tunables[tunable].values.count - 1 : 0;
    if (digit_of(file, *code, tunable) == last)
        return false;
    *code = up ? *code + place_of(file, tunable) : *code - place_of(file, tunable);
    return true;
}

static void add_if_valid(const struct kernel_space *space, size_t code, struct strings *configs) {
    if (!space->valid[code])
        return;
    add_config(space, code, configs);
    struct strings earlier = {configs->items, configs->count - 1, 0};
    if (strings_contain(&earlier, configs->items[earlier.count]))
        free(configs->items[--configs->count]);
}

/* Each tunable's nearest valid value on either side. Where a constraint forbids the adjacent
 * value, also that value with a step of a second tunable. */
void kernel_space_neighbours(struct kernel_space *space, const char *config,
                             struct strings *configs) {
    size_t origin;
    struct error ignored;
    if (!read_config(space->file, config, &origin, &ignored))
        return;
    populate(space);
    int moves = 2 * space->file->tunable_count;
    for (int move = 0; move < moves; move++) {
        size_t code = origin;
        while (step(space->file, &code, move / 2, move % 2) && !space->valid[code])
            continue;
        if (code != origin)
            add_if_valid(space, code, configs);
    }
    for (int move = 0; move < moves; move++) {
        size_t blocked = origin;
        if (!step(space->file, &blocked, move / 2, move % 2) || space->valid[blocked])
            continue;
        for (int second = 0; second < moves; second++) {
            size_t code = blocked;
            if (second / 2 != move / 2 && step(space->file, &code, second / 2, second % 2))
                add_if_valid(space, code, configs);
        }
    }
}

bool kernel_file_build(const struct kernel_file *file, const struct problem *problem,
                       const struct kernel_target *target, const char *config,
                       struct recipe *recipe, struct error *error) {
    SCOPED(evaluation) evaluation = {0};
    struct capacity capacity;
    size_t code;
    *recipe = (struct recipe){0};
    bool built =
        (capacity_parse(config, problem, &capacity, error) ||
         error_prefix(error, "%s", file->path)) &&
        evaluation_begin(&evaluation, file, problem, &capacity, target, recipe, error) &&
        (read_config(file, config, &code, error) || error_prefix(error, "%s", file->path)) &&
        build_code(&evaluation, code, recipe);
    if (!built)
        recipe_free(recipe);
    return built;
}

bool kernel_space_build(const struct kernel_space *space, const char *config, struct recipe *recipe,
                        struct error *error) {
    return kernel_file_build(space->file, &space->problem, &space->base.target, config, recipe,
                             error);
}
