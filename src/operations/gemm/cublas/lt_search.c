#include "operations/gemm/cublas/lt_search.h"

#include "base/integer.h"

enum {
    SEEDS = 96,
    BRIEF_SEEDS = 8, /* which hold five sixths of what a long search gains on linear layers */
    BRIEF_HEURISTICS = 3,
    SEEDS_PER_TILE = 2,
    SEEDS_PER_OTHER_FAMILY = 6, /* of an algorithm that the heuristics do not suggest */
    REPAIRS = 48,
    ATTEMPTS = 60, /* for each proposal wanted */
    MOST_LEADERS = 8,
    MOST_VARIATIONS = 8, /* of one attribute; a few algorithms have hundreds */
};

#define BRIEF_S 0.5 /* a budget that tries about a hundred configurations */

static bool offer(const struct lt_search *search, const struct lt_config *config,
                  struct proposals *proposals) {
    SCOPED(strbuf) text = {0};
    strbuf_add(&text, search->prefix);
    lt_config_format(config, &text);
    return proposals_add(proposals, text.data);
}

void lt_search_heuristics(const struct lt_search *search, int count, struct proposals *proposals) {
    for (int i = 0;
         i < count && i < LESSER(search->most_heuristics, search->matmul.heuristic_count); i++)
        offer(search, &search->matmul.heuristics[i].config, proposals);
}

/* Rough clock cycles, good only for putting tiles in order. A block is bound by its arithmetic or
 * by what it loads, the last wave of blocks takes as long as a full one, and nothing beats the time
 * that memory needs: where that decides, a split only adds a kernel. */
static double tile_cost(const struct lt_matmul *matmul, const struct lt_shape *tile, int split) {
    const struct gemm *g = &matmul->g;
    struct gemm_types types = gemm_types_of(g);
    double bytes = gemm_element_bytes(&types, types.a), sms = matmul->gpu->sm_count;
    double products_per_cycle = dtype_bytes(types.a) < 4 || types.shortcut ? 7000 / bytes : 110;
    double blocks = (double)(ceil_div(g->m, tile->x) * ceil_div(g->n, tile->y) * g->batch) * split;
    double area = tile->x * tile->y, depth = (double)round_up(ceil_div(g->k, split), 64);
    double loaded = (double)(LESSER(tile->x, g->m) + LESSER(tile->y, g->n)) * bytes;
    double waves = ceil(blocks / sms) *
                   (depth * fmax(area / products_per_cycle, loaded / 110) + area / 16 + 1500);
    double memory = (double)((g->m + g->n) * g->batch) * (double)g->k * bytes / (18 * sms);
    double summing =
        split > 1 ? 4500 + (double)(g->m * g->n * g->batch) * split * 8 / (16 * sms) : 0;
    return fmax(waves, memory) + waves / 8 + summing;
}

static int by_cost(const void *left, const void *right) {
    const struct lt_seed *a = left, *b = right;
    return a->cost != b->cost   ? ORDER_OF(a->cost, b->cost)
           : a->tile != b->tile ? a->tile - b->tile
                                : a->split - b->split;
}

static void sort_seeds(struct lt_seed *seeds, size_t count) {
    if (count)
        qsort(seeds, count, sizeof *seeds, by_cost);
}

static void add_seeds(struct lt_search *search, const struct lt_family *family) {
    struct lt_seeds *seeds = &search->seeds;
    const struct lt_values *tiles = &family->values[LT_TILE], *splits = &family->values[LT_SPLITK];
    size_t first = seeds->count;
    for (size_t i = 0; i < tiles->count; i++) {
        const struct lt_shape *tile = lt_shape_find(lt_tiles, tiles->items[i]);
        size_t start = seeds->count;
        for (size_t j = 0; j < splits->count && (tile->id || j < 1); j++) {
            double cost =
                tile->id ? tile_cost(&search->matmul, tile, GREATER(splits->items[j], 1)) : 0;
            VEC_PUSH(seeds, (struct lt_seed){cost * (family->is_suggested ? 1 : 1.25), family,
                                             tiles->items[i], splits->items[j]});
        }
        sort_seeds(seeds->items + start, seeds->count - start);
        seeds->count = LESSER(seeds->count, start + SEEDS_PER_TILE);
    }
    sort_seeds(seeds->items + first, seeds->count - first);
    if (!family->is_suggested)
        seeds->count = LESSER(seeds->count, first + SEEDS_PER_OTHER_FAMILY);
}

struct lt_space *lt_search_space(struct lt_search *search) {
    if (!search->explored) {
        search->explored = true;
        lt_space_open(&search->space, &search->matmul, search->seed);
        for (size_t i = 0; i < search->space.families.count; i++)
            add_seeds(search, &search->space.families.items[i]);
        sort_seeds(search->seeds.items, search->seeds.count);
    }
    return &search->space;
}

void lt_search_open(struct lt_search *search, const struct workload *workload, const struct gemm *g,
                    int64_t workspace_bytes, const char *prefix) {
    *search = (struct lt_search){.seed = (uint64_t)workload->settings->seed};
    bool is_brief = workload->budget_s < BRIEF_S || workload->capacity.count;
    search->first_seeds = is_brief ? BRIEF_SEEDS : SEEDS;
    search->most_heuristics = is_brief ? BRIEF_HEURISTICS : INT32_MAX;
    TEXT_COPY(search->prefix, prefix);
    lt_matmul_open(&search->matmul, workload, g, workspace_bytes);
}

void lt_search_close(struct lt_search *search) {
    lt_matmul_close(&search->matmul);
    lt_space_close(&search->space);
    VEC_FREE(&search->seeds);
    VEC_FREE(&search->queue);
}

static int pick(struct random *random, const struct lt_values *values) {
    return values->items[random_below(random, values->count)];
}

/* Small clusters whose sides are powers of two are nearly always the ones that pay. */
static bool is_usual_cluster(int id) {
    const struct lt_shape *shape = lt_shape_find(lt_clusters, id);
    int size = shape->x * shape->y;
    return size && size <= 8 && !(size & (size - 1));
}

static int pick_cluster(struct random *random, const struct lt_values *values) {
    int id = pick(random, values);
    for (int attempt = 0; attempt < 12 && !is_usual_cluster(id); attempt++)
        id = pick(random, values);
    return id;
}

/* A tile exists only with some variants, stages and clusters: finds some, keeping tile and split.
 */
static bool repair(struct lt_space *space, const struct lt_family *family,
                   struct lt_config *config) {
    struct lt_config original = *config;
    for (int attempt = 0; attempt < REPAIRS; attempt++) {
        if (lt_space_accepts(space, config))
            return true;
        *config = original;
        config->at[LT_CUSTOM] = pick(&space->random, &family->values[LT_CUSTOM]);
        config->at[LT_STAGES] = pick(&space->random, &family->values[LT_STAGES]);
        if (attempt >= REPAIRS / 4)
            config->at[LT_CLUSTER] = pick_cluster(&space->random, &family->values[LT_CLUSTER]);
        if (attempt >= REPAIRS / 2)
            config->at[LT_REDUCTION] = config->at[LT_INNER] = config->at[LT_SWIZZLE] = 0;
    }
    return false;
}

struct leaders {
    struct lt_config configs[MOST_LEADERS];
    size_t count;
};

/* A seed is tried plainly, with no cluster and the first variant that exists: a cluster that suits
 * one tile can double the time of another. */
static bool sow(struct lt_search *search, const struct lt_seed *seed, struct lt_config *config) {
    const struct lt_values *customs = &seed->family->values[LT_CUSTOM];
    struct lt_config plain = seed->family->example;
    plain.at[LT_TILE] = seed->tile;
    plain.at[LT_SPLITK] = seed->split;
    plain.at[LT_CLUSTER] = seed->family->values[LT_CLUSTER].items[0];
    for (size_t i = 0; i < customs->count; i++) {
        *config = plain;
        config->at[LT_CUSTOM] = customs->items[i];
        if (lt_space_accepts(&search->space, config))
            return true;
    }
    return repair(&search->space, seed->family, config);
}

/* Queues every other variant, stage count and small cluster of a leader, so that what the search
 * finds near it does not depend on chance. */
static void queue_variations(struct lt_search *search, const struct lt_config *leader) {
    static const enum lt_attribute varied[] = {LT_CUSTOM, LT_CLUSTER, LT_STAGES};
    const struct lt_family *family = lt_space_family(&search->space, leader->at[LT_ALGO]);
    for (size_t i = 0; family && i < COUNT_OF(varied); i++) {
        const struct lt_values *values = &family->values[varied[i]];
        for (size_t j = 0; j < values->count; j++) {
            struct lt_config config = *leader;
            config.at[varied[i]] = values->items[j];
            bool usual =
                varied[i] == LT_CLUSTER ? is_usual_cluster(values->items[j]) : j < MOST_VARIATIONS;
            if (usual && lt_space_accepts(&search->space, &config))
                VEC_PUSH(&search->queue, config);
        }
    }
}

/* Of a few tiles near the present one, the one that promises most. */
static int nearby_tile(struct lt_search *search, const struct lt_family *family,
                       const struct lt_config *config) {
    const struct lt_shape *now = lt_shape_find(lt_tiles, config->at[LT_TILE]);
    int best = config->at[LT_TILE], rivals = 0;
    double least = HUGE_VAL;
    for (int attempt = 0; attempt < 200 && rivals < 4 && now->id; attempt++) {
        const struct lt_shape *tile =
            lt_shape_find(lt_tiles, pick(&search->space.random, &family->values[LT_TILE]));
        if (!tile->id || tile == now || fabs(log2((double)tile->x / now->x)) > 1 ||
            fabs(log2((double)tile->y / now->y)) > 1)
            continue;
        double cost = tile_cost(&search->matmul, tile, GREATER(config->at[LT_SPLITK], 1));
        best = cost < least ? tile->id : best;
        least = fmin(least, cost);
        rivals += family->values[LT_TILE].count > 32 ? 1 : 4;
    }
    return best;
}

static int nearby_split(struct random *random, const struct lt_values *splits, int now) {
    size_t at = 0;
    while (at + 1 < splits->count && splits->items[at] < now)
        at++;
    size_t step = 1 + random_below(random, 3);
    return splits->items[random_below(random, 2) ? LESSER(at + step, splits->count - 1)
                                                 : at - LESSER(at, step)];
}

static bool mutate(struct lt_search *search, struct lt_config *config) {
    static const enum lt_attribute moves[] = {
        LT_TILE,   LT_TILE,   LT_TILE,   LT_CLUSTER, LT_CLUSTER, LT_CLUSTER,   LT_CUSTOM, LT_CUSTOM,
        LT_CUSTOM, LT_SPLITK, LT_SPLITK, LT_STAGES,  LT_SWIZZLE, LT_REDUCTION, LT_INNER};
    struct random *random = &search->space.random;
    const struct lt_family *family = lt_space_family(&search->space, config->at[LT_ALGO]);
    int tile = config->at[LT_TILE];
    for (size_t changes = 1 + (random_below(random, 3) == 0); family && changes > 0; changes--) {
        enum lt_attribute move = moves[random_below(random, COUNT_OF(moves))];
        const struct lt_values *values = &family->values[move];
        config->at[move] = move == LT_TILE      ? nearby_tile(search, family, config)
                           : move == LT_CLUSTER ? pick_cluster(random, values)
                           : move == LT_SPLITK  ? nearby_split(random, values, config->at[move])
                                                : pick(random, values);
    }
    return family && (tile == config->at[LT_TILE] ? lt_space_accepts(&search->space, config)
                                                  : repair(&search->space, family, config));
}

/* At most two of a kind, so that variants of one tile do not take the whole search. */
static struct leaders read_leaders(const struct lt_search *search, const struct strings *texts) {
    struct leaders leaders = {0};
    struct error ignored;
    for (size_t i = 0; i < texts->count && leaders.count < MOST_LEADERS; i++) {
        struct lt_config *config = &leaders.configs[leaders.count];
        if (!text_starts_with(texts->items[i], search->prefix) ||
            !lt_config_parse(texts->items[i] + strlen(search->prefix), config, &ignored))
            continue;
        int alike = 0;
        for (const struct lt_config *other = leaders.configs; other < config; other++)
            alike += other->at[LT_TILE] == config->at[LT_TILE] &&
                     other->at[LT_SPLITK] == config->at[LT_SPLITK];
        leaders.count += alike < 2;
    }
    return leaders;
}

/* A promising tile that lost may only have had the wrong cluster, variant or stages. */
static bool sow_again(struct lt_search *search, struct lt_config *config) {
    struct random *random = &search->space.random;
    const struct lt_seed *seed =
        &search->seeds.items[random_below(random, 1 + random_below(random, search->next_seed))];
    const struct lt_values *values = seed->family->values;
    *config = seed->family->example;
    config->at[LT_TILE] = seed->tile;
    config->at[LT_SPLITK] = seed->split;
    config->at[LT_CUSTOM] = pick(random, &values[LT_CUSTOM]);
    config->at[LT_STAGES] = pick(random, &values[LT_STAGES]);
    config->at[LT_CLUSTER] = pick_cluster(random, &values[LT_CLUSTER]);
    return repair(&search->space, seed->family, config);
}

static size_t offer_seeds(struct lt_search *search, size_t wanted, struct proposals *proposals) {
    struct lt_config config;
    size_t added = 0;
    while (added < wanted && search->next_seed < search->seeds.count)
        added += sow(search, &search->seeds.items[search->next_seed++], &config) &&
                 offer(search, &config, proposals);
    return added;
}

static size_t offer_variations(struct lt_search *search, const struct leaders *leaders,
                               size_t wanted, struct proposals *proposals) {
    size_t added = 0;
    if (search->next_queued == search->queue.count) {
        search->next_queued = search->queue.count = 0;
        for (size_t i = 0; i < leaders->count; i++)
            queue_variations(search, &leaders->configs[i]);
    }
    while (added < wanted && search->next_queued < search->queue.count)
        added += offer(search, &search->queue.items[search->next_queued++], proposals);
    return added;
}

void lt_search_onward(struct lt_search *search, size_t wanted, struct proposals *proposals) {
    struct random *random = &lt_search_space(search)->random;
    struct leaders leaders = read_leaders(search, proposals->leaders);
    struct lt_config config;
    bool has_first_seeds_left = search->next_seed < search->first_seeds;
    size_t added = offer_seeds(
        search, has_first_seeds_left ? LESSER(wanted, search->first_seeds) : wanted / 4, proposals);
    if (has_first_seeds_left && added == search->first_seeds)
        return;
    if (added < wanted)
        added += offer_variations(search, &leaders, wanted - added, proposals);
    for (size_t attempt = 0; search->next_seed && added < wanted / 2 && attempt < wanted; attempt++)
        added += sow_again(search, &config) && offer(search, &config, proposals);
    for (size_t attempt = 0; leaders.count && added < wanted && attempt < ATTEMPTS * wanted;
         attempt++) {
        size_t one = random_below(random, leaders.count),
               other = random_below(random, leaders.count);
        config = leaders.configs[LESSER(one, other)]; /* the better leaders more often */
        added += mutate(search, &config) && offer(search, &config, proposals);
    }
    offer_seeds(search, wanted - added, proposals);
}

void lt_search_walk(struct lt_search *search, struct proposals *proposals) {
    struct lt_config config;
    while (!proposals_full(proposals) && lt_space_walk(lt_search_space(search), &config))
        offer(search, &config, proposals);
}
