/* Turns a recipe's tensor maps into the arguments of cuTensorMapEncodeTiled for one call. */
#ifndef RUNTIME_TENSOR_MAP_H
#define RUNTIME_TENSOR_MAP_H

#include "runtime/recipe.h"

/* A CUtensorMap. Some toolkits align theirs to 64 bytes and some to 128. */
struct runtime_encoded_map {
    uint64_t words[RUNTIME_MAP_BYTES / sizeof(uint64_t)];
} __attribute__((aligned(RUNTIME_MAP_BYTES)));

/* The enumerations are in the driver's own codes, so that its header is not needed. */
struct runtime_map_request {
    unsigned type, rank, swizzle, promotion;
    void *address;
    uint64_t sizes[RUNTIME_MAP_RANK], step_bytes[RUNTIME_MAP_RANK - 1];
    const uint32_t *box;
};

/* The type of cuTensorMapEncodeTiled. */
typedef unsigned runtime_map_encoder(void *map, unsigned type, uint32_t rank, void *address,
                                     const uint64_t *sizes, const uint64_t *step_bytes,
                                     const uint32_t *box, const uint32_t *element_steps,
                                     unsigned interleave, unsigned swizzle, unsigned promotion,
                                     unsigned fill);

/* The map takes every element of its box, is not interleaved, and reads zeros out of bounds. */
RUNTIME_FUNCTION unsigned runtime_map_encode(runtime_map_encoder *encoder,
                                             const struct runtime_map_request *request,
                                             struct runtime_encoded_map *map) {
    static const uint32_t ones[RUNTIME_MAP_RANK] = {1, 1, 1, 1, 1};
    return encoder(map, request->type, request->rank, request->address, request->sizes,
                   request->step_bytes, request->box, ones, 0, request->swizzle, request->promotion,
                   0);
}

/* The driver numbers swizzles and promotions 0 for none, 1 for the least, 2 for twice that... */
RUNTIME_FUNCTION unsigned runtime_map_code(unsigned bytes, unsigned least) {
    return bytes ? (unsigned)runtime_log2(bytes / least) + 1 : 0;
}

/* `base` is the address of the map's operand. Says whether the expressions could be evaluated. */
RUNTIME_FUNCTION int runtime_map_resolve(const struct runtime_recipe *recipe,
                                         const struct runtime_map *map, int64_t base,
                                         const int64_t *sizes,
                                         struct runtime_map_request *request) {
    int64_t offset = map->start.value;
    int ok = runtime_resolve(recipe, map->start.expression, sizes, &offset);
    /* The unsigned types of 1, 2, 4 and 8 bytes have the codes 0, 1, 2 and 4, and tf32 has 11. */
    request->type = map->rounds_to_tf32 ? 11 : map->element_bytes / 2;
    request->rank = map->rank;
    request->swizzle = runtime_map_code(map->swizzle_bytes, 32);
    request->promotion = runtime_map_code(map->promote_bytes, 64);
    request->address = (void *)(uintptr_t)(base + offset);
    request->box = map->box;
    for (unsigned i = 0; ok && i < map->rank; i++) {
        struct runtime_map_side side = map->sides[i];
        ok = runtime_resolve(recipe, side.size_expression, sizes, &side.size) &&
             runtime_resolve(recipe, side.step_expression, sizes, &side.step_bytes);
        request->sizes[i] = (uint64_t)side.size;
        if (i)
            request->step_bytes[i - 1] = (uint64_t)side.step_bytes;
    }
    return ok;
}

#endif
