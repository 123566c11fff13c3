#include "ui/input/events.h"

#include <ctype.h>

#include "ui/input/actions.h"
#include "ui/input/form.h"
#include "ui/input/menu.h"
#include "ui/input/navigation.h"
#include "ui/input/typing.h"
#include "ui/jobs/jobs.h"
#include "ui/model/comparisons.h"

void events_sync_view(struct state *state) {
    if (state->view == VIEW_COMPARE)
        comparisons_sync(state);
    state_refresh(state);
    if (state->view < VIEW_SETUP && (state->view != VIEW_TABLE || state->form.roomy))
        dispatching_sync(state);
    if (state->view == VIEW_LIST)
        list_order_sync(&state->list, &state->document, state_stamp(state));
}

static void click_item(struct state *state, size_t index) {
    size_t count;
    bool again = (state->view == VIEW_SETUP || !state->form.focused) &&
                 index == navigate_place(state, &count);
    navigate_to_item(state, index);
    if (again)
        (state->view == VIEW_SETUP ? form_open : navigate_enter)(state);
}

/* A click selects, and a second one opens. */
static void click_in_view(struct state *state, const struct zone *zone) {
    struct form *form = &state->form;
    if (zone->kind == ZONE_ITEM) {
        click_item(state, zone->index);
    } else if (zone->kind == ZONE_LIST_COLUMN) {
        list_order_set(&state->list, (enum list_column_id)zone->index,
                       state->list.sort == zone->index && !state->list.reversed);
    } else if (zone->kind == ZONE_COLUMN) {
        table_sort(&state->table, (enum column_id)zone->index,
                   state->table.sort == zone->index && !state->table.reversed);
    } else if (zone->kind == ZONE_SLOT && zone->index < form->slots.count) {
        bool again = form->focused && form->at == zone->index;
        form->focused = true;
        form->at = zone->index;
        if (again || form_slot(state).field == &more_field)
            form_open(state);
    }
}

static void click(struct state *state, const struct zone *zone) {
    const struct action *action = zone && zone->kind == ZONE_ACTION ? &actions[zone->index] : NULL;
    if (action && action_for_key(state, key_list_first(action->keys).text) == action) {
        action_run(state, action);
    } else if (state->mode == MODE_MENU) {
        if (zone && zone->kind == ZONE_MENU && zone->index < state->menu.shown.count) {
            state->menu.at = zone->index;
            menu_accept(state);
        } else {
            typing_cancel(state);
        }
    } else if (zone) {
        if (state->mode == MODE_FIELD)
            form_accept(state);
        if (state->mode == MODE_VIEW)
            click_in_view(state, zone);
    }
}

static void turn_wheel(struct state *state, int direction) {
    if (state->mode == MODE_VIEW && state->view == VIEW_PLOT && !plot_is_heat_map(state))
        navigate_in_plot(state, direction, 0);
    else if (state->mode == MODE_VIEW || state->mode == MODE_MENU)
        navigate_down(state, direction * WHEEL_ROWS);
}

void events_take_key(struct state *state, const struct key *key, const struct canvas *frame) {
    const struct action *action = action_for_key(state, key->name);
    *state->notice = '\0';
    state->notice_style = STYLE_PLAIN;
    jobs_yield_to_key(state);
    if (action)
        action_run(state, action);
    else if (key->pasted)
        typing_paste(state, key->pasted);
    else if (strcmp(key->name, "Click") == 0)
        click(state, canvas_zone_at(frame, key->x, key->y));
    else if (text_starts_with(key->name, "Wheel"))
        turn_wheel(state, strcmp(key->name, "WheelUp") == 0 ? -1 : 1);
    else if (*key->text && state->mode != MODE_VIEW && state->mode != MODE_QUESTION)
        typing_insert(state, key->text);
    else if (state->mode == MODE_VIEW && form_has_keys(state) && isdigit((unsigned char)*key->text))
        form_type_over(state, key->text);
    events_sync_view(state);
}
