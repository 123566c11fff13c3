/* One element of any type: reading, rounding and storing it.
 *
 * The headers in this folder are compiled twice, as C for the host and by NVRTC for the GPU, so
 * that both devices make the same inputs and judge answers by the same rules. */
#ifndef KERNRANK_PROBLEM_MATHS_ELEMENT_H
#define KERNRANK_PROBLEM_MATHS_ELEMENT_H

#ifdef __CUDACC__
#define PORTABLE static __device__ inline
typedef long long int64_t;
typedef unsigned long long uint64_t;
#define NAN __longlong_as_double(0x7ff8000000000000LL)
#define INFINITY __longlong_as_double(0x7ff0000000000000LL)
#else
#define PORTABLE static inline
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#endif

/* A complex tensor holds pairs of one of these. */
enum dtype {
    DTYPE_F16,
    DTYPE_BF16,
    DTYPE_F32,
    DTYPE_F64,
    DTYPE_E4M3,
    DTYPE_E5M2,
    DTYPE_I8,
    DTYPE_U8,
    DTYPE_I32,
    DTYPE_I64,
    DTYPE_COUNT
};

PORTABLE int dtype_bytes(int dtype) {
    switch (dtype) {
    case DTYPE_F64:
    case DTYPE_I64:
        return 8;
    case DTYPE_F32:
    case DTYPE_I32:
        return 4;
    case DTYPE_F16:
    case DTYPE_BF16:
        return 2;
    default:
        return 1;
    }
}

PORTABLE bool dtype_is_integer(int dtype) {
    return dtype >= DTYPE_I8;
}

PORTABLE bool dtype_is_fp8(int dtype) {
    return dtype == DTYPE_E4M3 || dtype == DTYPE_E5M2;
}

/* Stored fraction bits of a floating-point type. */
PORTABLE int dtype_fraction_bits(int dtype) {
    switch (dtype) {
    case DTYPE_F16:
        return 10;
    case DTYPE_BF16:
        return 7;
    case DTYPE_F32:
        return 23;
    case DTYPE_E4M3:
        return 3;
    case DTYPE_F64:
        return 52;
    default:
        return 2;
    }
}

PORTABLE int dtype_exponent_bias(int dtype) {
    if (dtype_is_integer(dtype))
        return 0;
    return (1 << (8 * dtype_bytes(dtype) - dtype_fraction_bits(dtype) - 2)) - 1;
}

PORTABLE double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The codes of the 8- and 16-bit floats. e4m3 has no infinity, and NaN only at all ones. */
PORTABLE double small_float_decode(int dtype, unsigned code) {
    int fraction_bits = dtype_fraction_bits(dtype), bias = dtype_exponent_bias(dtype);
    unsigned sign = 1U << (8 * dtype_bytes(dtype) - 1), one = 1U << fraction_bits;
    unsigned fraction = code & (one - 1);
    int exponent = (int)((code & (sign - 1)) >> fraction_bits);
    double size;
    if (exponent == 2 * bias + 1 && (dtype != DTYPE_E4M3 || fraction == one - 1))
        size = fraction ? (double)NAN : (double)INFINITY;
    else if (exponent)
        size = (one + fraction) * power_of_two(exponent - bias - fraction_bits);
    else
        size = fraction * power_of_two(1 - bias - fraction_bits);
    return copysign(size, 0.5 - (code & sign)); /* a branch on a random sign would be slow */
}

PORTABLE unsigned small_float_encode(int dtype, double value) {
    int fraction_bits = dtype_fraction_bits(dtype), bias = dtype_exponent_bias(dtype);
    unsigned sign = 1U << (8 * dtype_bytes(dtype) - 1);
    if (value != value)
        return sign - 1;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023;
    unsigned largest = dtype == DTYPE_E4M3 ? sign - 2 : (unsigned)(2 * bias + 1) << fraction_bits;
    unsigned code = largest;
    if (exponent <= bias + 1) {
        exponent = exponent < 1 - bias ? 1 - bias : exponent;
        /* The leading one of the rounded significand carries into the exponent field. */
        code = (unsigned)rint(fabs(value) * power_of_two(fraction_bits - exponent)) +
               ((unsigned)(exponent + bias - 1) << fraction_bits);
    }
    return (code < largest ? code : largest) | (bits >> 63 ? sign : 0);
}

/* Limits `value` to the range of an integer type; NaN becomes 0. */
PORTABLE double integer_clamp(int dtype, double value) {
    double span = power_of_two(8 * dtype_bytes(dtype) - 1);
    double low = dtype == DTYPE_U8 ? 0 : -span;
    double high = dtype == DTYPE_U8 ? 255 : dtype == DTYPE_I64 ? span - 1024 : span - 1;
    return value != value ? 0 : value < low ? low : value > high ? high : value;
}

/* The nearest value that the type holds; ties go to even and integers saturate. */
PORTABLE double element_round(int dtype, double value) {
    if (dtype == DTYPE_F64)
        return value;
    if (dtype == DTYPE_F32)
        return (double)(float)value;
    if (dtype_is_integer(dtype))
        return rint(integer_clamp(dtype, value));
    return small_float_decode(dtype, small_float_encode(dtype, value));
}

PORTABLE double element_load(int dtype, const void *data, int64_t at) {
    switch (dtype) {
    case DTYPE_F32:
        return (double)((const float *)data)[at];
    case DTYPE_F64:
        return ((const double *)data)[at];
    case DTYPE_F16:
        return small_float_decode(DTYPE_F16, ((const unsigned short *)data)[at]);
    case DTYPE_BF16:
        return small_float_decode(DTYPE_BF16, ((const unsigned short *)data)[at]);
    case DTYPE_I8:
        return ((const signed char *)data)[at];
    case DTYPE_U8:
        return ((const unsigned char *)data)[at];
    case DTYPE_I32:
        return ((const int *)data)[at];
    case DTYPE_I64:
        return (double)((const int64_t *)data)[at];
    default:
        return small_float_decode(dtype, ((const unsigned char *)data)[at]);
    }
}

PORTABLE void element_store(int dtype, void *data, int64_t at, double value) {
    switch (dtype) {
    case DTYPE_F32:
        ((float *)data)[at] = (float)value;
        break;
    case DTYPE_F64:
        ((double *)data)[at] = value;
        break;
    case DTYPE_F16:
    case DTYPE_BF16:
        ((unsigned short *)data)[at] = (unsigned short)small_float_encode(dtype, value);
        break;
    case DTYPE_I8:
    case DTYPE_U8:
        ((unsigned char *)data)[at] = (unsigned char)(int)element_round(dtype, value);
        break;
    case DTYPE_I32:
        ((int *)data)[at] = (int)element_round(dtype, value);
        break;
    case DTYPE_I64:
        ((int64_t *)data)[at] = (int64_t)element_round(dtype, value);
        break;
    default:
        ((unsigned char *)data)[at] = (unsigned char)small_float_encode(dtype, value);
    }
}

#endif
