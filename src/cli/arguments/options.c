#include "cli/arguments/options.h"

#include "results/compare.h"

static bool refuse_name(const struct flags *flags, const char *word, struct error *error) {
    char *typed = xstrndup(word, strcspn(word, "="));
    struct suggestion nearest = {.typed = typed + strlen("--")};
    for (size_t i = 0; i < flags->count; i++)
        if (flags->items[i].name)
            suggestion_offer(&nearest, flags->items[i].name);
    if (nearest.best)
        error_set(error, "unknown flag %.60s (did you mean --%s?)", typed, nearest.best);
    else
        error_set(error, "unknown flag %.60s; kernrank --help lists the flags", typed);
    free(typed);
    return false;
}

/* Starts the message with the flag as the user knows it, in place of a field's key. */
static bool blame(const struct flag *flag, struct error *error) {
    if (flag->compat && flag->compat->key)
        return false;
    size_t key_length = *error->field ? strlen(error->field) + strlen(": ") : 0;
    return error_set(error, "%s: %s", flag_label(flag).text, error->text + key_length);
}

static bool take_flag(struct flag *flag, const char *value, struct options *options,
                      struct error *error) {
    if (!flag->argument != !value)
        return error_set(error, "%s: %s", flag_label(flag).text,
                         flag->argument ? "needs a value" : "takes no value");
    flag->given = true;
    flag->value = value;
    return flag->apply(flag, options, error) || blame(flag, error);
}

/* These read the word argv[*at], and move on to the next if they take that as a value. Unlike
 * getopt_long they take no abbreviation, nor "-resume" as -r with a value. */
static bool take_long(char **argv, int *at, struct options *options, struct error *error) {
    const char *word = argv[*at], *equals = strchr(word, '=');
    struct flag *flag = flags_named(&options->flags, word + strlen("--"));
    if (!flag)
        return refuse_name(&options->flags, word, error);
    if (equals)
        return take_flag(flag, equals + 1, options, error);
    return take_flag(flag, flag->argument ? argv[++*at] : NULL, options, error);
}

static bool take_flags(char **argv, int *at, struct options *options, struct error *error) {
    const char *word = argv[*at];
    if (word[1] == '-')
        return take_long(argv, at, options, error);
    struct flag *flag = flags_named(&options->flags, word + 1);
    if (flag)
        return error_set(error, "unknown flag %.60s (did you mean --%s?)", word, flag->name);
    for (const char *letter = word + 1; *letter; letter++) {
        flag = flags_with_letter(&options->flags, *letter);
        if (!flag)
            return error_set(error, "unknown flag -%c; kernrank --help lists the flags", *letter);
        if (flag->argument)
            return take_flag(flag, letter[1] ? letter + 1 : argv[++*at], options, error);
        if (!take_flag(flag, NULL, options, error))
            return false;
    }
    return true;
}

static void take_word(const char *word, struct options *options) {
    bool first = options->command == COMMAND_WORKSTATION && !options->words.count;
    if (first && command_table_find(word) != COMMAND_WORKSTATION)
        options->command = command_table_find(word);
    else
        strings_add(&options->words, word);
}

static bool read_arguments(int argc, char **argv, struct options *options, struct error *error) {
    int at = 1;
    for (; at < argc && strcmp(argv[at], "--") != 0; at++) {
        if (argv[at][0] != '-' || !argv[at][1])
            take_word(argv[at], options);
        else if (!take_flags(argv, &at, options, error))
            return false;
    }
    bool runs_application = options->command == COMMAND_RECORD || options->command == COMMAND_APPLY;
    if (runs_application && at + 1 < argc)
        options->application = argv + at + 1;
    while (!runs_application && ++at < argc)
        strings_add(&options->words, argv[at]);
    return true;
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
    if (options->format == FORMAT_CUGEMMPROF &&
        (id == COMMAND_COMPARE || id == COMMAND_DISPATCH || id == COMMAND_DEVICES))
        return error_set(error, "--format cugemmprof prints rankings, not the output of %s",
                         command_table[id].name);
    return true;
}

static bool check_operands(const struct options *options, struct error *error) {
    enum command_id id = options->command;
    const struct command_words *command = &command_table[id];
    size_t count = options->words.count, old_count = options->words_before_vs;
    if ((id == COMMAND_RECORD || id == COMMAND_APPLY) && !options->application)
        return error_set(error, "%s needs a command after --: kernrank %s %s", command->name,
                         command->name, command->operands);
    if (count && (!*command->operands || id == COMMAND_RECORD))
        return error_set(error, "%s takes no operand such as \"%.60s\"%s", command->name,
                         options->words.items[0], id == COMMAND_RECORD ? " before --" : "");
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
