/* Winners ranked by kernrank @version@. This file needs nothing of kernrank, compiles as C11 and as
 * C++17, and may be included in any number of translation units. Link cudart, and cublasLt if
 * there is a GEMM. With TUNED_LOOKUP_ONLY defined it holds the tables alone and needs no CUDA.
 *
 *     struct tuned_context context;
 *     const char *trouble = tuned_open(&context);
 *
 * opens a context for tuned_gemm and for the other operations' functions, such as tuned_reduce and
 * tuned_softmax, of which the file has those that were ranked. Each returns an enum tuned_route,
 * and must be checked: a miss has run nothing. tuned_close frees the context.
 *
 * Winners that are CUDA kernels stand at the end. Compile them once and link the object:
 *
 *     nvcc -std=c++17 -arch=sm_@target@ -DTUNED_KERNELS -x cu -c THIS_FILE
 *
 * An export with --binaries also holds the very machine code that was verified and timed. Any C or
 * C++ compiler but nvcc takes that instead:
 *
 *     cc -DTUNED_KERNELS -x c -c THIS_FILE
 *
 * A user's own kernel may be here only as machine code, which either command takes.
 *
 * Without that object the program still links, and each call says what it did instead. */
#if defined(TUNED_EXPORT) && TUNED_EXPORT != 0x@id@
#error "two exports have the same prefix; give one of them another with --prefix"
#endif
#ifndef TUNED_EXPORT
#define TUNED_EXPORT 0x@id@

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define TUNED_FUNCTION static inline __attribute__((unused))

/* ---- The tables ---- */

enum { TUNED_MAX_KEYS = @max_keys@, TUNED_TABLE_COUNT = @table_count@ };

/* Where problems were ranked. */
struct tuned_origin {
    const char *gpu;
    int arch, sm_count;
    size_t cublaslt; /* as cublasLtGetVersion gives it */
};

/* A problem that was ranked, or the largest problem of a range. */
struct tuned_point {
    int64_t key[TUNED_MAX_KEYS];
    const char *problem, *candidate;
    double time_us; /* as kernrank measured it */
    const struct tuned_origin *origin;
    size_t workspace_bytes;
    int first_step, step_count;
    int gemm; /* its place in tuned_gemms, or -1 */
    int first_kernel;
    int is_in_span; /* it belongs to a range table */
    int is_arch_specific; /* its kernels need a target whose name ends in a, such as sm_90a */
};

/* Neighbouring points of a sweep that share a candidate; the key is that of the last. In a range
 * table an entry has one point and serves from `low` to `key`, and its candidate is "default" if it
 * leaves those sizes to the library. */
struct tuned_entry {
    int64_t key[TUNED_MAX_KEYS];
    const char *candidate;
    const struct tuned_point *points;
    int point_count;
    int64_t low[TUNED_MAX_KEYS];
};

struct tuned_table {
    const char *title, *keys; /* the latter names the keys, in order */
    int key_count;
    int extends; /* past the last key it gives the last entry, not a miss */
    const struct tuned_entry *entries;
    int entry_count;
    int64_t steps[2]; /* between the sizes of a range table; 0 in the table of a sweep */
};

static const struct tuned_origin tuned_origins[] = {
@origins@};

static const struct tuned_point tuned_points[] = {
@points@};

static const struct tuned_entry tuned_entries[] = {
@entries@};

static const struct tuned_table tuned_tables[] = {
@tables@};

TUNED_FUNCTION int tuned_is_below(const int64_t *one, const int64_t *other, int count) {
    for (int i = 0; i < count; i++)
        if (one[i] != other[i])
            return one[i] < other[i];
    return 0;
}

/* Of a range table: the first entry from number `from` on that holds the key, or NULL. */
TUNED_FUNCTION const struct tuned_entry *tuned_entry_holding(const struct tuned_table *table,
                                                             int from, const int64_t *key) {
    for (; from < table->entry_count; from++) {
        const struct tuned_entry *entry = &table->entries[from];
        int holds = 1;
        for (int i = 0; holds && i < table->key_count && i < 2; i++)
            holds = entry->low[i] <= key[i] && key[i] <= entry->key[i] &&
                    (key[i] - entry->low[i]) % table->steps[i] == 0;
        if (holds)
            return entry;
    }
    return NULL;
}

/* `key` has a value for each of the table's keys. A range table gives the entry that holds it. That
 * of a sweep gives the entry with the smallest key that is not below it, lexicographically. NULL is
 * a miss. */
TUNED_FUNCTION const struct tuned_entry *tuned_lookup(int table, const int64_t *key) {
    if (table < 0 || table >= TUNED_TABLE_COUNT)
        return NULL;
    const struct tuned_table *in = &tuned_tables[table];
    if (in->steps[0])
        return tuned_entry_holding(in, 0, key);
    int low = 0, high = in->entry_count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (tuned_is_below(in->entries[middle].key, key, in->key_count))
            low = middle + 1;
        else
            high = middle;
    }
    if (low < in->entry_count)
        return &in->entries[low];
    return in->extends ? &in->entries[low - 1] : NULL;
}

#ifndef TUNED_LOOKUP_ONLY
@launch.inc@
@spans.inc@
@gemm.inc@
@shaped.inc@
#endif
#endif

#if defined(TUNED_KERNELS) && !defined(TUNED_KERNELS_DEFINED)
#define TUNED_KERNELS_DEFINED
@kernels.inc@
#endif
