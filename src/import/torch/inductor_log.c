/* What torch.compile prints for each product that it tunes: `AUTOTUNE mm(64x256, 256x512)`, in
 * newer versions the lines `strides:` and `dtypes:`, and then a line for each choice. */
#include <ctype.h>

#include "import/torch/call.h"

#define MARK "AUTOTUNE "

struct autotuning {
    struct torch_call call; /* its operator is NULL between blocks */
    size_t line;
    bool has_strides, has_choices, is_fast, allows_tf32;
};

/* The name after the mark, if a list of sizes follows it; otherwise NULL. */
static const char *find_name(const char *line) {
    const char *name = strstr(line, MARK);
    if (!name)
        return NULL;
    name += strlen(MARK);
    return *name != '(' && name[strcspn(name, " (")] == '(' ? name : NULL;
}

static bool recognises(const char *line) {
    return find_name(line) != NULL;
}

static bool read_sizes(const char *at, struct torch_call *call) {
    do {
        struct torch_argument *argument = &call->arguments[call->count++];
        at += 1 + strspn(at + 1, " ");
        for (struct shape *shape = &argument->shape;
             at && isdigit((unsigned char)*at) && shape->rank < MAX_RANK;) {
            argument->stride[shape->rank] = STRIDE_UNKNOWN;
            at = size_scan(at, &shape->size[shape->rank++]);
            at = at && *at == 'x' ? at + 1 : at;
        }
    } while (at && *at == ',' && call->count < MAX_TORCH_ARGUMENTS);
    return at && *at == ')';
}

/* A stride may be an expression in symbolic sizes, which stays unknown. */
static void read_strides(const char *at, struct torch_call *call) {
    for (int i = 0; i < call->count && (at = strpbrk(at, "[(")); i++) {
        int axis = 0, depth = 0;
        for (const char *item = ++at; *at && depth >= 0; at++) {
            depth += (*at == '(') - (*at == ')' || *at == ']');
            if (depth > 0 || (depth == 0 && *at != ','))
                continue;
            int64_t stride;
            if (axis < MAX_RANK && size_scan(item + strspn(item, " "), &stride) == at)
                call->arguments[i].stride[axis] = stride;
            axis++;
            item = at + 1;
        }
    }
}

static void read_dtypes(const char *at, struct torch_call *call) {
    for (int i = 0; i < call->count; i++) {
        at += strspn(at, ", ");
        size_t length = strcspn(at, ", \"'\\");
        TEXT_FORMAT(call->arguments[i].type.text, "%.*s", (int)length, at);
        at += length;
    }
}

static bool is_scaled(const struct torch_operator *op) {
    return strstr(op->name, "scaled");
}

/* `types` is NULL, or a name of ours for operands whose types the log does not give. */
static void take(struct reading *reading, struct torch_call call, const char *types,
                 const struct draft *labels) {
    struct draft draft;
    struct error why;
    for (int i = 0; types && i < 2; i++)
        TEXT_COPY(call.arguments[call.op->first + i].type.text,
                  is_scaled(call.op) ? "e4m3" : "bf16");
    bool ok =
        torch_call_read(&call, &draft, &why) && (!types || draft_set(&draft, "types", types, &why));
    for (size_t i = 0; ok && i < labels->assumption_count; i++)
        draft_assume(&draft, labels->assumed[i]);
    if (!ok || !reading_take(reading, &draft, &why))
        reading_leave_out(reading, 1, why.text);
}

static void end_block(struct reading *reading, struct autotuning *block) {
    struct torch_call *call = &block->call;
    if (!call->op)
        return;
    struct torch_argument *first = &call->arguments[call->op->first];
    struct draft labels = {0};
    SCOPED(strings) types = {0};
    size_t line = reading->line;
    reading->line = block->line;
    draft_assume(&labels, "one call for each product that was tuned; the log counts no calls");
    if (call->op->read == torch_scaled_product)
        TEXT_COPY(call->arguments[7].value.text, block->is_fast ? "True" : "False");
    if (call->op->first && first->stride[0] == STRIDE_UNKNOWN &&
        call->arguments[0].shape.rank == 2) {
        draft_assume(&labels, "what addmm adds is a bias, where the log has no strides");
        call->arguments[0].stride[0] = 0;
    }
    reading->used_convention |= first->stride[0] == STRIDE_UNKNOWN;
    /* _scaled_mm takes only transposed weights. */
    call->is_linear =
        reading->options->convention == CONVENTION_LINEAR || call->op->read == torch_scaled_product;
    for (int i = 0; i < 2 && block->allows_tf32; i++)
        if (strcmp(first[i].type.text, "torch.float32") == 0)
            TEXT_COPY(first[i].type.text, "tf32");
    if (*first->type.text)
        take(reading, *call, NULL, &labels);
    else if (strcmp(call->op->name, "_int_mm") == 0)
        strings_add(&types, "i8");
    else if (is_scaled(call->op))
        strings_add(&types, "e4m3");
    else
        text_split(reading_types(reading, &labels), ',', &types);
    for (size_t i = 0; i < types.count; i++)
        take(reading, *call, types.items[i], &labels);
    reading->line = line;
    call->op = NULL;
}

static void begin_block(struct reading *reading, struct autotuning *block, const char *name) {
    struct label plain, hidden;
    struct error why;
    TEXT_FORMAT(plain.text, "%.*s", (int)strcspn(name, "("), name);
    TEXT_FORMAT(hidden.text, "_%s", plain.text);
    const struct torch_operator *op = torch_operator_named(plain.text);
    op = op ? op : torch_operator_named(hidden.text);
    *block = (struct autotuning){.line = reading->line};
    if (!op || !strstr(op->name, "mm"))
        error_set(&why, "%s, which is not an operation of kernrank", plain.text);
    else if (!read_sizes(strchr(name, '('), &block->call))
        error_set(&why, "a line whose sizes are cut short or symbolic");
    else
        block->call.op = op;
    if (!block->call.op)
        reading_leave_out(reading, 1, why.text);
}

/* Other output may speak of strides and dtypes too, so only those before the choices count. */
static void read_details(struct autotuning *block, const char *text) {
    const char *strides = strstr(text, "strides: "), *dtypes = strstr(text, "dtypes: torch.");
    if (strides && !block->has_strides && !block->has_choices)
        read_strides(strides, &block->call);
    if (dtypes && !*block->call.arguments[0].type.text && !block->has_choices)
        read_dtypes(dtypes + strlen("dtypes: "), &block->call);
    block->has_strides |= strides != NULL;
    block->has_choices |= strstr(text, " ms ") && strchr(text, '%');
    block->is_fast |= strstr(text, "USE_FAST_ACCUM=True") != NULL;
    block->allows_tf32 |= strstr(text, "ALLOW_TF32=True") || strstr(text, "ALLOW_TF32='True'");
}

/* Output that was saved as a string of JSON has many blocks in one line. */
static bool read_line(struct reading *reading, void *state, char *line, struct error *error) {
    (void)error;
    struct autotuning *block = state;
    for (const char *at = line, *next; *at; at = next) {
        next = strstr(at + 1, MARK);
        next = next ? next : strchr(at, '\0');
        SCOPED_PTR char *text = xstrndup(at, (size_t)(next - at));
        const char *name = find_name(text);
        if (text_starts_with(text, MARK))
            end_block(reading, block);
        if (name)
            begin_block(reading, block, name);
        read_details(block, text);
    }
    return true;
}

static bool finish(struct reading *reading, void *state, struct error *error) {
    (void)error;
    end_block(reading, state);
    return true;
}

const struct reader inductor_log_reader = {recognises, sizeof(struct autotuning), read_line, finish,
                                           .is_log = true};
