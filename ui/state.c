#include "ui/state.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/random.h"
#include "results/precedence.h"
#include "ui/input/form.h"
#include "ui/input/menu.h"
#include "ui/jobs/own_kernels.h"

enum { MAX_MESSAGES = 300, MAX_MESSAGE_BYTES = 1200, FILTER_SIZE = 4096 };

void state_init(struct state *state, const struct settings *settings) {
    *state = (struct state){.document.settings = *settings,
                            .live.board.keeps_lesser = true,
                            .kernels_fd = -1,
                            .sensors = {-1, .readings = sensors_read(NULL)},
                            .form = {.focused = true, .at = 1},
                            .curve_figure = COLUMN_RATE,
                            .heat_figure = COLUMN_SPEEDUP};
}

void state_free(struct state *state) {
    own_kernels_free(state);
    document_free(&state->document);
    ranking_store_free(&state->live);
    ranking_store_free(&state->opened);
    ranking_store_free(&state->reference);
    VEC_FREE(&state->jobs.problems);
    span_groups_free(&state->jobs.groups);
    sensor_thread_close(&state->sensors);
    form_free(&state->form);
    strings_free(&state->prompt.history);
    free(state->prompt.unsent);
    menu_free(&state->menu);
    free(state->question.text);
    free(state->question.subject);
    free(state->folder);
    for (size_t i = 0; i < state->saved_files.count; i++) {
        free(state->saved_files.items[i].path);
        strings_free(&state->saved_files.items[i].runs);
    }
    VEC_FREE(&state->saved_files);
    board_free(&state->frozen);
    table_free(&state->table);
    VEC_FREE(&state->list.places);
    series_free(&state->series);
    dispatching_free(&state->dispatching);
    range_view_free(&state->ranges);
    VEC_FREE(&state->comparisons.rows);
    VEC_FREE(&state->comparisons.by_entry);
    strings_free(&state->messages);
    strbuf_free(&state->partial_message);
}

struct entry *state_entry(const struct state *state) {
    struct entry *current = document_entry(&state->document);
    const struct range_view *view = &state->ranges;
    bool is_elsewhere = view->is_open && view->revision == state->document.revision &&
                        view->current == state->document.current &&
                        strcmp(view->at.key, entry_key(current)) != 0;
    return is_elsewhere ? (struct entry *)&view->at : current;
}

const struct ranking *state_saved_ranking(const struct state *state, struct entry *entry) {
    return entry->opened
               ? entry->opened
               : ranking_store_find(&state->opened, entry_key(entry), &state->document.settings);
}

const struct ranking *state_ranking(const struct state *state, struct entry *entry) {
    const struct settings *settings = &state->document.settings;
    const struct ranking *live = ranking_store_find(&state->live, entry_key(entry), settings);
    const struct ranking *saved = state_saved_ranking(state, entry);
    if (!live || !saved)
        return live ? live : saved;
    /* A check shows in place of a saved ranking only while the settings ask for checks. */
    bool yields =
        ranking_store_is_outdated(&state->live, live) ||
        (live->conditions->settings.mode != settings->mode && precedence_holds(saved, live));
    return yields ? saved : live;
}

bool state_is_saved(const struct state *state, const struct ranking *ranking) {
    const struct ranking_list *saved = &state->opened.board.rankings;
    return ranking && ranking->position < saved->count &&
           saved->items[ranking->position] == ranking;
}

bool state_shows_previous(const struct state *state) {
    const struct ranking *ranking = state->table.ranking;
    return ranking && strcmp(ranking->key, entry_key(state_entry(state))) != 0;
}

const struct entry *state_plotted(const struct state *state, size_t column) {
    return series_entry(&state->series, &state->document, column, state->series.row);
}

void state_refresh(struct state *state) {
    form_sync(state);
    range_view_sync(state);
    const struct ranking *ranking = state_ranking(state, state_entry(state));
    if (!ranking && state->ranges.is_open)
        state->shown = range_view_stand_in(state);
    if (ranking && (ranking->rows.count || !state->shown))
        state->shown = ranking;
    const struct ranking_list *frozen = &state->frozen.rankings;
    struct error error;
    if (!table_sync(&state->table, frozen->count ? frozen->items[0] : state->shown, &error))
        state_notify(state, STYLE_BAD, "Rows are missing: %s", error.text);
}

uint64_t state_stamp(const struct state *state) {
    return state->live.board.revision + state->document.revision + state->epoch;
}

static void look_up(const struct state *state, struct entry *entry, uint64_t era) {
    const struct ranking *ranking = state_ranking(state, entry);
    struct standing *standing = &entry->standing;
    if (!ranking)
        *standing = (struct standing){0};
    else if (ranking != standing->ranking || ranking->revision != standing->revision)
        *standing = (struct standing){ranking, ranking->revision, .best = ranking_best(ranking),
                                      .baseline = ranking_baseline(ranking)};
    standing->era = era;
    const struct range_table *table = range_tables_holding(state, &entry->problem);
    standing->range = NULL;
    if (table && (table->pinned || !standing->best)) {
        struct span_point point = span_point_of(&table->span, &entry->problem);
        standing->range = range_table_look_up(table, point);
        standing->expected = ranges_times(table, point, &(bool){false});
        standing->range_is_outdated = ranking_store_table_is_outdated(&state->live, table);
    }
}

/* Of thousands of entries only a few change between frames. A small filter over the hashes of the
 * changed rankings' keys passes those, and a few more. */
void state_refresh_standings(struct state *state) {
    const struct board *board = &state->live.board;
    if (state->standings_stamp == state_stamp(state))
        return;
    bool changed[FILTER_SIZE] = {false};
    for (size_t i = 0; i < board->rankings.count; i++)
        if (board->rankings.items[i]->revision > state->standings_revision)
            changed[hash_text(0, board->rankings.items[i]->key) % FILTER_SIZE] = true;
    uint64_t era = 1 + state->epoch + state->document.settings_revision;
    for (size_t i = 0; i < state->document.entries.count; i++) {
        struct entry *entry = state->document.entries.items[i];
        if (entry->standing.era != era || changed[entry->hash % FILTER_SIZE])
            look_up(state, entry, era);
    }
    state->standings_stamp = state_stamp(state);
    state->standings_revision = board->revision;
}

void state_forget_rankings(struct state *state) {
    for (size_t i = 0; i < state->document.entries.count; i++)
        state->document.entries.items[i]->standing = (struct standing){0};
    state->shown = NULL;
    table_clear(&state->table);
    state->epoch++;
}

void state_outdate(struct state *state) {
    ranking_store_outdate(&state->live);
    state->epoch++;
}

void state_select(struct state *state, size_t entry) {
    if (entry >= state->document.entries.count || entry == state->document.current)
        return;
    state->document.current = entry;
    state->shown = NULL;
    state_freeze(state, false);
    table_follow_first(&state->table);
}

void state_show(struct state *state, enum view view) {
    state->view = view;
    state->scroll = 0;
    if (view >= VIEW_SETUP)
        return;
    state->home = view;
    state->origin = VIEW_TABLE;
    state->form.focused = false;
}

void state_freeze(struct state *state, bool frozen) {
    table_clear(&state->table);
    board_free(&state->frozen);
    if (frozen && state->shown)
        board_add_copy(&state->frozen, state->shown);
}

static void keep_message(struct state *state, const char *text) {
    struct strings *messages = &state->messages;
    if (messages->count == MAX_MESSAGES) {
        free(messages->items[0]);
        VEC_REMOVE(messages, 0);
    }
    strings_add(messages, text);
}

void state_notify(struct state *state, int style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(state->notice, sizeof state->notice, format, arguments);
    va_end(arguments);
    state->notice_style = style;
    if (style == STYLE_WARNING || style == STYLE_BAD)
        keep_message(state, state->notice);
}

void state_log(struct state *state, const char *text) {
    struct strbuf *line = &state->partial_message;
    for (; *text; text++) {
        if (*text != '\n')
            strbuf_add_char(line, *text);
        if (line->length && (*text == '\n' || line->length == MAX_MESSAGE_BYTES)) {
            keep_message(state, strbuf_text(line));
            strbuf_clear(line);
        }
    }
    if (!*state->notice)
        state_notify(state, STYLE_DIM, "A library printed a message; M shows it.");
}
