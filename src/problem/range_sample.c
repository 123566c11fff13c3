/* The preloaded library links this file too, so it calls nothing else. */
#include "problem/range_sample.h"

static double size_at(struct span_point point) {
    return (double)point.at[0] * (double)point.at[1];
}

struct range_sample range_samples_estimate(const struct range_sample *samples, size_t count,
                                           struct span_point point) {
    const struct range_sample *below = NULL, *above = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct range_sample *sample = &samples[i];
        double size = size_at(sample->point);
        if (size <= size_at(point) && (!below || size > size_at(below->point)))
            below = sample;
        if (size >= size_at(point) && (!above || size < size_at(above->point)))
            above = sample;
    }
    below = below ? below : above;
    above = above ? above : below;
    if (!above)
        return (struct range_sample){point, (double)NAN, (double)NAN};
    double width = size_at(above->point) - size_at(below->point);
    double way = width > 0 ? (size_at(point) - size_at(below->point)) / width : 0;
    return (struct range_sample){point, below->time_us + way * (above->time_us - below->time_us),
                                 below->default_us + way * (above->default_us - below->default_us)};
}
