/* Makes an error of what NVRTC or nvcc has printed. */
#ifndef KERNRANK_KERNEL_COMPILER_COMPILE_LOG_H
#define KERNRANK_KERNEL_COMPILER_COMPILE_LOG_H

#include "base/error.h"

/* Keeps the first errors, or gives `otherwise` if the log has none. Returns false. */
bool compile_log_explain(const char *log, const char *otherwise, struct error *error);

#endif
