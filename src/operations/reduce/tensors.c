/* The operands of a reduction: their layouts, their test data, and how close an answer must be. */
#include "operations/reduce/reduce.h"

static bool is_signed_sum(int func) {
    return func == FUNC_SUM || func == FUNC_MEAN;
}

/* The floating-point type with the least range that a value passes through. */
static int narrowest_type(const struct reduce *r) {
    return dtype_narrower(r->dtype, dtype_narrower(r->acc, r->out));
}

unsigned reduce_designed_inputs(const struct problem *problem) {
    const struct reduce *r = reduce_of(problem);
    bool real = !dtype_is_integer(r->dtype) && !dtype_is_integer(r->out) && r->alpha != 0;
    unsigned inputs = DATA_BIT(CHANGED) | DATA_PLANTED | DATA_BIT(EXACT);
    if (!is_signed_sum(r->func)) /* a cancelling sum shows every place at once */
        inputs |= DATA_BIT(ANYWHERE);
    if (real)
        inputs |= DATA_BIT(NAN) | DATA_BIT(INFINITIES);
    if (func_selects(r->func))
        return inputs | DATA_BIT(TIES) | DATA_BIT(CLOSE) |
               (func_seeks_least(r->func) ? DATA_BIT(POSITIVE) : DATA_BIT(NEGATIVE)) |
               (real || r->out == r->dtype ? DATA_BIT(ONLY_LOSERS) : 0) |
               (real ? DATA_BIT(ONLY_NAN) | DATA_BIT(TINY) : 0);
    if (r->func == FUNC_PROD)
        return inputs | DATA_BIT(NEGATIVE);
    if (is_signed_sum(r->func))
        inputs |= DATA_BIT(CANCELLING);
    if (r->acc == DTYPE_F16) /* a long sum of one sign stalls or overflows in it */
        return is_signed_sum(r->func) ? inputs : inputs & ~DATA_BIT(EXACT);
    if (real && r->func == FUNC_NORM2)
        inputs |= DATA_BIT(HUGE) | DATA_BIT(TINY);
    return inputs | DATA_BIT(NEGATIVE) | (real || r->dtype == DTYPE_I32 ? DATA_BIT(WIDE) : 0);
}

static double least_normal(int dtype) {
    return power_of_two(1 - dtype_exponent_bias(dtype));
}

static void fill_for_extreme(const struct reduce *r, enum data_kind data, struct tensor *src) {
    bool whole = dtype_is_integer(r->dtype);
    int wins = func_seeks_least(r->func) ? -1 : 1; /* the sign of a winner */
    double step = whole || dtype_is_integer(r->out) ? 4 : 0.125, largest = dtype_largest(r->dtype);
    /* amax's winners are negative, so that a kernel that forgets the magnitude misses them. */
    double extreme = fmin(64 * step, largest) * (r->func == FUNC_AMAX ? -1 : wins);
    if (whole && r->func == FUNC_AMAX &&
        data == DATA_TAIL) /* its magnitude does not fit the type */
        extreme = -largest - 1;
    struct fill *fill = &src->fill;
    *fill = (struct fill){FILL_PEAKED, .amplitude = step};
    if (data == DATA_EXACT)
        *fill = fill_whole(data, 0);
    if (data == DATA_NEGATIVE || data == DATA_POSITIVE) /* beyond any handy number to start from */
        *fill = (struct fill){FILL_UNIFORM, -wins, .amplitude = largest / 4, .least = 1};
    if (data == DATA_TIES && r->func != FUNC_AMAX) { /* between the two zeros */
        *fill = (struct fill){FILL_PEAKED, -wins, .amplitude = step, .least = 1};
        extreme = 0;
    }
    if (data == DATA_CLOSE) {
        double last_bit = whole ? 1 : 2 * dtype_roundoff(r->dtype);
        *fill = (struct fill){FILL_PEAKED, wins, .amplitude = last_bit,
                              .least = whole ? floor(largest / 2) : 1 / last_bit};
    }
    if (data == DATA_TINY)
        fill->amplitude = least_normal(r->dtype) / 32;
    if (data == DATA_ONLY_NAN || data == DATA_ONLY_LOSERS)
        *fill = (struct fill){FILL_CONSTANT, -wins,
                              .amplitude = data == DATA_ONLY_NAN  ? (double)NAN
                                           : r->func == FUNC_AMAX ? 0
                                                                  : (double)INFINITY};
    input_plant(src, r->axes, data, extreme);
    if (data == DATA_NAN && r->nan == NAN_SKIP)
        fill->plant = (struct plant){PLANT_FIRST, .value = (double)NAN, .share = 0.5};
}

static void fill_for_product(const struct reduce *r, enum data_kind data, double terms,
                             struct tensor *src) {
    double share = data == DATA_EXACT ? 0 : (dtype_is_integer(r->dtype) ? 2 : 64) / terms;
    src->fill =
        (struct fill){FILL_FACTORS, data == DATA_NEGATIVE ? -1 : 0, .amplitude = 1, .share = share};
    input_plant(src, r->axes, data, -3);
}

static void fill_for_sum(const struct reduce *r, enum data_kind data, double terms,
                         struct tensor *src) {
    bool whole = dtype_is_integer(r->dtype);
    bool one_sign = r->func == FUNC_NORM1 || (data == DATA_NEGATIVE && r->func != FUNC_NORM2);
    /* The sum stays within the narrowest type on its way. */
    double room = r->out == DTYPE_I8                           ? 100
                  : r->out == DTYPE_F16 || r->acc == DTYPE_F16 ? 3e4
                  : r->out == DTYPE_I32 || r->acc == DTYPE_I32 ? 1e9
                                                               : HUGE_VAL;
    double growth = one_sign ? terms : 3 * sqrt(terms);
    double amplitude = whole || dtype_is_integer(r->out) ? 100 : 1;
    if (r->func == FUNC_NORM2 && r->acc == DTYPE_F16)
        room = 3 * sqrt(room);
    if (r->func != FUNC_MEAN || r->acc == DTYPE_F16)
        amplitude = fmax(fmin(amplitude, room / growth), whole ? 2 : 0x1p-14);
    src->fill = (struct fill){FILL_UNIFORM, data == DATA_NEGATIVE ? -1 : 0, .amplitude = amplitude};
    if (data_is_whole(data))
        src->fill = fill_whole(data, -1);
    if (data == DATA_WIDE && whole) /* more digits than a float has */
        src->fill.amplitude = fmax(fmin(room, 1e9) / growth, 2);
    else if (data == DATA_WIDE)
        src->fill = fill_wide(narrowest_type(r));
    if (data == DATA_HUGE)
        src->fill.amplitude = dtype_largest(narrowest_type(r)) / 2 / sqrt(terms);
    if (data == DATA_TINY)
        src->fill.amplitude = 4 * least_normal(narrowest_type(r));
    double extreme = fmin(fmin(amplitude * growth, room) / 4, dtype_largest(r->dtype) + whole);
    input_plant(src, r->axes, data, -fmax(extreme, amplitude));
}

static struct tolerance tolerance(const struct reduce *r, enum data_kind data, int64_t terms) {
    struct tolerance t = tolerance_of_rounding(r->out);
    int acc = r->acc == DTYPE_I32 ? DTYPE_F64 : r->acc;
    t.scaled = tolerance_of_sum(acc, func_selects(r->func) ? 0 : terms);
    /* A norm may be built from roots, which are not whole. */
    if (data_is_whole(data) && r->func != FUNC_PROD && r->func != FUNC_NORM2) {
        double sum = is_signed_sum(r->func) ? 8 * sqrt((double)terms) : 2 * (double)terms;
        t.scaled = fmin(t.scaled, tolerance_of_whole_sum(acc, sum));
    }
    /* Terms too small to register are all lost in the same direction. */
    if (data == DATA_WIDE && !is_signed_sum(r->func))
        t.scaled *= 4;
    if (r->func == FUNC_NORM2 && !dtype_is_integer(r->out)) /* partial norms may be subnormal */
        t.absolute += 16 * tolerance_of_rounding(acc).absolute;
    if (func_selects(r->func) && r->out == r->dtype && r->alpha == 1 && r->beta == 0)
        t = (struct tolerance){.zero_share = t.zero_share};
    t.scaled_if_reduced = t.scaled;
    return t;
}

void reduce_tensors(const struct problem *problem, enum data_kind data, struct tensor *tensors) {
    const struct reduce *r = reduce_of(problem);
    struct reduce_maths m = reduce_maths_of(r);
    struct layout result = reduce_result_layout(r);
    struct tensor *src = &tensors[REDUCE_SRC];
    *src = (struct tensor){"src", TENSOR_INPUT, r->dtype, .layout = reduce_source_layout(r)};
    if (func_selects(r->func))
        fill_for_extreme(r, data, src);
    else if (r->func == FUNC_PROD)
        fill_for_product(r, data, (double)m.terms, src);
    else
        fill_for_sum(r, data, (double)m.terms, src);
    if (data == DATA_SPECIAL && !dtype_is_integer(r->dtype))
        src->fill.special_share = fill_special_share(m.terms);

    if (m.beta != 0)
        tensors[REDUCE_PRIOR] =
            (struct tensor){"prior", TENSOR_PRIOR, r->out, .layout = result,
                            .fill = {data_is_whole(data) ? FILL_STEPS : FILL_UNIFORM,
                                     .amplitude = dtype_is_integer(r->out) ? 16 : 1}};
    if (m.writes_values)
        tensors[REDUCE_DST] = (struct tensor){"dst", TENSOR_OUTPUT, r->out, .layout = result,
                                              .tolerance = tolerance(r, data, m.terms)};
    if (m.writes_indices) /* index 0 is an answer like any other */
        tensors[REDUCE_INDICES] = (struct tensor){
            "indices",
            TENSOR_OUTPUT,
            r->index_type,
            .layout = result,
            .tolerance = {.zero_share = m.terms > 16 && data == DATA_RANDOM ? 0.9 : 1},
            .indexes = {m.reduced, REDUCE_SRC, r->func == FUNC_AMAX, true},
        };
}
