/* A column whose cells hold all of a GEMM's sizes. Their order is a text of letters such as "mkn",
 * in which b stands for the batch. */
#ifndef KERNRANK_IMPORT_PACKED_SIZES_H
#define KERNRANK_IMPORT_PACKED_SIZES_H

#include "base/text.h"

/* The order that a heading such as "M x K x N" or "Shape (B, M, N, K)" gives; "" for any other. */
struct label packed_sizes_order(const char *heading);
/* Appends the text of each size in a cell such as "8,320 x 5376 x 14336", "fc1 (1, 2, 3)" or
 * "4096^3", and returns their order. That is the heading's or else "mnk", unless the cell has its
 * own, as "M=1 K=2 N=3" and "[1,2] x [2,3]" do. The cell may hold too few or too many. */
struct label packed_sizes_read(const char *heading, const char *cell, struct strings *sizes);

#endif
