#include "ui/top/saving.h"

#include <unistd.h>

#include "base/file.h"
#include "formats/profile.h"
#include "top/tracing.h"
#include "ui/files/paths.h"
#include "ui/screen/canvas.h"
#include "ui/top/tuning.h"

static void replace_path(char **place, const char *path) {
    char *copy = xstrdup_or_null(path);
    free(*place);
    *place = copy;
}

bool top_save_trace(struct top *top, const char *path) {
    struct error error;
    if (!trace_save(path, top->start.trace, &error)) {
        top_notify(top, STYLE_BAD, "The trace is not saved: %s", error.text);
        return false;
    }
    top_notify(top, STYLE_GOOD, "Saved the trace as %s.", path);
    replace_path(&top->saved_path, path);
    return true;
}

static void write_trace(struct top *top) {
    SCOPED_PTR char *path = paths_with_home(top->editor.text);
    top_save_trace(top, path);
}

/* `own_path` may be NULL. */
static void write_or_ask(struct top *top, top_handler *save, const char *own_path) {
    SCOPED_PTR char *path = paths_with_home(top->editor.text);
    if (!*path)
        top_notify(top, STYLE_PLAIN, "Nothing is saved without a name.");
    else if (access(path, F_OK) == 0 && !(own_path && file_is_same(path, own_path)))
        top_ask(top, save, "%s exists. Replace it?", path);
    else
        save(top);
}

static void accept_trace_name(struct top *top) {
    write_or_ask(top, write_trace, top->saved_path);
}

void top_offer_trace(struct top *top) {
    SCOPED_PTR char *unused = file_unused_name("kernrank", "-", "trace");
    top_prompt(top, "Save the trace as: ", top->saved_path ? top->saved_path : unused,
               accept_trace_name);
}

static void write_profile(struct top *top) {
    const struct trace *trace = top->start.trace;
    SCOPED_PTR char *path = paths_with_home(top->editor.text);
    SCOPED(strings) comments = {0};
    struct error error;
    VEC_PUSH(&comments, xasprintf("From kernrank top -- %s", trace->command ? trace->command : ""));
    if (top->start.tracing)
        tracing_name_its_cublas(top->start.tracing, &comments);
    SCOPED_PTR char *text = profile_text(&comments, &top->taken);
    if (!file_replace(path, text, strlen(text), &error)) {
        top_notify(top, STYLE_BAD, "The profile is not saved: %s", error.text);
        return;
    }
    replace_path(&top->profile_path, path);
    top_ask(top, top_open_taken, "Saved %s as %s. Open it in the workstation?",
            text_counted(top->taken.count, "problem").text, path);
}

static void accept_profile_name(struct top *top) {
    write_or_ask(top, write_profile, NULL);
}

void top_offer_profile(struct top *top) {
    const struct top_table *table = &top->table;
    const struct row_keys *marks = &table->marks[table->grouping];
    SCOPED_VEC(row_keys) shown = {0};
    for (size_t i = 0; i < table->shown.count; i++)
        if (table->shown.items[i].row->problem_us > 0)
            VEC_PUSH(&shown, table->shown.items[i].row->key);
    if (!top_take_problems(top, marks->count ? marks : &shown)) {
        top_notify(top, STYLE_PLAIN, "No %s has a problem that kernrank can tune.",
                   marks->count ? "marked row" : "row here");
        return;
    }
    SCOPED_PTR char *name = file_unused_name("top", "-", "profile");
    SCOPED_PTR char *label =
        xasprintf("Save the %s of %s rows as: ", text_counted(top->taken.count, "problem").text,
                  marks->count ? "the marked" : "all these");
    top_prompt(top, label, name, accept_profile_name);
}
