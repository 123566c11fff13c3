/* libFuzzer's entry points, for the target that $KERNRANK_FUZZ names. See run.sh. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/targets.h"
#include "tests/support/scratch.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);

static const struct fuzz_target *chosen_target(void) {
    const char *name = getenv("KERNRANK_FUZZ");
    for (const struct fuzz_target *target = fuzz_targets; name && target->name; target++)
        if (strcmp(target->name, name) == 0)
            return target;
    fputs("set KERNRANK_FUZZ to the name of a file in tests/fuzz/seeds\n", stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    static const struct fuzz_target *target;
    if (!target) {
        target = chosen_target();
        scratch_enter();
    }
    fuzz_run(target, bytes, count);
    return 0;
}
