#include "ui/input/commands.h"

#include "formats/profile.h"
#include "ui/files/opening.h"
#include "ui/files/paths.h"
#include "ui/files/saving.h"
#include "ui/input/form.h"
#include "ui/input/navigation.h"
#include "ui/input/prompt.h"
#include "ui/jobs/jobs.h"
#include "ui/jobs/own_kernels.h"

/* A whole problem, or key=value words that change the current one. */
static bool read_problem(const struct state *state, const char *line, struct spec *spec,
                         struct error *error) {
    if (line[strcspn(line, "= ")] != '=')
        return spec_parse(line, spec, error);
    SCOPED_PTR char *whole = xasprintf("%s %s", state->form.draft.operation->name, line);
    bool ok = spec_parse(whole, spec, error);
    for (size_t i = 0; ok && i < MAX_FIELDS; i++) {
        const char *old = state->form.draft.values[i];
        if (!spec->values[i]) {
            spec->values[i] = xstrdup_or_null(old);
        } else if (!*spec->values[i]) {
            free(spec->values[i]);
            spec->values[i] = NULL;
        }
    }
    return ok;
}

static void enter_problem(struct state *state, const char *line, bool adding) {
    SCOPED(spec) spec = {0};
    struct error error;
    bool ok = read_problem(state, line, &spec, &error);
    if (ok && !adding)
        form_apply(state, &spec);
    else if (ok && document_insert(&state->document, &spec, &error))
        jobs_follow_edit(state, false);
    else
        state_notify(state, STYLE_BAD, "%s", error.text);
    if (state->view >= VIEW_COMPARE)
        state_show(state, VIEW_TABLE);
    if (state->view == VIEW_TABLE && document_line_size(&state->document) > 1)
        state_show(state, VIEW_PLOT);
    else if (state->view == VIEW_PLOT && document_line_size(&state->document) == 1)
        state_show(state, VIEW_TABLE);
}

static void add(struct state *state, const char *line) {
    enter_problem(state, line, true);
}

static void edit(struct state *state, const char *line) {
    enter_problem(state, line, false);
}

/* "KEY VALUE" or "KEY=VALUE"; without a value the setting returns to its default. */
static const struct field *read_setting(const char *words, const char **value,
                                        struct error *error) {
    size_t length = strcspn(words, "= ");
    SCOPED_PTR char *key = xstrndup(words, length);
    const struct field *field = field_find(settings_fields, key, error);
    *value = words + length + strspn(words + length, "= ");
    if (field && !**value)
        *value = field->fallback;
    return field;
}

static void set(struct state *state, const char *words) {
    struct error error;
    const char *value;
    const struct field *field = read_setting(words, &value, &error);
    if (field && form_set_setting(state, field->key, value) && !*state->notice)
        state_notify(state, STYLE_GOOD, "%s is now %s.", field->key, *value ? value : "empty");
}

static void save(struct state *state, const char *path) {
    if (*path)
        saving_results(state, path);
    else
        prompt_open(state, PROMPT_SAVE_RESULTS);
}

static void write_profile(struct state *state, const char *path) {
    if (*path || state->document.path)
        saving_profile(state, *path ? path : state->document.path);
    else
        prompt_open(state, PROMPT_SAVE_PROFILE);
}

static void filter(struct state *state, const char *words) {
    table_filter(&state->table, words);
    state_show(state, VIEW_TABLE);
}

static void help(struct state *state, const char *nothing) {
    (void)nothing;
    state_show(state, VIEW_HELP);
}

static void quit(struct state *state, const char *nothing) {
    (void)nothing;
    navigate_quit(state);
}

const struct command commands[] = {
    {"add", ARGUMENT_PROBLEM, "PROBLEM", "add a line to the profile", add},
    {"edit", ARGUMENT_PROBLEM, "PROBLEM", "replace the current line", edit},
    {"set", ARGUMENT_SETTING, "KEY VALUE", "change a run setting", set},
    {"open", ARGUMENT_FILE, "[FILE]", "open a profile, results or a kernel file", opening_any},
    {"save", ARGUMENT_FILE, "[FILE]", "save the listed problems' results", save},
    {"save-all", ARGUMENT_FILE, "FILE", "save those of earlier edits too", saving_all_results},
    {"write", ARGUMENT_FILE, "[FILE]", "save the profile", write_profile},
    {"compare", ARGUMENT_FILE, "FILE", "set saved results against these", opening_compare},
    {"kernel", ARGUMENT_FILE, "FILE", "enter a CUDA file in the race and watch it",
     own_kernels_enter},
    {"drop-kernel", ARGUMENT_FILE, "[FILE]", "take it out again, or all of them", own_kernels_drop},
    {"sort", ARGUMENT_COLUMN, "COLUMN", "sort the table", navigate_sort_by},
    {"filter", ARGUMENT_TEXT, "[WORDS]", "show only matching rows", filter},
    {"tolerance", ARGUMENT_TEXT, "PERCENT", "merge the dispatch table within this",
     dispatching_set_tolerance},
    {"pin", ARGUMENT_TEXT, "[PIN]", "pin as in best@n=1..64, or unpin", dispatching_pin},
    {"help", ARGUMENT_NONE, "", "show the help", help},
    {"quit", ARGUMENT_NONE, "", "quit; q and w stand for quit and write", quit},
    {0},
};

const struct command *commands_find(const char *line, const char **argument) {
    size_t length = strcspn(line, " ");
    bool initial = length == 1 && strchr("qw", *line);
    *argument = line + length + strspn(line + length, " ");
    for (const struct command *command = commands; command->name; command++)
        if (strncmp(command->name, line, length) == 0 && (initial || !command->name[length]))
            return command;
    return NULL;
}

static bool check_problem(const struct state *state, const char *line, bool quick, double *size,
                          struct error *error) {
    SCOPED(spec) spec = {0};
    SCOPED_VEC(problems) problems = {0};
    bool ok = read_problem(state, line, &spec, error);
    *size = ok ? spec_size(&spec, MAX_LINE_PROBLEMS) : 0;
    if (ok && (!quick || *size <= MAX_CHECKED_AS_TYPED || *size > MAX_LINE_PROBLEMS))
        ok = spec_expand(&spec, MAX_LINE_PROBLEMS, &problems, error);
    return ok;
}

static bool check_first_word(const char *line, struct error *error) {
    char word[64];
    TEXT_FORMAT(word, "%.*s", (int)strcspn(line, " "), line);
    if (strchr(word, '=') || operation_find(word, error))
        return true;
    struct suggestion nearest = {.typed = word};
    for (size_t i = 0; operation_at(i); i++)
        suggestion_offer(&nearest, operation_at(i)->name);
    for (const struct command *command = commands; command->name; command++)
        suggestion_offer(&nearest, command->name);
    return error_set(error, "unknown operation or command \"%s\"%s", word, nearest.hint);
}

static bool read_lines(const char *text, struct profile *profile, struct error *error) {
    SCOPED(strings) lines = {0};
    bool ok = true;
    text_split(text, '\n', &lines);
    for (size_t i = 0; ok && i < lines.count; i++)
        ok = profile_add_text(profile, lines.items[i], error) ||
             error_prefix(error, "line %zu", i + 1);
    return ok;
}

/* Errors name the line. */
static bool check_lines(const char *text, bool quick, double *size, struct error *error) {
    SCOPED(profile) profile = {0};
    SCOPED_VEC(problems) problems = {0};
    bool ok = read_lines(text, &profile, error);
    *size = 0;
    for (size_t i = 0; ok && i < profile.count; i++) {
        const struct spec *spec = &profile.items[i].spec;
        if (!spec->operation)
            continue;
        *size += spec_size(spec, MAX_LINE_PROBLEMS);
        if (*size > MAX_LINE_PROBLEMS)
            ok = error_set(error, "more than the limit of %d problems", MAX_LINE_PROBLEMS);
        else if (!quick || *size <= MAX_CHECKED_AS_TYPED)
            ok = spec_expand(spec, MAX_LINE_PROBLEMS, &problems, error);
        if (!ok)
            error_prefix(error, "line %zu", i + 1);
    }
    return ok && (*size > 0 || error_set(error, "the text holds no problem"));
}

/* Adds checked lines after the current one, or in its place, and runs their problems. */
static void enter_lines(struct state *state, const char *text, bool replacing) {
    struct document *document = &state->document;
    SCOPED(profile) profile = {0};
    SCOPED(strings) kernels = {0};
    struct error error;
    bool ok = read_lines(text, &profile, &error);
    profile_kernels(&profile, "", &kernels);
    for (size_t i = 0; ok && i < kernels.count; i++)
        ok = own_kernels_add(state, kernels.items[i], &error);
    size_t first = document_line_start(document) + (replacing ? 0 : document_line_size(document));
    size_t count = 0;
    for (size_t i = 0; ok && i < profile.count; i++) {
        const struct spec *spec = &profile.items[i].spec;
        if (!spec->operation)
            continue;
        ok = replacing && !count ? document_replace(document, spec, false, &error)
                                 : document_insert(document, spec, &error);
        count += ok ? document_line_size(document) : 0;
    }
    if (!ok)
        state_notify(state, STYLE_BAD, "%s", error.text);
    if (count) {
        state_freeze(state, false);
        state_select(state, first);
        state_show(state, document->entries.count > 1 ? VIEW_LIST : VIEW_TABLE);
        jobs_run_entries(state, first, count);
    }
}

/* The text as lines of a profile, never commands, if it is a comment or has several lines; else
 * NULL. */
static const char *profile_lines_of(const char *text) {
    const char *argument;
    const struct command *command = commands_find(text, &argument);
    if (*text != '#' && !strchr(text, '\n'))
        return NULL;
    return command && command->run == add ? argument : text;
}

bool commands_check(const struct state *state, const char *line, bool quick, double *size,
                    struct error *error) {
    const char *argument, *value;
    const struct command *command = commands_find(line, &argument);
    *size = 0;
    if (profile_lines_of(line))
        return check_lines(profile_lines_of(line), quick, size, error);
    if (!command)
        return check_first_word(line, error) && check_problem(state, line, quick, size, error);
    if (!*argument && *command->usage && *command->usage != '[')
        return error_set(error, "%s %s: %s", command->name, command->usage, command->help);
    if (command->argument == ARGUMENT_PROBLEM)
        return check_problem(state, argument, quick, size, error);
    if (command->argument != ARGUMENT_SETTING)
        return true;
    struct settings trial = state->document.settings;
    const struct field *field = read_setting(argument, &value, error);
    return field && settings_set(&trial, field->key, value, error);
}

void commands_run(struct state *state, const char *line) {
    const char *argument;
    const struct command *command = commands_find(line, &argument);
    bool whole = line[strcspn(line, "= ")] != '=';
    bool keeps_lines = !document_is_scratch(&state->document) || state->opened.paths.count;
    const char *lines = profile_lines_of(line);
    SCOPED_PTR char *path = paths_with_home(argument);
    if (lines)
        enter_lines(state, lines, lines == line && !keeps_lines);
    else if (command)
        command->run(state, command->argument == ARGUMENT_FILE ? path : argument);
    else
        enter_problem(state, line, whole && keeps_lines);
}
