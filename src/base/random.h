/* Seeded pseudo-random numbers and hashes: the same on every machine, and not for secrets. */
#ifndef KERNRANK_BASE_RANDOM_H
#define KERNRANK_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

struct random {
    uint64_t state; /* any value is a good seed */
};

uint64_t random_next(struct random *random);
size_t random_below(struct random *random, size_t limit);
void random_shuffle(struct random *random, void *items, size_t count, size_t size);

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t count);
uint64_t hash_text(uint64_t seed, const char *text);

#endif
