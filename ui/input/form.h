/* Editing the current line and the settings, led by their field tables. In the setup view these
 * functions act on the settings, elsewhere on the line. */
#ifndef KERNRANK_UI_INPUT_FORM_H
#define KERNRANK_UI_INPUT_FORM_H

#include "ui/state.h"

/* The form's first and last slots, which are no fields of a problem. */
extern const struct field operation_field, more_field;

/* Follows the document, and lists the slots. */
void form_sync(struct state *state);
void form_free(struct form *form);

struct slot form_slot(const struct state *state);
/* The slot's text, to be freed. */
char *form_text(const struct state *state, struct slot slot);
/* The axes that the line reduces, a bit for each; 0 where that does not apply to the slot. */
unsigned form_reduced_axes(const struct state *state, struct slot slot);
size_t form_setting_count(void);

/* Opens the slot's pick list, or its text for editing. */
void form_open(struct state *state);
/* Starts typing over the slot. */
void form_type_over(struct state *state, const char *text);
/* Whether keys go to the form or the settings, not to the view below. */
bool form_has_keys(const struct state *state);
/* Checks the editor's text, and runs it soon if it is valid. */
void form_follow_typing(struct state *state);
void form_accept(struct state *state);
void form_cancel(struct state *state);

enum step { STEP_UP, STEP_DOWN, STEP_DOUBLE, STEP_HALVE };
void form_step(struct state *state, int step);
void form_set(struct state *state, struct slot slot, const char *text);
void form_switch_operation(struct state *state, const char *name);
/* Reduces or keeps the axis under the cursor; elsewhere steps up. */
void form_toggle(struct state *state);
void form_reset(struct state *state);
void form_pick_operation(struct state *state);
/* Whether the form holds an edit that the document does not. */
bool form_is_refused(const struct state *state);
/* Takes back a refused edit, else the last change. */
void form_undo(struct state *state);
void form_redo(struct state *state);

/* Makes the spec the current line if it is valid, and runs it. Takes it over. */
void form_apply(struct state *state, struct spec *spec);
bool form_set_setting(struct state *state, const char *key, const char *value);
/* Replaces the document by the first operation's example for the device. */
void form_load_example(struct state *state);

enum { MAX_CHECKED_AS_TYPED = 1024 }; /* problems */

#endif
