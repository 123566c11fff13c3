#include "operations/gemm/cublas/lt_space.h"

#include "base/integer.h"

enum {
    MOST_ALGOS = 256,
    MOST_SPLITS = 300,
    LEAST_SPLIT_DEPTH = 64,
    EXAMPLE_ATTEMPTS = 400,
    SAMPLE = 2000
};

static void read_list(const cublasLtMatmulAlgo_t *algo, cublasLtMatmulAlgoCapAttributes_t which,
                      struct lt_values *values) {
    size_t bytes = 0;
    cublas.cublasLtMatmulAlgoCapGetAttribute(algo, which, NULL, 0, &bytes);
    values->capacity = values->count =
        GREATER(bytes / sizeof(int), 1); /* an empty list means "undefined" */
    values->items = xcalloc(values->count, sizeof(int));
    if (bytes)
        cublas.cublasLtMatmulAlgoCapGetAttribute(algo, which, values->items, bytes, &bytes);
}

static void add_range(struct lt_values *values, int last) {
    for (int value = 0; value <= last; value++)
        VEC_PUSH(values, value);
}

static void read_capabilities(const struct lt_matmul *matmul, const cublasLtMatmulAlgo_t *algo,
                              int id, struct lt_values *values) {
    VEC_PUSH(&values[LT_ALGO], id);
    read_list(algo, CUBLASLT_ALGO_CAP_TILE_IDS, &values[LT_TILE]);
    read_list(algo, CUBLASLT_ALGO_CAP_STAGES_IDS, &values[LT_STAGES]);
    add_range(&values[LT_SWIZZLE],
              lt_algo_capability(algo, CUBLASLT_ALGO_CAP_CTA_SWIZZLING_SUPPORT));
    add_range(&values[LT_CUSTOM], lt_algo_capability(algo, CUBLASLT_ALGO_CAP_CUSTOM_OPTION_MAX));
    /* An undocumented split of -1 is tried only where the library itself suggests it. */
    for (int i = 0; i < matmul->heuristic_count && !values[LT_SPLITK].count; i++)
        if (matmul->heuristics[i].config.at[LT_ALGO] == id &&
            matmul->heuristics[i].config.at[LT_SPLITK] < 0)
            VEC_PUSH(&values[LT_SPLITK], matmul->heuristics[i].config.at[LT_SPLITK]);
    VEC_PUSH(&values[LT_SPLITK], 0);
    VEC_PUSH(&values[LT_REDUCTION], 0);

    if (!lt_algo_capability(algo, CUBLASLT_ALGO_CAP_SPLITK_SUPPORT))
        return;
    /* The best split fills the GPU's last wave, so any small number may be the one. */
    for (int split = 2; split <= MOST_SPLITS && (int64_t)split * LEAST_SPLIT_DEPTH <= matmul->g.k;
         split += 1 + split / 16)
        VEC_PUSH(&values[LT_SPLITK], split);
    for (int scheme = 1; scheme < CUBLASLT_REDUCTION_SCHEME_MASK; scheme *= 2)
        if (lt_algo_capability(algo, CUBLASLT_ALGO_CAP_REDUCTION_SCHEME_MASK) & scheme)
            VEC_PUSH(&values[LT_REDUCTION], scheme);
}

/* With block scales, cuBLAS 13.1 accepts two kinds of configuration that give wrong answers: tiles
 * that are taller than a block, and custom options that its heuristic does not suggest. */
static bool suits_the_scales(const struct lt_matmul *matmul, const struct lt_config *config) {
    if (matmul->g.scaling != SCALING_BLOCK)
        return true;
    bool is_suggested = false;
    for (int i = 0; i < matmul->heuristic_count; i++)
        is_suggested |= matmul->heuristics[i].config.at[LT_CUSTOM] == config->at[LT_CUSTOM];
    return is_suggested && lt_shape_find(lt_tiles, config->at[LT_TILE])->x <= SCALE_BLOCK;
}

static bool passes(const struct lt_space *space, const struct lt_config *config) {
    struct lt_kernel kernel;
    return !config->at[LT_SPLITK] == !config->at[LT_REDUCTION] &&
           suits_the_scales(space->matmul, config) &&
           lt_matmul_check(space->matmul, config, &kernel, NULL);
}

static struct lt_config combination(const struct lt_family *family, uint64_t number) {
    struct lt_config config;
    for (int i = LT_ATTRIBUTES; i-- > 0; number /= family->values[i].count)
        config.at[i] = family->values[i].items[number % family->values[i].count];
    return config;
}

static bool find_example(struct lt_space *space, struct lt_family *family) {
    const struct lt_matmul *matmul = space->matmul;
    for (int i = 0; i < matmul->heuristic_count; i++) {
        family->example = matmul->heuristics[i].config;
        family->is_suggested = family->example.at[LT_ALGO] == family->values[LT_ALGO].items[0];
        if (family->is_suggested)
            return true;
    }
    const struct lt_values *values = family->values;
    size_t attempts =
        LESSER(4 * values[LT_TILE].count * values[LT_STAGES].count * values[LT_CUSTOM].count,
               EXAMPLE_ATTEMPTS);
    for (size_t attempt = 0; attempt < 2 * attempts; attempt++) {
        family->example = (struct lt_config){{0}};
        for (int i = 0; i < LT_ATTRIBUTES; i++)
            if (i <= LT_STAGES || i == LT_CUSTOM)
                family->example.at[i] =
                    values[i].items[random_below(&space->random, values[i].count)];
        if (attempt >= attempts) /* some algorithms must be given a cluster */
            family->example.at[LT_CLUSTER] = CUBLASLT_CLUSTER_SHAPE_1x1x1;
        if (passes(space, &family->example))
            return true;
    }
    return false;
}

static bool heuristics_set(const struct lt_matmul *matmul, int algo, enum lt_attribute attribute) {
    for (int i = 0; i < matmul->heuristic_count; i++)
        if (matmul->heuristics[i].config.at[LT_ALGO] == algo &&
            matmul->heuristics[i].config.at[attribute])
            return true;
    return false;
}

/* Inner and cluster shapes have no capability to ask for, so they are tried on the example. An
 * algorithm that accepts every one of them is ignoring them, and would fill the ranking with twins.
 * Which clusters pass depends on the tile, so one that heeds them is given them all. */
static void probe_shapes(const struct lt_space *space, struct lt_family *family,
                         enum lt_attribute attribute, int end) {
    struct lt_values *values = &family->values[attribute];
    struct lt_config config = family->example;
    size_t accepted = 0;
    for (int id = 1; id < end; id++) {
        config.at[attribute] = id;
        if (attribute == LT_CLUSTER && !lt_shape_find(lt_clusters, id)->id)
            continue;
        VEC_PUSH(values, id);
        accepted += passes(space, &config);
    }
    bool heeded = accepted > 1 && accepted < values->count;
    if (heeded ||
        (attribute == LT_CLUSTER && heuristics_set(space->matmul, config.at[LT_ALGO], attribute)))
        return;
    values->count = 0;
    VEC_PUSH(values, family->example.at[attribute]);
}

static void free_family(struct lt_family *family) {
    for (int i = 0; i < LT_ATTRIBUTES; i++)
        VEC_FREE(&family->values[i]);
}

void lt_space_open(struct lt_space *space, const struct lt_matmul *matmul, uint64_t seed) {
    const struct runtime_matmul *t = &matmul->codes;
    int ids[MOST_ALGOS], count = 0;
    *space = (struct lt_space){matmul, .random = {seed}};
    cublas.cublasLtMatmulAlgoGetIds(matmul->gpu->cublas->lt, t->compute_type, t->scale_type,
                                    t->a_type, t->b_type, t->d_type, t->d_type, MOST_ALGOS, ids,
                                    &count);
    for (int i = 0; i < count; i++) {
        struct lt_family family = {.combinations = 1};
        cublasLtMatmulAlgo_t algo;
        if (lt_algo_init(matmul, ids[i], &algo))
            continue;
        read_capabilities(matmul, &algo, ids[i], family.values);
        if (!find_example(space, &family)) {
            free_family(&family);
            continue;
        }
        probe_shapes(space, &family, LT_INNER, CUBLASLT_MATMUL_INNER_SHAPE_END);
        probe_shapes(space, &family, LT_CLUSTER, CUBLASLT_CLUSTER_SHAPE_END);
        for (int j = 0; j < LT_ATTRIBUTES; j++)
            family.combinations *= family.values[j].count;
        VEC_PUSH(&space->families, family);
    }
}

void lt_space_close(struct lt_space *space) {
    for (size_t i = 0; i < space->families.count; i++)
        free_family(&space->families.items[i]);
    VEC_FREE(&space->families);
}

const struct lt_family *lt_space_family(const struct lt_space *space, int algo) {
    for (size_t i = 0; i < space->families.count; i++)
        if (space->families.items[i].example.at[LT_ALGO] == algo)
            return &space->families.items[i];
    return NULL;
}

bool lt_space_accepts(const struct lt_space *space, struct lt_config *config) {
    static const int schemes[] = {CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE,
                                  CUBLASLT_REDUCTION_SCHEME_INPLACE,
                                  CUBLASLT_REDUCTION_SCHEME_OUTPUT_TYPE};
    if (!config->at[LT_SPLITK])
        config->at[LT_REDUCTION] = 0;
    if (!config->at[LT_SPLITK] || config->at[LT_REDUCTION])
        return passes(space, config);
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        config->at[LT_REDUCTION] = schemes[i];
        if (passes(space, config))
            return true;
    }
    return false;
}

bool lt_space_walk(struct lt_space *space, struct lt_config *config) {
    for (; space->walk_family < space->families.count;
         space->walk_family++, space->walk_position = 0) {
        const struct lt_family *family = &space->families.items[space->walk_family];
        while (space->walk_position < family->combinations) {
            *config = combination(family, space->walk_position++);
            if (passes(space, config)) {
                space->walk_found++;
                return true;
            }
        }
    }
    return false;
}

double lt_space_size(struct lt_space *space, bool *exact) {
    *exact = space->walk_family == space->families.count;
    if (*exact || space->estimate > 0)
        return *exact ? (double)space->walk_found : space->estimate;
    for (size_t i = 0; i < space->families.count; i++) {
        const struct lt_family *family = &space->families.items[i];
        uint64_t draws = LESSER(family->combinations, GREATER(SAMPLE, family->combinations >> 11)),
                 found = 0;
        for (uint64_t draw = 0; draw < draws; draw++) {
            struct lt_config config = combination(
                family, draws == family->combinations ? draw : random_next(&space->random));
            found += passes(space, &config);
        }
        space->estimate +=
            round((double)found * (double)family->combinations / (double)GREATER(draws, 1));
    }
    return space->estimate;
}
