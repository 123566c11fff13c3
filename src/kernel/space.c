/* The valid configurations of a file for a problem: their order, text and neighbours. */
#include <inttypes.h>

#include "base/integer.h"
#include "base/text.h"
#include "kernel/evaluation.h"

/* A configuration's code is a number whose digits are the positions of its tunables' values, the
 * first tunable's being the most significant. */
struct ranked {
    size_t code;
    int64_t preference;
};

struct kernel_space {
    const struct kernel_file *file;
    struct evaluation base; /* without an error; its values of level 0 are final */
    size_t places[MAX_TUNABLES];
    bool *valid; /* by code */
    struct VEC_OF(struct ranked) order;
};

static size_t digit_of(const struct kernel_space *space, size_t code, int tunable) {
    return code / space->places[tunable] % space->file->tunables[tunable].values.count;
}

static void enumerate(struct kernel_space *space, int level, size_t code) {
    if (level == space->file->tunable_count) {
        SCOPED(recipe) recipe = {0};
        struct ranked ranked = {code, 0};
        space->valid[code] = evaluation_launches(&space->base, &recipe, &ranked.preference);
        if (space->valid[code])
            VEC_PUSH(&space->order, ranked);
        return;
    }
    const struct tunable *tunable = &space->file->tunables[level];
    for (size_t i = 0; i < tunable->values.count; i++) {
        space->base.values[tunable->symbol] = tunable->values.items[i];
        if (evaluation_level(&space->base, level + 1))
            enumerate(space, level + 1, code + i * space->places[level]);
    }
}

static int compare_ranked(const void *left, const void *right) {
    const struct ranked *a = left, *b = right;
    if (a->preference != b->preference)
        return a->preference > b->preference ? -1 : 1;
    return ORDER_OF(a->code, b->code);
}

static bool build_code(const struct kernel_space *space, size_t code, struct recipe *recipe,
                       struct error *error) {
    const struct kernel_file *file = space->file;
    SCOPED_PTR int64_t *values =
        xmemdup(space->base.values, file->expressions.symbols.count * sizeof *values);
    struct evaluation evaluation = space->base;
    evaluation.values = values;
    evaluation.error = error;
    bool valid = true;
    for (int i = 0; valid && i < file->tunable_count; i++) {
        values[file->tunables[i].symbol] = file->tunables[i].values.items[digit_of(space, code, i)];
        valid = evaluation_level(&evaluation, i + 1);
    }
    int64_t preference;
    valid = valid && evaluation_launches(&evaluation, recipe, &preference);
    if (valid) {
        recipe->source = evaluation_source(&evaluation);
        recipe->description = evaluation_description(&evaluation);
    } else {
        recipe_free(recipe);
    }
    return valid;
}

static bool populate(struct kernel_space *space, struct error *error) {
    const struct kernel_file *file = space->file;
    if (!evaluation_level(&space->base, 0))
        return false;
    size_t combinations = 1;
    for (int i = file->tunable_count - 1; i >= 0; i--) {
        space->places[i] = combinations;
        combinations *= file->tunables[i].values.count;
    }
    space->valid = xcalloc(combinations, sizeof *space->valid);
    space->base.error = NULL;
    enumerate(space, 0, 0);
    if (!space->order.count) {
        build_code(space, 0, &(struct recipe){0}, error); /* fails, for the reason */
        return file->tunable_count && error_prefix(error, "no configuration is valid; the first");
    }
    qsort(space->order.items, space->order.count, sizeof *space->order.items, compare_ranked);
    return true;
}

struct kernel_space *kernel_space_open(const struct kernel_file *file,
                                       const struct problem *problem,
                                       const struct kernel_target *target, struct error *error) {
    if (!kernel_file_serves(file, problem->operation)) {
        error_set(error, "%s: is not a %s kernel", file->path, problem->operation->name);
        return NULL;
    }
    struct constants constants = constants_of(problem, target);
    int64_t *values = xcalloc(file->expressions.symbols.count, sizeof *values);
    for (size_t i = 0; i < constants.integers.count; i++) {
        const struct constant *constant = &constants.integers.items[i];
        values[expressions_find(&file->expressions, constant->name.text)] = constant->value;
    }
    struct kernel_space *space = xcalloc(1, sizeof *space);
    space->file = file;
    space->base = (struct evaluation){file, problem->operation, *target, constants, values, error};
    if (populate(space, error))
        return space;
    kernel_space_close(space);
    return NULL;
}

void kernel_space_close(struct kernel_space *space) {
    if (!space)
        return;
    VEC_FREE(&space->base.constants.integers);
    VEC_FREE(&space->order);
    free(space->base.values);
    free(space->valid);
    free(space);
}

size_t kernel_space_size(const struct kernel_space *space) {
    return space->order.count;
}

static void add_config(const struct kernel_space *space, size_t code, struct strings *configs) {
    SCOPED(strbuf) text = {0};
    for (int i = 0; i < space->file->tunable_count; i++) {
        const struct tunable *tunable = &space->file->tunables[i];
        strbuf_printf(&text, "%s%s=%" PRId64, i ? "," : "", tunable->key.text,
                      tunable->values.items[digit_of(space, code, i)]);
    }
    strings_add(configs, text.length ? text.data : "default");
}

void kernel_space_list(const struct kernel_space *space, size_t first, size_t count,
                       struct strings *configs) {
    for (size_t i = first; i < space->order.count && i - first < count; i++)
        add_config(space, space->order.items[i].code, configs);
}

/* Reads "key=value" into the code. `given` has a bit for each tunable read so far. */
static bool read_setting(const struct kernel_space *space, struct scanner *scanner, size_t *code,
                         unsigned *given) {
    struct word key;
    int64_t value;
    if (!scanner_word(scanner, "the name of a tunable", &key) || !scanner_expect(scanner, "=") ||
        !scanner_integer(scanner, &value))
        return false;
    for (int i = 0; i < space->file->tunable_count; i++) {
        const struct tunable *tunable = &space->file->tunables[i];
        if (strcmp(tunable->key.text, key.text))
            continue;
        if (*given >> i & 1)
            return error_set(scanner->error, "%s is given twice", key.text);
        *given |= 1U << i;
        for (size_t digit = 0; digit < tunable->values.count; digit++)
            if (tunable->values.items[digit] == value) {
                *code += digit * space->places[i];
                return true;
            }
        return error_set(scanner->error, "%" PRId64 " is not a value of %s", value, key.text);
    }
    return error_set(scanner->error, "there is no tunable %s", key.text);
}

static bool read_config(const struct kernel_space *space, const char *config, size_t *code,
                        struct error *error) {
    struct scanner scanner = {config, error};
    unsigned given = 0;
    *code = 0;
    if (!text_is_printable(config))
        return error_set(error, "a configuration must be printable text");
    for (bool more = strcmp(config, "default") != 0; more; more = scanner_peek(&scanner) != 0)
        if ((given && !scanner_expect(&scanner, ",")) ||
            !read_setting(space, &scanner, code, &given))
            return false;
    for (int i = 0; i < space->file->tunable_count; i++)
        if (!(given >> i & 1))
            return error_set(error, "%s is not given", space->file->tunables[i].key.text);
    return true;
}

/* Moves one tunable to its next value up or down, if it has one. */
static bool step(const struct kernel_space *space, size_t *code, int tunable, bool up) {
    size_t last = up ? space->file->tunables[tunable].values.count - 1 : 0;
    if (digit_of(space, *code, tunable) == last)
        return false;
    *code = up ? *code + space->places[tunable] : *code - space->places[tunable];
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
void kernel_space_neighbours(const struct kernel_space *space, const char *config,
                             struct strings *configs) {
    size_t origin;
    struct error ignored;
    if (!read_config(space, config, &origin, &ignored))
        return;
    int moves = 2 * space->file->tunable_count;
    for (int move = 0; move < moves; move++) {
        size_t code = origin;
        while (step(space, &code, move / 2, move % 2) && !space->valid[code])
            continue;
        if (code != origin)
            add_if_valid(space, code, configs);
    }
    for (int move = 0; move < moves; move++) {
        size_t blocked = origin;
        if (!step(space, &blocked, move / 2, move % 2) || space->valid[blocked])
            continue;
        for (int second = 0; second < moves; second++) {
            size_t code = blocked;
            if (second / 2 != move / 2 && step(space, &code, second / 2, second % 2))
                add_if_valid(space, code, configs);
        }
    }
}

bool kernel_space_build(const struct kernel_space *space, const char *config, struct recipe *recipe,
                        struct error *error) {
    size_t code;
    *recipe = (struct recipe){0};
    if (!read_config(space, config, &code, error))
        return error_prefix(error, "%s", space->file->path);
    return build_code(space, code, recipe, error);
}
