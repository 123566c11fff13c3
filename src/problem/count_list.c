#include "problem/count_list.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/text.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct VEC_OF(struct count_list) lists;

static bool are_equal(const struct count_list *a, const struct count_list *b) {
    return a->length == b->length && memcmp(a->at, b->at, (size_t)a->length * sizeof *a->at) == 0;
}

int count_list_number(const struct count_list *list) {
    size_t place = 0;
    pthread_mutex_lock(&lock);
    while (place < lists.count && !are_equal(&lists.items[place], list))
        place++;
    if (place == lists.count)
        VEC_PUSH(&lists, *list);
    pthread_mutex_unlock(&lock);
    return FIRST_COUNT_LIST + (int)place;
}

struct count_list count_list_numbered(int number) {
    pthread_mutex_lock(&lock);
    struct count_list list = lists.items[number - FIRST_COUNT_LIST];
    pthread_mutex_unlock(&lock);
    return list;
}

bool count_list_parse(const char *key, const char *text, int *number, struct error *error) {
    SCOPED(strings) items = {0};
    struct count_list list = {0};
    text_split(text, '+', &items);
    if (items.count > MOST_COUNTS)
        return error_in_field(error, key, "lists %zu counts; the limit is %d", items.count,
                              MOST_COUNTS);
    for (size_t i = 0; i < items.count; i++) {
        int64_t count;
        if (!text_to_integer(items.items[i], &count) || count < 0 || count > INT32_MAX)
            return error_in_field(error, key,
                                  "item %zu of the list, \"%.30s\", is not a count from 0 to %d",
                                  i + 1, items.items[i], INT32_MAX);
        list.at[list.length++] = (int32_t)count;
    }
    *number = count_list_number(&list);
    return true;
}

void count_list_format(int number, struct strbuf *out) {
    struct count_list list = count_list_numbered(number);
    for (int i = 0; i < list.length; i++)
        strbuf_printf(out, "%s%" PRId32, i ? "+" : "", list.at[i]);
}
