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

static void count_change(struct changed_values *changed, double value) {
    if (!changed->count++)
        changed->first = value;
}

/* Stores a value within the normal range of an 8- or 16-bit float by rounding its bits, which is
 * several times as fast as element_store. Says whether that was exact. */
static inline bool store_normal(int dtype, void *out, int64_t at, double value) {
    int kept = dtype_fraction_bits(dtype), dropped = 52 - kept, bytes = dtype_bytes(dtype);
    uint64_t bits, half = UINT64_C(1) << (dropped - 1);
    memcpy(&bits, &value, sizeof bits);
    uint64_t size = ((bits & INT64_MAX) + half - 1 + (bits >> dropped & 1)) >> dropped;
    uint64_t code = (size - ((uint64_t)(1023 - dtype_exponent_bias(dtype)) << kept)) |
                    bits >> 63 << (8 * bytes - 1);
    if (bytes == 2)
        ((uint16_t *)out)[at] = (uint16_t)code;
    else
        ((uint8_t *)out)[at] = (uint8_t)code;
    return bits % (2 * half) == 0;
}

void convert_numbers(struct conversion *conversion, void *numbers, size_t count, void *out,
                     int64_t step) {
    int from = dtype_of(conversion->from), to = conversion->dtype;
    if (conversion->from.is_swapped)
        swap_bytes(numbers, count, conversion->from.bytes);
    conversion->total += (int64_t)count;
    if (from == to && step == 1) {
        memcpy(out, numbers, count * (size_t)conversion->from.bytes);
        return;
    }
    double high = dtype_largest(to), low = element_round(to, -high - 1);
    bool is_small_float = to == DTYPE_F16 || to == DTYPE_BF16 || dtype_is_fp8(to);
    double least_normal = power_of_two(1 - dtype_exponent_bias(to));
    for (int64_t i = 0; i < (int64_t)count; i++) {
        double value = from < 0 ? other_integer(conversion->from, numbers, (size_t)i)
                                : element_load(from, numbers, i);
        if (is_small_float && fabs(value) >= least_normal && fabs(value) <= high) {
            if (!store_normal(to, out, i * step, value))
                count_change(&conversion->rounded, value);
            continue;
        }
        element_store(to, out, i * step, value);
        double stored = element_load(to, out, i * step);
        if (stored != value && !isnan(stored))
            count_change(value >= low && value <= high ? &conversion->rounded
                                                       : &conversion->out_of_range,
                         value);
    }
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
