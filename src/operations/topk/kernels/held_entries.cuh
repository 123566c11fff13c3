/* Loads a thread's ENTRIES of a row that ROW_THREADS neighbouring threads hold in registers. */
#ifndef KERNRANK_TOPK_HELD_ENTRIES_CUH
#define KERNRANK_TOPK_HELD_ENTRIES_CUH

#include "operations/shared/kernels/row_parts.cuh"
#include "operations/topk/kernels/entries.cuh"

static_assert(KEY_BITS == key_bits, "the directives size the entries by this");

template <int Count> using Piece = Packed<kr_src_t, Count>;

template <int Count>
KR_DEVICE Entry *append_entries(Entry *to, const Piece<Count> &piece, Place<Count> place) {
    UNROLLED(i, Count)
        to[i] = place.present ? entry_of(key_of(kr_widen(piece[i])), place.column + i) : 0;
    return to + Count;
}

KR_DEVICE void load_entries(const kr_src_t *src, long long row, kr_sizes sizes,
                            Entry (&entries)[ENTRIES]) {
    long long start = row * sizes.columns;
    Parts<Place> places = places_of(start, threadIdx.x % ROW_THREADS, sizes.columns);
    Parts<Piece> pieces;
    FOR_EACH_PART(pieces[part] = load_packed<part.count, through_l1>(
                      src + start + places[part].column, places[part].present && row < sizes.rows));
    Entry *next = entries;
    FOR_EACH_PART(next = append_entries(next, pieces[part], places[part]));
}

#endif
