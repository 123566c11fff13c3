#include "engine/verify.h"

#include <inttypes.h>

enum { FEWEST_TO_MISTRUST = 10 };

static struct answer answer_of(const struct checked_operands *operands, int slot, int poison,
                               unsigned traits) {
    const struct workload *workload = &operands->workload;
    const struct tensor *tensor = &workload->tensors[slot];
    bool from_prior = slot > 0 && workload->tensors[slot - 1].role == TENSOR_PRIOR;
    struct answer answer = {
        workload->data[slot],
        operands->reference.values[slot],
        operands->reference.scales[slot],
        layout_span(&tensor->layout),
        tensor->dtype,
        tensor->zero_padded ? -1
        : from_prior        ? operands->poison
                            : poison,
        tensor->tolerance,
        .sampled = operands->reference.is_sample,
    };
    if (traits & TRAIT_ANY_TIE && tensor->indexes.terms.rank) {
        answer.indexes = tensor->indexes;
        answer.chosen_from = workload->data[tensor->indexes.tensor];
        answer.chosen_dtype = workload->tensors[tensor->indexes.tensor].dtype;
    }
    if (operands->data == DATA_SPECIAL) /* NaN is the point */
        answer.tolerance.zero_share = 1;
    double threshold = workload->settings->threshold;
    if (threshold == 0 || tensor->indexes.are_indices)
        return answer;
    /* The user chose it with the main input in mind, so on others it can only loosen the bound. */
    if (!operands->is_designed)
        answer.tolerance.relative = answer.tolerance.scaled = answer.tolerance.scaled_if_reduced =
            0;
    answer.tolerance.scaled = fmax(answer.tolerance.scaled, threshold);
    answer.tolerance.scaled_if_reduced = fmax(answer.tolerance.scaled_if_reduced, threshold);
    return answer;
}

static void explain_wrong(const struct checked_operands *operands, int slot, int poison,
                          const struct comparison *sum, struct judgement *judgement) {
    const struct tensor *tensor = &operands->workload.tensors[slot];
    struct device *device = operands->workload.device;
    int64_t at = (int64_t)sum->first_wrong, bytes = dtype_bytes(tensor->dtype);
    union {
        double aligned;
        unsigned char bytes[sizeof(double)];
    } found = {0}, poisoned;
    double expected = 0;
    memset(&poisoned, poison, sizeof poisoned);
    device->ops->copy(device, &found, (const char *)operands->workload.data[slot] + at * bytes,
                      bytes);
    device->ops->copy(device, &expected, operands->reference.values[slot] + at, sizeof expected);

    SCOPED(strbuf) text = {0};
    strbuf_add(&text, tensor->name);
    if (tensor->layout.rank)
        tensor_format_position(tensor, at, &text);
    if (memcmp(found.bytes, poisoned.bytes, (size_t)bytes) == 0)
        strbuf_add(&text, " was not written");
    else
        strbuf_printf(&text, " is %.9g, not %.9g", element_load(tensor->dtype, &found, 0),
                      expected);
    TEXT_FORMAT(judgement->reason, "%s; %" PRIu64 " of %" PRIu64 " %svalues are wrong",
                strbuf_text(&text), sum->wrong, sum->compared,
                operands->reference.is_sample ? "sampled " : "");
}

static void judge_tensor(const struct checked_operands *operands, int slot, int poison,
                         unsigned traits, struct judgement *judgement) {
    struct device *device = operands->workload.device;
    const char *name = operands->workload.tensors[slot].name;
    struct answer answer = answer_of(operands, slot, poison, traits);
    struct comparison sum = device->ops->compare(device, &answer);
    judgement->digest += sum.digest;
    judgement->error =
        fmax(judgement->error, sum.largest_error / (sum.largest_value > 0 ? sum.largest_value : 1));
    judgement->needed_allowance |= sum.wrong > 0;
    if (judgement->status == STATUS_WRONG)
        return;
    if (traits & TRAIT_REDUCED_PRECISION ? sum.wrong_if_reduced : sum.wrong) {
        judgement->status = STATUS_WRONG;
        explain_wrong(operands, slot, poison, &sum, judgement);
    } else if (sum.gaps_written) {
        judgement->status = STATUS_WRONG;
        TEXT_FORMAT(judgement->reason, "wrote to %" PRIu64 " places in the padding of %s",
                    sum.gaps_written, name);
    } else if (sum.compared >= FEWEST_TO_MISTRUST &&
               (double)sum.zeros > answer.tolerance.zero_share * (double)sum.compared) {
        judgement->status = STATUS_UNVERIFIED;
        TEXT_FORMAT(judgement->reason,
                    "mistrusted: %.0f%% of the reference for %s is zero or out of range, so "
                    "matching it proves little",
                    100 * (double)sum.zeros / (double)sum.compared, name);
    } else if (answer.tolerance.scaled >= 0.5 && operands->workload.settings->threshold == 0) {
        judgement->status = STATUS_UNVERIFIED;
        TEXT_FORMAT(
            judgement->reason,
            "mistrusted: the accumulator is too narrow for so long a sum, so any %s would pass",
            name);
    }
}

struct judgement verify_outputs(const struct checked_operands *operands, int poison,
                                unsigned traits) {
    struct judgement judgement = {.status = STATUS_OK};
    for (int slot = 0; slot < MAX_TENSORS; slot++)
        if (operands->workload.tensors[slot].role == TENSOR_OUTPUT)
            judge_tensor(operands, slot, poison, traits, &judgement);
    const char *damage = operands_find_damage(operands);
    if (damage) {
        judgement.status = STATUS_WRONG;
        judgement.damaged = true;
        TEXT_COPY(judgement.reason, damage);
    }
    return judgement;
}
