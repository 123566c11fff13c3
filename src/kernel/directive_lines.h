/* Finds the //kr lines in a text, and joins those that are continued. */
#ifndef KERNRANK_KERNEL_DIRECTIVE_LINES_H
#define KERNRANK_KERNEL_DIRECTIVE_LINES_H

/* Start with {text, 1}. */
struct directive_lines {
    const char *at;
    int number; /* of the line at `at` */
};

/* If the line is a directive, takes it whole and returns the words after "//kr", to be freed.
 * Otherwise moves on by one line and returns NULL. */
char *directive_lines_take(struct directive_lines *lines);

#endif
