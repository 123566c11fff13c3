/* Loads 16-bit operands that are not aligned to 16 bytes, which TMA cannot do.
 *
 * One warpgroup copies the nine aligned chunks that cover each line: eight into the line's own
 * place, and one into a list at the end of the stage. Others then shift each line into place. The
 * warps of either kind take groups of 32 lines in turn. Tiles start at multiples of 8 elements, so
 * a line's shift depends only on its number modulo 8. */
#ifndef KERNRANK_HOPPER_UNALIGNED_LOADS_CUH
#define KERNRANK_HOPPER_UNALIGNED_LOADS_CUH

#include "kernel/include/stream_ptx.cuh"
#include "operations/gemm/kernels/hopper/ring.cuh"

template <class Operand> struct unaligned : Operand {
    static constexpr int alignment = Operand::is_a ? A_ALIGN : B_ALIGN;
    static constexpr int groups = alignment < 16 ? Operand::lines / 32 : 0;
    /* Of both operands' groups, those of A come first. */
    static constexpr int first_group = Operand::is_a || A_ALIGN == 16 ? 0 : A_LINES / 32;

    const char *start; /* of this batch entry */
    long long line_bytes;

    __device__ __forceinline__ unaligned(const kr_a_t *matrix, tile at, kr_sizes sizes) {
        start = (const char *)(matrix + at.batch * batch_step(sizes));
        line_bytes = 2 * line_step(sizes);
    }

    KR_DEVICE long long batch_step(kr_sizes sizes) {
        return Operand::is_a ? sizes.a_batch_step : sizes.b_batch_step;
    }

    KR_DEVICE long long line_step(kr_sizes sizes) {
        return Operand::is_a ? sizes.a_line_step : sizes.b_line_step;
    }

    KR_DEVICE int side(kr_sizes sizes) {
        return Operand::is_a ? sizes.m : sizes.n;
    }

    /* Where the tile starts and ends along that side. */
    KR_DEVICE int corner(tile at) {
        return Operand::is_a ? at.m : at.n;
    }

    KR_DEVICE int edge(tile at) {
        return corner(at) + (Operand::is_a ? TILE_M : TILE_N);
    }

    /* The address after the last element of the whole operand. */
    KR_DEVICE size_t end(const kr_a_t *matrix, kr_sizes sizes) {
        long long lines = Operand::runs_along_k ? side(sizes) : sizes.k;
        long long length = Operand::runs_along_k ? sizes.k : side(sizes);
        return (size_t)(matrix + (sizes.batch - 1) * batch_step(sizes) +
                        (lines - 1) * line_step(sizes) + length);
    }

    /* Whether the operand ends within a chunk, and the stage may need one of its last 7 elements.
     */
    KR_DEVICE bool is_near_end(const kr_a_t *matrix, tile at, int k, kr_sizes sizes) {
        return groups && k + STAGE_K + 7 > sizes.k && edge(at) + 7 > side(sizes) &&
               (sizes.batch - 1 - at.batch) * batch_step(sizes) < 7 && end(matrix, sizes) % 16;
    }

    __device__ __forceinline__ int shift_of(int line) const {
        return ((unsigned)(size_t)start + line * (unsigned)line_bytes) % 16;
    }

    /* The dealing goes on across stages: `turn` is the warp's number less the groups dealt so far.
     */
    KR_DEVICE int first_group_of(unsigned turn, unsigned warps) {
        return (turn - first_group) % warps;
    }

    KR_DEVICE char *ninth_chunk(char *stage, int line) {
        return stage + 128 * (A_LINES + B_LINES) + 16 * (32 * first_group + line);
    }
};

/* Copies the first `bytes` of a chunk, if there are any, and clears the rest. */
KR_DEVICE void copy_chunk(char *to, const char *from, int bytes) {
    asm volatile(
        "cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(kr_shared_address(to)),
        "l"(from), "r"(bytes)
        : "memory");
}

/* How much of the chunk at `offset` in a line lies within the line's first `bytes`. */
KR_DEVICE int bytes_of_chunk(int offset, int bytes) {
    return bytes > 0 ? max(min(bytes - offset, 16), 0) : 0;
}

/* memcheck takes cp.async to read all of a chunk, however few bytes it copies. So near the end of
 * an operand each lane takes a line, and reads the chunk in which the operand ends by elements. */
KR_DEVICE void copy_line_near_end(char *group, char *ninth_chunk, const char *line, int bytes,
                                  size_t end) {
    int shift = (size_t)line % 16;
#pragma unroll 1
    for (int number = 0, offset = -shift; number < 9; number++, offset += 16) {
        char *to = number < 8 ? group + kr_swizzled(threadIdx.x % 32, number) : ninth_chunk;
        int present = bytes_of_chunk(offset, bytes);
        if (!present || (size_t)(line + offset + 16) <= end) {
            copy_chunk(to, line + offset, present);
            continue;
        }
        kr_vector<unsigned short, 8> elements = {};
        UNROLLED(i, 7)
            if (2 * i < present)
                elements.at[i] = ((const unsigned short *)(line + offset))[i];
        kr_store((unsigned short *)to, elements);
    }
}

template <class Operand, bool NearEnd>
KR_DEVICE void copy_groups(const kr_a_t *matrix, tile at, int k, char *stage, unsigned turn,
                           kr_sizes sizes) {
    typedef unaligned<Operand> source;
    source from(matrix, at, sizes);
    int lane = threadIdx.x % 32, corner = source::corner(at);
    int side = min(source::side(sizes), source::edge(at));
#pragma unroll 1
    for (int group = source::first_group_of(turn, 4); group < source::groups; group += 4) {
        int along = source::runs_along_k ? k : corner + group / 2 * 64;
        int first = source::runs_along_k ? corner + 32 * group : k + group % 2 * 32;
        int bytes = 2 * min((int)(source::runs_along_k ? sizes.k : side) - along, 64);
        int lines = (source::runs_along_k ? side : sizes.k) - first;
        const char *lines_start = from.start + first * from.line_bytes + 2LL * along;
        char *to = stage + 128 * (source::first_line + 32 * group);
        char *ninth_chunk = source::ninth_chunk(stage, 32 * group + lane);
        /* Copies a chunk of `count` lines, which are 8 apart and so have the same shift. */
        auto copy = [&](char *to, int line, int number, int count) {
            int offset = 16 * number - from.shift_of(line);
            const char *address = lines_start + (line * from.line_bytes + offset);
            int present = bytes_of_chunk(offset, bytes);
            UNROLLED(i, count)
                copy_chunk(to + 1024 * i, address + 8 * i * from.line_bytes,
                           line + 8 * i < lines ? present : 0);
        };
        if constexpr (NearEnd) {
            copy_line_near_end(to, ninth_chunk, lines_start + lane * from.line_bytes,
                               lane < lines ? bytes : 0, source::end(matrix, sizes));
        } else {
            UNROLLED(half, 2) {
                int line = 4 * half + lane / 8;
                copy(to + kr_swizzled(line, lane % 8), line, lane % 8, 4);
            }
            copy(ninth_chunk, lane, 8, 1);
        }
    }
}

/* Returns whether it may have used plain stores as well as copies. */
template <class Operand>
KR_DEVICE bool copy_lines(const kr_a_t *matrix, tile at, int k, char *stage, unsigned turn,
                          kr_sizes sizes) {
    bool is_near_end = unaligned<Operand>::is_near_end(matrix, at, k, sizes);
    if (is_near_end)
        copy_groups<Operand, true>(matrix, at, k, stage, turn, sizes);
    else
        copy_groups<Operand, false>(matrix, at, k, stage, turn, sizes);
    return is_near_end;
}

template <class Operand>
KR_DEVICE void shift_lines(const kr_a_t *matrix, tile at, char *stage, unsigned turn,
                           kr_sizes sizes) {
    typedef unaligned<Operand> source;
    typedef kr_vector<unsigned, 4> chunk;
    constexpr int warps = SHIFTERS > 1 ? 8 : 4;
    int lane = threadIdx.x % 32, bytes = source(matrix, at, sizes).shift_of(lane);
#pragma unroll 1
    for (int group = source::first_group_of(turn, warps); group < source::groups; group += warps) {
        unsigned first = kr_shared_address(stage) + 128 * (source::first_line + 32 * group) +
                         kr_swizzled(lane, 0);
        auto place = [&](int number) {
            return (chunk *)__cvta_shared_to_generic(first ^ 16 * number);
        };
        chunk chunks[9];
        UNROLLED(i, 8)
            chunks[i] = *place(i);
        chunks[8] = *(chunk *)source::ninth_chunk(stage, 32 * group + lane);
        auto word = [&](int i) -> unsigned & { return chunks[i / 4].at[i % 4]; };
        UNROLLED(i, 34)
            word(i) = bytes & 8 ? word(i + 2) : word(i);
        UNROLLED(i, source::alignment <= 4 ? 33 : 0)
            word(i) = bytes & 4 ? word(i + 1) : word(i);
        UNROLLED(i, source::alignment <= 2 ? 32 : 0)
            word(i) = __funnelshift_r(word(i), word(i + 1), 8 * bytes);
        UNROLLED(i, 8)
            *place(i) = chunks[i];
    }
}

#endif
