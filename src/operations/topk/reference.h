/* The reference for top-k. A term's place in the result is the number of terms that beat it.
 *
 * Counting those for every term would take too long, so a row's terms are dealt out to groups, and
 * the best of each group is its leader. Only the groups of the k best leaders can hold a winner.
 * The passes find the leaders, then those groups in order, and then the places of their terms. */
#ifndef KERNRANK_OPERATIONS_TOPK_REFERENCE_H
#define KERNRANK_OPERATIONS_TOPK_REFERENCE_H

#include "problem/maths/reference.h"

enum topk_tensor {
    TOPK_SRC,
    TOPK_DST,
    TOPK_INDICES,
    /* The intermediates are indices: of each group's leader, and of a row's k best leaders. */
    TOPK_LEADERS,
    TOPK_BEST_LEADERS
};

enum topk_pass { TOPK_PASS_LEADERS, TOPK_PASS_GROUPS, TOPK_PASS_TERMS };

/* Term i of a row belongs to group i % groups. There are at least k groups, and none is empty. */
struct topk_maths {
    int64_t columns, k, groups, group_terms;
};

struct topk_term {
    double value;
    int64_t index; /* -1 for no term, which loses to all */
};

PORTABLE bool topk_beats(struct topk_term a, struct topk_term b) {
    if (a.index < 0 || b.index < 0)
        return a.index >= 0;
    if (a.value == b.value || (a.value != a.value && b.value != b.value))
        return a.index < b.index;
    return a.value != a.value || a.value > b.value;
}

PORTABLE struct topk_term topk_term_at(const struct topk_maths *t, const struct source *in,
                                       int64_t row, int64_t index) {
    struct topk_term term = {0, -1};
    if (index < t->columns) {
        term.value = source_at(&in[TOPK_SRC], row * t->columns + index);
        term.index = index;
    }
    return term;
}

/* How many terms of each row compete in the second or third pass. */
PORTABLE int64_t topk_rivals(const struct topk_maths *t, int pass) {
    return pass == TOPK_PASS_TERMS ? t->k * t->group_terms : t->groups;
}

PORTABLE struct topk_term topk_rival(const struct topk_maths *t, const struct source *in, int pass,
                                     int64_t row, int64_t number) {
    if (pass == TOPK_PASS_GROUPS)
        return topk_term_at(t, in, row,
                            (int64_t)source_at(&in[TOPK_LEADERS], row * t->groups + number));
    int64_t leader = (int64_t)source_at(&in[TOPK_BEST_LEADERS], row * t->k + number % t->k);
    return topk_term_at(t, in, row, leader % t->groups + number / t->k * t->groups);
}

/* The first pass has a leader in `large` and `index`, and the others a count in `value`. */
PORTABLE void topk_merge(const struct topk_maths *t, struct fold *into, const struct fold *other) {
    (void)t;
    struct topk_term holder = {into->large, into->index}, challenger = {other->large, other->index};
    into->value += other->value;
    if (topk_beats(challenger, holder)) {
        into->large = other->large;
        into->index = other->index;
    }
}

PORTABLE struct fold topk_fold_leader(const struct topk_maths *t, const struct source *in,
                                      struct stretch stretch) {
    struct fold fold = {0, 0, 0, -1};
    int64_t row = stretch.element / t->groups, group = stretch.element % t->groups;
    for (int64_t i = stretch.first; i < t->group_terms; i += stretch.step) {
        struct topk_term term = topk_term_at(t, in, row, group + i * t->groups);
        struct fold one = {0, 0, 0, term.index, term.value};
        topk_merge(t, &fold, &one);
    }
    return fold;
}

/* A count stops at k, where the term is known to have no place. */
PORTABLE struct fold topk_fold(const struct topk_maths *t, const struct source *in,
                               struct stretch stretch) {
    if (stretch.pass == TOPK_PASS_LEADERS)
        return topk_fold_leader(t, in, stretch);
    struct fold fold = {0, 0, 0, -1};
    int64_t rivals = topk_rivals(t, stretch.pass), row = stretch.element / rivals;
    struct topk_term own = topk_rival(t, in, stretch.pass, row, stretch.element % rivals);
    if (stretch.pass == TOPK_PASS_TERMS) {
        int64_t last = (int64_t)source_at(&in[TOPK_BEST_LEADERS], (row + 1) * t->k - 1);
        if (topk_beats(topk_term_at(t, in, row, last), own))
            fold.value = (double)t->k;
    }
    for (int64_t i = stretch.first; i < rivals && fold.value < (double)t->k; i += stretch.step)
        fold.value += topk_beats(topk_rival(t, in, stretch.pass, row, i), own);
    return fold;
}

PORTABLE int topk_finish(const struct topk_maths *t, const struct source *in,
                         struct stretch stretch, const struct fold *fold, struct expected *out) {
    if (stretch.pass == TOPK_PASS_LEADERS) {
        struct expected leader = {TOPK_LEADERS, stretch.element, (double)fold->index};
        *out = leader;
        return 1;
    }
    if (fold->value >= (double)t->k)
        return 0;
    int64_t rivals = topk_rivals(t, stretch.pass), row = stretch.element / rivals;
    int64_t at = row * t->k + (int64_t)fold->value;
    struct topk_term own = topk_rival(t, in, stretch.pass, row, stretch.element % rivals);
    bool is_last = stretch.pass == TOPK_PASS_TERMS;
    struct expected index = {is_last ? TOPK_INDICES : TOPK_BEST_LEADERS, at, (double)own.index,
                             is_last ? (double)(row * t->columns) : 0},
                    value = {TOPK_DST, at, own.value};
    out[0] = index;
    out[1] = value;
    return is_last ? 2 : 1;
}

#endif
