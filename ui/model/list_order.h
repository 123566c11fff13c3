/* The figures of the list of problems, and the order in which it shows them. */
#ifndef KERNRANK_UI_MODEL_LIST_ORDER_H
#define KERNRANK_UI_MODEL_LIST_ORDER_H

#include "ui/model/document.h"

enum list_column_id {
    LIST_PROBLEM,
    LIST_COUNT,
    LIST_PROGRAM,
    LIST_DEFAULT,
    LIST_BEST,
    LIST_SPEEDUP,
    LIST_TOTAL,
    LIST_SAVED,
    LIST_ERROR,
    LIST_COLUMN_COUNT
};

struct list_column {
    const char *heading, *help;
    int width;
};
extern const struct list_column list_columns[LIST_COLUMN_COUNT];

/* All zeros is the profile's own order. */
struct list_order {
    enum list_column_id sort; /* a figure has its largest first */
    bool reversed;
    struct VEC_OF(struct listed_entry) places; /* empty in the profile's order */
    uint64_t stamp;                            /* of the state, when they were sorted */
};

/* From the entry's standing; NAN if it is unknown. */
double list_figure(const struct entry *entry, enum list_column_id id);
void list_order_set(struct list_order *order, enum list_column_id sort, bool reversed);
/* Sorts again if the stamp has changed. The standings must be up to date. */
void list_order_sync(struct list_order *order, const struct document *document, uint64_t stamp);
/* The number of the entry at a place in the list, and the place of an entry. */
size_t list_order_entry(const struct list_order *order, size_t place);
size_t list_order_place(const struct list_order *order, size_t entry);

#endif
