#include "cli/arguments/command_input.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/arguments/piped_input.h"
#include "cli/arguments/shipped.h"
#include "cli/printing/output.h"
#include "formats/profile.h"
#include "kernel/user_file.h"
#include "results/disturbance.h"
#include "results/results_file.h"
#include "top/trace.h"

static bool is_file(const char *word) {
    struct stat status;
    return strcmp(word, "-") == 0 || (stat(word, &status) == 0 && !S_ISDIR(status.st_mode));
}

/* A file called gemm is read only if no key=value follows it. */
static bool are_problem_words(const struct strings *words) {
    struct error ignored;
    const char *first = words->items[0] + strspn(words->items[0], " \t");
    SCOPED_PTR char *name = xstrndup(first, strcspn(first, " \t"));
    bool names_operation = operation_find(name, &ignored), is_path = strpbrk(name, "/.");
    bool has_pair = false;
    for (size_t i = 0; i < words->count; i++)
        has_pair |= strchr(words->items[i], '=') && !is_file(words->items[i]);
    if (is_file(words->items[0]))
        return names_operation && has_pair;
    return names_operation || (has_pair && !is_path);
}

/* For a word that names no file and no operation. */
static bool explain_unknown(const struct options *options, const char *word, struct error *error) {
    SCOPED_PTR char *file = xasprintf("%s.cu", word);
    SCOPED(strings) kernels = shipped_list(SHIPPED_KERNELS);
    if (is_file(file) || strings_contain(&kernels, word))
        return error_set(
            error,
            "\"%.200s\" is no built-in operation; if its file declares one, add --kernel %.200s",
            word, is_file(file) ? file : word);
    bool may_be_command = options->command == COMMAND_WORKSTATION;
    struct suggestion nearest = {.typed = word};
    for (int id = COMMAND_RUN; may_be_command && id < COMMAND_COUNT; id++)
        suggestion_offer(&nearest, command_table[id].name);
    for (size_t i = 0; operation_at(i); i++)
        suggestion_offer(&nearest, operation_at(i)->name);
    SCOPED(strings) shipped = shipped_list(shipped_kinds_for(options->command));
    for (size_t i = 0; i < shipped.count; i++)
        suggestion_offer(&nearest, shipped.items[i]);
    return error_set(error, "\"%.200s\" is no %soperation or file%s", word,
                     may_be_command ? "command, " : "",
                     *nearest.hint ? nearest.hint : "; kernrank --help says what is");
}

static bool check_no_trace(const char *path, struct error *error) {
    return !trace_recognises(path) ||
           error_set(error, "%s is a trace: show takes one, and compare takes two", path);
}

static bool check_path(const char *path, struct error *error) {
    struct stat status;
    if (user_file_has_extension(path))
        return error_set(error, "%s: a kernel file goes after --kernel, beside a problem", path);
    if (is_file(path))
        return check_no_trace(path, error);
    int cause = stat(path, &status) == 0 ? EISDIR : errno;
    return error_set(error, "%s: %s%s", path, strerror(cause),
                     cause == ENOENT && strchr(path, '=') && !strchr(path, '/')
                         ? " (key=value cannot follow a file)"
                         : "");
}

static bool read_spec(struct options *options, struct error *error) {
    SCOPED(strings) words = {0};
    for (size_t i = 0; i < options->words.count; i++) {
        const char *word = options->words.items[i];
        /* The line may come as one quoted argument; a lone name="a b" stays one word. */
        if (i > 0 || strcspn(word, " \t") >= strcspn(word, "="))
            strings_add(&words, word);
        else if (!spec_split_words(word, &words, NULL, error))
            return false;
    }
    bool by_flags = options->compat.operation || !options->words.count;
    return by_flags ? compat_spec(&options->compat, &words, &options->spec, error)
                    : spec_from_words(&words, &options->spec, error);
}

bool command_input_read(struct options *options, struct error *error) {
    const struct strings *words = &options->words;
    bool by_flags = options->compat.operation;
    if (!words->count && !by_flags && options->declared)
        return spec_parse(options->declared->example, &options->spec, error);
    if (!words->count)
        return !by_flags || read_spec(options, error);

    const char *first = words->items[0];
    struct stat status;
    struct error ignored;
    if (!is_file(first) && !strpbrk(first, "/.= \t") && !operation_find(first, &ignored) &&
        stat(first, &status) != 0)
        return explain_unknown(options, first, error);
    if (are_problem_words(words))
        return read_spec(options, error);
    for (size_t i = 0; i < words->count; i++)
        if (!check_path(words->items[i], error))
            return false;
    options->paths = strings_copy(words);
    return !by_flags ||
           error_set(error, "flags describe a problem, so %s cannot be given as well", first);
}

bool command_input_open(struct options *options, struct error *error) {
    if (!command_input_read(options, error) || !command_input_check_output(options, error))
        return false;
    if (!options->spec.operation && !options->paths.count)
        return options->cugemmprof_flags
                   ? read_spec(options, error)
                   : error_set(error, "name a file or a problem, as in: kernrank run %s",
                               operations[0]->example);
    for (size_t i = 0; i < options->paths.count; i++) {
        char *path = piped_input_keep(options->paths.items[i], error);
        if (!path)
            return false;
        free(options->paths.items[i]);
        options->paths.items[i] = path;
    }
    return true;
}

size_t command_input_results_count(const struct options *options) {
    size_t count = 0;
    for (size_t i = 0; i < options->paths.count; i++)
        count += results_file_recognises(options->paths.items[i]);
    return count;
}

static bool add_profile(struct options *options, size_t at, struct problems *problems,
                        struct error *error) {
    const char *path = options->paths.items[at];
    SCOPED(profile) profile = {0};
    bool ok = profile_load_copy(path, options->words.items[at], &profile, error) &&
              profile_expand(&profile, path, problems, error);
    profile_kernels(&profile, options->words.items[at], &options->kernel_paths);
    return ok;
}

static bool load_results(const char *path, struct board *board, struct error *error) {
    size_t torn;
    if (!check_no_trace(path, error) ||
        !results_file_load(strcmp(path, "-") ? path : "/dev/stdin", board, &torn, error))
        return false;
    if (torn)
        output_notice(RESULTS_TORN_NOTICE, path, torn);
    return true;
}

static void add_ends(const struct span *span, struct problems *problems) {
    struct problem end;
    struct error ignored;
    for (int i = 0; i < 2; i++) {
        if (!span_problem(span, i ? span->range.high : span->range.low, &end, &ignored))
            continue;
        end.count = 1;
        VEC_PUSH(problems, end);
    }
}

bool command_input_check_model_flags(const struct options *options, struct error *error) {
    const struct import_options *import = &options->import;
    for (size_t i = 0; i < options->paths.count; i++)
        if (import_is_direct(options->paths.items[i]))
            return true;
    return !(import->types || import->tokens || import->tensor_parallel) ||
           error_set(error, "%s is for a model's config.json%s",
                     import->types    ? "--types"
                     : import->tokens ? "--tokens"
                                      : "--tp",
                     import->types ? "; a problem takes types=" : "");
}

static bool add_imported(const struct options *options, size_t at, struct problems *problems,
                         struct error *error) {
    SCOPED(import) import = {0};
    bool ok = import_files(&(struct strings){options->paths.items + at, 1}, &options->import,
                           &import, error);
    output_notices(&import.notices);
    for (size_t i = 0; i < import.problems.count; i++)
        VEC_PUSH(problems, import.problems.items[i]);
    return ok;
}

bool command_input_problems(struct options *options, struct problems *problems,
                            struct error *error) {
    SCOPED(board) board = {0};
    bool ok = command_input_check_model_flags(options, error) &&
              (!options->spec.operation || spec_expand(&options->spec, MAX_SWEEP, problems, error));
    for (size_t i = 0; ok && i < options->paths.count; i++)
        ok = results_file_recognises(options->paths.items[i])
                 ? load_results(options->paths.items[i], &board, error)
             : import_is_direct(options->paths.items[i]) ? add_imported(options, i, problems, error)
                                                         : add_profile(options, i, problems, error);
    /* A problem that was ranked under several conditions is still called `count` times. */
    for (size_t i = 0; ok && i < board.rankings.count; i++)
        if (board_find(&board, &board.rankings.items[i]->problem) == board.rankings.items[i])
            VEC_PUSH(problems, board.rankings.items[i]->problem);
    for (size_t i = 0; ok && options->settings.ranges && i < board.tables.count; i++)
        add_ends(&board.tables.items[i]->span, problems);
    problems_merge(problems);
    return ok && (problems->count ||
                  error_set(error, "%s: holds no problem%s", options->paths.items[0],
                            board.tables.count ? " but range tables, which --ranges takes" : ""));
}

bool command_input_load(const struct strings *paths, struct board *board, struct error *error) {
    for (size_t i = 0; i < paths->count; i++)
        if (!load_results(paths->items[i], board, error))
            return false;
    return true;
}

void command_input_warn_of_disturbances(const struct board *board, const char *which) {
    SCOPED(strings) sentences = disturbances_of(board);
    for (size_t i = 0; i < sentences.count; i++)
        output_notice("warning: %s%s", which, sentences.items[i]);
}

bool command_input_check_output(const struct options *options, struct error *error) {
    if (!options->output_path || access(options->output_path, F_OK) != 0)
        return true;
    const struct strings *lists[] = {&options->words, &options->kernel_paths};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t j = 0; j < lists[i]->count; j++)
            if (file_is_same(lists[i]->items[j], options->output_path))
                return error_set(error, "%s is an input; name another file after -o",
                                 options->output_path);
    return true;
}

bool command_input_check_new_output(const struct options *options, struct error *error) {
    const char *path = options->output_path;
    struct stat status;
    if (!command_input_check_output(options, error))
        return false;
    if (!path || stat(path, &status) != 0)
        return true;
    if (S_ISDIR(status.st_mode))
        return error_set(error, "%s: %s", path, strerror(EISDIR));
    if (!S_ISREG(status.st_mode))
        return true;
    return file_check_unlocked(path, error) &&
           (options->force || !status.st_size ||
            error_set(error, "%s: the file exists; add --force to replace it", path));
}

static bool may_write(const char *path, struct error *error) {
    return access(path, W_OK) == 0 || error_from_errno(error, path);
}

bool command_input_check_writable(const struct options *options, struct error *error) {
    const char *path = options->output_path;
    struct stat status;
    if (!path)
        return true;
    SCOPED_PTR char *folder = file_folder_of(path);
    bool exists = stat(path, &status) == 0;
    return command_input_check_new_output(options, error) && (!exists || may_write(path, error)) &&
           ((exists && !S_ISREG(status.st_mode)) || may_write(folder, error));
}
