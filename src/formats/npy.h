/* NumPy .npy files of a problem's tensors, in logical order. `storage` is host memory laid out as
 * the tensor is on a device (tensor_bytes of it); its gaps are neither read nor written. */
#ifndef KERNRANK_FORMATS_NPY_H
#define KERNRANK_FORMATS_NPY_H

#include "problem/tensor.h"

/* Types that NumPy lacks are written as float32, or complex64. */
bool npy_save(const char *path, const struct tensor *tensor, const void *storage,
              struct error *error);
/* Takes any numeric type, byte order and axis order, and rounds to the tensor's type. The shape
 * must be the tensor's, axes of length 1 aside. If values had to change, a sentence that says how
 * is appended to `changes`. */
bool npy_load(const char *path, const struct tensor *tensor, void *storage, struct strbuf *changes,
              struct error *error);

#endif
