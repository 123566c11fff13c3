/* Fits candidates' names into a column, giving up what tells them apart last.
 *
 * Where one provider's names have many parts, those stand in columns of their own under their keys:
 *              algo tile  stages splitk
 *     cublaslt 66   64x8  64x4   2
 * Other names shrink in steps, from cublaslt:algo=66,tile=64x8 to cublaslt a66 t64x8. */
#ifndef KERNRANK_UI_DRAW_NAME_COLUMN_H
#define KERNRANK_UI_DRAW_NAME_COLUMN_H

#include "results/board.h"
#include "ui/screen/canvas.h"

/* A `key=value` part of one provider's names. */
struct name_key {
    char provider[32], key[24], value[40];
    size_t rows;
    double weight; /* of those rows, each counting as one over its place in the ranking */
    bool varies;
    int longest, longest_clipped; /* of its values */
    int width;                    /* of its column; 0 without one */
};

/* What the names of one ranking have in common. All zeros is nothing. */
struct name_column {
    struct VEC_OF(struct name_key) keys;
    char lead[32]; /* the provider whose parts get columns; may be empty */
    int longest_provider, provider_width;
    int least_width, full_width; /* with which the names stay apart, and read well */
    bool aligned;                /* whether those columns fit */
};

void name_column_study(struct name_column *names, const struct ranking *ranking);
/* Lays the columns out for this much room. */
void name_column_arrange(struct name_column *names, int width);
void name_column_draw_heading(const struct name_column *names, int style, struct pen *pen);
/* These take the room that the pen has left. */
void name_column_draw(const struct name_column *names, const char *candidate, int style,
                      struct pen *pen);
void name_draw_alone(const char *candidate, int style, struct pen *pen);
/* Only the provider, if the rest would have to be squeezed past reading. */
void name_draw_or_provider(const char *candidate, int style, struct pen *pen);
void name_column_free(struct name_column *names);

#endif
