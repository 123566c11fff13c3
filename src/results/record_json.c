#include "results/record_json.h"

#include "base/base64.h"
#include "kernel/declared/reader.h"
#include "problem/spec.h"
#include "results/range_table.h"

static const struct choice kinds[] = {
    {"conditions", RECORD_CONDITIONS}, {"problem", RECORD_PROBLEM},
    {"launch", RECORD_LAUNCH},         {"row", RECORD_ROW},
    {"losers", RECORD_LOSERS},         {"summary", RECORD_SUMMARY},
    {"ranges", RECORD_RANGES},         {0},
};

static const struct member device_members[] = {
    MEMBER(MEMBER_TEXT, struct device_info, kind),
    MEMBER(MEMBER_TEXT, struct device_info, name),
    MEMBER(MEMBER_TEXT, struct device_info, uuid),
    MEMBER(MEMBER_TEXT, struct device_info, timer),
    MEMBER(MEMBER_TEXT, struct device_info, driver),
    MEMBER(MEMBER_TEXT, struct device_info, runtime),
    MEMBER(MEMBER_TEXT, struct device_info, cublas),
    MEMBER(MEMBER_TEXT, struct device_info, nvrtc),
    MEMBER(MEMBER_INTEGER, struct device_info, number),
    MEMBER(MEMBER_INTEGER, struct device_info, arch),
    MEMBER(MEMBER_INTEGER, struct device_info, sm_count),
    MEMBER(MEMBER_INTEGER, struct device_info, memory_bytes),
    MEMBER(MEMBER_INTEGER, struct device_info, l2_bytes),
    MEMBER(MEMBER_INTEGER, struct device_info, threads_per_sm),
    MEMBER(MEMBER_INTEGER, struct device_info, shared_bytes),
    {0},
};

static const struct member conditions_members[] = {
    MEMBER(MEMBER_TEXT, struct conditions, program),
    MEMBER(MEMBER_TEXT, struct conditions, date),
    MEMBER(MEMBER_INTEGER, struct conditions, date_ns),
    MEMBER(MEMBER_TEXT, struct conditions, environment),
    {0},
};

static const struct member label_members[] = {
    MEMBER(MEMBER_TEXT, struct problem, name),
    MEMBER(MEMBER_INTEGER, struct problem, count),
    {0},
};

static const struct member losers_members[] = {
    MEMBER(MEMBER_INTEGER, struct losers, count),
    NAMED(MEMBER_CHOICE, struct losers, status, status_choices),
    MEMBER(MEMBER_INTEGER, struct losers, table_bytes),
    {0},
};

static json_t *conditions_to_json(const struct conditions *conditions) {
    json_t *object = members_to_json(conditions_members, conditions), *settings = json_object();
    for (const struct field *field = settings_fields; field->key; field++)
        json_object_set_new(settings, field->key,
                            json_from_text(field_text(field, &conditions->settings).text));
    json_object_set_new(object, "device", members_to_json(device_members, &conditions->device));
    json_object_set_new(object, "settings", settings);
    return object;
}

json_t *problem_to_json(const struct problem *problem) {
    json_t *object = members_to_json(label_members, problem);
    SCOPED_PTR char *text = problem_text(problem, PROBLEM_CANONICAL);
    json_object_set_new(object, "problem", json_string(text));
    if (problem->operation->declaration)
        json_object_set_new(object, "declaration", json_string(problem->operation->declaration));
    return object;
}

static json_t *losers_to_json(const struct losers *losers) {
    json_t *object = members_to_json(losers_members, losers);
    SCOPED(strbuf) data = {0};
    base64_encode(losers->bytes, losers->size, &data);
    json_object_set_new(object, "data", json_string(strbuf_text(&data)));
    return object;
}

static json_t *body_to_json(const struct record *record) {
    switch (record->kind) {
    case RECORD_CONDITIONS:
        return conditions_to_json(record->conditions);
    case RECORD_PROBLEM:
        return problem_to_json(record->problem);
    case RECORD_LAUNCH:
        return json_pack("{so}", "candidate", json_from_text(record->candidate));
    case RECORD_ROW:
        return members_to_json(row_members, &record->row);
    case RECORD_LOSERS:
        return losers_to_json(&record->losers);
    case RECORD_SUMMARY:
        return members_to_json(summary_members, &record->summary);
    case RECORD_RANGES:
        return range_table_to_json(record->table);
    }
    return NULL;
}

void record_format(const struct record *record, struct strbuf *out) {
    json_auto_t *line = json_pack("{ss}", "record", choice_name(kinds, (int)record->kind));
    json_auto_t *body = body_to_json(record);
    json_object_update(line, body);
    json_add_compact(line, out);
    strbuf_add_char(out, '\n');
}

static bool conditions_from_json(const json_t *object, struct conditions *conditions,
                                 struct error *error) {
    conditions->settings = settings_default();
    const json_t *settings = json_object_get(object, "settings");
    for (const struct field *field = settings_fields; field->key; field++) {
        const char *value = json_string_value(json_object_get(settings, field->key));
        if (value && !field_parse(field, value, &conditions->settings, error))
            return false;
    }
    return members_from_json(conditions_members, object, conditions, error) &&
           members_from_json(device_members, json_object_get(object, "device"), &conditions->device,
                             error);
}

bool problem_from_json(const json_t *object, struct problem *problem, struct error *error) {
    const char *text = json_string_value(json_object_get(object, "problem"));
    if (!text)
        return error_set(error, "\"problem\" is missing");
    const char *declaration = json_string_value(json_object_get(object, "declaration"));
    if ((declaration && !declaration_restore(declaration, error)) ||
        !problem_parse(text, problem, error) ||
        !members_from_json(label_members, object, problem, error))
        return false;
    if (problem->count < 1 || problem->count > MAX_ELEMENTS)
        return error_set(error, "\"count\" is out of range");
    return text_is_printable(problem->name) ||
           error_set(error, "\"name\" holds a control character");
}

static bool check_count(const char *key, int64_t count, struct error *error) {
    return (count >= 0 && count <= INT32_MAX) || error_set(error, "\"%s\" is out of range", key);
}

bool row_from_json(const json_t *object, struct row *row, struct error *error) {
    *row = row_new("");
    return members_from_json(row_members, object, row, error) &&
           check_count("losers_ahead", row->losers_ahead, error) &&
           (*row->candidate || error_set(error, "\"candidate\" is missing"));
}

static bool losers_from_json(const json_t *object, struct losers *losers, struct error *error) {
    const json_t *data = json_object_get(object, "data");
    *losers = (struct losers){0};
    losers->bytes = base64_decode(json_string_value(data), json_string_length(data), &losers->size);
    return members_from_json(losers_members, object, losers, error) &&
           check_count("count", losers->count, error);
}

static bool body_from_json(const json_t *object, struct record *record, struct error *error) {
    switch (record->kind) {
    case RECORD_CONDITIONS:
        record->conditions = xcalloc(1, sizeof *record->conditions);
        return conditions_from_json(object, record->conditions, error);
    case RECORD_PROBLEM:
        record->problem = xcalloc(1, sizeof *record->problem);
        return problem_from_json(object, record->problem, error);
    case RECORD_LAUNCH: {
        const char *candidate = json_string_value(json_object_get(object, "candidate"));
        record->candidate = xstrdup(candidate ? candidate : "");
        return candidate || error_set(error, "\"candidate\" is missing");
    }
    case RECORD_ROW:
        return row_from_json(object, &record->row, error);
    case RECORD_LOSERS:
        return losers_from_json(object, &record->losers, error);
    case RECORD_SUMMARY:
        record->summary = summary_new();
        return members_from_json(summary_members, object, &record->summary, error);
    case RECORD_RANGES:
        record->table = xcalloc(1, sizeof *record->table);
        return range_table_from_json(object, record->table, error);
    }
    return false;
}

/* The data of the losers records is most of a file. Where it ends the line and has no escapes, as
 * record_format writes it, it bypasses the parser, which takes 20 ns for each byte. */
static json_t *load_line(const char *line, size_t length, json_error_t *syntax) {
    static const char key[] = ",\"data\":\"", ending[] = "\"}\n";
    const char *end = line + length, *cut = memmem(line, length, key, strlen(key));
    const char *data = cut ? cut + strlen(key) : end;
    const char *quote = memchr(data, '"', (size_t)(end - data));
    if (!quote || quote + strlen(ending) != end || memcmp(quote, ending, strlen(ending)) != 0 ||
        memchr(data, '\\', (size_t)(quote - data)))
        return json_loadb(line, length, 0, syntax);
    SCOPED_PTR char *head = xasprintf("%.*s}", (int)(cut - line), line);
    json_t *object = json_loads(head, 0, syntax);
    json_object_set_new(object, "data", json_stringn_nocheck(data, (size_t)(quote - data)));
    return object;
}

bool record_parse(const char *line, size_t length, struct record *record, struct error *error) {
    json_error_t syntax;
    json_auto_t *object = load_line(line, length, &syntax);
    if (!object)
        return error_set(error, "not JSON: %s", syntax.text);
    const char *name = json_string_value(json_object_get(object, "record"));
    const struct choice *kind = kinds;
    while (kind->name && (!name || strcmp(kind->name, name) != 0))
        kind++;
    *record = (struct record){.kind = kind->name ? (enum record_kind)kind->value : RECORD_LAUNCH};
    bool ok = kind->name ? body_from_json(object, record, error)
                         : error_set(error, "unknown record \"%.40s\"", name ? name : "");
    if (!ok)
        record_free(record);
    return ok;
}
