#include "ui/input/actions.h"

#include "ui/files/opening.h"
#include "ui/files/saving.h"
#include "ui/input/form.h"
#include "ui/input/menu.h"
#include "ui/input/navigation.h"
#include "ui/input/prompt.h"
#include "ui/input/typing.h"
#include "ui/jobs/jobs.h"
#include "ui/screen/terminal.h"

enum {
    TABLE = IN_VIEW(VIEW_TABLE),
    LIST = IN_VIEW(VIEW_LIST),
    PLOT = IN_VIEW(VIEW_PLOT),
    COMPARE = IN_VIEW(VIEW_COMPARE),
    SETUP = IN_VIEW(VIEW_SETUP),
    MAIN_VIEWS = SETUP - 1, /* those under the form */
    VIEWS = IN_FORM - 1,
    FORMS = IN_FORM | SETUP,
    TYPING = IN_FIELD | IN_PROMPT | IN_MENU,
    ANYWHERE = VIEWS | TYPING | IN_QUESTION,
};

/* When the key bar shows an action that applies. */
enum condition {
    ALWAYS,
    IF_IN_MAIN_VIEW,
    IF_IN_BODY,
    IF_IN_DETAIL,
    IF_ON_ROW,
    IF_NESTED,
    IF_OUTERMOST,
    IF_RUNNING,
    IF_IDLE,
    IF_REPLAYABLE,
    IF_MANY,
    IF_ON_NUMBER,
    IF_ON_AXIS,
    IF_EDITED,
    IF_UNDOABLE,
    IF_MARKED,
    IF_CURVES,
    IF_GRID,
    IF_DISPATCH,
    IF_RANGE_TABLE,
    IF_RANGE_TABLES,
    IF_SEVERAL,
    IF_COMMAND,
    IF_PROFILE_OFFERED,
    IF_RESULTS_OFFERED,
};

static bool holds(const struct state *state, int condition) {
    struct slot slot = form_slot(state);
    bool in_main_view = state->view < VIEW_SETUP, idle = in_main_view && !jobs_are_running(state);
    bool numeric = slot.field->kind == FIELD_INTEGER || slot.field->kind == FIELD_REAL;
    const bool conditions[] = {
        [ALWAYS] = true,
        [IF_IN_MAIN_VIEW] = in_main_view,
        [IF_IN_BODY] = in_main_view && !state->form.focused,
        [IF_IN_DETAIL] = state->view == VIEW_DETAIL,
        [IF_ON_ROW] = !in_main_view || !state->form.focused,
        [IF_NESTED] = !in_main_view || state->origin != VIEW_TABLE,
        [IF_OUTERMOST] = in_main_view && state->origin == VIEW_TABLE,
        [IF_RUNNING] = jobs_are_running(state),
        [IF_IDLE] = idle,
        [IF_REPLAYABLE] = idle && (state->opened.paths.count || state->reference.paths.count),
        [IF_MANY] = idle && state->document.entries.count > 1 && state->view != VIEW_TABLE,
        [IF_ON_NUMBER] = form_has_keys(state) && (numeric || slot.axis >= 0),
        [IF_ON_AXIS] = in_main_view && form_reduced_axes(state, slot),
        [IF_EDITED] = document_has_unsaved_edits(&state->document),
        [IF_UNDOABLE] = state->document.undo.count || *state->form.error.text,
        [IF_MARKED] = state->table.marks.count > 0,
        [IF_CURVES] = state->series.columns && !state->ranges.is_open && !plot_is_heat_map(state),
        [IF_GRID] = plot_is_grid(state),
        [IF_DISPATCH] = state->view == VIEW_PLOT && state->dispatching.table.points.count,
        [IF_RANGE_TABLE] = state->ranges.table,
        [IF_RANGE_TABLES] = state->live.board.tables.count + state->opened.board.tables.count > 1,
        [IF_SEVERAL] = state->menu.multiple,
        [IF_COMMAND] = state->prompt.kind == PROMPT_COMMAND,
        [IF_PROFILE_OFFERED] = state->question.offer == REPLY_SAVE_PROFILE,
        [IF_RESULTS_OFFERED] = state->question.offer == REPLY_SAVE_RESULTS,
    };
    return conditions[condition];
}

static void run_all(struct state *state) {
    jobs_run_all(state, true);
}

static void edit_line(struct state *state) {
    prompt_offer_line(state, "edit");
}

static void add_line(struct state *state) {
    prompt_offer_line(state, "add");
}

static void duplicate_line(struct state *state) {
    struct error error;
    if (!document_insert(&state->document, document_spec(&state->document), &error))
        state_notify(state, STYLE_BAD, "%s", error.text);
}

static void delete_line(struct state *state) {
    struct error error;
    size_t size = document_line_size(&state->document);
    state->shown = NULL;
    if (document_remove(&state->document, &error))
        state_notify(state, STYLE_PLAIN, "Deleted a line of %s; u brings it back.",
                     text_counted(size, "problem").text);
    else
        state_notify(state, STYLE_PLAIN, "%s", error.text);
}

static void mark_row(struct state *state) {
    table_mark(&state->table);
    navigate_down(state, 1);
}

/* Also the rows that it is set against, unless they have their counters. */
static void count_rows(struct state *state) {
    state_freeze(state, false);
    state_refresh(state);
    const struct row *row = table_row(&state->table), *pair[2];
    if (!row)
        return;
    SCOPED(strings) candidates = {0};
    bool paired = table_pair(&state->table, pair);
    bool side_by_side = paired && (state->view == VIEW_PAIR ||
                                   (state->view == VIEW_TABLE && state->table.marks.count == 2));
    if (!side_by_side && !row_is_timed(row)) {
        state_notify(state, STYLE_PLAIN, "Only a row that was timed can have counters.");
        return;
    }
    if (!side_by_side)
        strings_add(&candidates, row->candidate);
    for (int i = 0; paired && i < 2; i++)
        if (row_is_timed(pair[i]) &&
            (side_by_side || !pair[i]->counters.count || pair[i]->counters_missing))
            strings_add_new(&candidates, pair[i]->candidate);
    if (!jobs_count_rows(state, &candidates))
        return;
    table_move_to(&state->table, state->table.at);
    state_show(state, side_by_side ? VIEW_PAIR : VIEW_DETAIL);
}

static void reverse_order(struct state *state) {
    table_sort(&state->table, state->table.sort, !state->table.reversed);
}

static void reverse_list(struct state *state) {
    list_order_set(&state->list, state->list.sort, !state->list.reversed);
}

static void toggle_freeze(struct state *state) {
    state_freeze(state, !state->frozen.rankings.count);
}

static void turn_plot(struct state *state) {
    if (state->ranges.is_open)
        range_view_turn(state);
    else
        series_turn(&state->series, &state->document);
}

static void next_figure(struct state *state) {
    enum column_id *figure = plot_is_heat_map(state) ? &state->heat_figure : &state->curve_figure;
    *figure = *figure == COLUMN_RATE   ? COLUMN_TIME
              : *figure == COLUMN_TIME ? COLUMN_SPEEDUP
                                       : COLUMN_RATE;
}

static void switch_plot(struct state *state) {
    state->curves = !state->curves;
}

static void repaint(struct state *state) {
    (void)state;
    terminal_invalidate();
}

/* A key belongs to the first action that applies, so the form's come before the views'. */
const struct action actions[] = {
    {NULL, "The form and the settings (digits start an edit at once)"},
    {"Enter", "edit the field, or pick from its list", FORMS, form_open, BAR("Edit", 9, ALWAYS)},
    {"Space", "reduce or keep this axis; else the next value", FORMS, form_toggle,
     BAR("Axis", 7, IF_ON_AXIS)},
    {"+ =", "step up", MAIN_VIEWS | SETUP, WITH(form_step, STEP_UP)},
    {"-", "step down", MAIN_VIEWS | SETUP, WITH(form_step, STEP_DOWN)},
    {"<", "halve", MAIN_VIEWS | SETUP, WITH(form_step, STEP_HALVE), BAR("Halve", 6, IF_ON_NUMBER)},
    {"> *", "double", MAIN_VIEWS | SETUP, WITH(form_step, STEP_DOUBLE),
     BAR("Double", 6, IF_ON_NUMBER)},
    {"Delete Backspace", "back to the field's default", FORMS, form_reset},
    {"O", "pick the operation", MAIN_VIEWS, form_pick_operation},
    {"e", "edit the whole line at the prompt", MAIN_VIEWS, edit_line},
    {"u", "undo", MAIN_VIEWS | SETUP, form_undo, BAR("Undo", 3, IF_UNDOABLE)},
    {"U", "redo", MAIN_VIEWS | SETUP, form_redo},

    {NULL, "Moving"},
    {"Tab Shift-Tab", "between the form and the view below", MAIN_VIEWS, navigate_switch_pane,
     BAR("Pane", 5, ALWAYS)},
    {"Up k", "up, and from the top into the form", VIEWS, WITH(navigate_arrow, -1)},
    {"Down j", "down", VIEWS, WITH(navigate_arrow, 1)},
    {"Left", "previous field, point, or row of a detail", VIEWS, WITH(navigate_sideways, -1),
     BAR("Previous", 5, IF_IN_DETAIL)},
    {"Right", "next field, point, or row of a detail", VIEWS, WITH(navigate_sideways, 1),
     BAR("Next", 5, IF_IN_DETAIL)},
    {"PgUp", "a page up", VIEWS | IN_MENU, WITH(navigate_down, -MOVE_PAGE)},
    {"PgDn", "a page down", VIEWS | IN_MENU, WITH(navigate_down, MOVE_PAGE)},
    {"Home g", "to the start; the cursor then follows rank 1", VIEWS,
     WITH(navigate_down, -MOVE_END)},
    {"End G", "to the end", VIEWS, WITH(navigate_down, MOVE_END)},
    {"Enter", "in the table, open the row's detail", TABLE, WITH(navigate_to_view, VIEW_DETAIL),
     BAR("Detail", 9, ALWAYS)},
    {"Enter", "elsewhere, open the problem's ranking", MAIN_VIEWS, navigate_enter,
     BAR("Ranking", 9, ALWAYS)},
    {"Esc", "back; drops a refused edit, a filter or a freeze", VIEWS, navigate_back,
     BAR("Back", 9, IF_NESTED)},

    {NULL, "Views"},
    {"t", "the table of candidates", VIEWS, WITH(navigate_to_view, VIEW_TABLE)},
    {"l", "the list of the profile's problems", VIEWS, WITH(navigate_to_view, VIEW_LIST)},
    {"p", "the plot of a sweep", VIEWS, WITH(navigate_to_view, VIEW_PLOT)},
    {"r", "the roofline", VIEWS, WITH(navigate_to_view, VIEW_ROOFLINE)},
    {"c", "saved results against now", VIEWS, WITH(navigate_to_view, VIEW_COMPARE)},
    {"S F2", "run settings and device", VIEWS, WITH(navigate_to_view, VIEW_SETUP)},
    {"M", "messages, the libraries' too", VIEWS, WITH(navigate_to_view, VIEW_MESSAGES)},

    {NULL, "The plot of a span, with ranges on"},
    {"b", "next entry of the range table", IN_RANGES, WITH(range_view_step_entry, 1),
     BAR("Next entry", 6, IF_RANGE_TABLE)},
    {"B", "previous entry", IN_RANGES, WITH(range_view_step_entry, -1)},
    {"d", "all the entries, or the plot again", IN_RANGES, range_view_expand,
     BAR("Entries", 8, IF_RANGE_TABLE)},
    {"n", "next range table", IN_RANGES, WITH(range_view_step_table, 1),
     BAR("Next table", 8, IF_RANGE_TABLES)},
    {"N", "previous range table", IN_RANGES, WITH(range_view_step_table, -1)},
    {"R F5", "rank the span again", IN_RANGES, WITH(jobs_run_span, PURPOSE_RUN),
     BAR("Run", 4, IF_IDLE)},
    {"L", "rank it for three times as long", IN_RANGES, WITH(jobs_run_span, PURPOSE_LONGER),
     BAR("Longer", 3, IF_IDLE)},

    {NULL, "The plot"},
    {"n", "next dip", PLOT, WITH(navigate_to_dip, 1), BAR("Dip", 7, IF_CURVES)},
    {"N", "previous dip", PLOT, WITH(navigate_to_dip, -1)},
    {"y", "show rate, time or speed-up", PLOT, next_figure, BAR("Figure", 8, ALWAYS)},
    {"x", "put another swept field across", PLOT, turn_plot, BAR("Turn", 4, IF_GRID)},
    {"m", "heat map or curves", PLOT, switch_plot, BAR("Map/curves", 7, IF_GRID)},

    {NULL, "The plot's dispatch table"},
    {"]", "raise the tolerance within which entries merge", PLOT,
     WITH(dispatching_step_tolerance, 1), BAR("Merge", 8, IF_DISPATCH)},
    {"[", "lower it", PLOT, WITH(dispatching_step_tolerance, -1)},
    {"b", "next crossover", PLOT, WITH(dispatching_move, 1), BAR("Crossover", 4, IF_DISPATCH)},
    {"B", "previous crossover", PLOT, WITH(dispatching_move, -1)},
    {"d", "all its entries, or the plot again", PLOT, dispatching_expand,
     BAR("Entries", 7, IF_DISPATCH)},
    {"P", "pin the cursor's entry or row; on a pin, unpin", PLOT | TABLE, dispatching_pin_cursor,
     BAR("Pin", 7, IF_DISPATCH)},
    {"Space", "mark one end of the range to pin", PLOT, dispatching_mark},
    {"D", "race what merging and the pins lack", PLOT, dispatching_measure},

    {NULL, "The table"},
    {"/ F3", "search; also in the list and the comparison", TABLE | LIST | COMPARE,
     WITH(prompt_open, PROMPT_SEARCH), BAR("Search", 3, IF_IN_BODY)},
    {"n", "next match", TABLE | LIST | COMPARE, WITH(navigate_search, 1)},
    {"N", "previous match", TABLE | LIST | COMPARE, WITH(navigate_search, -1)},
    {"\\ F4", "filter by name, status or kernel", TABLE, WITH(prompt_open, PROMPT_FILTER),
     BAR("Filter", 4, IF_IN_BODY)},
    {". F6", "pick the column to sort by", TABLE, navigate_pick_sort, BAR("Sort", 2, IF_IN_BODY)},
    {"I", "reverse the order", TABLE, reverse_order},
    {"Z", "freeze the rows, or let them move", TABLE, toggle_freeze, BAR("Freeze", 1, IF_IN_BODY)},
    {"Space", "mark the row", TABLE, mark_row, BAR("Mark", 2, ALWAYS)},
    {"v", "two rows side by side", TABLE | IN_VIEW(VIEW_DETAIL), WITH(navigate_to_view, VIEW_PAIR),
     BAR("Side by side", 8, IF_MARKED)},
    {"C", "collect the row's hardware counters", TABLE | IN_VIEW(VIEW_DETAIL) | IN_VIEW(VIEW_PAIR),
     count_rows, BAR("Counters", 8, IF_ON_ROW)},
    {"E", "export the row as a C header", TABLE | IN_VIEW(VIEW_DETAIL), saving_offer_export,
     BAR("Export", 1, ALWAYS)},

    {NULL, "The list"},
    {"a", "add a line", LIST, add_line, BAR("Add", 6, ALWAYS)},
    {"d", "duplicate the line", LIST, duplicate_line, BAR("Duplicate", 3, ALWAYS)},
    {"D Delete", "delete the line", LIST, delete_line, BAR("Delete", 4, ALWAYS)},
    {". F6", "pick the column to sort by", LIST, navigate_pick_list_sort, BAR("Sort", 7, ALWAYS)},
    {"I", "reverse the order", LIST, reverse_list},

    {NULL, "Running"},
    {"R F5", "run this problem again", VIEWS, WITH(jobs_run_current, PURPOSE_RUN),
     BAR("Run", 4, IF_IDLE)},
    {"L", "search longer, starting from the leaders", VIEWS, WITH(jobs_run_current, PURPOSE_LONGER),
     BAR("Longer", 3, IF_IDLE)},
    {"A", "run all unfinished problems, else all again", VIEWS, run_all,
     BAR("Run all", 6, IF_MANY)},
    {"V", "replay the saved winners", VIEWS, jobs_replay, BAR("Replay", 7, IF_REPLAYABLE)},
    {"z", "stop after the last race; twice: at once", VIEWS, jobs_stop, BAR("Stop", 7, IF_RUNNING)},

    {NULL, "Files and the rest"},
    {":", "the prompt: a problem, changes or a command", VIEWS, WITH(prompt_open, PROMPT_COMMAND),
     BAR("Prompt", 8, IF_IN_MAIN_VIEW)},
    {"o F7", "open a profile, results or a kernel file", VIEWS, opening_pick,
     BAR("Open", 7, IF_IN_MAIN_VIEW)},
    {"s F9", "save the results", VIEWS, WITH(prompt_open, PROMPT_SAVE_RESULTS),
     BAR("Save", 8, IF_IN_MAIN_VIEW)},
    {"w F8", "save the profile", VIEWS, saving_profile_in_place, BAR("Save profile", 8, IF_EDITED)},
    {"? h F1", "this help", VIEWS, WITH(navigate_to_view, VIEW_HELP), BAR("Help", 10, ALWAYS)},
    {"q", "close what was opened, or quit", VIEWS, navigate_close, BAR("Quit", 10, IF_OUTERMOST)},
    {"F10 Ctrl-C", "quit", ANYWHERE, navigate_quit},
    {"Ctrl-Z", "suspend", ANYWHERE, jobs_suspend},
    {"Ctrl-L", "redraw", ANYWHERE, repaint},

    {NULL, "While typing"},
    {"Enter", "accept", TYPING, WITH(typing_accept, 0), BAR("Accept", 10, ALWAYS)},
    {"Esc", "cancel", TYPING, typing_cancel, BAR("Cancel", 10, ALWAYS)},
    {"Tab Down", "accept, and go to the next field", IN_FIELD, WITH(typing_accept, 1),
     BAR("Next field", 5, ALWAYS)},
    {"Shift-Tab Up", "accept, and go to the previous field", IN_FIELD, WITH(typing_accept, -1)},
    {"Tab", "complete the word at the prompt", IN_PROMPT, prompt_complete,
     BAR("Complete", 5, IF_COMMAND)},
    {"Up Ctrl-P", "earlier command", IN_PROMPT, WITH(prompt_recall, -1),
     BAR("History", 4, IF_COMMAND)},
    {"Down Ctrl-N", "later command", IN_PROMPT, WITH(prompt_recall, 1)},
    {"Up Shift-Tab", "up a pick list, which typing narrows", IN_MENU, WITH(navigate_down, -1)},
    {"Down Tab", "down a pick list", IN_MENU, WITH(navigate_down, 1)},
    {"Space", "mark several values, to sweep them", IN_MENU, menu_mark,
     BAR("Mark several", 5, IF_SEVERAL)},
    EDITING_ACTIONS(TYPING, typing_move, typing_erase),

    {NULL, "Questions"},
    {"y Y", "yes", IN_QUESTION, WITH(question_answer, REPLY_YES), BAR("Yes", 10, ALWAYS)},
    {"n N Esc", "no", IN_QUESTION, WITH(question_answer, REPLY_NO), BAR("No", 10, ALWAYS)},
    {"w", "save the profile first", IN_QUESTION, WITH(question_answer, REPLY_SAVE_PROFILE),
     BAR("Save the profile first", 9, IF_PROFILE_OFFERED)},
    {"s", "save all the rankings instead", IN_QUESTION, WITH(question_answer, REPLY_SAVE_RESULTS),
     BAR("Save the rankings", 9, IF_RESULTS_OFFERED)},
    {0},
};

static unsigned place_of(const struct state *state) {
    static const unsigned by_mode[] = {[MODE_FIELD] = IN_FIELD,
                                       [MODE_PROMPT] = IN_PROMPT,
                                       [MODE_MENU] = IN_MENU,
                                       [MODE_QUESTION] = IN_QUESTION};
    if (state->mode != MODE_VIEW)
        return by_mode[state->mode];
    return IN_VIEW(state->view) | (state->view < VIEW_SETUP && state->form.focused ? IN_FORM : 0) |
           (plot_shows_span(state) ? IN_RANGES : 0);
}

const struct action *action_for_key(const struct state *state, const char *key_name) {
    unsigned place = place_of(state);
    for (const struct action *action = actions; action->help; action++)
        if (action->where & place && key_list_has(action->keys, key_name))
            return action;
    return NULL;
}

void action_run(struct state *state, const struct action *action) {
    if (action->run)
        action->run(state);
    else
        action->run_with(state, action->argument);
}

bool action_is_offered(const struct state *state, const struct action *action) {
    return action->label && action_for_key(state, key_list_first(action->keys).text) == action &&
           holds(state, action->condition);
}
