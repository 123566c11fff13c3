#include "ui/input/menu.h"

void menu_open(struct state *state, const char *title, text_handler *accept) {
    menu_free(&state->menu);
    state->menu = (struct menu){xstrdup(title), .accept = accept};
    editor_set(&state->editor, "", false);
    state->mode = MODE_MENU;
}

void menu_add(struct state *state, const char *label, const char *help) {
    struct menu *menu = &state->menu;
    VEC_PUSH(&menu->shown, menu->items.count);
    VEC_PUSH(&menu->items, (struct menu_item){xstrdup(label), xstrdup(help ? help : "")});
}

void menu_start_on_last(struct state *state, bool marked) {
    struct menu *menu = &state->menu;
    menu->at = menu->items.count - 1;
    menu->items.items[menu->at].marked = marked;
}

void menu_follow_typing(struct state *state) {
    struct menu *menu = &state->menu;
    const char *typed = state->editor.text;
    int best = 0;
    menu->shown.count = menu->at = 0;
    for (size_t i = 0; i < menu->items.count; i++) {
        const char *label = menu->items.items[i].label;
        if (!text_matches(label, typed))
            continue;
        int fit = text_starts_with(label, typed) + (strcmp(label, typed) == 0);
        if (fit > best) {
            best = fit;
            menu->at = menu->shown.count;
        }
        VEC_PUSH(&menu->shown, i);
    }
}

void menu_mark(struct state *state) {
    struct menu *menu = &state->menu;
    if (!menu->multiple) {
        editor_insert(&state->editor, " ");
        menu_follow_typing(state);
    } else if (menu->shown.count) {
        menu->items.items[menu->shown.items[menu->at]].marked ^= true;
        menu->at += menu->at + 1 < menu->shown.count;
        state->editor.selected = *state->editor.text != '\0';
    }
}

void menu_accept(struct state *state) {
    const struct menu *menu = &state->menu;
    SCOPED(strbuf) choice = {0};
    for (size_t i = 0; i < menu->items.count; i++)
        if (menu->items.items[i].marked)
            strbuf_printf(&choice, "%s%s", choice.length ? "," : "", menu->items.items[i].label);
    if (!choice.length && menu->shown.count)
        strbuf_add(&choice, menu->items.items[menu->shown.items[menu->at]].label);
    if (!choice.length && menu->literal)
        strbuf_add(&choice, state->editor.text);
    if (choice.length) {
        state->mode = MODE_VIEW;
        menu->accept(state, strbuf_text(&choice));
    }
}

void menu_free(struct menu *menu) {
    for (size_t i = 0; i < menu->items.count; i++) {
        free(menu->items.items[i].label);
        free(menu->items.items[i].help);
    }
    VEC_FREE(&menu->items);
    VEC_FREE(&menu->shown);
    free(menu->title);
}
