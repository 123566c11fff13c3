#include "ui/sheet.h"

#include "base/integer.h"
#include "base/random.h"
#include "formats/profile_kernels.h"

enum { MAX_UNDO = 500 };

#define VEC_INSERT(vec, at, value)                              \
    (VEC_PUSH(vec, value),                                      \
     memmove((vec)->items + (at) + 1, (vec)->items + (at),      \
             ((vec)->count - 1 - (at)) * sizeof *(vec)->items), \
     (void)((vec)->items[at] = (value)))
#define VEC_REMOVE(vec, at)                               \
    memmove((vec)->items + (at), (vec)->items + (at) + 1, \
            (--(vec)->count - (at)) * sizeof *(vec)->items)

static bool expand(const struct spec *spec, size_t limit, struct entries *entries,
                   struct error *error) {
    struct problems problems = {0};
    bool ok = !spec->operation || spec_expand(spec, limit, &problems, error);
    *entries = (struct entries){0};
    if (problems.count)
        *entries = (struct entries){xcalloc(problems.count, sizeof *entries->items), problems.count,
                                    problems.count};
    for (size_t i = 0; i < problems.count; i++)
        entries->items[i].problem = problems.items[i];
    VEC_FREE(&problems);
    return ok;
}

static void entries_free(struct entries *entries) {
    for (size_t i = 0; i < entries->count; i++)
        free(entries->items[i].key);
    VEC_FREE(entries);
}

static void content_free(struct profile_line *content) {
    free(content->text);
    spec_free(&content->spec);
}

static void changes_free(struct changes *changes) {
    for (size_t i = 0; i < changes->count; i++)
        content_free(&changes->items[i].content);
    VEC_FREE(changes);
}

/* Lists the entries again, and makes the first one at or after `line` the current one. */
static void relist(struct sheet *sheet, size_t line) {
    sheet->entries.count = sheet->current = 0;
    for (size_t i = 0; i < sheet->lines.count; i++) {
        for (size_t j = 0; j < sheet->lines.items[i].count; j++) {
            sheet->lines.items[i].items[j].line = i;
            VEC_PUSH(&sheet->entries, &sheet->lines.items[i].items[j]);
            sheet->current += i < line;
        }
    }
    sheet->current = LESSER(sheet->current, sheet->entries.count - 1);
}

bool sheet_adopt(struct sheet *sheet, struct profile *profile, const char *path,
                 struct error *error) {
    struct sheet fresh = {*profile, xstrdup_or_null(path), sheet->settings,
                          .revision = sheet->revision + 1};
    *profile = (struct profile){0};
    size_t total = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < fresh.profile.count; i++) {
        struct entries entries;
        ok = expand(&fresh.profile.items[i].spec, MAX_SWEEP, &entries, error);
        VEC_PUSH(&fresh.lines, entries);
        if ((total += entries.count) > MAX_SWEEP)
            ok = error_set(error, "more than the limit of %d problems", MAX_SWEEP);
        if (!ok && path)
            error_prefix(error, "%s:%zu", path, i + 1);
    }
    if (ok && !total)
        ok = error_set(error, "%s: holds no problems", path ? path : "the profile");
    sheet_free(ok ? sheet : &fresh);
    if (ok) {
        *sheet = fresh;
        relist(sheet, 0);
    }
    return ok;
}

void sheet_free(struct sheet *sheet) {
    for (size_t i = 0; i < sheet->lines.count; i++)
        entries_free(&sheet->lines.items[i]);
    VEC_FREE(&sheet->lines);
    VEC_FREE(&sheet->entries);
    profile_free(&sheet->profile);
    changes_free(&sheet->undo);
    changes_free(&sheet->redo);
    free(sheet->path);
    sheet->path = NULL;
}

struct entry *sheet_entry(const struct sheet *sheet) {
    return sheet->entries.items[sheet->current];
}

const struct spec *sheet_spec(const struct sheet *sheet) {
    return &sheet->profile.items[sheet_entry(sheet)->line].spec;
}

size_t sheet_line_start(const struct sheet *sheet) {
    const struct entry *entry = sheet_entry(sheet);
    return sheet->current - (size_t)(entry - sheet->lines.items[entry->line].items);
}

size_t sheet_line_size(const struct sheet *sheet) {
    return sheet->lines.items[sheet_entry(sheet)->line].count;
}

const char *entry_key(struct entry *entry) {
    if (!entry->key) {
        entry->key = problem_text(&entry->problem, PROBLEM_CANONICAL);
        entry->hash = hash_text(0, entry->key);
    }
    return entry->key;
}

/* `entries` are those of the change's content. */
static void apply_to_lines(struct sheet *sheet, struct change *change, struct entries entries) {
    struct profile_line incoming = change->content;
    change->content = (struct profile_line){0};
    if (change->kind != CHANGE_INSERT) {
        change->content = sheet->profile.items[change->line];
        entries_free(&sheet->lines.items[change->line]);
        VEC_REMOVE(&sheet->profile, change->line);
        VEC_REMOVE(&sheet->lines, change->line);
    }
    if (change->kind != CHANGE_REMOVE) {
        VEC_INSERT(&sheet->profile, change->line, incoming);
        VEC_INSERT(&sheet->lines, change->line, entries);
    }
    if (change->kind != CHANGE_REPLACE)
        change->kind = change->kind == CHANGE_INSERT ? CHANGE_REMOVE : CHANGE_INSERT;
    uint64_t version = sheet->version;
    sheet->version = change->version;
    change->version = version;
    relist(sheet, change->line);
}

static void apply(struct sheet *sheet, struct change *change, struct entries entries) {
    sheet->revision++;
    if (change->kind != CHANGE_SETTINGS) {
        apply_to_lines(sheet, change, entries);
        return;
    }
    sheet->settings_revision = sheet->revision;
    struct settings settings = sheet->settings;
    sheet->settings = change->settings;
    change->settings = settings;
}

static void commit(struct sheet *sheet, struct change change, struct entries entries, bool amend) {
    change.version = sheet->revision + 1;
    apply(sheet, &change, entries);
    changes_free(&sheet->redo);
    if (amend) {
        content_free(&change.content);
        return;
    }
    if (sheet->undo.count == MAX_UNDO) {
        content_free(&sheet->undo.items[0].content);
        VEC_REMOVE(&sheet->undo, 0);
    }
    VEC_PUSH(&sheet->undo, change);
}

/* The current line as profile_replace would leave it, or a new line. */
static struct profile_line content_for(const struct sheet *sheet, const struct spec *spec,
                                       enum change_kind kind) {
    struct profile one = {0};
    if (kind == CHANGE_REPLACE) {
        const struct profile_line *old = &sheet->profile.items[sheet_entry(sheet)->line];
        VEC_PUSH(&one, (struct profile_line){xstrdup(old->text), spec_copy(&old->spec)});
        profile_replace(&one, 0, spec);
    } else {
        profile_insert(&one, 0, spec);
    }
    struct profile_line content = one.items[0];
    VEC_FREE(&one);
    return content;
}

static bool put_line(struct sheet *sheet, const struct spec *spec, enum change_kind kind,
                     bool amend, struct error *error) {
    struct entries entries;
    if (!expand(spec, GREATER(MAX_LINE_PROBLEMS, sheet_line_size(sheet)), &entries, error))
        return false;
    size_t line = sheet_entry(sheet)->line + (kind == CHANGE_INSERT);
    commit(sheet, (struct change){kind, line, content_for(sheet, spec, kind)}, entries, amend);
    sheet->grown |= kind == CHANGE_INSERT;
    return true;
}

bool sheet_replace(struct sheet *sheet, const struct spec *spec, bool amend, struct error *error) {
    return put_line(sheet, spec, CHANGE_REPLACE, amend, error);
}

bool sheet_insert(struct sheet *sheet, const struct spec *spec, struct error *error) {
    return put_line(sheet, spec, CHANGE_INSERT, false, error);
}

bool sheet_remove(struct sheet *sheet, struct error *error) {
    if (sheet_line_size(sheet) == sheet->entries.count)
        return error_set(error, "the last line stays; edit it instead");
    commit(sheet, (struct change){CHANGE_REMOVE, sheet_entry(sheet)->line}, (struct entries){0},
           false);
    return true;
}

void sheet_configure(struct sheet *sheet, const struct settings *settings) {
    commit(sheet, (struct change){CHANGE_SETTINGS, .settings = *settings}, (struct entries){0},
           false);
}

static bool travel(struct sheet *sheet, struct changes *from, struct changes *to) {
    if (!from->count)
        return false;
    struct change change = from->items[--from->count];
    struct entries entries;
    struct error ignored; /* the line was valid when it left the sheet */
    expand(&change.content.spec, MAX_SWEEP, &entries, &ignored);
    apply(sheet, &change, entries);
    VEC_PUSH(to, change);
    return true;
}

bool sheet_undo(struct sheet *sheet) {
    return travel(sheet, &sheet->undo, &sheet->redo);
}

bool sheet_redo(struct sheet *sheet) {
    return travel(sheet, &sheet->redo, &sheet->undo);
}

void sheet_retract(struct sheet *sheet) {
    sheet_undo(sheet);
    changes_free(&sheet->redo);
}

bool sheet_is_scratch(const struct sheet *sheet) {
    return !sheet->path && sheet->profile.count == 1;
}

bool sheet_has_unsaved_edits(const struct sheet *sheet) {
    return sheet->version != sheet->saved_version && !sheet_is_scratch(sheet) &&
           (sheet->path || sheet->grown);
}

bool sheet_save(struct sheet *sheet, const char *path, const struct strings *kernels,
                struct error *error) {
    if (!profile_save(path, &sheet->profile, kernels, error))
        return false;
    char *copy = xstrdup(path);
    free(sheet->path);
    sheet->path = copy;
    sheet->saved_version = sheet->version;
    return true;
}
