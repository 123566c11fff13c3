#include "base/random.h"

#include <string.h>

uint64_t random_next(struct random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U; /* SplitMix64 */
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

size_t random_below(struct random *random, size_t limit) {
    return limit ? random_next(random) % limit : 0;
}

void random_shuffle(struct random *random, void *items, size_t count, size_t size) {
    for (; count > 1; count--) {
        unsigned char *last = (unsigned char *)items + (count - 1) * size;
        unsigned char *other = (unsigned char *)items + random_below(random, count) * size;
        for (size_t i = 0; i < size; i++) {
            unsigned char byte = last[i];
            last[i] = other[i];
            other[i] = byte;
        }
    }
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t count) {
    struct random mixer = {seed + count};
    const unsigned char *at = bytes;
    while (count) {
        uint64_t word = 0;
        size_t taken = count < sizeof word ? count : sizeof word;
        memcpy(&word, at, taken);
        mixer.state = random_next(&mixer) ^ word;
        at += taken;
        count -= taken;
    }
    return random_next(&mixer);
}

uint64_t hash_text(uint64_t seed, const char *text) {
    return hash_bytes(seed, text, strlen(text));
}
