/* The toolkit of a program that is not linked with CUDA. */
#include "device/devices.h"

void gpus_describe_toolkit(struct strbuf *out) {
    (void)out;
}

bool gpus_describe_cublas(struct strbuf *out, struct error *error) {
    (void)out, (void)error;
    return true;
}

void gpus_compile(struct compile_job *jobs, size_t count) {
    for (size_t i = 0; i < count; i++)
        jobs[i].failure =
            jobs[i].recipe.source ? xstrdup("this kernrank was built without CUDA") : NULL;
}
