#include "tests/support/script.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

static const char usual[] =
    "candidate default 100 baseline\ncandidate fast 50\ncandidate slow 200\n";

static void read_number(const char *word, const char *key, double *value) {
    if (text_starts_with(word, key))
        *value = strtod(word + strlen(key), NULL);
}

static void read_candidate(const char *rest, struct script *script) {
    struct strings words = {0};
    struct scripted_candidate candidate = {.blocks = 132, .registers = 32};
    text_split(rest, ' ', &words);
    TEXT_COPY(candidate.name, words.items[0]);
    TEXT_COPY(candidate.kernel, words.items[0]);
    TEXT_COPY(candidate.flags, rest + strlen(words.items[0]));
    candidate.time_us = words.count > 1 ? strtod(words.items[1], NULL) : 1;
    for (size_t i = 2; i < words.count; i++) {
        const char *word = words.items[i];
        read_number(word, "per-mflop=", &candidate.per_mflop_us);
        read_number(word, "per-kb=", &candidate.per_kb_us);
        read_number(word, "slows-after=", &candidate.slows_after);
        read_number(word, "blocks=", &candidate.blocks);
        read_number(word, "registers=", &candidate.registers);
        read_number(word, "tile=", &candidate.tile);
        read_number(word, "dip-from=", &candidate.dip_from);
        read_number(word, "dip-to=", &candidate.dip_to);
        read_number(word, "wrong-at=", &candidate.wrong_at);
        read_number(word, "noise=", &candidate.noise);
        read_number(word, "hang=", &candidate.hang_s);
        read_number(word, "delay=", &candidate.delay_s);
        read_number(word, "hoard=", &candidate.hoard_mib);
        if (text_starts_with(word, "hold="))
            TEXT_COPY(candidate.hold, word + strlen("hold="));
        if (text_starts_with(word, "kernel="))
            TEXT_COPY(candidate.kernel, word + strlen("kernel="));
    }
    VEC_PUSH(&script->candidates, candidate);
    strings_free(&words);
}

static void read_line(char *line, struct script *script) {
    line += strspn(line, " ");
    char *rest = strchrnul(line, ' ');
    if (*rest)
        *rest++ = '\0';
    if (!strcmp(line, "candidate"))
        read_candidate(rest, script);
    else if (!strcmp(line, "many"))
        script->many = strtoul(rest, NULL, 10);
    else if (!strcmp(line, "name"))
        TEXT_COPY(script->info.name, rest);
    else if (!strcmp(line, "driver"))
        TEXT_COPY(script->info.driver, rest);
    else if (!strcmp(line, "cublas"))
        TEXT_COPY(script->info.cublas, rest);
    else if (!strcmp(line, "timer"))
        TEXT_COPY(script->info.timer, rest);
    else if (!strcmp(line, "memory"))
        script->info.memory_bytes = strtoll(rest, NULL, 10);
    else if (!strcmp(line, "deadline"))
        script->deadline_s = strtod(rest, NULL);
    else if (!strcmp(line, "open-delay"))
        script->open_delay_s = strtod(rest, NULL);
    else if (!strcmp(line, "finish-delay"))
        script->finish_delay_s = strtod(rest, NULL);
    else if (!strcmp(line, "floor"))
        script->floor_us = strtod(rest, NULL);
    else if (!strcmp(line, "shared"))
        script->shared = true;
    else if (!strcmp(line, "segv-listing"))
        script->segv_listing = true;
    else if (!strcmp(line, "absent"))
        script->absent = true;
    else if (!strcmp(line, "no-permission"))
        script->no_permission = true;
    else if (!strcmp(line, "segv-counting"))
        script->segv_counting = true;
    else if (*line && *line != '#' && strcmp(line, "counters") != 0)
        fprintf(stderr, "script: unknown line \"%s\"\n", line);
}

static struct strings read_lines(void) {
    SCOPED(strbuf) text = {0};
    struct strings lines = {0};
    struct error error;
    const char *path = getenv("KERNRANK_SCRIPT");
    if (path && *path && !file_read(path, 1 << 24, &text, &error))
        fprintf(stderr, "script: %s\n", error.text);
    text_split(path && *path ? strbuf_text(&text) : usual, '\n', &lines);
    return lines;
}

struct strings script_counters(const char *candidate) {
    SCOPED(strings) lines = read_lines();
    struct strings found = {0};
    for (size_t i = 0; i < lines.count; i++) {
        SCOPED(strings) words = {0};
        text_split(lines.items[i], ' ', &words);
        for (size_t j = 2; j < words.count; j++)
            if (!strcmp(words.items[0], "counters") &&
                (!candidate || !strcmp(words.items[1], candidate)))
                strings_add(&found, words.items[j]);
    }
    return found;
}

struct script script_read(void) {
    struct script script = {.info = {"cuda", "Scripted GPU", .timer = "cupti", .driver = "13.0",
                                     .runtime = "13.0", .cublas = "13.1.0", .nvrtc = "13.0",
                                     .arch = 90, .sm_count = 132, .memory_bytes = INT64_C(1) << 30,
                                     .l2_bytes = 1 << 20, .threads_per_sm = 2048,
                                     .shared_bytes = 227 << 10},
                            .floor_us = 10};
    SCOPED(strings) lines = read_lines();
    for (size_t i = 0; i < lines.count; i++)
        read_line(lines.items[i], &script);
    return script;
}
