/* What the host passes to the kernels of panels.cu; compiled for both sides. Distances count
 * elements, and every matrix is a batch of them. */
#ifndef KERNRANK_BACKEND_CUDA_SUPPORT_PANEL_ARGUMENTS_H
#define KERNRANK_BACKEND_CUDA_SUPPORT_PANEL_ARGUMENTS_H

#ifndef __CUDACC__
#include <stdbool.h>
#endif

enum { PANEL_VECTOR_BYTES = 16, PANEL_BLOCK = 256, PANEL_UNROLL = 4 };

/* Each run is shared by 2^lane_bits threads of each of `segments` blocks. */
struct panel_grid {
    long long runs; /* in one matrix */
    unsigned segments;
    int lane_bits;
};

/* Copies runs of an operand to an aligned panel, and fills the rest of the panel with zeros. */
struct pack_arguments {
    const void *from;
    void *to;
    long long from_ld, from_stride, to_ld, to_stride;
    long long length, runs;           /* of the panel */
    long long real_length, real_runs; /* of the operand */
    struct panel_grid grid;
};

/* Writes a rectangle of the result from products that already carry alpha. */
struct finish_arguments {
    const void *products; /* those of the rectangle's corner; may be the result itself */
    long long ld, stride;
    long long first_row, first_column, rows, columns;
    long long tail_start; /* terms from here to k are not in the products yet */
    bool adds_prior;      /* beta times the old result is not in them either */

    const void *a, *b, *bias, *slopes;
    void *d;
    struct panel_grid grid;
};

#endif
