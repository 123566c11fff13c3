/* Reads //kr launch. Private to this folder. */
#ifndef KERNRANK_KERNEL_LAUNCH_DIRECTIVE_H
#define KERNRANK_KERNEL_LAUNCH_DIRECTIVE_H

#include "kernel/directive_parser.h"

bool launch_directive_read(struct directive_parser *r);
void launch_rule_free(struct launch_rule *rule);

#endif
