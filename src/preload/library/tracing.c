#include "preload/library/tracing.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/trace_file.h"
#include "trace/injection.h"
#include "trace/origins.h"

#define EXPORTED __attribute__((visibility("default")))

/* The driver and NVTX call these in the libraries that their variables name. */
int InitializeInjection(void);
int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id));

static struct trace_file *file;

/* A missing file, or one of another build, goes with an exchange that is reported as such. */
static void map_file(void) {
    const char *path = secure_getenv(TRACE_VARIABLE);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    struct stat status;
    if (fd < 0)
        return;
    void *mapped = fstat(fd, &status) == 0 && status.st_size == sizeof *file
                       ? mmap(NULL, sizeof *file, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    file = mapped == MAP_FAILED ? NULL : mapped;
    close(fd);
}

EXPORTED bool kernrank_is_traced(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, map_file);
    return file != NULL;
}

EXPORTED void kernrank_trace_enter(const struct ledger_problem *problem) {
    const struct ledger_entry *entry = ledger_count(&file->problems, problem, VERDICT_SEEN, -1);
    origin_enter_problem(entry ? (uint32_t)(entry - file->problems.entries) + 1 : 0);
}

EXPORTED void kernrank_trace_leave(void) {
    origin_leave_problem();
}

EXPORTED int InitializeInjection(void) {
    if (kernrank_is_traced())
        injection_start(&file->table);
    return 1;
}

EXPORTED int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id)) {
    return kernrank_is_traced() && injection_take_ranges(&file->table, get_export_table);
}

/* For a tool that the command itself starts. A library that is last in LD_PRELOAD starts first. */
__attribute__((constructor)) static void give_way_to_other_tool(void) {
    if (!trace_has_other_tool() || !kernrank_is_traced())
        return;
    table_note_failure(&file->table, CUPTI_IS_HELD);
    if (!trace_injects_other(CUDA_INJECTION))
        unsetenv(CUDA_INJECTION);
    if (!trace_injects_other(NVTX_INJECTION))
        unsetenv(NVTX_INJECTION);
}
