/* Runs every fuzz target on seeded mutations of its seed: the same few thousand each time. */
#include "base/file.h"
#include "base/integer.h"
#include "base/random.h"
#include "tests/fuzz/targets.h"
#include "tests/support/scratch.h"
#include "tests/unit/checks.h"

enum { ROUNDS = 400, MOST_EDITS = 3, LONGEST_PIECE = 24 };

/* Replaces a few bytes by nothing, a byte, a telling word, or another piece of the input. */
static void mutate(struct random *random, struct strbuf *input) {
    static const char *const words[] = {"0",
                                        "1",
                                        "-1",
                                        "70368744177664",
                                        "9223372036854775807",
                                        "1e308",
                                        "\"",
                                        "\\",
                                        "\n",
                                        "\r",
                                        ",",
                                        "x",
                                        "=",
                                        " ",
                                        "\xc2\xa0"};
    const char *old = strbuf_text(input);
    size_t at = random_below(random, input->length + 1), from = random_below(random, input->length);
    size_t dropped = random_below(random, 4), copied = random_below(random, LONGEST_PIECE);
    size_t rest = LESSER(at + dropped, input->length), kind = random_below(random, 4);
    struct strbuf edited = {0};
    strbuf_add_bytes(&edited, old, at);
    if (kind == 0)
        strbuf_add_char(&edited, (char)random_next(random));
    else if (kind == 1)
        strbuf_add(&edited, words[random_below(random, COUNT_OF(words))]);
    else if (kind == 2)
        strbuf_add_bytes(&edited, old + from, LESSER(copied, input->length - from));
    if (random_below(random, 16))
        strbuf_add_bytes(&edited, old + rest, input->length - rest);
    strbuf_free(input);
    *input = edited;
}

static void survives_mutations(void **state) {
    const struct fuzz_target *target = *state;
    char *folder = scratch_source_path("tests/fuzz/seeds"),
         *path = xasprintf("%s/%s", folder, target->name);
    struct strbuf seed = {0};
    struct error error;
    assert_succeeds(file_read(path, 1 << 20, &seed, &error), &error);
    assert_true(fuzz_run(target, seed.data, seed.length));
    struct random random = {hash_text(0, target->name)};
    int accepted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct strbuf input = {0};
        strbuf_add_bytes(&input, seed.data, seed.length);
        for (size_t edits = 1 + random_below(&random, MOST_EDITS); edits > 0; edits--)
            mutate(&random, &input);
        accepted += fuzz_run(target, input.data, input.length);
        strbuf_free(&input);
    }
    assert_in_range(accepted, 1, ROUNDS - 1); /* both outcomes were reached */
    strbuf_free(&seed);
    free(path);
    free(folder);
}

int main(void) {
    int failures = 0;
    scratch_enter();
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        const struct CMUnitTest tests[] = {
            {target->name, survives_mutations, .initial_state = (void *)target}};
        failures += cmocka_run_group_tests_name(target->name, tests, NULL, NULL);
    }
    return failures != 0;
}
