#include "ui/input/prompt.h"

#include "base/file.h"
#include "export/header.h"
#include "ui/files/paths.h"
#include "ui/files/saving.h"
#include "ui/input/commands.h"
#include "ui/input/complete.h"
#include "ui/input/navigation.h"
#include "ui/model/cursor.h"

enum { MAX_HISTORY = 200, MAX_HISTORY_BYTES = 1 << 20 };

static const struct {
    const char *label;
    text_handler *save; /* of a prompt for a file's name */
} kinds[] = {
    [PROMPT_COMMAND] = {":"},
    [PROMPT_SEARCH] = {"Search: "},
    [PROMPT_FILTER] = {"Filter: "},
    [PROMPT_SAVE_RESULTS] = {"Save results as: ", saving_results},
    [PROMPT_SAVE_ALL] = {"Save all results as: ", saving_all_results},
    [PROMPT_SAVE_PROFILE] = {"Save the profile as: ", saving_profile},
    [PROMPT_EXPORT] = {"Export the row as: ", saving_export},
};

const char *prompt_label(enum prompt_kind kind) {
    return kinds[kind].label;
}

static char *history_path(void) {
    SCOPED_PTR char *folder = file_user_folder("XDG_STATE_HOME", ".local/state");
    return folder ? xasprintf("%s/history", folder) : NULL;
}

/* The history is a convenience: without its file the prompt works all the same. */
static void load_history(struct strings *history) {
    SCOPED_PTR char *path = history_path();
    SCOPED(strbuf) text = {0};
    struct error ignored;
    if (path && file_read(path, MAX_HISTORY_BYTES, &text, &ignored) && text.length) {
        text.data[text.length - 1] = '\0';
        text_split(text.data, '\n', history);
    }
}

static void remember(struct prompt *prompt, const char *line) {
    struct strings *history = &prompt->history, kept = {0};
    if (strchr(line, '\n') || strlen(line) >= MAX_HISTORY_BYTES / MAX_HISTORY)
        return;
    for (size_t i = history->count >= MAX_HISTORY; i < history->count; i++)
        if (strcmp(history->items[i], line) != 0)
            strings_add(&kept, history->items[i]);
    strings_add(&kept, line);
    strings_free(history);
    *history = kept;
    prompt->history_changed = true;
}

void prompt_save_history(struct prompt *prompt) {
    SCOPED_PTR char *path = prompt->history_changed ? history_path() : NULL;
    SCOPED(strbuf) text = {0};
    struct error ignored;
    for (size_t i = 0; i < prompt->history.count; i++)
        strbuf_printf(&text, "%s\n", prompt->history.items[i]);
    if (path)
        file_replace(path, text.data, text.length, &ignored);
}

void prompt_open(struct state *state, int kind) {
    struct prompt *prompt = &state->prompt;
    if (kind == PROMPT_COMMAND && !prompt->history.count)
        load_history(&prompt->history);
    SCOPED_PTR char *offer = kind == PROMPT_EXPORT ? file_unused_name(DEFAULT_PREFIX, "", "h")
                             : kinds[kind].save
                                 ? saving_suggest(state, kind == PROMPT_SAVE_PROFILE)
                                 : xstrdup(kind == PROMPT_FILTER ? state->table.filter : "");
    editor_set(&state->editor, offer, true);
    prompt->kind = (enum prompt_kind)kind;
    prompt->history_at = prompt->history.count;
    state->mode = MODE_PROMPT;
    prompt_follow_typing(state);
}

void prompt_offer_line(struct state *state, const char *command) {
    SCOPED_PTR char *problem = spec_text(&state->form.draft);
    SCOPED_PTR char *line = xasprintf("%s %s", command, problem);
    prompt_open(state, PROMPT_COMMAND);
    editor_set(&state->editor, line, false);
    prompt_follow_typing(state);
}

static struct completions completions(const struct state *state) {
    if (*state->editor.text == '#' || strchr(state->editor.text, '\n'))
        return (struct completions){0};
    SCOPED_PTR char *line = xstrndup(state->editor.text, state->editor.caret);
    struct completions found = {0};
    if (state->prompt.kind == PROMPT_COMMAND)
        complete_command(&found, line, state->form.draft.operation);
    else if (kinds[state->prompt.kind].save)
        complete_path(&found, line);
    return found;
}

static void hint_at(struct prompt *prompt, const struct strings *words) {
    SCOPED(strbuf) text = {0};
    for (size_t i = 0; i < words->count && text.length < sizeof prompt->hint; i++)
        strbuf_printf(&text, "%s%s", words->items[i], strchr(words->items[i], ' ') ? " " : "  ");
    TEXT_COPY(prompt->hint, strbuf_text(&text));
}

static char *trimmed(const char *text) {
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    return xstrndup(text, length);
}

static bool check(struct state *state, bool quick) {
    struct prompt *prompt = &state->prompt;
    SCOPED_PTR char *line = trimmed(state->editor.text);
    const char *argument;
    const struct command *command = commands_find(line, &argument);
    struct error error;
    double size;
    prompt->hint_is_error = !commands_check(state, line, quick, &size, &error);
    if (prompt->hint_is_error)
        TEXT_COPY(prompt->hint, error.text);
    else if (size > 0)
        TEXT_FORMAT(prompt->hint, "Enter runs %.0f problem%s", size, size > 1 ? "s" : "");
    else if (command)
        TEXT_COPY(prompt->hint, command->help);
    return !prompt->hint_is_error;
}

void prompt_follow_typing(struct state *state) {
    struct prompt *prompt = &state->prompt;
    const char *text = state->editor.text;
    struct completions found = completions(state);
    bool settled = found.words.count == 1 && !state->editor.text[state->editor.caret] &&
                   strlen(text + found.start) == strcspn(found.words.items[0], " ");
    prompt->hint_is_error = false;
    hint_at(prompt, &found.words);
    if (prompt->kind == PROMPT_FILTER)
        table_filter(&state->table, text);
    if (prompt->kind == PROMPT_SEARCH) {
        TEXT_COPY(state->search, text);
        navigate_search(state, 0);
    }
    if (prompt->kind == PROMPT_COMMAND && !*text)
        TEXT_FORMAT(prompt->hint, "A problem (%s), changes (%s=...), or a command; Tab lists them",
                    state->form.draft.operation->example,
                    state->form.draft.operation->fields[1].key);
    else if (prompt->kind == PROMPT_COMMAND && (!found.words.count || settled))
        check(state, true);
    strings_free(&found.words);
}

void prompt_complete(struct state *state) {
    struct completions found = completions(state);
    if (found.words.count) {
        SCOPED_PTR char *common = xstrdup(found.words.items[0]);
        for (size_t i = 1; i < found.words.count; i++) {
            size_t length = 0;
            while (common[length] && common[length] == found.words.items[i][length])
                length++;
            text_copy(common, length + 1, common);
        }
        editor_replace(&state->editor, found.start, common);
        prompt_follow_typing(state);
    }
    if (found.words.count > 1)
        hint_at(&state->prompt, &found.words);
    strings_free(&found.words);
}

void prompt_recall(struct state *state, int direction) {
    struct prompt *prompt = &state->prompt;
    size_t count = prompt->history.count;
    if (prompt->kind == PROMPT_SEARCH)
        navigate_search(state, direction);
    if (prompt->kind != PROMPT_COMMAND)
        return;
    if (prompt->history_at == count) {
        free(prompt->unsent);
        prompt->unsent = xstrdup(state->editor.text);
    }
    prompt->history_at = cursor_moved(prompt->history_at, direction, count + 1);
    editor_set(&state->editor,
               prompt->history_at < count ? prompt->history.items[prompt->history_at]
                                          : prompt->unsent,
               false);
    prompt_follow_typing(state);
}

void prompt_accept(struct state *state) {
    enum prompt_kind kind = state->prompt.kind;
    SCOPED_PTR char *line = trimmed(state->editor.text);
    state->mode = MODE_VIEW;
    if (*line && kind == PROMPT_COMMAND && !check(state, false)) {
        state->mode = MODE_PROMPT;
    } else if (*line && kind == PROMPT_COMMAND) {
        remember(&state->prompt, line);
        commands_run(state, line);
    } else if (*line && kinds[kind].save) {
        SCOPED_PTR char *path = paths_with_home(line);
        kinds[kind].save(state, path);
    }
}

void question_ask(struct state *state, char *text, const char *subject, text_handler *agree) {
    free(state->question.text);
    free(state->question.subject);
    state->question = (struct question){text, xstrdup(subject), .agree = agree};
    state->mode = MODE_QUESTION;
}

void question_answer(struct state *state, int answer) {
    struct question *question = &state->question;
    if (answer > REPLY_YES && answer != (int)question->offer)
        return;
    state->mode = MODE_VIEW;
    if (answer == REPLY_SAVE_RESULTS)
        prompt_open(state, PROMPT_SAVE_ALL);
    if (answer == REPLY_SAVE_PROFILE)
        saving_profile_in_place(state);
    bool saved = answer == REPLY_SAVE_PROFILE && !document_has_unsaved_edits(&state->document);
    if (answer == REPLY_YES || saved) {
        SCOPED_PTR char *subject = xstrdup(question->subject);
        question->agree(state, subject);
    }
}
