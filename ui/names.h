/* Shortens candidates' names to fit a column, giving up what tells them apart last. */
#ifndef KERNRANK_UI_NAMES_H
#define KERNRANK_UI_NAMES_H

#include "results/board.h"
#include "ui/canvas.h"

enum brevity {
    BREVITY_FULL,     /* cublaslt:algo=66,tile=64x8,stages=64xauto,splitk=2 */
    BREVITY_VARYING,  /* without what all rows of the provider share */
    BREVITY_KEYS,     /* cublaslt a66 t64x8 st64xauto sp2 */
    BREVITY_WORDS,    /* cublaslt a66 t64x8 st64xa sp2 */
    BREVITY_PROVIDER, /* cu… a66 t64x8 st64xa sp2 */
};

/* A `key=value` part of one provider's names. */
struct name_key {
    char provider[32], key[24], value[40];
    size_t rows;
    bool varies;
};

/* What the names of one ranking have in common. */
struct names VEC_OF(struct name_key);

/* Returns the length of the longest name. */
int names_study(struct names *names, const struct ranking *ranking);
/* The least brevity at which the name fits, or the greatest if it never does. */
enum brevity names_fit(const struct names *names, const char *candidate, int width);
void names_draw(const struct names *names, const char *candidate, enum brevity brevity, int style,
                struct pen *pen);
/* For a name that stands alone. */
void name_draw(const char *candidate, int style, struct pen *pen);

#endif
