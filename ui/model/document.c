#include "ui/model/document.h"

#include "base/file.h"
#include "base/integer.h"
#include "base/random.h"

enum { MAX_UNDO = 500 };

static bool expand(const struct spec *spec, size_t limit, struct entries *entries,
                   struct error *error) {
    SCOPED_VEC(problems) problems = {0};
    bool ok = !spec->operation || spec_expand(spec, limit, &problems, error);
    *entries = (struct entries){0};
    if (problems.count)
        *entries = (struct entries){xcalloc(problems.count, sizeof *entries->items), problems.count,
                                    problems.count};
    for (size_t i = 0; i < problems.count; i++)
        entries->items[i].problem = problems.items[i];
    return ok;
}

static void entries_free(struct entries *entries) {
    for (size_t i = 0; i < entries->count; i++)
        free(entries->items[i].key);
    VEC_FREE(entries);
}

static void changes_free(struct changes *changes) {
    for (size_t i = 0; i < changes->count; i++)
        profile_line_free(&changes->items[i].content);
    VEC_FREE(changes);
}

/* Lists the entries again, and makes the first one at or after `line` the current one. */
static void relist(struct document *document, size_t line) {
    document->entries.count = document->current = 0;
    for (size_t i = 0; i < document->lines.count; i++) {
        for (size_t j = 0; j < document->lines.items[i].count; j++) {
            document->lines.items[i].items[j].line = i;
            VEC_PUSH(&document->entries, &document->lines.items[i].items[j]);
            document->current += i < line;
        }
    }
    document->current = LESSER(document->current, document->entries.count - 1);
}

bool document_adopt(struct document *document, struct profile *profile, const char *path,
                    struct error *error) {
    struct document fresh = {*profile, xstrdup_or_null(path), document->settings,
                             .revision = document->revision + 1};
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
    document_free(ok ? document : &fresh);
    if (ok) {
        *document = fresh;
        relist(document, 0);
    }
    return ok;
}

void document_free(struct document *document) {
    VEC_FREE_WITH(&document->lines, entries_free);
    VEC_FREE(&document->entries);
    profile_free(&document->profile);
    changes_free(&document->undo);
    changes_free(&document->redo);
    free(document->path);
    document->path = NULL;
}

struct entry *document_entry(const struct document *document) {
    return document->entries.items[document->current];
}

const struct spec *document_spec(const struct document *document) {
    return &document->profile.items[document_entry(document)->line].spec;
}

size_t document_line_start(const struct document *document) {
    const struct entry *entry = document_entry(document);
    return document->current - (size_t)(entry - document->lines.items[entry->line].items);
}

size_t document_line_size(const struct document *document) {
    return document->lines.items[document_entry(document)->line].count;
}

const char *entry_key(struct entry *entry) {
    if (!entry->key) {
        entry->key = problem_text(&entry->problem, PROBLEM_CANONICAL);
        entry->hash = hash_text(0, entry->key);
    }
    return entry->key;
}

/* `entries` are those of the change's content. */
static void apply(struct document *document, struct change *change, struct entries entries) {
    struct change incoming = *change;
    document->revision++;
    if (incoming.kind == CHANGE_SETTINGS) {
        change->settings = document->settings;
        document->settings = incoming.settings;
        document->settings_revision = document->revision;
        return;
    }
    *change = (struct change){CHANGE_REMOVE, incoming.line, .version = document->version};
    if (incoming.kind != CHANGE_INSERT) {
        change->kind = incoming.kind == CHANGE_REMOVE ? CHANGE_INSERT : CHANGE_REPLACE;
        change->content = document->profile.items[incoming.line];
        entries_free(&document->lines.items[incoming.line]);
        VEC_REMOVE(&document->profile, incoming.line);
        VEC_REMOVE(&document->lines, incoming.line);
    }
    if (incoming.kind != CHANGE_REMOVE) {
        VEC_INSERT(&document->profile, incoming.line, incoming.content);
        VEC_INSERT(&document->lines, incoming.line, entries);
    }
    document->version = incoming.version;
    relist(document, incoming.line);
}

static void commit(struct document *document, struct change change, struct entries entries,
                   bool amend) {
    change.version = document->revision + 1;
    apply(document, &change, entries);
    changes_free(&document->redo);
    if (amend) {
        profile_line_free(&change.content);
        return;
    }
    if (document->undo.count == MAX_UNDO) {
        profile_line_free(&document->undo.items[0].content);
        VEC_REMOVE(&document->undo, 0);
    }
    VEC_PUSH(&document->undo, change);
}

static bool are_same_problems(struct entries *a, struct entries *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = strcmp(entry_key(&a->items[i]), entry_key(&b->items[i])) == 0;
    return same;
}

/* What was measured of the current line's problems does not hold for others that are made from it.
 * `entries` are the spec's. Returns whether it took anything away. */
static bool drop_measured(struct document *document, struct spec *spec, struct entries *entries) {
    struct entries *before = &document->lines.items[document_entry(document)->line];
    bool dropped = false;
    for (const struct field *field = spec->operation->fields; field->key; field++) {
        const char *value = field->is_measured ? spec_get(spec, field->key) : NULL;
        const char *old_value = value ? spec_get(document_spec(document), field->key) : NULL;
        struct error ignored;
        if (old_value && strcmp(value, old_value) == 0 && !are_same_problems(before, entries))
            dropped = spec_set(spec, field->key, NULL, &ignored);
    }
    return dropped;
}

static bool put_line(struct document *document, const struct spec *spec, enum change_kind kind,
                     bool amend, struct error *error) {
    struct entries entries;
    if (!expand(spec, GREATER(MAX_LINE_PROBLEMS, document_line_size(document)), &entries, error))
        return false;
    SCOPED(spec) kept = spec_copy(spec);
    if (drop_measured(document, &kept, &entries)) {
        entries_free(&entries);
        expand(&kept, MAX_SWEEP, &entries, error);
    }
    size_t line = document_entry(document)->line + (kind == CHANGE_INSERT);
    const char *old_text = kind == CHANGE_REPLACE ? document->profile.items[line].text : "";
    commit(document, (struct change){kind, line, profile_line_new(&kept, old_text)}, entries,
           amend);
    document->grown |= kind == CHANGE_INSERT;
    return true;
}

bool document_replace(struct document *document, const struct spec *spec, bool amend,
                      struct error *error) {
    return put_line(document, spec, CHANGE_REPLACE, amend, error);
}

bool document_insert(struct document *document, const struct spec *spec, struct error *error) {
    return put_line(document, spec, CHANGE_INSERT, false, error);
}

bool document_remove(struct document *document, struct error *error) {
    if (document_line_size(document) == document->entries.count)
        return error_set(error, "the last line stays; edit it instead");
    commit(document, (struct change){CHANGE_REMOVE, document_entry(document)->line},
           (struct entries){0}, false);
    return true;
}

void document_configure(struct document *document, const struct settings *settings) {
    commit(document, (struct change){CHANGE_SETTINGS, .settings = *settings}, (struct entries){0},
           false);
}

static bool travel(struct document *document, struct changes *from, struct changes *to) {
    if (!from->count)
        return false;
    struct change change = from->items[--from->count];
    struct entries entries;
    struct error ignored; /* the line was valid when it left the document */
    expand(&change.content.spec, MAX_SWEEP, &entries, &ignored);
    apply(document, &change, entries);
    VEC_PUSH(to, change);
    return true;
}

bool document_undo(struct document *document) {
    return travel(document, &document->undo, &document->redo);
}

bool document_redo(struct document *document) {
    return travel(document, &document->redo, &document->undo);
}

void document_retract(struct document *document) {
    document_undo(document);
    changes_free(&document->redo);
}

static struct spec carried_over(const struct spec *spec, const struct operation *now) {
    struct spec carried = {now};
    struct error no_such_field;
    for (size_t i = 0; spec->operation->fields[i].key; i++)
        spec_set(&carried, spec->operation->fields[i].key, spec->values[i], &no_such_field);
    return carried;
}

static bool can_redefine(const struct profile_line *line, const struct operation *old,
                         const struct operation *now, struct error *error) {
    if (line->spec.operation != old)
        return true;
    SCOPED(spec) spec = carried_over(&line->spec, now);
    SCOPED_VEC(problems) problems = {0};
    return spec_expand(&spec, MAX_SWEEP, &problems, error);
}

static void redefine(struct profile_line *line, const struct operation *now) {
    SCOPED(spec) spec = carried_over(&line->spec, now);
    struct profile_line fresh = profile_line_new(&spec, line->text);
    profile_line_free(line);
    *line = fresh;
}

/* A line that does not suit the new definition comes back with the old one. */
static void redefine_changes(struct changes *changes, const struct operation *old,
                             const struct operation *now) {
    struct error ignored;
    for (size_t i = 0; i < changes->count; i++) {
        struct profile_line *line = &changes->items[i].content;
        if (line->spec.operation == old && can_redefine(line, old, now, &ignored))
            redefine(line, now);
    }
}

bool document_redefine(struct document *document, const struct operation *old,
                       const struct operation *now, struct error *error) {
    struct profile *profile = &document->profile;
    size_t line = document_entry(document)->line;
    size_t within = document->current - document_line_start(document);
    for (size_t i = 0; i < profile->count; i++)
        if (!can_redefine(&profile->items[i], old, now, error))
            return error_prefix(error, "%s", profile->items[i].text);
    for (size_t i = 0; i < profile->count; i++) {
        if (profile->items[i].spec.operation != old)
            continue;
        redefine(&profile->items[i], now);
        entries_free(&document->lines.items[i]);
        expand(&profile->items[i].spec, MAX_SWEEP, &document->lines.items[i], error);
    }
    redefine_changes(&document->undo, old, now);
    redefine_changes(&document->redo, old, now);
    relist(document, line);
    document->current += LESSER(within, document_line_size(document) - 1);
    document->revision++;
    return true;
}

bool document_is_scratch(const struct document *document) {
    return !document->path && document->profile.count == 1;
}

bool document_has_unsaved_edits(const struct document *document) {
    return document->version != document->saved_version && !document_is_scratch(document) &&
           (document->path || document->grown);
}

bool document_save(struct document *document, const char *path, const struct strings *kernels,
                   struct error *error) {
    if (!profile_save(path, &document->profile, kernels, error))
        return false;
    char *copy = xstrdup(path);
    free(document->path);
    document->path = copy;
    document->file_stamp = file_stamp(copy);
    document->saved_version = document->version;
    return true;
}
