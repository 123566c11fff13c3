#include "ui/input/complete.h"

#include "ui/files/paths.h"
#include "ui/input/commands.h"

static void offer(struct completions *found, const char *line, const char *word, const char *end) {
    if (!text_starts_with(word, line + found->start))
        return;
    VEC_PUSH(&found->words, xasprintf("%s%s", word, end));
}

/* Where the text after the last of the separators starts, no earlier than `from`. */
static size_t after_last(const char *line, size_t from, const char *separators) {
    size_t at = strlen(line);
    while (at > from && !strchr(separators, line[at - 1]))
        at--;
    return at;
}

void complete_path(struct completions *found, const char *line) {
    size_t path = found->start;
    SCOPED(strings) names = {0};
    found->start = after_last(line, path, "/");
    SCOPED_PTR char *folder = xstrndup(line + path, found->start - path);
    paths_list(folder, &names);
    for (size_t i = 0; i < names.count; i++)
        offer(found, line, names.items[i], "");
}

/* Keys, or after a key and `joint` its values. The word starts at found->start. */
static void offer_fields(struct completions *found, const char *line, const struct field *fields,
                         const char *joint) {
    const char *word = line + found->start;
    size_t length = strcspn(word, "= ");
    for (const struct field *field = fields; field->key; field++) {
        char given[40];
        TEXT_FORMAT(given, " %s=", field->key);
        if (!word[length] && !strstr(line, given))
            offer(found, line, field->key, joint);
        if (!word[length] || strncmp(field->key, word, length) != 0 || field->key[length])
            continue;
        found->start = after_last(line, found->start, "=, ");
        for (const struct choice *choice = field->choices; choice && choice->name; choice++)
            offer(found, line, choice->name, " ");
    }
}

static void offer_problem(struct completions *found, const char *line,
                          const struct operation *current) {
    size_t first = found->start;
    const struct operation *operation = current;
    found->start = after_last(line, first, " ");
    for (size_t i = 0; operation_at(i); i++) {
        if (found->start == first)
            offer(found, line, operation_at(i)->name, " ");
        else if (text_starts_with(line + first, operation_at(i)->name) &&
                 line[first + strlen(operation_at(i)->name)] == ' ')
            operation = operation_at(i);
    }
    if (line[first])
        offer_fields(found, line, operation->fields, "=");
}

void complete_command(struct completions *found, const char *line,
                      const struct operation *current) {
    found->start = strspn(line, " ");
    const char *first = line + found->start, *argument;
    const struct command *command = strchr(first, ' ') ? commands_find(first, &argument) : NULL;
    if (command)
        found->start = (size_t)(argument - line);
    if (!command || command->argument == ARGUMENT_PROBLEM)
        offer_problem(found, line, current);
    else if (command->argument == ARGUMENT_FILE)
        complete_path(found, line);
    else if (command->argument == ARGUMENT_SETTING)
        offer_fields(found, line, settings_fields, " ");
    for (size_t i = 0; command && command->argument == ARGUMENT_COLUMN && i < COLUMN_COUNT; i++)
        offer(found, line, columns[i].key, "");
    for (command = commands; !strpbrk(first, " =") && command->name; command++)
        offer(found, line, command->name, " ");
}
