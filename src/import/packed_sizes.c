#include "import/packed_sizes.h"

#include <ctype.h>

#include "import/cells.h"
#include "import/scan.h"

static bool is_order(const char *letters) {
    return strlen(letters) == (strchr(letters, 'b') ? 4U : 3U);
}

/* CUTLASS calls the batch L. */
static bool add_letter(struct label *order, char letter) {
    char lower = (char)tolower((unsigned char)letter), size = (char)(lower == 'l' ? 'b' : lower);
    if (!size || !strchr("bmnk", size) || strchr(order->text, size))
        return false;
    order->text[strlen(order->text)] = size;
    return true;
}

static struct label order_spelled(const char *text) {
    static const char *const fillers[] = {"gemm",  "matmul", "matrix", "problem", "shapes", "shape",
                                          "sizes", "size",   "dims",   "by",      "x"};
    struct label order = {{0}}, simple = cells_simplify(text);
    for (const char *at = simple.text; *at;) {
        size_t filler = 0;
        while (filler < COUNT_OF(fillers) && !word_skip(&at, fillers[filler]))
            filler++;
        if (filler < COUNT_OF(fillers))
            continue;
        if (!add_letter(&order, *at))
            return (struct label){{0}};
        at += !word_skip(&at, "batch");
    }
    return is_order(order.text) ? order : (struct label){{0}};
}

struct label packed_sizes_order(const char *heading) {
    static const char *const kernel_parts[] = {"tile",    "block", "cta",  "warp",
                                               "cluster", "mma",   "instr"};
    if (!strpbrk(heading, "kK"))
        return (struct label){{0}};
    struct label order = order_spelled(heading);
    const char *remark = strpbrk(heading, "([");
    if (*order.text || !remark)
        return order;
    for (size_t i = 0; i < COUNT_OF(kernel_parts); i++)
        if (strcasestr(heading, kernel_parts[i]))
            return order;
    return order_spelled(remark);
}

/* A size such as 4k or 1.5 is kept whole, so that it is refused and not taken for 4 or 1. */
static size_t number_length(const char *at, bool has_thousands) {
    size_t length = strspn(at, DIGITS);
    while (at[length] && strchr(has_thousands ? ".'," : ".'", at[length]) &&
           isdigit((unsigned char)at[length + 1]))
        length += 1 + strspn(at + length + 1, DIGITS);
    const char *after = at + length + (at[length] != '\0');
    return length + (tolower((unsigned char)at[length]) == 'k' &&
                     !isdigit((unsigned char)after[strspn(after, " =:")]));
}

/* Numbers that each follow their letter, as in "M=1, K=2, N=3" or "m1n3k2". */
static struct label read_lettered(const char *cell, struct strings *sizes) {
    struct label order = {{0}};
    for (const char *at = cell; *at; at++) {
        const char *end = at;
        end += !word_skip(&end, "batch_size") && !word_skip(&end, "batch");
        const char *number = end + strspn(end, " =:");
        bool starts_word = at == cell || !isalpha((unsigned char)at[-1]) || at[-1] == 'x';
        /* Neither a model's size, as in "8B 4096", nor a layer such as L2 is a batch. */
        bool is_name = (at > cell && isdigit((unsigned char)at[-1]) && *end == ' ') ||
                       (strchr("lL", *at) && number == end);
        if (starts_word && !is_name && isdigit((unsigned char)*number) && add_letter(&order, *at))
            VEC_PUSH(sizes, xstrndup(number, number_length(number, true)));
    }
    return order;
}

/* What stands between two numbers, without blanks; "?" unless it may part sizes. */
static struct label gap_between(const char *at, const char *end) {
    struct label gap = {{0}};
    for (size_t length = 0; at < end && length + 1 < sizeof gap.text; at++)
        if (*at != ' ')
            gap.text[length++] = *at;
    bool parts_sizes = !*gap.text || strcmp(gap.text, ",") == 0 ||
                       text_list_has("x * ; / _ - -by- by \xc3\x97 \xc2\xb7", gap.text);
    return parts_sizes ? gap : (struct label){"?"};
}

/* The longest run of numbers with equal gaps, which sets the sizes apart from digits in a name. */
static void read_run(const char *cell, bool has_thousands, struct strings *sizes) {
    SCOPED(strings) numbers = {0};
    struct label previous = {"?"};
    size_t start = 0, best_start = 0, best_count = 0;
    for (const char *end = cell, *at; (at = strpbrk(end, DIGITS));) {
        struct label gap = gap_between(end, at);
        if (*gap.text == '?' || !numbers.count)
            start = numbers.count;
        else if (strcasecmp(gap.text, previous.text) != 0)
            start = numbers.count - 1;
        previous = gap;
        end = at + number_length(at, has_thousands);
        VEC_PUSH(&numbers, xstrndup(at, (size_t)(end - at)));
        if (numbers.count - start >= best_count) {
            best_start = start;
            best_count = numbers.count - start;
        }
    }
    for (size_t i = best_start; i < best_start + best_count; i++)
        strings_add(sizes, numbers.items[i]);
}

/* The shapes of both matrices, as in "(8x16) x (16x32)". */
static bool read_two_matrices(const char *cell, struct strings *sizes) {
    const char *end = strpbrk(cell, ")]");
    if (!end)
        return false;
    SCOPED_PTR char *first = xstrndup(cell, (size_t)(end - cell));
    SCOPED(strings) both = {0};
    read_run(first, false, &both);
    bool has_two = both.count == 2;
    read_run(end, false, &both);
    if (!has_two || both.count != 4 || strcmp(both.items[1], both.items[2]) != 0)
        return false;
    for (size_t i = 0; i < both.count; i++)
        if (i != 2)
            strings_add(sizes, both.items[i]);
    return true;
}

static struct label read_unlettered(const char *heading, const char *cell, struct strings *sizes) {
    if (read_two_matrices(cell, sizes))
        return (struct label){"mkn"};
    const char *cube = strstr(cell, "^3") ? strstr(cell, "^3") : strstr(cell, "\xc2\xb3");
    SCOPED_PTR char *text = xstrndup(cell, cube ? (size_t)(cube - cell) : strlen(cell));
    read_run(text, true, sizes);
    if (sizes->count == 1 && (cube || strchr(heading, '='))) {
        strings_add(sizes, sizes->items[0]);
        strings_add(sizes, sizes->items[0]);
    } else if (sizes->count < 3) { /* so its commas part the sizes, and not thousands */
        strings_free(sizes);
        read_run(text, false, sizes);
    }
    struct label order = packed_sizes_order(heading);
    return *order.text ? order : (struct label){"mnk"};
}

struct label packed_sizes_read(const char *heading, const char *cell, struct strings *sizes) {
    struct label order = read_lettered(cell, sizes);
    if (is_order(order.text))
        return order;
    /* A batch may be named beside the other sizes, as in "2x3x5, batch 4". */
    bool has_batch =
        strcmp(order.text, "b") == 0 && (strcasestr(cell, "batch") || strcasestr(cell, "b="));
    if (!has_batch)
        strings_free(sizes);
    SCOPED(strings) others = {0};
    struct label rest = read_unlettered(heading, cell, &others);
    for (size_t i = 0; i < others.count; i++)
        strings_add(sizes, others.items[i]);
    TEXT_FORMAT(order.text, "%s%.4s", has_batch && !strchr(rest.text, 'b') ? "b" : "", rest.text);
    return order;
}
