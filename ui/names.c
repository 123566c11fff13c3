#include "ui/names.h"

#include <ctype.h>

#include "base/integer.h"

enum {
    MAX_STUDIED_ROWS = 1000,
    MAX_KEYS = 96,
    MAX_PARTS = 16,
    SHORT_PROVIDER = 3,
    MAX_NAME_WIDTH = 120
};

struct parsed_name {
    struct name_key parts[MAX_PARTS];
    size_t count;
};

static bool copy_span(char *out, size_t size, const char *text, size_t length) {
    if (length >= size)
        return false;
    memcpy(out, text, length);
    out[length] = '\0';
    return true;
}

/* False unless the name is provider:key=value,... of modest size. */
static bool parse(const char *candidate, struct parsed_name *name) {
    const char *at = strchr(candidate, ':');
    size_t provider_length = at ? (size_t)(at - candidate) : 0;
    for (name->count = 0; at && *at && name->count < MAX_PARTS; name->count++) {
        struct name_key *part = &name->parts[name->count];
        size_t length = strcspn(++at, ","), key_length = strcspn(at, "=,");
        *part = (struct name_key){.rows = 1};
        if (key_length == length ||
            !copy_span(part->provider, sizeof part->provider, candidate, provider_length) ||
            !copy_span(part->key, sizeof part->key, at, key_length) ||
            !copy_span(part->value, sizeof part->value, at + key_length + 1,
                       length - key_length - 1))
            return false;
        at += length;
    }
    return at && !*at;
}

static struct name_key *find(const struct names *names, const struct name_key *part) {
    for (size_t i = 0; i < names->count; i++)
        if (!strcmp(names->items[i].key, part->key) &&
            !strcmp(names->items[i].provider, part->provider))
            return &names->items[i];
    return NULL;
}

static void study(struct names *names, const char *candidate) {
    struct parsed_name name;
    if (!parse(candidate, &name))
        return;
    for (size_t i = 0; i < name.count; i++) {
        struct name_key *known = find(names, &name.parts[i]);
        if (known) {
            known->rows++;
            known->varies |= strcmp(known->value, name.parts[i].value) != 0;
        } else if (names->count < MAX_KEYS) {
            VEC_PUSH(names, name.parts[i]);
        }
    }
}

int names_study(struct names *names, const struct ranking *ranking) {
    size_t longest = 0;
    names->count = 0;
    for (size_t i = 0; ranking && i < LESSER(ranking->rows.count, MAX_STUDIED_ROWS); i++) {
        study(names, ranking->rows.items[i]->candidate);
        longest = GREATER(longest, strlen(ranking->rows.items[i]->candidate));
    }
    /* A part that some rows lack tells them apart too, and a lone row shares nothing. */
    for (size_t i = 0; i < names->count; i++) {
        struct name_key *key = &names->items[i];
        key->varies |= key->rows == 1;
        for (size_t j = 0; j < names->count; j++)
            key->varies |= names->items[j].rows > key->rows &&
                           !strcmp(names->items[j].provider, key->provider);
    }
    return (int)LESSER(longest, MAX_NAME_WIDTH);
}

static bool is_shared(const struct names *names, const struct name_key *part) {
    const struct name_key *known = find(names, part);
    return known && !known->varies && !strcmp(known->value, part->value);
}

/* How much of the key it takes to tell it from the provider's other keys. */
static int key_length(const struct names *names, const struct name_key *part) {
    int length = 1;
    for (size_t i = 0; i < names->count; i++) {
        const struct name_key *other = &names->items[i];
        if (!other->varies || strcmp(other->provider, part->provider) ||
            !strcmp(other->key, part->key))
            continue;
        while (part->key[length - 1] && !strncmp(other->key, part->key, (size_t)length))
            length++;
    }
    return length;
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

static void draw_parts(const struct names *names, struct parsed_name *name, enum brevity brevity,
                       int style, struct pen *pen) {
    for (size_t i = 0; i < name->count; i++) {
        struct name_key *part = &name->parts[i];
        if (brevity > BREVITY_FULL && is_shared(names, part))
            continue;
        if (brevity >= BREVITY_WORDS)
            clip_words(part->value);
        if (brevity >= BREVITY_KEYS)
            pen_printf(pen, STYLE_DIM, " %.*s%s", key_length(names, part), part->key,
                       isdigit((unsigned char)*part->value) ? "" : "=");
        else
            pen_printf(pen, STYLE_DIM, "%s%s=", brevity ? " " : i ? "," : ":", part->key);
        pen_text(pen, style, part->value);
    }
}

void names_draw(const struct names *names, const char *candidate, enum brevity brevity, int style,
                struct pen *pen) {
    struct parsed_name name;
    if (!parse(candidate, &name)) {
        pen_text(pen, style, candidate);
        return;
    }
    /* Providers differ at their ends: cublas, cublaslt. */
    bool clipped = brevity == BREVITY_PROVIDER;
    struct pen part = pen_part(pen, pen->x, clipped ? SHORT_PROVIDER : pen_room(pen));
    pen_tail(&part, style, name.parts[0].provider);
    pen->x += part.x;
    draw_parts(names, &name, brevity, style, pen);
}

enum brevity names_fit(const struct names *names, const char *candidate, int width) {
    struct canvas nowhere = {0};
    enum brevity brevity = BREVITY_FULL;
    for (; brevity < BREVITY_PROVIDER; brevity++) {
        struct pen pen = {&nowhere, {.width = width + 1}};
        names_draw(names, candidate, brevity, STYLE_PLAIN, &pen);
        if (pen.x <= width)
            break;
    }
    /* Nothing shortens a name of another form, so it must not shorten its neighbours. */
    struct parsed_name name;
    return parse(candidate, &name) ? brevity : BREVITY_FULL;
}

void name_draw(const char *candidate, int style, struct pen *pen) {
    struct names names = {0};
    study(&names, candidate);
    for (size_t i = 0; i < names.count; i++)
        names.items[i].varies = true;
    names_draw(&names, candidate, names_fit(&names, candidate, pen_room(pen)), style, pen);
    VEC_FREE(&names);
}
