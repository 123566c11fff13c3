/* Reads and writes a problem's operands as a folder of .npy files, for --load, --dump and --debug.
 */
#ifndef KERNRANK_ENGINE_TENSOR_FILES_H
#define KERNRANK_ENGINE_TENSOR_FILES_H

#include "engine/checked_operands.h"
#include "engine/message.h"

/* Reads every input, for operands_fill to use in place of the seeded data. One that steers the
 * computation may also come alone. Sends a warning for each file with values that its tensor's type
 * cannot hold. */
bool tensor_files_load(struct checked_operands *operands, const char *folder,
                       const struct reporter *reporter, struct error *error);
/* Writes the inputs, and the outputs as they are now. `with_reference` adds NAME_reference.npy. */
bool tensor_files_dump(const struct checked_operands *operands, const char *folder,
                       bool with_reference, struct error *error);

#endif
