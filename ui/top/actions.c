#include "ui/top/actions.h"

#include "ui/model/cursor.h"
#include "ui/top/command.h"
#include "ui/top/saving.h"
#include "ui/top/tuning.h"

enum {
    TABLE = 1 << TOP_VIEW_TABLE,
    DETAIL = 1 << TOP_VIEW_DETAIL,
    ROWS = TABLE | DETAIL,
    VIEWS = (1 << TOP_VIEW_COUNT) - 1,
    TYPING = 1 << TOP_VIEW_COUNT,
    QUESTION = TYPING << 1,
    PAUSE_QUESTION = TYPING << 2,
    ANYWHERE = VIEWS | TYPING | QUESTION | PAUSE_QUESTION,
};

enum top_condition {
    ALWAYS,
    IF_ROWS,
    IF_TUNABLE,
    IF_UNTUNABLE,
    IF_PROBLEMS,
    IF_IN_TABLE,
    IF_NESTED,
    IF_LIVE,
    IF_RUNNING,
    IF_READING,
};

static bool holds(const struct top *top, int condition) {
    const struct trace_row *row = top_table_row(&top->table);
    bool in_table = top->view == TOP_VIEW_TABLE;
    const bool conditions[] = {
        [ALWAYS] = true,
        [IF_ROWS] = row && in_table,
        [IF_TUNABLE] = row && row->problem_us > 0,
        [IF_UNTUNABLE] = row && row->problem_us <= 0 && in_table,
        [IF_PROBLEMS] = row && in_table && top->start.trace->problems.count,
        [IF_IN_TABLE] = in_table,
        [IF_NESTED] = !in_table || *top->table.filter,
        [IF_LIVE] = top->start.console && in_table,
        [IF_RUNNING] = top->is_running && top->view != TOP_VIEW_HELP,
        [IF_READING] = top->is_running && top->view == TOP_VIEW_OUTPUT,
    };
    return conditions[condition];
}

static void step_row(struct top *top, int distance) {
    struct top_table *table = &top->table;
    top_table_move_to(table, cursor_moved(table->at, distance, table->shown.count));
    table->follows_key &= distance != -MOVE_END;
    top->scroll = 0;
}

static void move_down(struct top *top, int distance) {
    if (abs(distance) == MOVE_PAGE)
        distance = distance / MOVE_PAGE * GREATER(top->page_height - 1, 1);
    if (top->view == TOP_VIEW_TABLE) {
        step_row(top, distance);
    } else if (top->view == TOP_VIEW_OUTPUT) {
        struct console *console = top->start.console;
        pthread_mutex_lock(&console->lock);
        size_t count = console->lines.dropped + console->lines.kept.count;
        pthread_mutex_unlock(&console->lock);
        size_t end = cursor_moved(LESSER(top->output_end, count), distance, count + 1);
        top->output_end = end == count ? SIZE_MAX : end;
    } else {
        top->scroll = (int)cursor_moved((size_t)top->scroll, distance, MOVE_END);
    }
}

static void toggle_view(struct top *top, int view) {
    if (view == TOP_VIEW_OUTPUT && !top->start.console) {
        top_notify(top, STYLE_PLAIN, "A saved trace does not hold the command's output.");
        return;
    }
    if (view == TOP_VIEW_DETAIL)
        step_row(top, 0);
    top->view = (int)top->view == view ? TOP_VIEW_TABLE : (enum top_view)view;
    top->scroll = 0;
    top->output_end = SIZE_MAX;
}

static void group(struct top *top, int grouping) {
    top->view = TOP_VIEW_TABLE;
    top_table_group(&top->table, (enum trace_grouping)grouping);
}

static void step_grouping(struct top *top, int step) {
    step = top->view == TOP_VIEW_TABLE ? step : 0;
    group(top, ((int)top->table.grouping + GROUPING_COUNT + step) % GROUPING_COUNT);
}

static void step_sort(struct top *top, int step) {
    int id = (int)top->table.sort;
    do
        id = (id + TOP_COLUMN_COUNT + step) % TOP_COLUMN_COUNT;
    while (!top_table_has_column(&top->table, (enum top_column_id)id));
    top_table_sort(&top->table, (enum top_column_id)id, false);
}

static void reverse_order(struct top *top) {
    top_table_sort(&top->table, top->table.sort, !top->table.reversed);
}

static void offer_filter(struct top *top) {
    top_prompt(top, "Filter: ", top->table.filter, NULL);
    top->mode = TOP_MODE_FILTER;
}

static void mark_row(struct top *top) {
    top_table_toggle_mark(&top->table);
    step_row(top, 1);
}

static void drop_marks(struct top *top) {
    top->table.marks[top->table.grouping].count = 0;
}

static void toggle_freeze(struct top *top) {
    top->is_frozen = !top->is_frozen && top->is_running;
    top_command_follow(top);
}

static void toggle_pause(struct top *top) {
    top_command_pause(top, !top->paused.count);
}

static void go_back(struct top *top) {
    if (top->view != TOP_VIEW_TABLE)
        top->view = TOP_VIEW_TABLE;
    else if (*top->table.filter)
        top_table_filter(&top->table, "");
    else if (top->is_frozen)
        toggle_freeze(top);
}

static void accept(struct top *top) {
    top->mode = TOP_MODE_VIEW;
    if (top->accept)
        top->accept(top);
}

static void cancel(struct top *top) {
    if (top->mode == TOP_MODE_FILTER)
        top_table_filter(&top->table, "");
    top->mode = TOP_MODE_VIEW;
}

static void quit(struct top *top) {
    bool was_asked = top->mode == TOP_MODE_QUESTION && top->accept == top_command_end;
    cancel(top);
    top_command_follow(top);
    if (top->is_running && !top->is_quitting && !was_asked)
        top_ask(top, top_command_end, "The command is still running. End it and quit?");
    else
        top_command_end(top);
}

static void close_view(struct top *top) {
    (top->view == TOP_VIEW_TABLE ? quit : go_back)(top);
}

static void interrupt(struct top *top) {
    if (top->mode != TOP_MODE_VIEW)
        cancel(top);
    else if (top->is_running && !top->is_quitting)
        top_command_interrupt(top);
    else
        quit(top);
}

static void end_input(struct top *top) {
    if (top->is_running && console_type(top->start.console, "\004"))
        top_notify(top, STYLE_PLAIN, "The command was sent the end of its input.");
}

static void suspend(struct top *top) {
    bool was_paused = top->paused.count;
    top_command_pause(top, true);
    terminal_suspend();
    top_command_pause(top, was_paused);
}

static void repaint(struct top *top) {
    (void)top;
    terminal_invalidate();
}

static void follow_typing(struct top *top) {
    if (top->mode == TOP_MODE_FILTER)
        top_table_filter(&top->table, top->editor.text);
}

static void move_caret(struct top *top, int motion) {
    editor_move(&top->editor, (enum motion)motion);
}

static void erase(struct top *top, int motion) {
    editor_erase(&top->editor, (enum motion)motion);
    follow_typing(top);
}

const struct top_action top_actions[] = {
    {NULL, "Rows"},
    {"Enter", "rank the row's problems in the workstation", ROWS, top_tune_row,
     BAR("Tune", 9, IF_TUNABLE)},
    {"Enter", "on a row that cannot be tuned, say why", ROWS, top_tune_row,
     BAR("Why not", 9, IF_UNTUNABLE)},
    {"d", "the row's detail", ROWS, WITH(toggle_view, TOP_VIEW_DETAIL), BAR("Detail", 7, IF_ROWS)},
    {"Space", "mark the row", TABLE, mark_row, BAR("Mark", 4, IF_PROBLEMS)},
    {"U", "drop the marks", TABLE, drop_marks},
    {"w F8", "make a profile of the marked rows, or of all", TABLE, top_offer_profile,
     BAR("Profile", 5, IF_PROBLEMS)},
    {"/ \\ F3 F4", "filter by words of the name", TABLE, offer_filter, BAR("Filter", 6, IF_ROWS)},
    {"> . F6", "sort by the next column", TABLE, WITH(step_sort, 1), BAR("Sort", 5, IF_ROWS)},
    {"<", "sort by the previous column", TABLE, WITH(step_sort, -1)},
    {"I", "reverse the order", TABLE, reverse_order},

    {NULL, "Grouping"},
    {"1", "by problem, and other work by kernel", VIEWS, WITH(group, GROUP_PROBLEM)},
    {"2", "by kernel", VIEWS, WITH(group, GROUP_KERNEL)},
    {"3", "by NVTX range", VIEWS, WITH(group, GROUP_RANGE)},
    {"4", "by kernel and problem", VIEWS, WITH(group, GROUP_BOTH)},
    {"Tab", "the next grouping", VIEWS, WITH(step_grouping, 1)},
    {"Shift-Tab", "the previous one", VIEWS, WITH(step_grouping, -1)},

    {NULL, "The command"},
    {"r", "reset the figures, as after a warm-up", VIEWS, top_command_reset,
     BAR("Reset", 8, IF_RUNNING)},
    {"Z", "freeze the figures, or let them move", VIEWS, toggle_freeze,
     BAR("Freeze", 3, IF_RUNNING)},
    {"z", "pause the command, or let it go on", VIEWS, toggle_pause, BAR("Pause", 2, IF_RUNNING)},
    {"o", "its output", VIEWS, WITH(toggle_view, TOP_VIEW_OUTPUT), BAR("Output", 1, IF_LIVE)},
    {"i", "give it a line of input", VIEWS, top_command_offer_input, BAR("Input", 6, IF_READING)},
    {"Ctrl-D", "end its input", VIEWS, end_input},
    {"Ctrl-C", "interrupt it; once it has ended, quit", ANYWHERE, interrupt,
     BAR("Interrupt", 4, IF_READING)},

    {NULL, "Moving"},
    {"Up k", "up", VIEWS, WITH(move_down, -1)},
    {"Down j", "down", VIEWS, WITH(move_down, 1)},
    {"PgUp", "a page up", VIEWS, WITH(move_down, -MOVE_PAGE)},
    {"PgDn", "a page down", VIEWS, WITH(move_down, MOVE_PAGE)},
    {"Home g", "to the start; the cursor then stays first", VIEWS, WITH(move_down, -MOVE_END)},
    {"End G", "to the end", VIEWS, WITH(move_down, MOVE_END)},
    {"Left", "the previous row's detail", DETAIL, WITH(step_row, -1), BAR("Previous", 5, ALWAYS)},
    {"Right", "the next row's detail", DETAIL, WITH(step_row, 1), BAR("Next", 5, ALWAYS)},
    {"Esc", "back; drops a filter or a freeze", VIEWS, go_back, BAR("Back", 9, IF_NESTED)},

    {NULL, "Files and the rest"},
    {"s F9", "save the trace", VIEWS, top_offer_trace, BAR("Save", 4, IF_LIVE)},
    {"? h F1", "this help", VIEWS, WITH(toggle_view, TOP_VIEW_HELP), BAR("Help", 10, ALWAYS)},
    {"q", "close what was opened, or quit", VIEWS, close_view, BAR("Quit", 10, IF_IN_TABLE)},
    {"F10", "quit, which ends the command", ANYWHERE, quit},
    {"Ctrl-Z", "suspend, and the command too", ANYWHERE, suspend},
    {"Ctrl-L", "redraw", ANYWHERE, repaint},

    {NULL, "While typing"},
    {"Enter", "accept", TYPING, accept, BAR("Accept", 10, ALWAYS)},
    {"Esc", "cancel", TYPING, cancel, BAR("Cancel", 10, ALWAYS)},
    EDITING_ACTIONS(TYPING, move_caret, erase),

    {NULL, "Questions"},
    {"y Y", "yes", QUESTION, accept, BAR("Yes", 10, ALWAYS)},
    {"n N Esc", "no", QUESTION, cancel, BAR("No", 10, ALWAYS)},
    {"y Y Enter", "pause the command while the workstation is open", PAUSE_QUESTION, accept,
     BAR("Pause it", 10, ALWAYS)},
    {"n N", "race while the command runs", PAUSE_QUESTION, top_open_beside_command,
     BAR("Race beside it", 10, ALWAYS)},
    {"Esc", "stay in top", PAUSE_QUESTION, cancel, BAR("Cancel", 10, ALWAYS)},
    {0},
};

static unsigned place_of(const struct top *top) {
    static const unsigned by_mode[] = {[TOP_MODE_FILTER] = TYPING,
                                       [TOP_MODE_PROMPT] = TYPING,
                                       [TOP_MODE_QUESTION] = QUESTION,
                                       [TOP_MODE_PAUSE_QUESTION] = PAUSE_QUESTION};
    return top->mode == TOP_MODE_VIEW ? 1U << top->view : by_mode[top->mode];
}

static const struct top_action *action_for(unsigned place, const char *key_name) {
    for (const struct top_action *action = top_actions; action->help; action++)
        if (action->where & place && key_list_has(action->keys, key_name))
            return action;
    return NULL;
}

bool top_action_is_offered(const struct top *top, const struct top_action *action) {
    return action->label && action->where & place_of(top) && holds(top, action->condition);
}

void top_add_button(const struct pen *pen, int x, const char *key_name) {
    pen_add_zone(pen, x, ZONE_ACTION, (size_t)(action_for(VIEWS, key_name) - top_actions));
}

static void run(struct top *top, const struct top_action *action) {
    if (action->run)
        action->run(top);
    else
        action->run_with(top, action->argument);
}

/* A click selects, and a second one opens. */
static void click(struct top *top, const struct zone *zone) {
    struct top_table *table = &top->table;
    bool in_table = place_of(top) == TABLE;
    if (zone->kind == ZONE_ACTION && top_actions[zone->index].where & place_of(top))
        run(top, &top_actions[zone->index]);
    else if (in_table && zone->kind == ZONE_COLUMN)
        top_table_sort(table, (enum top_column_id)zone->index,
                       table->sort == zone->index && !table->reversed);
    else if (in_table && zone->kind == ZONE_ITEM && zone->index == table->at && table->follows_key)
        top_tune_row(top);
    else if (in_table && zone->kind == ZONE_ITEM)
        top_table_move_to(table, zone->index);
}

static void type(struct top *top, const char *text) {
    SCOPED(strbuf) line = {0};
    text_add_lines(&line, text, " ");
    editor_insert(&top->editor, strbuf_text(&line));
    follow_typing(top);
}

void top_take_key(struct top *top, const struct key *key, const struct canvas *frame) {
    unsigned place = place_of(top);
    const struct top_action *action = action_for(place, key->name);
    const struct zone *zone =
        strcmp(key->name, "Click") == 0 ? canvas_zone_at(frame, key->x, key->y) : NULL;
    *top->notice = '\0';
    if (action)
        run(top, action);
    else if (zone)
        click(top, zone);
    else if (text_starts_with(key->name, "Wheel") && place & VIEWS)
        move_down(top, strcmp(key->name, "WheelUp") == 0 ? -WHEEL_ROWS : WHEEL_ROWS);
    else if (place == TYPING && (key->pasted || *key->text))
        type(top, key->pasted ? key->pasted : key->text);
}
