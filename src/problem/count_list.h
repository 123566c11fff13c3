/* Lists of counts, such as 40+0+216, as values of a field. A list is too long to be part of a
 * problem, so each is kept for the life of the process under a number, and equal lists have one
 * number. Any thread may call these. */
#ifndef KERNRANK_PROBLEM_COUNT_LIST_H
#define KERNRANK_PROBLEM_COUNT_LIST_H

#include <stdint.h>

#include "base/error.h"
#include "base/strbuf.h"

enum { MOST_COUNTS = 512 };
enum { FIRST_COUNT_LIST = 64 };                 /* lower numbers are left for a field's choices */
enum { LONGEST_COUNT_LIST = 11 * MOST_COUNTS }; /* bytes of text */

struct count_list {
    int length;
    int32_t at[MOST_COUNTS];
};

int count_list_number(const struct count_list *list);
struct count_list count_list_numbered(int number);
/* `key` names the field in an error. */
bool count_list_parse(const char *key, const char *text, int *number, struct error *error);
void count_list_format(int number, struct strbuf *out);

#endif
