#include "ui/files/carryover.h"

#include <unistd.h>

#include "base/file.h"
#include "base/integer.h"
#include "ui/input/form.h"
#include "ui/jobs/jobs.h"

#define MAX_CARRYOVER_BYTES ((size_t)1 << 31)

/* Both processes are the same program, so plain values travel as their bytes. */
struct plain {
    size_t size; /* of this struct, in case the program was replaced meanwhile */
    struct settings settings;
    size_t current, slot, setting;
    bool edited, grown, focused, expanded, reversed, curves, replaying, due;
    enum view view, home, origin;
    enum column_id sort, curve_figure, heat_figure;
    enum purpose purpose;
    double tolerance_percent;
    bool lists_entries;
    char filter[sizeof((struct table *)NULL)->filter];
    struct previous_version previous;
    long progress;
    enum mode mode;
    int axis; /* of the slot being typed in */
    enum prompt_kind prompt_kind;
    struct editor editor;
};

/* Texts follow, each as one of these letters, the text and a zero byte. */
enum item {
    ITEM_LINE = 'l',
    ITEM_PATH = 'p',
    ITEM_DRAFT = 'd',
    ITEM_RESULTS_PATH = 'r',
    ITEM_OPENED = 'o',
    ITEM_REFERENCE = 'c',
    ITEM_KERNEL = 'k',
    ITEM_PENDING = 't',
    ITEM_MESSAGE = 'm',
    ITEM_CURSOR = 'a',
    ITEM_PIN = 'i',
    ITEM_NEWS = 'n',
};

char *carryover_path(const char *journal_path) {
    return xasprintf("%s.%ld.carryover", journal_path, (long)getpid());
}

static void add(struct strbuf *out, enum item item, const char *text) {
    if (!text)
        return;
    strbuf_add_char(out, (char)item);
    strbuf_add_bytes(out, text, strlen(text) + 1);
}

static void add_and_free(struct strbuf *out, enum item item, char *text) {
    add(out, item, text);
    free(text);
}

static void add_all(struct strbuf *out, enum item item, const struct strings *texts) {
    for (size_t i = 0; i < texts->count; i++)
        add(out, item, texts->items[i]);
}

/* Each value is named once, and copied one way or the other. */
static void exchange(struct plain *plain, struct state *state, bool reading) {
#define PAIR(ours, theirs) \
    { &plain->ours, &state->theirs, sizeof plain->ours }
    const struct {
        void *ours, *theirs;
        size_t size;
    } pairs[] = {
        PAIR(settings, document.settings),
        PAIR(current, document.current),
        PAIR(grown, document.grown),
        PAIR(slot, form.at),
        PAIR(setting, form.setting_at),
        PAIR(focused, form.focused),
        PAIR(expanded, form.expanded),
        PAIR(view, view),
        PAIR(home, home),
        PAIR(origin, origin),
        PAIR(sort, table.sort),
        PAIR(reversed, table.reversed),
        PAIR(filter, table.filter),
        PAIR(curves, curves),
        PAIR(tolerance_percent, dispatching.options.tolerance_percent),
        PAIR(lists_entries, dispatching.expanded),
        PAIR(curve_figure, curve_figure),
        PAIR(heat_figure, heat_figure),
        PAIR(replaying, comparisons.replaying),
        PAIR(purpose, jobs.purpose),
        PAIR(previous, jobs.previous),
        PAIR(progress, progress),
        PAIR(prompt_kind, prompt.kind),
        PAIR(editor, editor),
    };
#undef PAIR
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        memcpy(reading ? pairs[i].theirs : pairs[i].ours, reading ? pairs[i].ours : pairs[i].theirs,
               pairs[i].size);
}

bool carryover_write(struct state *state, const char *path, struct error *error) {
    const struct document *document = &state->document;
    struct plain plain;
    memset(&plain, 0, sizeof plain);
    plain.size = sizeof plain;
    plain.edited = document->version != document->saved_version;
    plain.due = state->jobs.due_s > 0;
    plain.mode = state->mode;
    plain.axis = state->form.edited.axis;
    exchange(&plain, state, false);
    struct strbuf out = {0};
    strbuf_add_bytes(&out, &plain, sizeof plain);
    for (size_t i = 0; i < document->profile.count; i++)
        add(&out, ITEM_LINE, document->profile.items[i].text);
    for (size_t i = 0; i < state->kernels.files.count; i++)
        add(&out, ITEM_KERNEL, state->kernels.files.items[i].path);
    struct problems pending = jobs_remaining(state);
    for (size_t i = 0; i < pending.count; i++)
        add_and_free(&out, ITEM_PENDING, problem_text(&pending.items[i], PROBLEM_LABELLED));
    VEC_FREE(&pending);
    add(&out, ITEM_PATH, document->path);
    add(&out, ITEM_RESULTS_PATH, state->results_path);
    add(&out, ITEM_CURSOR, state->table.candidate);
    add_and_free(&out, ITEM_DRAFT, spec_text(&state->form.draft));
    add_all(&out, ITEM_OPENED, &state->opened.paths);
    add_all(&out, ITEM_REFERENCE, &state->reference.paths);
    add_all(&out, ITEM_PIN, &state->dispatching.options.pins);
    add_all(&out, ITEM_MESSAGE, &state->messages);
    add(&out, ITEM_NEWS, state->notice);
    bool ok = file_replace(path, out.data, out.length, error);
    strbuf_free(&out);
    return ok;
}

static struct strings texts_of(const struct strbuf *file, enum item item) {
    struct strings texts = {0};
    for (const char *at = file->data + sizeof(struct plain); at < file->data + file->length;
         at += strlen(at) + 1)
        if (*at == (char)item)
            strings_add(&texts, at + 1);
    return texts;
}

/* To be freed; NULL if there is none. */
static char *text_of(const struct strbuf *file, enum item item) {
    struct strings texts = texts_of(file, item);
    char *text = texts.count ? xstrdup(texts.items[0]) : NULL;
    strings_free(&texts);
    return text;
}

static bool read_document(struct state *state, const struct strbuf *file, struct error *error) {
    struct strings lines = texts_of(file, ITEM_LINE);
    struct profile profile = {0};
    char *path = text_of(file, ITEM_PATH);
    bool ok = true;
    for (size_t i = 0; ok && i < lines.count; i++)
        ok = profile_add_text(&profile, lines.items[i], error);
    ok = ok && document_adopt(&state->document, &profile, path, error);
    profile_free(&profile);
    strings_free(&lines);
    free(path);
    return ok;
}

/* A file that has gone meanwhile costs a warning, not the user's edits. */
static void reopen_files(struct state *state, const struct strbuf *file) {
    struct strings opened = texts_of(file, ITEM_OPENED), kernels = texts_of(file, ITEM_KERNEL);
    struct strings reference = texts_of(file, ITEM_REFERENCE);
    struct error error;
    bool torn;
    if (!ranking_store_load(&state->opened, &opened, &torn, &error) ||
        !ranking_store_load(&state->reference, &reference, &torn, &error))
        state_notify(state, STYLE_WARNING, "%s", error.text);
    for (size_t i = 0; i < kernels.count; i++)
        if (!kernel_watch_add(&state->kernels, kernels.items[i], &error))
            state_notify(state, STYLE_WARNING, "%s", error.text);
    strings_free(&opened);
    strings_free(&reference);
    strings_free(&kernels);
}

static void restore_typing(struct state *state, const struct strbuf *file,
                           const struct plain *plain) {
    char *line = text_of(file, ITEM_DRAFT);
    struct spec draft = {0};
    struct error ignored;
    form_sync(state);
    if (line && spec_parse(line, &draft, &ignored))
        form_apply(state, &draft);
    spec_free(&draft);
    free(line);
    form_sync(state);
    state->form.at = LESSER(plain->slot, state->form.slots.count - 1);
    if (plain->mode == MODE_PROMPT)
        state->mode = MODE_PROMPT;
    if (plain->mode == MODE_FIELD)
        form_start_typing(state, (struct slot){form_slot(state).field, plain->axis});
}

static void resume_work(struct state *state, const struct strbuf *file, const struct plain *plain) {
    struct strings lines = texts_of(file, ITEM_PENDING);
    struct problems pending = {0};
    for (size_t i = 0; i < lines.count; i++) {
        struct problem problem;
        struct error ignored;
        if (problem_parse(lines.items[i], &problem, &ignored))
            VEC_PUSH(&pending, problem);
    }
    strings_free(&lines);
    if (plain->due)
        jobs_follow_edit(state, false);
    else
        jobs_submit(state, plain->purpose, &pending);
    VEC_FREE(&pending);
}

bool carryover_read(struct state *state, const char *path, struct error *error) {
    struct strbuf file = {0};
    struct plain plain = {0};
    bool ok = file_read(path, MAX_CARRYOVER_BYTES, &file, error);
    if (ok && file.length >= sizeof plain)
        memcpy(&plain, file.data, sizeof plain);
    if (ok && plain.size != sizeof plain)
        ok = error_set(error, "%s: left by another version of kernrank", path);
    ok = ok && read_document(state, &file, error);
    if (ok) {
        exchange(&plain, state, true);
        state->document.saved_version = plain.edited ? UINT64_MAX : state->document.version;
        state->results_path = text_of(&file, ITEM_RESULTS_PATH);
        state->table.candidate = text_of(&file, ITEM_CURSOR);
        state->messages = texts_of(&file, ITEM_MESSAGE);
        state->dispatching.options.pins = texts_of(&file, ITEM_PIN);
        reopen_files(state, &file);
        restore_typing(state, &file, &plain);
        resume_work(state, &file, &plain);
        char *news = text_of(&file, ITEM_NEWS);
        TEXT_COPY(state->notice, news ? news : "");
        state->notice_style = STYLE_BAD;
        free(news);
    }
    strbuf_free(&file);
    return ok;
}
