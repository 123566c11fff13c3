/* Converts a file's numbers to a tensor's type, and counts those that the type cannot hold. */
#ifndef KERNRANK_FORMATS_CONVERSION_H
#define KERNRANK_FORMATS_CONVERSION_H

#include "problem/tensor.h"

enum { CONVERSION_BATCH = 2048 };

/* An integer of 1, 2, 4 or 8 bytes, or an IEEE float of 2, 4 or 8. */
struct number_format {
    int bytes;
    bool is_integer, is_signed;
    bool is_swapped; /* its byte order is not this machine's */
};

struct changed_values {
    int64_t count;
    double first; /* as the file has it */
};

struct conversion {
    struct number_format from;
    int dtype;
    int64_t total;
    struct changed_values out_of_range, rounded;
};

/* Stores up to CONVERSION_BATCH numbers, which it may change, at every `step`th place of `out`. */
void convert_numbers(struct conversion *conversion, void *numbers, size_t count, void *out,
                     int64_t step);
/* Appends a sentence on the values that were changed, if any were. */
void conversion_describe(const struct conversion *conversion, struct strbuf *out);

#endif
