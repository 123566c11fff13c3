/* Finds candidates for a span. It searches at the top, and then divides the span again and again at
 * a new search, where that promises most. Private to this folder. */
#ifndef KERNRANK_ENGINE_RANGES_DISCOVERY_H
#define KERNRANK_ENGINE_RANGES_DISCOVERY_H

#include "engine/ranges/importance.h"
#include "engine/ranges/measurements.h"
#include "engine/ranges/points.h"

/* Uses a part of the span's budget. It returns ranges that fill the span, each of which has been
 * searched at its high end. */
struct ranges discover(const struct importance *importance, double budget_s,
                       struct measurements *known);
/* What to give a search that compiles nothing. */
double discovery_search_s(const struct measurements *known, struct span_point point,
                          double budget_s);

#endif
