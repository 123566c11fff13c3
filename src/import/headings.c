#include "import/headings.h"

#include "import/cells.h"
#include "import/packed_sizes.h"
#include "operations/gemm/gemm.h"

enum { MAX_COLUMNS = 16384 }; /* as many as a sheet has */

#define ROCM (1U << SOURCE_HIPBLASLT | 1U << SOURCE_ROCBLAS)
#define CUTLASS (1U << SOURCE_CUTLASS)
#define WITH_OPERANDS (1U << SOURCE_CUGEMMPROF | CUTLASS)

/* Headings are compared in lower case, by their letters and digits, and the first match counts. Any
 * field of gemm is a heading too. */
static const struct {
    const char *key, *names;
    unsigned sources; /* 0 for all */
} headings[] = {
    {"a_type", "a", WITH_OPERANDS},
    {"b_type", "b", WITH_OPERANDS},
    {"c_type", "c", WITH_OPERANDS},
    {"d_type", "d", WITH_OPERANDS},
    {"function", "operationkind gemmkind function", CUTLASS},
    {"function", "f function", ROCM},
    {"op_class", "opclass opcodeclass", CUTLASS},
    {"kernel", "operation kernels", CUTLASS},
    {"alpha", "epiloguealpha", CUTLASS},
    {"beta", "epiloguebeta", CUTLASS},
    {"math_mode", "mathmode", ROCM},
    {"a_scale_mode", "scalea", ROCM},
    {"b_scale_mode", "scaleb", ROCM},
    {"types", "r", ROCM},
    {"stride_d", "strided", ROCM},
    {"unsupported", "scalec scaled alphai betai computeinputtypea computeinputtypeb", ROCM},
    {"m", "rows sizem problemsizem dimm mdim"},
    {"n", "cols columns tokens sizen problemsizen dimn ndim"},
    {"k", "sizek problemsizek dimk kdim"},
    {"ta", "at transa atrans transposea atranspose atransposed opa"},
    {"tb", "bt transb btrans transposeb btranspose btransposed opb"},
    {"types", "type dtype datatype precision"},
    {"batch", "batchcount batches"},
    {"count", "calls ncalls numcalls callcount occurrences"},
    {"name", "label layer layername"},
    {"group", "model set"},
    {"in_features", "infeatures"},
    {"out_features", "outfeatures"},
    {"transposes", "trans transpose transposes"},
    {"bias", "bias hasbias usebias withbias biasvector"},
    {"form", "form"},
    {"shape", "shape shapes size problemsize problemshape gemmshape gemmsize"},
    {"perhaps_batch", "b l bs bsz batchsize"},
    {"a_type",
     "atype adtype xdtype typea dtypea indtype intype inputdtype inputtype dtypein abtype qdtypew"},
    {"b_type", "btype bdtype typeb dtypeb wdtype weightdtype weighttype"},
    {"c_type", "ctype cdtype typec dtypec"},
    {"d_type", "ddtype odtype outdtype outtype outputdtype outputtype dtypeout resulttype"},
    {"compute_type", "computetype computedtype accum acctype accdtype accumtype accumdtype "
                     "accumulatetype accumulatortype accumulator"},
    {"layout", "layout layouts"},
    {"a_layout", "alayout layouta rowmajora"},
    {"b_layout", "blayout layoutb rowmajorb"},
    {"order", "clayout layoutc outlayout"},
    {"a_major", "amajor"},
    {"b_major", "bmajor"},
    {"c_major", "cmajor dmajor"},
    {"activation", "activation activationtype act"},
    {"ldd", "ldd"},
    {"scaling", "scalemode scalingmode scalingtype scalinggranularity"},
    {"fast_accum", "fastaccum usefastaccum"},
    {"groups", "e g groups numgroups experts numexperts"},
    {"scaled", "scaleab"},
    {"unsupported", "bpreshuffle preshuffle swizzlea swizzleb groupedgemm sparse sparsity gradient "
                    "usee amaxd amaxscalea amaxscaleb scalealphavector"},
};

/* With `only`, looks for no other key, which is much quicker: this runs on every line of a log
 * until its format is known. */
static const char *find_key(const char *heading, enum table_source source, const char *only) {
    /* hipblaslt-bench numbers its header, as in "[0]:transA". */
    const char *numbered = *heading == '[' ? strstr(heading, "]:") : NULL;
    struct label simple = cells_simplify(numbered ? numbered : heading);
    /* In ROCm's d_type, the underscore is all that tells it from dtype. */
    if (source && text_list_has("d_type", heading))
        return "d_type";
    if ((!only || strcmp(only, "sizes") == 0) && *packed_sizes_order(heading).text)
        return "sizes";
    /* A shape such as (B, S, H) is of something else. */
    const char *remark = strchr(heading, '(');
    if (text_starts_with(simple.text, "shape") && remark &&
        (strpbrk(remark, ",=x\xc3") || !strchr(remark, ')')))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        if ((!only || (*only == *headings[i].key && strcmp(only, headings[i].key) == 0)) &&
            (!headings[i].sources || headings[i].sources >> source & 1) &&
            text_list_has(headings[i].names, simple.text))
            return headings[i].key;
    for (const struct field *field = gemm_operation.fields; field->key; field++)
        if (*field->key == *simple.text && (!only || strcmp(only, field->key) == 0) &&
            strcmp(cells_simplify(field->key).text, simple.text) == 0)
            return field->key;
    return NULL;
}

const char *heading_key(const char *heading, enum table_source source) {
    return find_key(heading, source, NULL);
}

bool headings_have(const struct strings *cells, const char *key) {
    for (size_t i = 0; i < cells->count; i++)
        if (find_key(cells->items[i], SOURCE_ANYONE, key))
            return true;
    return false;
}

static bool is_vague(const char *heading) {
    return text_list_has("rows cols columns tokens type precision", cells_simplify(heading).text);
}

bool headings_say_better(const struct strings *cells, const char *heading) {
    const char *key = is_vague(heading) ? heading_key(heading, SOURCE_ANYONE) : NULL;
    for (size_t i = 0; key && i < cells->count; i++)
        if (!is_vague(cells->items[i]) && find_key(cells->items[i], SOURCE_ANYONE, key))
            return true;
    return false;
}

bool headings_are_of_layers(const struct strings *cells) {
    return headings_have(cells, "in_features") && headings_have(cells, "out_features");
}

bool headings_have_word(const struct strings *cells, const char *words) {
    for (size_t i = 0; i < cells->count; i++)
        if (text_list_has(words, cells_simplify(cells->items[i]).text))
            return true;
    return false;
}

enum table_source headings_source(const struct strings *cells) {
    bool has_operands = headings_have_word(cells, "a") && headings_have_word(cells, "b");
    if (has_operands && headings_have_word(cells, "computetype"))
        return SOURCE_CUGEMMPROF;
    if (has_operands && headings_have_word(cells, "accum gemmkind opclass operationkind"))
        return SOURCE_CUTLASS;
    if (headings_have_word(cells, "rocblasgflops"))
        return SOURCE_ROCBLAS;
    bool has_types = headings_have_word(cells, "atype") &&
                     headings_have_word(cells, "computetype") &&
                     headings_have_word(cells, "transa");
    return has_types || headings_have_word(cells, "hipblasltgflops biasvector") ? SOURCE_HIPBLASLT
                                                                                : SOURCE_ANYONE;
}

/* Whether nearly every word is a heading, which tells a header with spaces from a sentence. */
static bool is_mostly_headings(const struct strings *cells) {
    size_t known = 0;
    for (size_t i = 0; i < cells->count; i++)
        known += heading_key(cells->items[i], SOURCE_ANYONE) && !strpbrk(cells->items[i], ",;=-");
    return 3 * known > 2 * cells->count;
}

/* So do m, n and k side by side, in a line that does not end as a title does. */
static bool has_sizes_together(const struct strings *cells) {
    size_t run = 0;
    for (size_t i = 0; i < cells->count && run < 3; i++)
        run = text_list_has("m n k", cells->items[i]) ? run + 1 : 0;
    return run == 3 && !strchr(cells->items[cells->count - 1], ':');
}

/* The separator that makes the line a header, or 0. */
static char header_separator(const char *line) {
    static const struct {
        char separator;
        bool (*confirms)(const struct strings *cells);
    } ways[] = {{'\t'},
                {'|'},
                {';'},
                {','},
                {SEPARATOR_BLANKS, is_mostly_headings},
                {SEPARATOR_GAP},
                {SEPARATOR_BLANKS, has_sizes_together}};
    for (size_t i = 0; i < COUNT_OF(ways) && strpbrk(line, "kKfFsS"); i++) {
        SCOPED(strings) cells = {0};
        if ((ways[i].separator != SEPARATOR_GAP && !strchr(line, ways[i].separator)) ||
            !cells_split(line, ways[i].separator, &cells) || cells.count > MAX_COLUMNS)
            continue;
        bool found = (headings_have(&cells, "k") && headings_have(&cells, "m") &&
                      headings_have(&cells, "n")) ||
                     headings_have(&cells, "sizes") ||
                     (!ways[i].confirms && cells.count > 1 && headings_have(&cells, "shape")) ||
                     headings_are_of_layers(&cells);
        if (found && (!ways[i].confirms || ways[i].confirms(&cells)))
            return ways[i].separator;
    }
    return '\0';
}

/* A comment may mention m, n and k; NumPy's savetxt makes a comment of the header itself. */
char headings_separator(const char *line) {
    const char *start = line + strspn(line, " \t");
    if (*start != '#')
        return header_separator(line);
    const char *text = start + 1 + strspn(start + 1, " ");
    struct label first;
    TEXT_FORMAT(first.text, "%.*s", (int)strcspn(text, "\t;,| "), text);
    if (first.text[0] && !heading_key(first.text, SOURCE_ANYONE))
        return '\0';
    return header_separator(text);
}
