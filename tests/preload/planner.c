/* A program over libkernrank. Each argument is a step, of which it prints the outcome:
 *   load=PATH  flag=WORD (for the next load)  attach  device=N  stream=N  offset=BYTES (of
 * operands) run  pass=REASON  own=MICROSECONDS  problems  operands  winner  threads (each of which
 * makes plans and runs them) Anything else is the problem of a new plan. Device memory is the
 * host's, as the stand-in driver has it. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/kernrank.h"

enum { MOST_OPERANDS = 10, MOST_FLAGS = 8, THREADS = 4, CALLS = 25, ALIGNMENT = 256 };

static kernrank_results *results;
static kernrank_plan *plan;
static const char *flags[MOST_FLAGS + 1];
static int flag_count, device = KERNRANK_CURRENT_DEVICE;
static size_t stream, offset;

static void say(const char *step, enum kernrank_status status) {
    printf("%s status=%d\n", step, (int)status);
    fflush(stdout);
    if (status)
        fprintf(stderr, "%s\n", kernrank_message());
}

/* Operand number i of floats holds i + 1 everywhere. The first element of the last is printed. */
static void run(kernrank_plan *of) {
    char *memory[MOST_OPERANDS] = {0};
    void *operands[MOST_OPERANDS] = {0};
    int count = kernrank_plan_operand_count(of);
    float first = 0;
    for (int i = 0; i < count; i++) {
        size_t bytes = (size_t)kernrank_plan_operand(of, i)->bytes;
        memory[i] = aligned_alloc(ALIGNMENT, (bytes / ALIGNMENT + 2) * ALIGNMENT);
        operands[i] = memory[i] + offset;
        for (size_t at = 0; at < bytes; at += sizeof first)
            memcpy(memory[i] + offset + at, &(float){(float)i + 1}, sizeof first);
    }
    say("run",
        kernrank_plan_run(of, operands, (void *)stream)); /* NOLINT(performance-no-int-to-ptr) */
    if (count)
        memcpy(&first, operands[count - 1], sizeof first);
    printf("result first=%d at=%zu\n", (int)first, count ? (size_t)operands[count - 1] : 0);
    for (int i = 0; i < count; i++)
        free(memory[i]);
}

static void print_operands(void) {
    const struct kernrank_operand *operand;
    for (int i = 0; (operand = kernrank_plan_operand(plan, i)); i++) {
        printf("%s %s role %d aligned %d", operand->name, operand->type, operand->role,
               operand->alignment);
        for (int axis = 0; axis < operand->rank; axis++)
            printf(" %d:%d", (int)operand->shape[axis], (int)operand->strides[axis]);
        printf("\n");
    }
}

static void print_winners(void) {
    for (int captured = 0; captured < 2; captured++) {
        const struct kernrank_winner *winner = kernrank_plan_winner(plan, captured);
        fprintf(stderr, "%s: %g of %g us, range %d\n",
                winner->candidate ? winner->candidate : winner->reason, winner->time_us,
                winner->default_us, winner->from_range);
    }
}

static void *work(void *unused) {
    for (int i = 0; i < CALLS; i++) {
        kernrank_plan *own;
        kernrank_plan_new(results, kernrank_plan_problem(plan), device, &own);
        run(own);
        run(plan);
        kernrank_plan_free(own);
    }
    return unused;
}

static void work_in_threads(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void get_results(const char *path) {
    kernrank_results_free(results);
    say("results", path ? kernrank_load((const char *[]){path, NULL}, flags, &results)
                        : kernrank_attach(&results));
    printf("mode is=%d\n", (int)kernrank_results_mode(results));
    fprintf(stderr, "%s", kernrank_results_notices(results));
}

static void take_step(const char *step) {
    size_t length = strcspn(step, "=");
    const char *value = step + length + (step[length] != '\0');
    long number = strtol(value, NULL, 10);
#define IS(name) (length == strlen(name) && strncmp(step, name, length) == 0)
    if (IS("load") || IS("attach")) {
        get_results(*value ? value : NULL);
    } else if (IS("flag") && flag_count < MOST_FLAGS) {
        flags[flag_count++] = value;
    } else if (IS("device")) {
        device = (int)number;
    } else if (IS("stream")) {
        stream = (size_t)number;
    } else if (IS("offset")) {
        offset = (size_t)number;
    } else if (IS("run")) {
        run(plan);
    } else if (IS("pass")) {
        kernrank_plan_pass(plan, (enum kernrank_reason)number);
    } else if (IS("own")) {
        kernrank_plan_set_own_time(plan, (double)number);
    } else if (IS("problems")) {
        fprintf(stderr, "%spasses: %d\n", kernrank_results_problems(results),
                kernrank_results_want_passes(results));
    } else if (IS("operands")) {
        print_operands();
    } else if (IS("winner")) {
        print_winners();
    } else if (IS("threads")) {
        work_in_threads();
    } else {
        kernrank_plan_free(plan);
        say("plan", kernrank_plan_new(results, step, device, &plan));
    }
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        take_step(argv[i]);
    kernrank_results_free(results);
    kernrank_plan_free(plan);
    return 0;
}
