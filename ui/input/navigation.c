#include "ui/input/navigation.h"

#include "ui/files/unsaved.h"
#include "ui/input/form.h"
#include "ui/input/menu.h"
#include "ui/input/prompt.h"
#include "ui/jobs/jobs.h"
#include "ui/model/cursor.h"

bool plot_shows_span(const struct state *state) {
    return state->view == VIEW_PLOT && state->ranges.is_open;
}

bool plot_is_grid(const struct state *state) {
    return state->ranges.is_open ? state->ranges.span.key_count > 1 : state->series.rows > 1;
}

bool plot_is_heat_map(const struct state *state) {
    return plot_is_grid(state) && !state->curves;
}

bool plot_lists_entries(const struct state *state) {
    return state->view == VIEW_PLOT && state->dispatching.expanded &&
           (state->ranges.is_open ? state->ranges.table != NULL
                                  : state->dispatching.table.points.count > 0);
}

void navigate_in_plot(struct state *state, int across, int down) {
    if (state->ranges.is_open)
        range_view_move(state, across, down);
    else if (state->series.columns)
        navigate_to_item(state, series_neighbour(&state->series, across, down));
}

static bool plot_is_at_top(const struct state *state) {
    const struct range_view *view = &state->ranges;
    if (plot_lists_entries(state))
        return !(view->is_open ? range_view_entry_at_cursor(view) : dispatching_current(state));
    return view->is_open ? view->cursor.at[!view->across] == view->span.range.low.at[!view->across]
                         : state->series.row == 0;
}

void navigate_to_item(struct state *state, size_t index) {
    struct comparisons *comparisons = &state->comparisons;
    if (state->view == VIEW_SETUP) {
        state->form.setting_at = index;
        state->form.error = (struct error){0};
        return;
    }
    state->form.focused = false;
    if (state->view == VIEW_TABLE || state->view == VIEW_DETAIL) {
        table_move_to(&state->table, index);
    } else if (plot_shows_span(state)) {
        range_view_select(state, index);
    } else if (state->view == VIEW_LIST) {
        state_select(state, list_order_entry(&state->list, index));
    } else if (state->view != VIEW_COMPARE) {
        state_select(state, index);
    } else if (index < comparisons->rows.count) {
        comparisons->following = true;
        state_select(state, comparisons->rows.items[index]->entry);
    }
}

size_t navigate_place(const struct state *state, size_t *count) {
    switch (state->view) {
    case VIEW_TABLE:
    case VIEW_DETAIL:
        *count = state->table.rows.count;
        return state->table.at;
    case VIEW_LIST:
        *count = state->document.entries.count;
        return list_order_place(&state->list, state->document.current);
    case VIEW_COMPARE:
        *count = state->comparisons.rows.count;
        return state->comparisons.at;
    case VIEW_SETUP:
        *count = form_setting_count();
        return state->form.setting_at;
    default:
        *count = state->document.entries.count;
        return plot_shows_span(state) ? range_view_stop_at(&state->ranges, state->ranges.cursor)
                                      : state->document.current;
    }
}

static void move_in_list(struct state *state, int distance) {
    size_t count, at = navigate_place(state, &count);
    navigate_to_item(state, cursor_moved(at, distance, count));
}

void navigate_down(struct state *state, int distance) {
    struct menu *menu = &state->menu;
    bool leap = abs(distance) >= MOVE_PAGE;
    if (abs(distance) == MOVE_PAGE)
        distance = distance / MOVE_PAGE * GREATER(state->page_height - 1, 1);
    if (state->mode == MODE_MENU)
        menu->at = cursor_moved(menu->at, distance, menu->shown.count);
    else if (state->view > VIEW_SETUP)
        state->scroll = (int)cursor_moved((size_t)state->scroll, distance, MOVE_END);
    else if (plot_lists_entries(state))
        (state->ranges.is_open ? range_view_step_entry : dispatching_move)(state, distance);
    else if (state->view == VIEW_PLOT)
        navigate_in_plot(state, leap ? distance : 0, leap ? 0 : distance);
    else
        move_in_list(state, distance);
    if (state->view == VIEW_TABLE && distance == -MOVE_END)
        table_follow_first(&state->table);
}

void navigate_arrow(struct state *state, int direction) {
    size_t count;
    bool at_top =
        state->view == VIEW_PLOT ? plot_is_at_top(state) : navigate_place(state, &count) == 0;
    if (state->view < VIEW_SETUP && (state->form.focused || (at_top && direction < 0)))
        state->form.focused = direction < 0;
    else
        navigate_down(state, direction);
}

void navigate_sideways(struct state *state, int distance) {
    struct form *form = &state->form;
    if (state->view == VIEW_SETUP) {
        form_step(state, distance > 0 ? STEP_UP : STEP_DOWN);
    } else if (state->view == VIEW_DETAIL || (state->view == VIEW_ROOFLINE && !form->focused)) {
        move_in_list(state, distance);
    } else if (state->view == VIEW_PLOT && !form->focused &&
               (state->series.columns || state->ranges.is_open)) {
        navigate_in_plot(state, distance, 0);
    } else if (state->view < VIEW_SETUP) {
        form->at = cursor_moved(form->at, form->focused ? distance : 0, form->slots.count);
        form->focused = true;
    }
}

void navigate_switch_pane(struct state *state) {
    state->form.focused = !state->form.focused;
}

void navigate_enter(struct state *state) {
    if (state->view == VIEW_TABLE) {
        navigate_to_view(state, VIEW_DETAIL);
        return;
    }
    enum view from = state->view;
    state_show(state, VIEW_TABLE);
    state->origin = from;
    jobs_follow_selection(state);
}

void navigate_to_view(struct state *state, int view) {
    const struct row *pair[2];
    if (view == VIEW_DETAIL && !table_row(&state->table))
        return;
    if (view == VIEW_DETAIL)
        table_move_to(&state->table, state->table.at);
    if (view == VIEW_PAIR && !table_pair(&state->table, pair))
        state_notify(state, STYLE_PLAIN, "It takes two rows; Space marks one.");
    else if (view >= VIEW_SETUP && view == (int)state->view)
        navigate_back(state);
    else
        state_show(state, (enum view)view);
    if (view == VIEW_COMPARE)
        state->comparisons.following = false;
}

void navigate_back(struct state *state) {
    if (state->view >= VIEW_SETUP)
        state->view = state->home;
    else if (form_is_refused(state))
        form_undo(state);
    else if (plot_lists_entries(state))
        state->dispatching.expanded = false;
    else if (state->view == VIEW_TABLE && *state->table.filter)
        table_filter(&state->table, "");
    else if (state->view == VIEW_TABLE && state->frozen.rankings.count)
        state_freeze(state, false);
    else if (state->view != VIEW_TABLE || state->origin != VIEW_TABLE)
        state_show(state, state->view == VIEW_TABLE ? state->origin : VIEW_TABLE);
}

void navigate_close(struct state *state) {
    if (state->view >= VIEW_SETUP)
        navigate_back(state);
    else if (state->view == VIEW_TABLE && state->origin != VIEW_TABLE)
        state_show(state, state->origin);
    else
        navigate_quit(state);
}

static void leave(struct state *state, const char *nothing) {
    (void)nothing;
    state->quitting = true;
}

static void leave_rankings(struct state *state, const char *nothing) {
    unsaved_ask_about_rankings(state, "Quit", 0, nothing, leave);
}

void navigate_quit(struct state *state) {
    const struct question *question = &state->question;
    if (state->mode == MODE_FIELD)
        form_cancel(state);
    if (state->mode == MODE_QUESTION &&
        (question->agree == leave || question->agree == leave_rankings))
        question_answer(state, REPLY_YES);
    else
        unsaved_ask_about_edits(state, "Quit", "", leave_rankings);
}

static bool item_matches(const struct state *state, size_t index) {
    if (state->view == VIEW_TABLE)
        return row_matches(state->table.rows.items[index], state->search);
    size_t number = state->view == VIEW_COMPARE ? state->comparisons.rows.items[index]->entry
                                                : list_order_entry(&state->list, index);
    struct entry *entry = state->document.entries.items[number];
    return text_matches(entry->problem.name, state->search) ||
           text_matches(entry_key(entry), state->search);
}

void navigate_search(struct state *state, int direction) {
    size_t count, at = navigate_place(state, &count);
    for (size_t i = direction != 0; *state->search && i <= count && count; i++) {
        size_t index = (direction < 0 ? at + count - i : at + i) % count;
        if (item_matches(state, index)) {
            navigate_to_item(state, index);
            return;
        }
    }
    if (*state->search)
        state_notify(state, STYLE_PLAIN, "Nothing matches \"%s\".", state->search);
}

void navigate_to_dip(struct state *state, int direction) {
    const struct series *series = &state->series;
    for (size_t i = 1; i <= series->columns; i++) {
        size_t column =
            (series->column + (direction < 0 ? series->columns - i : i)) % series->columns;
        if (series_dips(series, &state->document, column)) {
            navigate_to_item(state, series->cells[series->row * series->columns + column]);
            return;
        }
    }
    state_notify(state, STYLE_PLAIN, "The rate never falls by a tenth from one size to the next.");
}

void navigate_sort_by(struct state *state, const char *column_key) {
    struct suggestion nearest = {.typed = column_key};
    for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
        suggestion_offer(&nearest, columns[id].key);
        if (strcmp(columns[id].key, column_key) == 0) {
            table_sort(&state->table, id, false);
            return;
        }
    }
    state_notify(state, STYLE_BAD, "unknown column \"%s\"%s", column_key, nearest.hint);
}

static void sort_list_by(struct state *state, const char *heading) {
    for (enum list_column_id id = 0; id < LIST_COLUMN_COUNT; id++)
        if (strcmp(list_columns[id].heading, heading) == 0)
            list_order_set(&state->list, id, false);
}

void navigate_pick_list_sort(struct state *state) {
    menu_open(state, "sort by", sort_list_by);
    for (enum list_column_id id = 0; id < LIST_COLUMN_COUNT; id++) {
        menu_add(state, list_columns[id].heading, list_columns[id].help);
        if (id == state->list.sort)
            menu_start_on_last(state, false);
    }
}

void navigate_pick_sort(struct state *state) {
    menu_open(state, "sort by", navigate_sort_by);
    for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
        menu_add(state, columns[id].key, columns[id].help);
        if (id == state->table.sort)
            menu_start_on_last(state, false);
    }
}
