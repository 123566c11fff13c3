#include "cli/arguments/options.h"

#include <getopt.h>
#include <sys/stat.h>
#include <unistd.h>

#include "results/compare.h"

enum { OPERAND = 1, FIRST_FLAG = 256 }; /* what getopt_long returns, besides letters */

static bool refuse_name(const struct flags *flags, const char *word, struct error *error) {
    SCOPED_PTR char *typed = xstrndup(word, strcspn(word, "="));
    struct suggestion nearest = {.typed = typed + strlen("--")};
    for (size_t i = 0; i < flags->count; i++)
        if (flags->items[i].name)
            suggestion_offer(&nearest, flags->items[i].name);
    if (nearest.best)
        return error_set(error, "unknown flag %.60s (did you mean --%s?)", typed, nearest.best);
    return error_set(error, "unknown flag %.60s; kernrank help flags lists them", typed);
}

/* Starts the message with the flag as the user knows it, in place of a field's key. */
static bool blame(const struct flag *flag, struct error *error) {
    if (flag->compat && flag->compat->key)
        return false;
    size_t key_length = *error->field ? strlen(error->field) + strlen(": ") : 0;
    return error_set(error, "%s: %s", flag_label(flag).text, error->text + key_length);
}

/* getopt_long would take an abbreviation, and "-resume" as -r with a value. */
static bool check_spelling(const struct flags *flags, const char *word, struct error *error) {
    if (word[0] != '-' || !word[1] || strcmp(word, "--") == 0)
        return true;
    if (word[1] == '-')
        return flags_named(flags, word + strlen("--")) || refuse_name(flags, word, error);
    const struct flag *meant = flags_named(flags, word + 1);
    return !meant || error_set(error, "unknown flag %.60s (did you mean --%s?)", word, meant->name);
}

static bool take_flag(int code, struct options *options, struct error *error) {
    bool misused = code == ':' || code == '?';
    code = misused ? optopt : code;
    struct flag *flag = code >= FIRST_FLAG ? &options->flags.items[code - FIRST_FLAG]
                                           : flags_with_letter(&options->flags, (char)code);
    if (!flag)
        return error_set(error, "unknown flag -%c; kernrank help flags lists them", code);
    if (misused)
        return error_set(error, "%s: %s", flag_label(flag).text,
                         flag->argument ? "needs a value" : "takes no value");
    flag->given = true;
    flag->value = optarg;
    return flag->apply(flag, options, error) || blame(flag, error);
}

static void take_word(const char *word, struct options *options) {
    bool first = options->command == COMMAND_WORKSTATION && !options->words.count;
    if (first && command_table_find(word) != COMMAND_WORKSTATION)
        options->command = command_table_find(word);
    else
        strings_add(&options->words, word);
}

/* The table for getopt_long, to be freed. With its letters, operands come in order among the flags.
 */
static struct option *describe_flags(const struct flags *flags, struct strbuf *letters) {
    struct option *longs = xcalloc(flags->count + 1, sizeof *longs), *next = longs;
    strbuf_add(letters, "-:");
    for (size_t i = 0; i < flags->count; i++) {
        const struct flag *flag = &flags->items[i];
        if (flag->name)
            *next++ =
                (struct option){flag->name, flag->argument != NULL, NULL, FIRST_FLAG + (int)i};
        if (flag->letter)
            strbuf_printf(letters, "%c%s", flag->letter, flag->argument ? ":" : "");
    }
    return longs;
}

static bool read_arguments(int argc, char **argv, struct options *options, struct error *error) {
    SCOPED(strbuf) letters = {0};
    SCOPED_PTR struct option *longs = describe_flags(&options->flags, &letters);
    bool ok = true;
    optind = 0; /* starts afresh, at 1 */
    for (int code = 0, at = 1; ok && code != -1; at = optind) {
        ok = at >= argc || check_spelling(&options->flags, argv[at], error);
        code = ok ? getopt_long(argc, argv, letters.data, longs, NULL) : -1;
        if (code == OPERAND)
            take_word(optarg, options);
        else if (code != -1)
            ok = take_flag(code, options, error);
    }
    bool runs_application = command_table_runs_application(options->command);
    if (runs_application && optind < argc)
        options->application = argv + optind;
    for (int i = optind; !runs_application && i < argc; i++)
        strings_add(&options->words, argv[i]);
    return ok;
}

static bool is_plain_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* In `kernrank new` or `kernrank top a.results`, the command's name may be that of the first file.
 * These commands take no files, so nothing else can be meant. */
static void take_command_for_file(struct options *options) {
    enum command_id id = options->command;
    const char *name = command_table[id].name;
    bool is_file = (id == COMMAND_NEW || id == COMMAND_TOP || id == COMMAND_TUNE) &&
                   !options->application && !options->help && is_plain_file(name);
    for (size_t i = 0; is_file && i < options->words.count; i++)
        is_file = is_plain_file(options->words.items[i]);
    if (!is_file)
        return;
    char *path = xstrdup(name);
    VEC_INSERT(&options->words, 0, path);
    options->command = COMMAND_WORKSTATION;
}

static bool check_flags_apply(struct options *options, struct error *error) {
    bool screen = options->command == COMMAND_WORKSTATION;
    const char *name = command_table[screen ? COMMAND_RUN : options->command].name;
    for (size_t i = 0; i < options->flags.count; i++) {
        const struct flag *flag = &options->flags.items[i];
        if (!flag->given || flag->commands >> options->command & 1)
            continue;
        options->needs_run = true;
        if (screen && flag->commands >> COMMAND_RUN & 1)
            continue;
        if (options->command == COMMAND_COMPARE && flag->letter == 't')
            return error_set(error, "--threshold is a tolerance; compare takes --margin PERCENT");
        return error_set(error, "%s is not a flag of %s; kernrank help %s lists them",
                         flag_label(flag).text, name, name);
    }
    return true;
}

static bool check_together(const struct options *options, struct error *error) {
    enum command_id id = options->command;
    if (options->resume && options->force)
        return error_set(error, "--resume keeps the results and --force replaces them; choose one");
    if ((options->resume || options->force) && !options->output_path)
        return error_set(error, "%s needs -o FILE", options->resume ? "--resume" : "--force");
    if (options->output_path && strcmp(options->output_path, "-") == 0)
        return error_set(error, "-o needs a file; to print, leave it out");
    if (options->total_budget_s > 0 && flags_named(&options->flags, "budget")->given)
        return error_set(error,
                         "--budget is for each problem and --total-budget for all; choose one");
    if (settings_want_counters(&options->settings) && options->settings.mode == MODE_CHECK)
        return error_set(error,
                         "counters go to the finalists, and a run that only checks has none");
    if (options->format == FORMAT_CUGEMMPROF && (id == COMMAND_COMPARE || id == COMMAND_DISPATCH ||
                                                 id == COMMAND_DEVICES || id == COMMAND_TOP))
        return error_set(error, "--format cugemmprof prints rankings, not the output of %s",
                         command_table[id].name);
    return true;
}

static bool check_operands(const struct options *options, struct error *error) {
    enum command_id id = options->command;
    const struct command_words *command = &command_table[id];
    size_t count = options->words.count, old_count = options->words_before_vs;
    if (command_table_runs_application(id) && !options->application)
        return error_set(error, "%s needs a command after --: kernrank %s %s", command->name,
                         command->name, command->operands);
    bool records = command_table_runs_application(id) && id != COMMAND_APPLY;
    if (count && (!*command->operands || records))
        return error_set(error, "%s takes no operand such as \"%.60s\"%s", command->name,
                         options->words.items[0], records ? " before --" : "");
    if (!count && (id == COMMAND_SHOW || id == COMMAND_DISPATCH))
        return error_set(error,
                         "%s needs a results file, as written by: kernrank run INPUT -o RESULTS",
                         command->name);
    if (id == COMMAND_COMPARE && (options->vs ? !old_count || old_count == count : count != 2))
        return error_set(error, "compare takes OLD NEW, or for several files OLD... --vs NEW...");
    if (id == COMMAND_DISPATCH && !options->measure && options->output_path)
        return error_set(error,
                         "-o is for the results of --measure; the table goes to standard output");
    return true;
}

bool options_parse(int argc, char **argv, struct options *options, struct error *error) {
    *options = (struct options){.flags = flags_all(),
                                .settings = settings_default(),
                                .rows = ROWS_DEFAULT,
                                .words_before_vs = 1,
                                .shard = 1,
                                .shard_count = 1,
                                .margin_percent = 100 * COMPARE_THRESHOLD};
    if (!read_arguments(argc, argv, options, error))
        return false;
    take_command_for_file(options);
    return options->help || options->version ||
           (check_flags_apply(options, error) && check_together(options, error) &&
            check_operands(options, error));
}

struct settings options_override(const struct options *options, struct settings base) {
    struct error ignored;
    for (const struct field *field = settings_fields; field->key; field++)
        if (options->settings_given >> (field - settings_fields) & 1)
            field_parse(field, field_text(field, &options->settings).text, &base, &ignored);
    return base;
}

bool options_allow_screen(const struct options *options) {
    return !flags_named(&options->flags, "format")->given && options->rows == ROWS_DEFAULT &&
           isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

void options_free(struct options *options) {
    strings_free(&options->words);
    strings_free(&options->kernel_paths);
    strings_free(&options->candidates);
    strings_free(&options->dispatch.pins);
    strings_free(&options->queries);
    strings_free(&options->paths);
    spec_free(&options->spec);
    spec_free(&options->compat);
    VEC_FREE(&options->flags);
}
