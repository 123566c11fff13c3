#include "kernel/compiler/nvcc.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/installed.h"
#include "config.h"
#include "kernel/compiler/compile_log.h"
#include "kernel/embedded.h"

enum { LARGEST_OUTPUT = 1 << 28, NOT_FOUND = 127 };

/* Gets the scratch folder, the file's folder, the include folders, the toolkit's programs, and
 * nvcc's options. nvcc runs its steps through a shell, so users' paths reach it only as the current
 * folder and in the environment. If kernrank ends, the trap ends those steps too. */
static const char script[] =
    "trap 'trap \"\" TERM; kill 0; wait; rm -rf \"$0\"; exit 1' TERM\n"
    "exec </dev/null >\"$0/log\" 2>&1\n"
    "cd \"$1\" || exit\n"
    "export TMPDIR=\"$0\" CPATH=\"$0$2${CPATH:+:$CPATH}\" PATH=\"$3:$PATH\" LC_ALL=C\n"
    "shift 3\n"
    "nvcc \"$@\" --expt-relaxed-constexpr -Xcompiler=-iquote,.,-idirafter,. \\\n"
    "    --keep --keep-dir \"$0\" -o \"$0/output\" \"$0/kernel.cu\" &\n"
    "wait $!\n";

static bool write_in(const char *scratch, const char *name, const char *text, struct error *error) {
    SCOPED_PTR char *path = xasprintf("%s/%s", scratch, name), *folder = file_folder_of(path);
    if (!file_make_folders(folder, error))
        return false;
    FILE *file = fopen(path, "we");
    bool written = file && fputs(text, file) >= 0;
    return (file && fclose(file) == 0 && written) || error_from_errno(error, path);
}

static bool read_from(const char *scratch, const char *name, struct strbuf *out,
                      struct error *error) {
    SCOPED_PTR char *path = xasprintf("%s/%s", scratch, name);
    return file_read(path, LARGEST_OUTPUT, out, error);
}

/* The exit status, or -1. */
static int run_script(char *const *argv) {
    pid_t child = fork();
    if (child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        signal(SIGTERM, SIG_DFL);
        if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGTERM) == 0)
            execv("/bin/sh", argv);
        _exit(1);
    }
    int status = -1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static int run_nvcc(const struct nvcc_input *input, const char *scratch, bool makes_cubin) {
    SCOPED(strbuf) folders = {0};
    SCOPED(strings) argv = {0};
    SCOPED_PTR char *programs = installed_toolkit(CUDA_BIN_DIR);
    for (size_t i = 0; i < input->folders->count; i++)
        strbuf_printf(&folders, ":%s", input->folders->items[i]);
    const char *const words[] = {"sh",          "-c",
                                 script,        scratch,
                                 input->folder, strbuf_text(&folders),
                                 programs,      makes_cubin ? "-cubin" : "-ptx"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        strings_add(&argv, words[i]);
    for (size_t i = 0; i < input->options->count; i++)
        strings_add(&argv, input->options->items[i]);
    VEC_PUSH(&argv, NULL);
    return run_script(argv.items);
}

/* nvcc names the file's own headers from its folder. */
static void explain_failure(const struct nvcc_input *input, const char *scratch,
                            struct error *error) {
    SCOPED(strbuf) log = {0}, placed = {0};
    SCOPED(strings) lines = {0};
    if (!read_from(scratch, "log", &log, error))
        return;
    text_split(strbuf_text(&log), '\n', &lines);
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        bool is_own = text_starts_with(line, "./");
        strbuf_printf(&placed, "%s%s\n", is_own ? input->folder : "", line + (is_own ? 2 : 0));
    }
    compile_log_explain(strbuf_text(&placed), log.length ? log.data : "nvcc crashed or was killed",
                        error);
}

static enum nvcc_outcome compile_in(const char *scratch, const struct nvcc_input *input,
                                    struct strbuf *ptx, struct strbuf *cubin, struct error *error) {
    bool ok = write_in(scratch, "kernel.cu", input->source, error);
    for (int i = 0; ok && i < embedded_count; i++)
        ok = write_in(scratch, embedded_paths[i], embedded_texts[i], error);
    int status = ok ? run_nvcc(input, scratch, cubin != NULL) : 0;
    if (status == NOT_FOUND)
        return NVCC_MISSING;
    if (status)
        explain_failure(input, scratch, error);
    ok = ok && !status && read_from(scratch, cubin ? "kernel.ptx" : "output", ptx, error) &&
         (!cubin || read_from(scratch, "output", cubin, error));
    return ok ? NVCC_COMPILED : NVCC_FAILED;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

enum nvcc_outcome nvcc_compile(const struct nvcc_input *input, struct strbuf *ptx,
                               struct strbuf *cubin, struct error *error) {
    const char *temporary = getenv("TMPDIR");
    SCOPED_PTR char *pattern =
        xasprintf("%s/kernrank-nvcc-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(pattern)) {
        error_from_errno(error, pattern);
        return NVCC_FAILED;
    }
    SCOPED_PTR char *scratch = file_absolute(pattern);
    enum nvcc_outcome outcome = NVCC_FAILED;
    if (strpbrk(scratch, "$`\"\\:")) /* it is in the commands of nvcc's steps, and in CPATH */
        error_set(error,
                  "%s: nvcc cannot work in a folder with any of $`\"\\: in its path; set TMPDIR to "
                  "another",
                  scratch);
    else
        outcome = compile_in(scratch, input, ptx, cubin, error);
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return outcome;
}
