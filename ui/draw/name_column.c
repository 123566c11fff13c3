#include "ui/draw/name_column.h"

#include <ctype.h>

#include "base/integer.h"

enum {
    MAX_STUDIED_ROWS = 1000,
    MAX_KEYS = 96,
    MAX_PARTS = 16,
    SHORT_PROVIDER = 3,
    MAX_NAME_WIDTH = 120
};

enum { LEAST_ALIGNED_KEYS = 3, LEAST_COLUMN = 2, MOST_NEEDED_WIDTH = 40 };

enum brevity {
    BREVITY_FULL,     /* cublaslt:algo=66,tile=64x8,stages=64xauto,splitk=2 */
    BREVITY_VARYING,  /* without what all rows of the provider share */
    BREVITY_KEYS,     /* cublaslt a66 t64x8 st64xauto sp2 */
    BREVITY_WORDS,    /* cublaslt a66 t64x8 st64xa sp2 */
    BREVITY_PROVIDER, /* …lt a66 t64x8 st64xa sp2 */
    BREVITY_JOINED,   /* …lt a66t64x8st64xa sp2, without the blanks after digits */
};

struct parsed_name {
    struct name_key parts[MAX_PARTS];
    size_t count;
};

/* False unless the name is provider:key=value,... of modest size. */
static bool parse(const char *candidate, struct parsed_name *name) {
    const char *at = strchr(candidate, ':');
    size_t provider_length = at ? (size_t)(at - candidate) : 0;
    for (name->count = 0; at && *at && name->count < MAX_PARTS; name->count++) {
        struct name_key *part = &name->parts[name->count];
        size_t length = strcspn(++at, ","), key_length = strcspn(at, "=,");
        if (key_length == length || provider_length >= sizeof part->provider ||
            key_length >= sizeof part->key || length - key_length > sizeof part->value)
            return false;
        *part = (struct name_key){0};
        memcpy(part->provider, candidate, provider_length);
        memcpy(part->key, at, key_length);
        memcpy(part->value, at + key_length + 1, length - key_length - 1);
        at += length;
    }
    return at && !*at;
}

/* "64xauto" becomes "64xa", and "compute" "co". */
static void clip_words(char *value) {
    char *out = value;
    int letters = 0;
    for (const char *at = value; *at; at++) {
        letters = isalpha((unsigned char)*at) ? letters + 1 : 0;
        if (letters <= 2)
            *out++ = *at;
    }
    *out = '\0';
}

/* Keys of several words tend to differ in the last, so "cluster_m" is shortened to "cm". */
static struct label initials_of(const char *key) {
    struct label initials = {0};
    size_t length = 0;
    for (const char *at = key; *at; at++)
        if (at == key || at[-1] == '_' || !strchr(key, '_'))
            initials.text[length++] = *at;
    return initials;
}

static struct name_key *find(const struct name_column *names, const char *provider,
                             const char *key) {
    for (struct name_key *known = names->keys.items;
         known && known < names->keys.items + names->keys.count; known++)
        if (!strcmp(known->key, key) && !strcmp(known->provider, provider))
            return known;
    return NULL;
}

/* A new key goes after the one before it in the name, so that the columns keep the names' order. */
static void study(struct name_column *names, struct parsed_name *name, double weight) {
    size_t place = names->keys.count;
    for (struct name_key *part = name->parts; part < name->parts + name->count; part++) {
        struct name_key *known = find(names, part->provider, part->key);
        if (!known && names->keys.count == MAX_KEYS)
            return;
        if (!known) {
            VEC_INSERT(&names->keys, place, *part);
            known = &names->keys.items[place];
        }
        place = (size_t)(known - names->keys.items) + 1;
        known->rows++;
        known->weight += weight;
        known->varies |= strcmp(known->value, part->value) != 0;
        known->longest = GREATER(known->longest, (int)strlen(part->value));
        clip_words(part->value);
        known->longest_clipped = GREATER(known->longest_clipped, (int)strlen(part->value));
    }
}

/* A part that some rows lack tells them apart too, and a lone row shares nothing. */
static void find_differences(struct name_column *names) {
    double most_weight = 0;
    for (size_t i = 0; i < names->keys.count; i++) {
        struct name_key *key = &names->keys.items[i];
        int varying = 0;
        key->varies |= key->rows == 1;
        for (size_t j = 0; j < names->keys.count; j++) {
            const struct name_key *other = &names->keys.items[j];
            key->varies |= other->rows > key->rows && !strcmp(other->provider, key->provider);
            varying += other->varies && !strcmp(other->provider, key->provider);
        }
        if (varying >= LEAST_ALIGNED_KEYS && key->weight > most_weight) {
            most_weight = key->weight;
            TEXT_COPY(names->lead, key->provider);
        }
        names->longest_provider = GREATER(names->longest_provider, (int)strlen(key->provider));
    }
}

static int heading_width(const char *key, int most) {
    int whole = (int)strlen(key), initials = (int)strlen(initials_of(key).text);
    return whole <= most ? whole : LESSER(initials, most);
}

/* Gives each column the width of its values and of up to `key_width` of its key. */
static int lay_out(struct name_column *names, bool clipped, int key_width) {
    int total = names->provider_width = names->longest_provider;
    for (size_t i = 0; i < names->keys.count; i++) {
        struct name_key *key = &names->keys.items[i];
        int width = GREATER(clipped ? key->longest_clipped : key->longest,
                            heading_width(key->key, key_width));
        key->width = key->varies && !strcmp(key->provider, names->lead) ? width : 0;
        total += key->width + (key->width > 0);
    }
    return total;
}

/* Roughly what the providers without columns take at their briefest. */
static int briefest_width(const struct name_column *names) {
    const struct name_key *keys = names->keys.items, *end = keys + names->keys.count;
    int widest = 0;
    for (const struct name_key *key = keys; key < end; key++) {
        int width = SHORT_PROVIDER + 1;
        for (const struct name_key *other = key; other < end; other++)
            if (other->varies && !strcmp(other->provider, key->provider))
                width += LEAST_COLUMN + other->longest_clipped;
        widest = strcmp(key->provider, names->lead) ? GREATER(widest, width) : widest;
    }
    return LESSER(widest, MOST_NEEDED_WIDTH);
}

void name_column_study(struct name_column *names, const struct ranking *ranking) {
    *names = (struct name_column){.keys = {names->keys.items, 0, names->keys.capacity}};
    for (size_t i = 0; ranking && i < LESSER(ranking->rows.count, MAX_STUDIED_ROWS); i++) {
        const char *candidate = ranking->rows.items[i]->candidate;
        struct parsed_name name;
        if (parse(candidate, &name))
            study(names, &name, 1 / (double)(i + 1));
        names->full_width = GREATER(names->full_width, (int)strnlen(candidate, MAX_NAME_WIDTH));
    }
    find_differences(names);
    names->least_width = LESSER(names->full_width, MOST_NEEDED_WIDTH - 4);
    if (*names->lead) {
        int least = lay_out(names, true, LEAST_COLUMN);
        int squeezed = least - names->longest_provider + SHORT_PROVIDER;
        int others = briefest_width(names);
        names->least_width = GREATER(LESSER(least, GREATER(squeezed, MOST_NEEDED_WIDTH)), others);
        names->full_width = GREATER(lay_out(names, false, MAX_NAME_WIDTH), others);
    }
}

void name_column_arrange(struct name_column *names, int width) {
    names->aligned = false;
    for (int clipped = 0; *names->lead && !names->aligned && clipped <= 1; clipped++)
        for (int key_width = (int)sizeof names->keys.items->key;
             !names->aligned && key_width >= (clipped ? LEAST_COLUMN : 2 * LEAST_COLUMN);
             key_width--)
            names->aligned = lay_out(names, clipped, key_width) <= width;
    if (names->aligned || !*names->lead)
        return;
    int excess = lay_out(names, true, LEAST_COLUMN) - width;
    names->provider_width -= excess;
    names->aligned = names->provider_width >= SHORT_PROVIDER;
}

void name_column_draw_heading(const struct name_column *names, int style, struct pen *pen) {
    int x = pen->x + names->provider_width + 1;
    if (!names->aligned || names->provider_width >= (int)strlen("provider"))
        pen_text(pen, style, names->aligned ? "provider" : "candidate");
    for (size_t i = 0; names->aligned && i < names->keys.count; i++) {
        const struct name_key *key = &names->keys.items[i];
        if (!key->width)
            continue;
        pen->x = x;
        pen_printf(pen, style, "%.*s", key->width,
                   (int)strlen(key->key) > key->width ? initials_of(key->key).text : key->key);
        x += key->width + 1;
    }
}

static bool is_shared(const struct name_column *names, const struct name_key *part) {
    const struct name_key *known = find(names, part->provider, part->key);
    return known && !known->varies && !strcmp(known->value, part->value);
}

/* Whether every part that tells the name apart has a column. */
static bool suits_columns(const struct name_column *names, const struct parsed_name *name) {
    bool any = false;
    for (const struct name_key *part = name->parts; part < name->parts + name->count; part++) {
        const struct name_key *column = find(names, names->lead, part->key);
        bool placed = column && column->width && (int)strlen(part->value) <= column->longest;
        if (!placed && !is_shared(names, part))
            return false;
        any |= placed;
    }
    return any;
}

static void draw_in_columns(const struct name_column *names, struct parsed_name *name, int style,
                            struct pen *pen) {
    int x = pen->x + names->provider_width + 1;
    struct pen start = pen_part(pen, pen->x, names->provider_width);
    pen_tail(&start, style, name->parts[0].provider);
    for (size_t i = 0; i < names->keys.count; i++) {
        const struct name_key *key = &names->keys.items[i];
        char *value = NULL;
        if (!key->width)
            continue;
        for (size_t j = 0; j < name->count; j++)
            value = strcmp(name->parts[j].key, key->key) ? value : name->parts[j].value;
        if (value && (int)strlen(value) > key->width)
            clip_words(value);
        struct pen cell = pen_part(pen, x, key->width);
        pen_text(&cell, value ? style : STYLE_DIM, value ? value : "-");
        pen->x = x + key->width;
        x = pen->x + 1;
    }
}

/* As little of the key as tells it from the name's other keys. */
static struct label short_key(const struct parsed_name *name, const struct name_key *part) {
    struct label key = initials_of(part->key);
    size_t length = strchr(part->key, '_') ? strlen(key.text) : 1;
    for (const struct name_key *other = name->parts; other < name->parts + name->count; other++)
        while (other != part && length < strlen(key.text) &&
               !strncmp(initials_of(other->key).text, key.text, length))
            length++;
    key.text[length] = '\0';
    return key;
}

static void draw_shrunk(const struct name_column *names, struct parsed_name name,
                        enum brevity brevity, int style, struct pen *pen) {
    /* Providers differ at their ends: cublas, cublaslt. */
    struct pen start =
        pen_part(pen, pen->x, brevity >= BREVITY_PROVIDER ? SHORT_PROVIDER : pen_room(pen));
    pen_tail(&start, style, name.parts[0].provider);
    pen->x += start.x;
    const char *gap = " ";
    for (size_t i = 0; i < name.count; i++) {
        struct name_key *part = &name.parts[i];
        if (brevity > BREVITY_FULL && is_shared(names, part))
            continue;
        if (brevity >= BREVITY_WORDS)
            clip_words(part->value);
        if (brevity >= BREVITY_KEYS)
            pen_printf(pen, STYLE_DIM, "%s%s%s", gap, short_key(&name, part).text,
                       isdigit((unsigned char)*part->value) ? "" : "=");
        else
            pen_printf(pen, STYLE_DIM, "%s%s=", brevity ? " " : i ? "," : ":", part->key);
        pen_text(pen, style, part->value);
        bool ends_in_digit = *part->value && isdigit((unsigned char)strchr(part->value, '\0')[-1]);
        gap = brevity == BREVITY_JOINED && ends_in_digit ? "" : " ";
    }
}

static bool fits(const struct name_column *names, struct parsed_name name, enum brevity brevity,
                 const struct pen *pen) {
    struct pen measure = {pen->canvas, {.width = pen_room(pen) + 1}};
    draw_shrunk(names, name, brevity, STYLE_PLAIN, &measure);
    return measure.x <= pen_room(pen);
}

void name_column_draw(const struct name_column *names, const char *candidate, int style,
                      struct pen *pen) {
    struct parsed_name name;
    enum brevity brevity = BREVITY_FULL;
    if (!parse(candidate, &name)) {
        pen_text(pen, style, candidate);
        return;
    }
    if (names->aligned && suits_columns(names, &name)) {
        draw_in_columns(names, &name, style, pen);
        return;
    }
    while (brevity < BREVITY_JOINED && !fits(names, name, brevity, pen))
        brevity++;
    draw_shrunk(names, name, brevity, style, pen);
}

void name_draw_alone(const char *candidate, int style, struct pen *pen) {
    name_column_draw(&(struct name_column){0}, candidate, style, pen);
}

void name_draw_or_provider(const char *candidate, int style, struct pen *pen) {
    struct parsed_name name;
    if (parse(candidate, &name) && !fits(&(struct name_column){0}, name, BREVITY_WORDS, pen))
        pen_text(pen, style, name.parts[0].provider);
    else
        name_draw_alone(candidate, style, pen);
}

void name_column_free(struct name_column *names) {
    VEC_FREE(&names->keys);
}
