/* kernrank help and --help, made from the tables of commands, flags and fields. */
#include "base/installed.h"
#include "cli/arguments/shipped.h"
#include "cli/commands/commands.h"
#include "import/import.h"

enum { LINE_WIDTH = 80, TERM_WIDTH = 28 };

#define COMMON_FLAGS "output format rank kernel device budget ranges counters help version"

const struct choice help_topics[] = {
    {"flags", HELP_FLAGS, NULL, "every flag and setting, and those of other tools"},
    {"examples", HELP_EXAMPLES, NULL, "the profiles, results and kernels that come with kernrank"},
    {0},
};

/* A term, then its explanation in a wrapped column. */
static void print_entry(const char *term, const char *text) {
    size_t column = strlen(term) + 2;
    output_printf("  %s", term);
    for (size_t length; *text; text += length + (text[length] == ' ')) {
        length = strcspn(text, " ");
        if (column + 1 + length > LINE_WIDTH) {
            output_printf("\n");
            column = 0;
        }
        int gap = column < TERM_WIDTH ? TERM_WIDTH - (int)column : 1;
        output_printf("%*s%.*s", gap, "", (int)length, text);
        column += (size_t)gap + length;
    }
    output_printf("\n");
}

/* `field`, which may be NULL, adds its choices and its default to the help. */
static void print_explained(const char *term, const char *help, const struct field *field) {
    SCOPED(strbuf) text = {0};
    strbuf_add(&text, help);
    for (const struct choice *choice = field ? field->choices : NULL; choice && choice->name;
         choice++)
        strbuf_printf(&text, "%s%s", choice == field->choices ? ": " : ", ", choice->name);
    if (field && field->fallback && *field->fallback)
        strbuf_printf(&text, " (%s)", field->fallback);
    print_entry(term, strbuf_text(&text));
}

static void print_flag(const struct flag *flag) {
    SCOPED(strbuf) term = {0};
    if (flag->letter && flag->name)
        strbuf_printf(&term, "-%c, ", flag->letter);
    strbuf_printf(&term, "%s %s", flag_label(flag).text, flag->argument ? flag->argument : "");
    print_explained(strbuf_text(&term), flag->help, flag->field);
}

static void print_flags(const struct flags *flags, unsigned commands) {
    const char *section = "";
    for (size_t i = 0; i < flags->count; i++) {
        const struct flag *flag = &flags->items[i];
        if (!(flag->commands & commands))
            continue;
        if (strcmp(section, flag->section) != 0)
            output_printf("\n%s%s:\n", flag->compat ? "Flags of " : "", flag->section);
        section = flag->section;
        print_flag(flag);
    }
}

static void print_type_ids(void) {
    output_printf("\nType ids, for --type and types=:\n");
    for (const struct choice *type = compat_types; type->name; type++) {
        struct label term;
        if (type->value < COMPAT_NUMBERED_TYPES)
            TEXT_FORMAT(term.text, "%d  %s", type->value, type->name);
        else
            TEXT_FORMAT(term.text, "   %s", type->name);
        print_entry(term.text, type->help);
    }
}

static void print_shipped_names(const char *term, enum shipped_kind kind) {
    SCOPED(strings) names = shipped_list(kind);
    SCOPED(strbuf) text = {0};
    for (size_t i = 0; i < names.count; i++)
        strbuf_printf(&text, "%s%s", i ? ", " : "", names.items[i]);
    print_entry(term, strbuf_text(&text));
}

static void print_shipped(void) {
    SCOPED_PTR char *folder = installed_data("profiles");
    if (!folder)
        return;
    SCOPED(strbuf) printable = {0};
    text_add_printable(&printable, folder);
    output_printf("These names stand for files that come with kernrank, in\n%s:\n", printable.data);
    print_shipped_names("profiles", SHIPPED_PROFILES);
    print_shipped_names("results", SHIPPED_RESULTS);
    print_shipped_names("traces", SHIPPED_TRACES);
    print_shipped_names("kernels, for --kernel", SHIPPED_KERNELS);
}

static void print_overview(const struct flags *flags) {
    output_printf("usage: kernrank [COMMAND] [FLAG...] [INPUT]\n\n"
                  "Races the ways to compute a problem on a GPU, verifies each and ranks them.\n"
                  "INPUT is profiles, results, or the words of a problem:\n");
    for (size_t i = 0; operation_at(i); i++)
        output_printf("  %s\n", operation_at(i)->example);
    output_printf("\nCommands:\n");
    for (size_t id = 0; id < COMMAND_COUNT; id++) {
        const struct command_words *command = &command_table[id];
        struct label term;
        TEXT_FORMAT(term.text, "%s%s%s", command->name, *command->name ? " " : "",
                    command->operands);
        print_entry(term.text, command->summary);
    }
    output_printf("\nCommon flags:\n");
    for (size_t i = 0; i < flags->count; i++)
        if (flags->items[i].name && text_list_has(COMMON_FLAGS, flags->items[i].name))
            print_flag(&flags->items[i]);
    print_type_ids();
    output_printf("\nMore help:\n");
    print_entry("help COMMAND", "the flags of that command");
    print_entry("help OPERATION", "the fields of that operation");
    for (const struct choice *topic = help_topics; topic->name; topic++) {
        struct label term;
        TEXT_FORMAT(term.text, "help %s", topic->name);
        print_entry(term.text, topic->help);
    }
    output_printf(
        "\nExit status: 0 done; 1 no verified candidate, or a regression; 2 bad usage or\n"
        "input; 3 no usable device. The manual is kernrank(1).\n");
}

static void print_command(const struct flags *flags, enum command_id id) {
    const struct command_words *command = &command_table[id];
    output_printf("usage: kernrank %s [FLAG...]%s%s\n  %s\n", command->name,
                  *command->operands ? " " : "", command->operands, command->summary);
    print_flags(flags, 1U << id);
    if (id == COMMAND_RUN || id == COMMAND_LIST)
        print_type_ids();
    if (id != COMMAND_IMPORT)
        return;
    output_printf("\nKinds of file:\n");
    for (const struct importer *importer = importers; importer->name; importer++)
        print_entry(importer->name, importer->summary);
}

static void print_operation(const struct operation *operation) {
    output_printf("%s: %s, as in\n  %s\n\nFields:\n", operation->name, operation->summary,
                  operation->example);
    for (const struct field *field = operation->fields; field->key; field++)
        print_explained(field->key, field->help, field);
}

static void print_all_flags(const struct flags *flags) {
    output_printf("Each command takes some of these, which kernrank help COMMAND lists.\n");
    print_flags(flags, ~0U);
    print_type_ids();
}

static int refuse_topic(const char *topic) {
    struct suggestion nearest = {.typed = topic};
    for (int id = COMMAND_RUN; id < COMMAND_COUNT; id++)
        suggestion_offer(&nearest, command_table[id].name);
    for (size_t i = 0; operation_at(i); i++)
        suggestion_offer(&nearest, operation_at(i)->name);
    for (const struct choice *other = help_topics; other->name; other++)
        suggestion_offer(&nearest, other->name);
    output_notice("\"%.60s\" is no command or operation%s", topic, nearest.hint);
    return EXIT_BAD_USE;
}

int command_help(struct options *options) {
    const char *topic = options->words.count ? options->words.items[0] : "";
    bool asked = options->command == COMMAND_HELP;
    enum command_id id = asked || !options->command ? command_table_find(topic) : options->command;
    struct error error;
    const struct operation *operation = operation_find(topic, &error);
    if (id != COMMAND_WORKSTATION)
        print_command(&options->flags, id);
    else if (operation)
        print_operation(operation);
    else if (!strcmp(topic, help_topics[HELP_FLAGS].name))
        print_all_flags(&options->flags);
    else if (!strcmp(topic, help_topics[HELP_EXAMPLES].name))
        print_shipped();
    else if (asked && options->words.count)
        return refuse_topic(topic);
    else
        print_overview(&options->flags);
    return EXIT_DONE;
}
