#include "ui/model/series.h"

#include "base/integer.h"
#include "problem/family.h"

enum { MAX_DIMENSIONS = 64, MAX_CELLS = 1 << 20 };
#define DIP_SHARE 0.9

struct survey {
    struct dimension dimensions[MAX_DIMENSIONS];
    size_t count;
    uint64_t *differences; /* for each entry, a bit for each dimension in which it differs */
};

static uint64_t differences(const struct survey *survey, const struct document *document,
                            const struct entry *other) {
    const struct problem *a = &document_entry(document)->problem, *b = &other->problem;
    if (a->operation != b->operation)
        return UINT64_MAX;
    char *const *given_a = document_spec(document)->values;
    char *const *given_b = document->profile.items[other->line].spec.values;
    uint64_t bits = 0;
    for (size_t i = 0; i < survey->count; i++) {
        struct dimension dimension = survey->dimensions[i];
        const struct field *field = dimension.field;
        /* A field that neither line gives only follows the others, as lda follows m. */
        if (!given_a[field - a->operation->fields] && !given_b[field - a->operation->fields])
            continue;
        if (dimension_count(field, a) != dimension_count(field, b))
            return UINT64_MAX;
        bits |= (uint64_t)(dimension_coordinate(dimension, a) != dimension_coordinate(dimension, b))
                << i;
    }
    return bits;
}

static struct survey take_survey(const struct document *document) {
    const struct problem *problem = &document_entry(document)->problem;
    struct survey survey = {.differences = xcalloc(document->entries.count, sizeof(uint64_t))};
    for (const struct field *field = problem->operation->fields; field->key; field++) {
        int axes = field->label ? 0 : dimension_count(field, problem);
        for (int axis = 0; axis < axes && survey.count < MAX_DIMENSIONS; axis++)
            survey.dimensions[survey.count++] = (struct dimension){field, axis};
    }
    for (size_t i = 0; i < document->entries.count; i++)
        survey.differences[i] = differences(&survey, document, document->entries.items[i]);
    return survey;
}

static void list_choices(struct series *series, const struct survey *survey, size_t entries) {
    size_t neighbours[MAX_DIMENSIONS] = {0};
    for (size_t i = 0; i < entries; i++)
        if (__builtin_popcountll(survey->differences[i]) == 1)
            neighbours[__builtin_ctzll(survey->differences[i])]++;
    /* A quiet field may apply only together with another one's value, as scaling does with fp8. */
    for (size_t i = 0; i < entries; i++) {
        uint64_t bits = survey->differences[i];
        if (__builtin_popcountll(bits) != 2)
            continue;
        int first = __builtin_ctzll(bits), second = __builtin_ctzll(bits & (bits - 1));
        if (survey->dimensions[second].field->is_quiet) {
            neighbours[first] = GREATER(neighbours[first], 1);
            neighbours[second] = GREATER(neighbours[second], 1);
        }
    }
    for (series->choices.count = 0;;) {
        size_t most = 0;
        for (size_t i = 0; i < survey->count; i++)
            most = neighbours[i] > neighbours[most] ? i : most;
        if (!neighbours[most])
            return;
        VEC_PUSH(&series->choices, survey->dimensions[most]);
        neighbours[most] = 0;
    }
}

/* `wish` if it is a choice, else the first choice, but never `taken`. */
static struct dimension choose(const struct series *series, struct dimension wish,
                               struct dimension taken) {
    struct dimension chosen = {0};
    for (size_t i = 0; i < series->choices.count; i++) {
        struct dimension choice = series->choices.items[i];
        if (!dimension_equals(choice, taken) && (!chosen.field || dimension_equals(choice, wish)))
            chosen = choice;
    }
    return chosen;
}

static struct positions list_members(const struct series *series, const struct survey *survey,
                                     size_t entries) {
    uint64_t free_bits = 0;
    for (size_t i = 0; i < survey->count; i++)
        free_bits |= (uint64_t)(dimension_equals(survey->dimensions[i], series->across) ||
                                dimension_equals(survey->dimensions[i], series->down))
                     << i;
    struct positions members = {0};
    for (size_t i = 0; i < entries; i++)
        if (!(survey->differences[i] & ~free_bits))
            VEC_PUSH(&members, i);
    return members;
}

/* The distinct values, rising. */
static struct samples list_values(struct dimension dimension, const struct document *document,
                                  const struct positions *members) {
    struct samples values = {0};
    for (size_t i = 0; i < members->count; i++)
        VEC_PUSH(&values, dimension_coordinate(
                              dimension, &document->entries.items[members->items[i]]->problem));
    VEC_SORT_DISTINCT(&values, samples_order);
    return values;
}

static size_t place_of(const struct samples *values, struct dimension dimension,
                       const struct entry *entry) {
    double value = dimension_coordinate(dimension, &entry->problem);
    const double *found =
        bsearch(&value, values->items, values->count, sizeof value, samples_order);
    return (size_t)(found - values->items);
}

/* False if the grid would be too large, as that of many unrelated sizes is. */
static bool fill_grid(struct series *series, const struct survey *survey,
                      const struct document *document) {
    SCOPED_VEC(positions) members = list_members(series, survey, document->entries.count);
    SCOPED_VEC(samples) across = list_values(series->across, document, &members);
    SCOPED_VEC(samples) down = list_values(series->down, document, &members);
    size_t cells = across.count * down.count;
    bool fits = cells && cells <= MAX_CELLS;
    if (fits) {
        series->columns = across.count;
        series->rows = down.count;
        series->cells = xrealloc(series->cells, cells, sizeof *series->cells);
        memset(series->cells, 0xff, cells * sizeof *series->cells);
    }
    for (size_t i = 0; fits && i < members.count; i++) {
        const struct entry *entry = document->entries.items[members.items[i]];
        size_t *cell = &series->cells[place_of(&down, series->down, entry) * across.count +
                                      place_of(&across, series->across, entry)];
        if (*cell == SIZE_MAX || members.items[i] == document->current)
            *cell = members.items[i];
    }
    return fits;
}

static bool locate(struct series *series, size_t entry) {
    for (size_t i = 0; i < series->columns * series->rows; i++) {
        if (series->cells[i] == entry) {
            series->column = i % series->columns;
            series->row = i / series->columns;
            return true;
        }
    }
    return false;
}

void series_sync(struct series *series, const struct document *document) {
    if (series->revision == document->revision && locate(series, document->current))
        return;
    if (series->revision && series->revision != document->revision)
        series->across = series->down = (struct dimension){0};
    struct survey survey = take_survey(document);
    list_choices(series, &survey, document->entries.count);
    series->across = choose(series, series->across, (struct dimension){0});
    series->down = choose(series, series->down, series->across);
    series->columns = series->rows = 0;
    series->revision = document->revision;
    if (series->across.field && !fill_grid(series, &survey, document)) {
        series->down = (struct dimension){0};
        fill_grid(series, &survey, document);
    }
    free(survey.differences);
    locate(series, document->current);
}

void series_turn(struct series *series, const struct document *document) {
    size_t count = series->choices.count;
    for (size_t i = 0; i < count; i++) {
        if (dimension_equals(series->choices.items[i], series->across)) {
            series->down = series->across;
            series->across = series->choices.items[(i + 1) % count];
            break;
        }
    }
    series->revision = 0;
    series_sync(series, document);
}

const struct entry *series_entry(const struct series *series, const struct document *document,
                                 size_t column, size_t row) {
    size_t number = series->cells[row * series->columns + column];
    return number == SIZE_MAX ? NULL : document->entries.items[number];
}

size_t series_neighbour(const struct series *series, int64_t across, int64_t down) {
    size_t column = series->column, row = series->row, found = SIZE_MAX;
    for (int64_t left = llabs(across + down) + 1;
         left && column < series->columns && row < series->rows;) {
        size_t number = series->cells[row * series->columns + column];
        found = number == SIZE_MAX ? found : number;
        left -= number != SIZE_MAX;
        column += (size_t)((across > 0) - (across < 0));
        row += (size_t)((down > 0) - (down < 0));
    }
    return found;
}

double figure_of(const struct entry *entry, enum column_id figure, bool of_default) {
    if (!entry || !entry->standing.best)
        return (double)NAN;
    const struct row *row = of_default ? entry->standing.baseline : entry->standing.best;
    return row ? column_value(figure, entry->standing.ranking, row) : (double)NAN;
}

bool series_dips(const struct series *series, const struct document *document, size_t column) {
    if (!column || !dimension_is_numeric(series->across))
        return false;
    const struct entry *before = series_entry(series, document, column - 1, series->row);
    const struct entry *here = series_entry(series, document, column, series->row);
    return figure_of(here, COLUMN_RATE, false) <
               DIP_SHARE * figure_of(before, COLUMN_RATE, false) ||
           figure_of(here, COLUMN_RATE, true) < DIP_SHARE * figure_of(before, COLUMN_RATE, true);
}

void series_free(struct series *series) {
    VEC_FREE(&series->choices);
    free(series->cells);
}
