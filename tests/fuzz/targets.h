/* An entry point for each parser, shared by libFuzzer and the seeded mutations of `make check`.
 * They abort when a promise is broken, and need a scratch folder as the current one. */
#ifndef KERNRANK_TESTS_FUZZ_TARGETS_H
#define KERNRANK_TESTS_FUZZ_TARGETS_H

#include <stdbool.h>
#include <stddef.h>

struct fuzz_target {
    const char *name; /* also that of its seed under tests/fuzz/seeds; NULL ends the table */
    /* Returns whether the file was accepted. */
    bool (*run)(const char *path, const char *argument);
    const char *argument;
};

extern const struct fuzz_target fuzz_targets[];

/* Writes the bytes to a file and runs the target on it. */
bool fuzz_run(const struct fuzz_target *target, const void *bytes, size_t count);

#endif
