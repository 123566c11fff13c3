#include "import/bench_flags.h"

#include <ctype.h>

#include "import/cells.h"

enum { MAX_FLAGS = 200, MAX_COMBINATIONS = 1000 };

/* They say how to run a problem. Any other flag that is not a heading is named in a note. */
static const char harmless[] = BENCH_RUN_SETTINGS
    " v verify flush usegputimer printkernelinfo flags scaletype biassource "
    "biastype auxtype lde stridee anystride cequald atomicsnotallowed atomicsallowed verbose "
    "verificationenabled append";

static bool is_flag(const char *word) {
    return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

/* Appends the name and the value of each flag. A switch gets "true". */
static void pair_up(const struct strings *words, struct strings *flags) {
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        if (!is_flag(word))
            continue;
        const char *name = word + strspn(word, "-");
        bool is_joined = word[1] != '-' && isdigit((unsigned char)word[2]);
        const char *end = is_joined ? name + 1 : strchrnul(name, '=');
        VEC_PUSH(flags, xstrndup(name, (size_t)(end - name)));
        if (*end)
            strings_add(flags, end + !is_joined);
        else
            strings_add(flags, i + 1 < words->count && !is_flag(words->items[i + 1])
                                   ? words->items[++i]
                                   : "true");
    }
}

/* CUTLASS's START:END[:STEP] is our START..END[:STEP]. */
static bool set_cutlass_sweep(struct gemm_row *row, const char *key, const char *value,
                              struct error *error) {
    SCOPED(strbuf) sweep = {0};
    for (int colons = 0; *value; value++) {
        colons = *value == ',' ? 0 : colons + (*value == ':');
        if (*value == ':' && colons == 1)
            strbuf_add(&sweep, "..");
        else
            strbuf_add_char(&sweep, *value);
    }
    return spec_set(&row->spec, key, strbuf_text(&sweep), error);
}

/* Adds the flags that a kernel's name stands for. In cutlass_tensorop_f16_s16816gemm_f16_nt_align8,
 * the letter before gemm is the accumulator, a type before that is the result, and one after it the
 * operands. Since CUTLASS 3, five types follow: those of A, B, the accumulator, C and D. */
static void add_kernel_flags(const char *name, struct strings *flags) {
    static const char *const keys[] = {"A", "B", "accum", "C", "D"};
    enum { A, B, ACCUMULATOR, C };
    struct label types[COUNT_OF(keys)] = {{"*"}, {"*"}, {"*"}, {"*"}, {"*"}}, layouts = {"***"};
    SCOPED(strings) parts = {0};
    text_split(name, '_', &parts);
    for (size_t i = 0, next = C; i < parts.count; i++) {
        struct label part = cells_simplify(parts.items[i]);
        size_t length = strlen(part.text);
        struct element_type type;
        struct error ignored;
        if (strstr(part.text, "gemm")) {
            if (strchr("shdczi", *part.text)) {
                TEXT_FORMAT(types[A].text, "%c%s", *part.text, *part.text == 'i' ? "32" : "");
                types[B] = types[ACCUMULATOR] = types[A];
                types[C] = next == C ? types[A] : types[C];
            }
            next = A;
        } else if ((length == 2 || length == 3) && strspn(part.text, "nt") == length) {
            memcpy(layouts.text, part.text, length);
        } else if (length > 1 && next < COUNT_OF(keys) &&
                   (element_type_parse(part.text, &type, &ignored) ||
                    text_list_has("s4 u4 b1 f4 f6 e2m1 e2m3 e3m2", part.text))) {
            types[next == A ? B : next] = part;
            types[next++] = part;
        }
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        strings_add(flags, keys[i]);
        VEC_PUSH(flags, xasprintf("%s:%c", types[i].text,
                                  i == ACCUMULATOR ? '*' : layouts.text[i <= B ? i : 2]));
    }
}

static bool set_flag(struct gemm_row *row, const char *name, const char *value,
                     struct strbuf *unused, struct error *error) {
    bool is_cutlass = row->source == SOURCE_CUTLASS;
    struct label simple = cells_simplify(name);
    const char *key = heading_key(
        is_cutlass && strcmp(simple.text, "operation") == 0 ? "function" : name, row->source);
    if (text_list_has("yaml data testlistfile", simple.text))
        error_set(&row->left_out, "a command that takes its problems from a file; import its "
                                  "results with --from csv");
    else if (key && is_cutlass && text_list_has("m n k batch alpha beta", key))
        return set_cutlass_sweep(row, key, value, error);
    else if (key && !text_list_has("perhaps_batch shape sizes in_features out_features", key))
        return gemm_row_set(row, key, name, value, error);
    else if (!text_list_has(harmless, simple.text) && unused->length < 400)
        strbuf_printf(unused, "%s %.40s", unused->length ? "," : "flags not used:", name);
    return true;
}

static bool read_flags(struct reading *reading, const struct bench_command *command,
                       const struct strings *flags, struct error *error) {
    SCOPED(gemm_row) row = gemm_row_new(command->source, ',');
    SCOPED(strbuf) unused = {0};
    row.labels.problem.count = command->count;
    row.labels.is_result = command->source == SOURCE_CUTLASS; /* its lists are of kernels */
    for (size_t i = 0; i < flags->count; i += 2)
        if (!set_flag(&row, flags->items[i], flags->items[i + 1], &unused, error))
            return false;
    if (unused.length && !command->is_result)
        reading_note(reading, unused.data);
    bool is_cutlass = command->source == SOURCE_CUTLASS;
    if (is_cutlass && !(row.orders[0] && row.orders[1]))
        draft_assume(&row.labels,
                     "column-major operands, where cutlass_profiler tries every layout");
    for (const char *size = "mnk"; *size; size++)
        gemm_row_default(&row, (char[]){*size, '\0'}, is_cutlass ? "1024" : "128");
    if (!is_cutlass)
        gemm_row_default(&row, "types", command->source == SOURCE_HIPBLASLT ? "f16" : "f32");
    return gemm_row_take(reading, &row, error);
}

/* cutlass_profiler multiplies lists of types, layouts and kernels out. */
static bool read_lists(struct reading *reading, const struct bench_command *command,
                       struct strings *flags, size_t *combinations, struct error *error) {
    size_t at = 0;
    while (at < flags->count &&
           !(text_list_has("A B C D accum accumulator-type kernels", flags->items[at]) &&
             strchr(flags->items[at + 1], ',')))
        at += 2;
    if (at == flags->count) {
        SCOPED(strings) all = {0};
        for (size_t i = 0; i < flags->count; i += 2)
            if (strcmp(flags->items[i], "kernels") == 0)
                add_kernel_flags(flags->items[i + 1], &all);
        for (size_t i = 0; i < flags->count; i++)
            strings_add(&all, flags->items[i]);
        return ++*combinations <= MAX_COMBINATIONS
                   ? read_flags(reading, command, &all, error)
                   : error_set(error, "more than the limit of %d combinations of types and layouts",
                               MAX_COMBINATIONS);
    }
    SCOPED(strings) values = {0};
    char *list = flags->items[at + 1];
    bool ok = true;
    text_split(list, ',', &values);
    for (size_t i = 0; ok && i < values.count; i++) {
        flags->items[at + 1] = values.items[i];
        ok = read_lists(reading, command, flags, combinations, error);
    }
    flags->items[at + 1] = list;
    return ok;
}

bool bench_command_read(struct reading *reading, const struct bench_command *command,
                        struct error *error) {
    SCOPED(strings) flags = {0};
    size_t combinations = 0;
    pair_up(&command->words, &flags);
    if (flags.count / 2 > MAX_FLAGS)
        return error_set(error, "more than the limit of %d flags", MAX_FLAGS);
    return command->source == SOURCE_CUTLASS
               ? read_lists(reading, command, &flags, &combinations, error)
               : read_flags(reading, command, &flags, error);
}
