/* The lines of a cuBLASLt log: `[time][cublasLt][id][level][function] key=value key=[...]`,
 * which may have lost their start. cublas_log.c drives this, since one file may hold both
 * libraries' logs. */
#ifndef KERNRANK_IMPORT_CUBLASLT_LOG_H
#define KERNRANK_IMPORT_CUBLASLT_LOG_H

#include "import/reader.h"

struct cublaslt_log {
    /* cuBLAS hands most GEMMs on to cuBLASLt, which logs them again. This counts those calls. */
    struct strmap handed_on;
    bool has_lines, has_traces;
};

bool cublaslt_log_recognises(const char *line);
/* Takes or leaves out each call on the line, which it may change. */
void cublaslt_log_read(struct reading *reading, struct cublaslt_log *log, char *line);
/* Takes up to `most` calls like this one off that count, and returns how many. */
int64_t cublaslt_log_claim(struct cublaslt_log *log, const struct gemm *gemm, int64_t most);

#endif
