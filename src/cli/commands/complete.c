/* kernrank complete: what the last word of a command line could become, for the scripts in
 * completion/. It reads the tables of commands, flags and fields, and the declarations of files
 * after --kernel, and opens no device. It prints only their words, never those that were typed;
 * kernrank(1) describes the lines. */
#include "cli/arguments/shipped.h"
#include "cli/commands/commands.h"
#include "import/import.h"
#include "kernel/declared/operation_file.h"
#include "problem/keys.h"

/* What the words before the last one say. */
struct context {
    enum command_id command;
    const struct operation *operation; /* if the operands are the words of a problem */
    struct strings operands;
    const struct flag *wants_value; /* the last word is this flag's value */
    size_t after_dashes;            /* how many words there are up to "--", with it; else 0 */
};

/* `stem` is what a word must start with. */
static void offer(const char *stem, const char *word, const char *end, const char *help) {
    if (text_starts_with(word, stem))
        output_printf("word\t%s%s\t%s\n", word, end, help ? help : "");
}

static void offer_choices(const char *stem, const struct choice *choice) {
    for (; choice && choice->name; choice++)
        offer(stem, choice->name, "", choice->help);
}

static void offer_files(const char *stem, unsigned shipped_kinds) {
    SCOPED(strings) names = shipped_list(shipped_kinds);
    for (size_t i = 0; i < names.count; i++)
        offer(stem, names.items[i], "", "comes with kernrank");
    output_printf("files\n");
}

static void offer_commands(const char *stem) {
    for (int id = COMMAND_RUN; id < COMMAND_COUNT; id++)
        if (id != COMMAND_COMPLETE)
            offer(stem, command_table[id].name, "", command_table[id].summary);
}

static void offer_operations(const char *stem) {
    for (size_t i = 0; operation_at(i); i++)
        offer(stem, operation_at(i)->name, "", operation_at(i)->summary);
}

static bool is_named(const struct flag *flag, const char *name) {
    return flag->name && strcmp(flag->name, name) == 0;
}

/* The part of a value that is still being typed: the last item of a list. */
static const char *last_item(const char *value) {
    const char *comma = strrchr(value, ',');
    return comma ? comma + 1 : value;
}

static void offer_keys(const char *stem, const char *end) {
    SCOPED(strings) offered = {0};
    struct error ignored;
    for (size_t i = 0; operation_at(i); i++) {
        for (const struct field *field = operation_at(i)->fields; field->key; field++) {
            if (keys_check_names(field->key, &ignored) && !strings_contain(&offered, field->key))
                offer(stem, field->key, end, field->help);
            strings_add(&offered, field->key);
        }
    }
}

static void offer_flag_values(const char *stem, const struct flag *flag) {
    static const struct choice devices[] = {
        {"auto", .help = "the first GPU, else the CPU"}, {"cpu"}, {0}};
    if (strcmp(flag->argument, "FILE") == 0) {
        offer_files(stem, is_named(flag, "kernel") ? SHIPPED_KERNELS : 0);
    } else if (strcmp(flag->argument, "DIR") == 0) {
        output_printf("folders\n");
    } else if (text_starts_with(flag->argument, "KEY")) {
        offer_keys(last_item(stem), strcmp(flag->argument, "KEYS") == 0 ? "" : "=");
    } else if (is_named(flag, "device")) {
        offer_choices(stem, devices);
    } else if (is_named(flag, "from")) {
        for (const struct importer *importer = importers; importer->name; importer++)
            offer(stem, importer->name, "", importer->summary);
    } else if (is_named(flag, "types") || is_named(flag, "type")) {
        offer_choices(last_item(stem), compat_types);
    } else if (flag->field) {
        offer_choices(stem, flag->field->choices);
    }
}

/* The flag that "-o", "--output" or "--output=..." names; otherwise NULL. */
static const struct flag *find_flag(const struct flags *flags, const char *word) {
    if (word[1] == '-')
        return flags_named(flags, word + 2);
    return strlen(word) == 2 ? flags_with_letter(flags, word[1]) : NULL;
}

static void offer_flags(const char *stem, const struct flags *flags,
                        const struct context *context) {
    const struct flag *named = strchr(stem, '=') ? find_flag(flags, stem) : NULL;
    if (named && named->argument)
        offer_flag_values(strchr(stem, '=') + 1, named);
    /* Without a command, a flag of run makes it act as run. */
    unsigned commands = 1U << context->command;
    if (context->command == COMMAND_WORKSTATION)
        commands |= 1U << COMMAND_RUN;
    for (size_t i = 0; !named && i < flags->count; i++)
        if (flags->items[i].commands & commands)
            offer(stem, flag_label(&flags->items[i]).text, "", flags->items[i].help);
}

static bool gives_key(const char *word, const char *key) {
    return text_starts_with(word, key) && word[strlen(key)] == '=';
}

static void offer_fields(const char *stem, const struct context *context) {
    const char *equals = strchr(stem, '=');
    for (const struct field *field = context->operation->fields; field->key; field++) {
        bool given = false;
        for (size_t i = 0; i < context->operands.count; i++)
            given |= gives_key(context->operands.items[i], field->key);
        if (!equals && !given)
            offer(stem, field->key, "=", field->help);
        if (equals && gives_key(stem, field->key))
            offer_choices(last_item(equals + 1), field->choices);
    }
}

static bool takes(const struct context *context, const char *operand) {
    return strstr(command_table[context->command].operands, operand);
}

static bool takes_problem(const struct context *context) {
    return takes(context, "INPUT") || takes(context, "PROBLEM");
}

static bool expects_command(const struct context *context) {
    return context->command == COMMAND_WORKSTATION && !context->operands.count &&
           !context->after_dashes;
}

static void offer_operands(const char *stem, const struct context *context) {
    const char *operands = command_table[context->command].operands;
    bool first = !context->operands.count;
    if (expects_command(context) || (first && takes(context, "TOPIC")))
        offer_commands(stem);
    if (first && (takes(context, "TOPIC") || takes_problem(context)))
        offer_operations(stem);
    if (first && takes(context, "TOPIC"))
        offer_choices(stem, help_topics);
    if (context->operation)
        offer_fields(stem, context);
    else if (takes(context, "-- ") && !takes(context, "RESULTS"))
        offer(stem, "--", "", "the command follows");
    else if (*operands && !takes(context, "TOPIC") && !takes(context, "PROBLEM"))
        offer_files(stem, shipped_kinds_for(context->command));
}

static void take_operand(struct context *context, const char *word) {
    if (!expects_command(context) || !(context->command = command_table_find(word)))
        strings_add(&context->operands, word);
}

static void take_value(const struct flag *flag, const char *value) {
    if (!flag || !is_named(flag, "kernel"))
        return;
    SCOPED_PTR char *shipped = shipped_find(SHIPPED_KERNELS, value, NULL);
    const struct operation *declared;
    struct error ignored;
    operation_file_adopt(shipped ? shipped : value, &declared, &ignored);
}

/* Unlike the parser, passes over whatever is wrong. */
static struct context read_context(const struct flags *flags, char *const *words, size_t count) {
    struct context context = {0};
    struct error ignored;
    for (size_t i = 0; i < count; i++) {
        const char *word = words[i];
        if (context.wants_value) {
            take_value(context.wants_value, word);
            context.wants_value = NULL;
        } else if (context.after_dashes || word[0] != '-' || !word[1]) {
            take_operand(&context, word);
        } else if (strcmp(word, "--") == 0) {
            context.after_dashes = i + 1;
        } else if (strchr(word, '=')) {
            take_value(find_flag(flags, word), strchr(word, '=') + 1);
        } else {
            const struct flag *flag = find_flag(flags, word);
            context.wants_value = flag && flag->argument ? flag : NULL;
        }
    }
    if (context.operands.count && takes_problem(&context))
        context.operation = operation_find(context.operands.items[0], &ignored);
    return context;
}

int command_complete(struct options *options) {
    const struct strings *words = &options->words;
    size_t before = words->count ? words->count - 1 : 0;
    const char *word = words->count ? words->items[before] : "";
    struct context context = read_context(&options->flags, words->items, before);
    if (context.after_dashes && takes(&context, "COMMAND"))
        output_printf("command\t%zu\n", context.after_dashes);
    else if (context.wants_value)
        offer_flag_values(word, context.wants_value);
    else if (*word == '-' && !context.after_dashes)
        offer_flags(word, &options->flags, &context);
    else
        offer_operands(word, &context);
    strings_free(&context.operands);
    return EXIT_DONE;
}
