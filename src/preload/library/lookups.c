/* Stands in for dlsym, for programs such as JAX that open cuBLAS and look each function up in it.
 *
 * dlsym takes the meaning of RTLD_NEXT and RTLD_DEFAULT from its return address, so those calls
 * must reach it by a jump, which C cannot promise. Sanitizers also make them before instrumented
 * code may run. So the function itself is assembly, and exists only for x86-64. */
#include <dlfcn.h>

#include "preload/library/entry_points.h"
#include "preload/library/objects.h"
#include "preload/library/process.h"

#ifdef __x86_64__
/* cuBLAS's calls of cuBLASLt are no calls of the application's, and our libraries need the real
 * functions. */
static bool is_application(const char *caller) {
    static const char here;
    return !caller || (caller != object_holding(&here) && !copy_is(caller, "cublasCreate_v2") &&
                       caller != object_holding(object_symbol(caller, "kernrank_plan_run")));
}

void *lookup_in_library(void *handle, const char *name, __typeof__(dlsym) *real);

__attribute__((used)) void *lookup_in_library(void *handle, const char *name,
                                              __typeof__(dlsym) *real) {
    void *symbol = real(handle, name);
    const struct entry_point *entry = symbol && name[0] == 'c' ? entry_point_named(name) : NULL;
    if (!entry)
        return symbol;
    const char *object = object_holding(symbol);
    bool wanted = is_application(object_holding(__builtin_return_address(0))) &&
                  copy_is(object, name) && process_mapping();
    const struct blas *copy = wanted ? blas_at(object) : NULL;
    (void)dlerror();
    return copy ? entry_point_in_place_of(entry, copy, symbol) : symbol;
}

__asm__(".local real_dlsym\n"
        ".comm real_dlsym, 8, 8\n"
        ".pushsection .rodata\n"
        ".Ldlsym_name: .string \"dlsym\"\n"
        ".Ldlsym_version: .string \"GLIBC_2.2.5\"\n"
        ".popsection\n"
        ".pushsection .text\n"
        ".globl dlsym\n"
        ".type dlsym, @function\n"
        "dlsym:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    movq real_dlsym(%rip), %rdx\n"
        "    testq %rdx, %rdx\n"
        "    jnz 1f\n"
        /* real_dlsym = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5") */
        "    subq $24, %rsp\n"
        "    .cfi_adjust_cfa_offset 24\n"
        "    movq %rdi, (%rsp)\n"
        "    movq %rsi, 8(%rsp)\n"
        "    movq $-1, %rdi\n"
        "    leaq .Ldlsym_name(%rip), %rsi\n"
        "    leaq .Ldlsym_version(%rip), %rdx\n"
        "    call dlvsym@PLT\n"
        "    movq %rax, real_dlsym(%rip)\n"
        "    movq %rax, %rdx\n"
        "    movq (%rsp), %rdi\n"
        "    movq 8(%rsp), %rsi\n"
        "    addq $24, %rsp\n"
        "    .cfi_adjust_cfa_offset -24\n"
        /* RTLD_NEXT is -1 and RTLD_DEFAULT is 0. */
        "1:  leaq 1(%rdi), %rax\n"
        "    cmpq $1, %rax\n"
        "    ja lookup_in_library\n"
        "    jmp *%rdx\n"
        "    .cfi_endproc\n"
        ".size dlsym, . - dlsym\n"
        ".popsection\n");
#endif
