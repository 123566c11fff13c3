#include "results/losers.h"

#include <zlib.h>

#include "results/record_json.h"
#include "results/standings.h"

enum {
    FEW_SAMPLES = 512,         /* so many are parsed in about 0.1 ms */
    DEFLATE_BEST_RATIO = 1032, /* bounds what a damaged record can make us allocate */
};

/* Appends a row to the table, which has an array for each key. Values of one kind side by side
 * compress better than rows do. */
static void add_to_table(json_t *table, const struct row *row) {
    size_t place = json_array_size(json_object_get(table, "candidate"));
    json_auto_t *object = members_to_json(row_members, row);
    json_t *value;
    const char *key;
    json_object_foreach (object, key, value) {
        if (!json_object_get(table, key))
            json_object_set_new(table, key, json_array());
        json_t *column = json_object_get(table, key);
        while (json_array_size(column) < place)
            json_array_append_new(column, json_null());
        json_array_append(column, value);
    }
}

static bool read_from_table(json_t *table, size_t place, struct row *row, struct error *error) {
    json_auto_t *object = json_object();
    json_t *column;
    const char *key;
    json_object_foreach (table, key, column)
        json_object_set(object, key, json_array_get(column, place));
    return row_from_json(object, row, error);
}

static void compress_table(const json_t *table, struct losers *losers) {
    SCOPED(strbuf) text = {0};
    json_add_compact(table, &text);
    uLongf size = compressBound(text.length);
    unsigned char *bytes = xcalloc(size, 1);
    if (compress(bytes, &size, (const Bytef *)text.data, text.length) != Z_OK)
        abort(); /* out of memory */
    losers->bytes = xrealloc(bytes, size, 1);
    losers->size = size;
    losers->table_bytes = (int64_t)text.length;
}

static json_t *uncompress_table(const struct losers *losers) {
    uLongf size = (uLongf)losers->table_bytes;
    if (size / DEFLATE_BEST_RATIO > losers->size)
        return NULL;
    SCOPED_PTR char *text = xcalloc(size + 1, 1);
    return uncompress((Bytef *)text, &size, losers->bytes, losers->size) == Z_OK
               ? json_loadb(text, size, 0, NULL)
               : NULL;
}

/* Whether no earlier call named a row of the same provider. */
static bool is_first_of_provider(const struct row *row, struct strmap *providers) {
    SCOPED_PTR char *provider = xstrndup(row->candidate, strcspn(row->candidate, ":"));
    return strmap_put(providers, provider, 0);
}

/* Takes the losers out of the rows, and returns them. */
static struct row_list take_losers(struct row_list *rows) {
    /* A reader sees rounded times, and must find the same order. */
    for (size_t i = 0; i < rows->count; i++)
        rows->items[i]->time_us = json_rounded(rows->items[i]->time_us);
    standings_sort(rows);
    struct row_list losers = {0};
    SCOPED(strmap) providers = {0};
    for (size_t i = 0; i < rows->count; i++) {
        struct row *row = rows->items[i];
        bool stays = is_first_of_provider(row, &providers) || i < LEADING_ROWS || row->finalist ||
                     row->baseline || row->counters.count || row->status > STATUS_UNVERIFIED ||
                     row->status != rows->items[0]->status;
        row->losers_ahead = stays ? (int64_t)losers.count : 0;
        if (stays)
            rows->items[i - losers.count] = row;
        else
            VEC_PUSH(&losers, row);
    }
    rows->count -= losers.count;
    return losers;
}

struct losers losers_pack(struct row_list *rows) {
    SCOPED(row_list) taken = take_losers(rows);
    size_t samples = 0;
    for (size_t i = 0; i < rows->count; i++)
        samples += rows->items[i]->samples.count;
    if (!taken.count && samples <= FEW_SAMPLES)
        return (struct losers){0};

    struct losers losers = {(int64_t)taken.count, rows->items[0]->status};
    json_auto_t *table = json_object();
    for (size_t i = 0; i < rows->count; i++) {
        if (rows->items[i]->samples.count)
            add_to_table(table, rows->items[i]);
        VEC_FREE(&rows->items[i]->samples);
    }
    for (size_t i = 0; i < taken.count; i++)
        add_to_table(table, taken.items[i]);
    compress_table(table, &losers);
    return losers;
}

bool losers_unpack(const struct losers *losers, struct records *rows, struct error *error) {
    json_auto_t *table = uncompress_table(losers);
    size_t count = json_array_size(json_object_get(table, "candidate"));
    bool ok = count || error_set(error, "its data does not unpack to a table of rows");
    for (size_t i = 0; ok && i < count; i++) {
        VEC_PUSH(rows, (struct record){RECORD_ROW});
        ok = read_from_table(table, i, &rows->items[rows->count - 1].row, error);
    }
    return ok || error_prefix(error, "%s: the losers record is damaged", losers->place);
}
