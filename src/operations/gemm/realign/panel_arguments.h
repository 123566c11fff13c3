/* What the host passes to the kernels of panels.cu after a kernel file's usual pointers, and before
 * its sizes; compiled for both sides. Every member is a 64-bit number. Distances count elements,
 * offsets count bytes, and every matrix is a batch of them. */
#ifndef KERNRANK_OPERATIONS_GEMM_REALIGN_PANEL_ARGUMENTS_H
#define KERNRANK_OPERATIONS_GEMM_REALIGN_PANEL_ARGUMENTS_H

#ifndef PANEL_NUMBER /* the steps are planned with formulas in its place */
#define PANEL_NUMBER long long
#endif

enum { PANEL_VECTOR_BYTES = 16, PANEL_BLOCK = 256, PANEL_UNROLL = 4 };
enum {
    EDGE_ROWS = 8,
    EDGE_COLUMNS = 4,
    EDGE_WARPS = 4
}; /* a warp's tile, and the warps of a block */

/* Each run is shared by 2^lane_bits threads of each of `segments` blocks. */
struct panel_grid {
    PANEL_NUMBER runs; /* in one matrix */
    PANEL_NUMBER segments, lane_bits;
};

/* Copies runs of an operand to an aligned panel, and fills the rest of the panel with zeros. */
struct pack_arguments {
    PANEL_NUMBER from_b;                 /* else from A */
    PANEL_NUMBER from_offset, to_offset; /* in the operand and in the workspace */
    PANEL_NUMBER from_ld, from_stride, to_ld, to_stride;
    PANEL_NUMBER length, runs;           /* of the panel */
    PANEL_NUMBER real_length, real_runs; /* of the operand */
    struct panel_grid grid;
};

/* Writes a rectangle of the result from products that already carry alpha. */
struct finish_arguments {
    /* The products are in the result, and carry beta times the old one too. */
    PANEL_NUMBER in_place;
    PANEL_NUMBER offset; /* of the rectangle's corner, there or in the workspace */
    PANEL_NUMBER ld, stride;
    PANEL_NUMBER first_row, first_column, rows, columns;
    PANEL_NUMBER tail_start; /* terms from here to k are not in the products yet */
    struct panel_grid grid;
};

/* Computes what a staggered GEMM leaves out (realign/stagger.h): all rows but `body_rows`, which in
 * set r of the columns start at first_row + r * step. */
struct edge_arguments {
    PANEL_NUMBER first_column, set_columns; /* the second counts those of one set */
    PANEL_NUMBER period, step, first_row, body_rows;
};

#endif
