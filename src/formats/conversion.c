#include "formats/conversion.h"

#include <inttypes.h>

static void swap_bytes(unsigned char *number, size_t count, int bytes) {
    for (; count--; number += bytes) {
        for (int low = 0, high = bytes - 1; low < high; low++, high--) {
            unsigned char kept = number[low];
            number[low] = number[high];
            number[high] = kept;
        }
    }
}

/* -1 for a format that is none of our types. */
static int dtype_of(struct number_format format) {
    if (!format.is_integer)
        return format.bytes == 2 ? DTYPE_F16 : format.bytes == 4 ? DTYPE_F32 : DTYPE_F64;
    if (format.bytes == 1)
        return format.is_signed ? DTYPE_I8 : DTYPE_U8;
    return !format.is_signed || format.bytes == 2 ? -1 : format.bytes == 4 ? DTYPE_I32 : DTYPE_I64;
}

static double other_integer(struct number_format format, const void *numbers, size_t at) {
    return format.is_signed    ? ((const int16_t *)numbers)[at]
           : format.bytes == 2 ? ((const uint16_t *)numbers)[at]
           : format.bytes == 4 ? ((const uint32_t *)numbers)[at]
                               : (double)((const uint64_t *)numbers)[at];
}

/* Inlined with constant types, this loses its branches and runs several times as fast. */
__attribute__((always_inline, flatten)) static inline void
convert_as(int from, int to, struct conversion *conversion, const void *numbers, size_t count,
           void *out, int64_t step) {
    double low = element_round(to, -dtype_largest(to) - 1), high = dtype_largest(to);
    for (int64_t i = 0; i < (int64_t)count; i++) {
        double value = from < 0 ? other_integer(conversion->from, numbers, (size_t)i)
                                : element_load(from, numbers, i);
        element_store(to, out, i * step, value);
        double stored = element_load(to, out, i * step);
        if (stored == value || isnan(stored))
            continue;
        struct changed_values *changed =
            value >= low && value <= high ? &conversion->rounded : &conversion->out_of_range;
        if (!changed->count++)
            changed->first = value;
    }
}

__attribute__((flatten)) void convert_numbers(struct conversion *conversion, void *numbers,
                                              size_t count, void *out, int64_t step) {
    int from = dtype_of(conversion->from), to = conversion->dtype;
    if (conversion->from.is_swapped)
        swap_bytes(numbers, count, conversion->from.bytes);
    conversion->total += (int64_t)count;
    if (from == to && step == 1)
        memcpy(out, numbers, count * (size_t)conversion->from.bytes);
    else if (to == DTYPE_BF16)
        convert_as(from, DTYPE_BF16, conversion, numbers, count, out, step);
    else if (to == DTYPE_F16)
        convert_as(from, DTYPE_F16, conversion, numbers, count, out, step);
    else if (to == DTYPE_E4M3)
        convert_as(from, DTYPE_E4M3, conversion, numbers, count, out, step);
    else
        convert_as(from, to, conversion, numbers, count, out, step);
}

static void describe(const struct conversion *conversion, const struct changed_values *changed,
                     const char *what, struct strbuf *out) {
    strbuf_printf(out, "%" PRId64 " of %" PRId64 " values %s %s (the first, %.9g, became %.9g)",
                  changed->count, conversion->total, what, dtype_name(conversion->dtype),
                  changed->first, element_round(conversion->dtype, changed->first));
}

void conversion_describe(const struct conversion *conversion, struct strbuf *out) {
    if (conversion->out_of_range.count)
        describe(conversion, &conversion->out_of_range, "do not fit the range of", out);
    if (conversion->out_of_range.count && conversion->rounded.count)
        strbuf_add(out, ", and ");
    if (conversion->rounded.count)
        describe(conversion, &conversion->rounded, "were rounded to fit", out);
}
