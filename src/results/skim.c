#include "results/skim.h"

#include <unistd.h>

#include "results/record_json.h"

enum { BLOCK_BYTES = 64 << 10, LEAST_SLOTS = 2048 };

/* The latest line of a candidate. */
struct sighting {
    struct row
        row; /* set only as far as remainder_choose reads; first, so that it leads back here */
    size_t name_at, name_length;
    off_t offset;
    size_t length;
};

struct slot {
    uint32_t hash, number; /* of a sighting, from 1; 0 if the slot is free */
};

struct skimmer {
    int fd;
    struct row_file *file;
    struct VEC_OF(char) block; /* terminated */
    off_t block_offset;
    struct strbuf names, line;
    struct VEC_OF(struct sighting) sightings;
    struct slot *slots; /* a strmap would copy each name, and double the time */
    size_t slot_count;
};

struct skimmer *skimmer_open(int fd, const char *path) {
    struct skimmer skimmer = {fd, row_file_open(fd, path)};
    return skimmer.file ? xmemdup(&skimmer, sizeof skimmer) : NULL;
}

void skimmer_close(struct skimmer *skimmer) {
    if (!skimmer)
        return;
    row_file_close(skimmer->file);
    VEC_FREE(&skimmer->block);
    strbuf_free(&skimmer->names);
    strbuf_free(&skimmer->line);
    VEC_FREE(&skimmer->sightings);
    free(skimmer->slots);
    free(skimmer);
}

/* Reads a block at `offset`; false unless it holds more than the `known` bytes. */
static bool read_block(struct skimmer *skimmer, off_t offset, size_t known) {
    size_t wanted = 2 * known + BLOCK_BYTES;
    skimmer->block.items = vec_grow(skimmer->block.items, &skimmer->block.capacity, wanted + 1, 1);
    ssize_t count = pread(skimmer->fd, skimmer->block.items, wanted, offset);
    skimmer->block_offset = offset;
    skimmer->block.count = count > 0 ? (size_t)count : 0;
    skimmer->block.items[skimmer->block.count] = '\0';
    return skimmer->block.count > known;
}

/* The line at `offset` with its newline; NULL if it has none, or holds a zero byte. */
static const char *line_at(struct skimmer *skimmer, off_t offset, size_t *length) {
    *length = 0;
    do {
        size_t at = (size_t)(offset - skimmer->block_offset);
        if (at >= skimmer->block.count)
            continue;
        const char *line = skimmer->block.items + at, *stop = strchrnul(line, '\n');
        *length = (size_t)(stop - line) + (*stop == '\n');
        if (at + (size_t)(stop - line) < skimmer->block.count)
            return *stop ? line : NULL;
    } while (read_block(skimmer, offset, *length));
    return NULL;
}

static void resize_slots(struct skimmer *skimmer, size_t count) {
    struct slot *old = skimmer->slots;
    skimmer->slots = xcalloc(count, sizeof *old);
    for (size_t i = 0; skimmer->sightings.count && i < skimmer->slot_count; i++) {
        size_t at = old[i].hash & (count - 1);
        while (old[i].number && skimmer->slots[at].number)
            at = (at + 1) & (count - 1);
        if (old[i].number)
            skimmer->slots[at] = old[i];
    }
    skimmer->slot_count = count;
    free(old);
}

/* Weaker than hash_bytes and four times as fast; equal hashes cost only a comparison. */
static uint32_t hash_name(const char *name, size_t length) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = length, word = 0;
    for (size_t at = 0; at + sizeof word < length; at += sizeof word) {
        memcpy(&word, name + at, sizeof word);
        hash = (hash ^ hash >> 29 ^ word) * odd;
    }
    if (length >= sizeof word)
        memcpy(&word, name + length - sizeof word, sizeof word);
    else
        memcpy(&word, name, length);
    hash = (hash ^ hash >> 29 ^ word) * odd;
    return (uint32_t)((hash ^ hash >> 29) * odd >> 32);
}

static struct sighting *sighting_of(struct skimmer *skimmer, const char *name, size_t length) {
    if (2 * skimmer->sightings.count >= skimmer->slot_count)
        resize_slots(skimmer, 4 * skimmer->slot_count);
    uint32_t hash = hash_name(name, length);
    size_t mask = skimmer->slot_count - 1, at = hash & mask;
    for (; skimmer->slots[at].number; at = (at + 1) & mask) {
        struct sighting *known = &skimmer->sightings.items[skimmer->slots[at].number - 1];
        if (skimmer->slots[at].hash == hash && known->name_length == length &&
            memcmp(skimmer->names.data + known->name_at, name, length) == 0)
            return known;
    }
    skimmer->sightings.items = vec_grow(skimmer->sightings.items, &skimmer->sightings.capacity,
                                        skimmer->sightings.count + 1, sizeof(struct sighting));
    struct sighting *fresh = &skimmer->sightings.items[skimmer->sightings.count++];
    fresh->name_at = skimmer->names.length;
    fresh->name_length = length;
    strbuf_add_bytes(&skimmer->names, name, length);
    strbuf_add_char(&skimmer->names, '\0');
    skimmer->slots[at] = (struct slot){hash, (uint32_t)skimmer->sightings.count};
    return fresh;
}

static void note_row(struct skimmer *skimmer, const struct glance *glance, off_t offset,
                     size_t length) {
    struct sighting *sighting = sighting_of(skimmer, glance->candidate, glance->candidate_length);
    sighting->row.status = glance->status;
    sighting->row.baseline = glance->baseline;
    sighting->row.finalist = glance->finalist;
    sighting->row.time_us = glance->time_us;
    sighting->offset = offset;
    sighting->length = length;
}

static bool parse_at(struct skimmer *skimmer, off_t offset, size_t length, struct record *record) {
    struct strbuf *line = &skimmer->line;
    struct error ignored;
    line->data = vec_grow(line->data, &line->capacity, length + 1, 1);
    line->data[length] = '\0';
    return pread(skimmer->fd, line->data, length, offset) == (ssize_t)length &&
           record_parse(line->data, length, record, &ignored);
}

static bool is_sound(struct skimmer *skimmer, off_t offset, size_t length) {
    struct record record;
    if (!parse_at(skimmer, offset, length, &record))
        return false;
    record_free(&record);
    return true;
}

/* For a line that record_glance does not take. A blank one counts as a launch. */
static bool note_other(struct skimmer *skimmer, const char *line, off_t offset, size_t length,
                       struct glance *glance) {
    struct record record = {.kind = RECORD_LAUNCH};
    struct error ignored;
    if (strspn(line, " \t\r\n") < length && !record_parse(line, length, &record, &ignored))
        return false;
    *glance = glance_of(&record);
    if (glance->kind == RECORD_ROW)
        note_row(skimmer, glance, offset, length);
    record_free(&record);
    return true;
}

/* Notes every row up to the summary, where it leaves `place`. */
static bool scan(struct skimmer *skimmer, struct file_place *place) {
    size_t length, unparsed = 0; /* the length of the line before, if it was only glanced at */
    for (const char *line; (line = line_at(skimmer, place->offset, &length));) {
        struct glance glance;
        bool plain = record_glance(line, length, &glance);
        if (plain && glance.kind == RECORD_ROW)
            note_row(skimmer, &glance, place->offset, length);
        else if (!plain && !note_other(skimmer, line, place->offset, length, &glance))
            return false;
        /* Damage that swallowed finalists would have left its mark just before those that follow.
         */
        if (unparsed && (glance.finalist || glance.kind == RECORD_SUMMARY) &&
            !is_sound(skimmer, place->offset - (off_t)unparsed, unparsed))
            return false;
        if (glance.kind != RECORD_ROW && glance.kind != RECORD_LAUNCH)
            return glance.kind == RECORD_SUMMARY;
        unparsed = plain && !glance.finalist ? length : 0;
        *place = (struct file_place){place->offset + (off_t)length, place->line + 1};
    }
    return false;
}

static bool parse_kept(struct skimmer *skimmer, struct remainder *remainder, struct records *kept) {
    size_t count = skimmer->sightings.count;
    struct row **rows = xcalloc(count + 1, sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        rows[i] = &skimmer->sightings.items[i].row;
        rows[i]->candidate = skimmer->names.data + skimmer->sightings.items[i].name_at;
    }
    count = remainder_choose(rows, count, remainder);
    for (size_t i = 0; i == kept->count && i < count; i++) {
        const struct sighting *sighting = (const struct sighting *)rows[i];
        struct record record;
        if (!parse_at(skimmer, sighting->offset, sighting->length, &record))
            break;
        if (record.kind == RECORD_ROW) {
            record.row.passed_by = rows[i]->passed_by;
            VEC_PUSH(kept, record);
        } else {
            record_free(&record);
        }
    }
    free(rows);
    return kept->count == count;
}

bool skimmer_read(struct skimmer *skimmer, struct file_place *place, struct board *board) {
    struct file_place end = *place;
    struct records kept = {0};
    struct error ignored;
    skimmer->sightings.count = 0;
    strbuf_clear(&skimmer->names);
    resize_slots(skimmer, LEAST_SLOTS);
    bool ok = scan(skimmer, &end);
    struct remainder remainder = {NULL, place->offset, end.offset, place->line};
    ok = ok && parse_kept(skimmer, &remainder, &kept) &&
         (!remainder_count(&remainder) || remainder_attach(&remainder, skimmer->file, skimmer->fd));
    for (size_t i = 0; ok && i < kept.count; i++)
        board_apply(board, &kept.items[i], &ignored);
    records_free(&kept);
    if (ok) {
        board->current->remainder = remainder;
        *place = end;
    }
    return ok;
}
