#include "preload/library/call.h"

#include "preload/library/gpu.h"

bool call_find_gpu(struct call *call) {
    call->machine.cublaslt = call->blas ? call->blas->version_number : 0;
    return gpu_find(&call->site, &call->machine);
}

enum verdict call_locate(struct call *call) {
    if (!call_find_gpu(call))
        return VERDICT_NO_CONTEXT;
    if (launch_site_find(&call->site))
        return VERDICT_SEEN;
    call->machine.gpu = NULL;
    return VERDICT_NOT_LAUNCHED;
}

struct ledger_entry *call_count(const struct call *call, const struct ledger_problem *problem) {
    struct exchange *exchange = call->exchange;
    enum verdict verdict = call->verdict == VERDICT_REPLACED && call->winner->table_at
                               ? VERDICT_REPLACED_FROM_RANGE
                               : call->verdict;
    if (!exchange->itemises) {
        exchange->ledger.totals[verdict]++;
        return NULL;
    }
    return ledger_count(&exchange->ledger,
                        problem ? problem : &(struct ledger_problem){.gemm = call->gemm}, verdict,
                        call->winner ? (int)(call->winner - exchange->winners) : -1);
}
