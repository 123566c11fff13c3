/* The preloaded library links this file too, so it calls nothing else. */
#include "problem/range_sample.h"

struct range_sample range_samples_estimate(const struct range_sample *samples, size_t count,
                                           struct span_point point) {
    const struct range_sample *below = NULL, *above = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct range_sample *sample = &samples[i];
        double size = point_volume(sample->point);
        if (size <= point_volume(point) && (!below || size > point_volume(below->point)))
            below = sample;
        if (size >= point_volume(point) && (!above || size < point_volume(above->point)))
            above = sample;
    }
    below = below ? below : above;
    above = above ? above : below;
    if (!above)
        return (struct range_sample){point, (double)NAN, (double)NAN};
    double width = point_volume(above->point) - point_volume(below->point);
    double way = width > 0 ? (point_volume(point) - point_volume(below->point)) / width : 0;
    return (struct range_sample){point, below->time_us + way * (above->time_us - below->time_us),
                                 below->default_us + way * (above->default_us - below->default_us)};
}
