#include "kernel/compiler/compile_server.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/socket.h"

/* A request is two blocks, the source and the folder. The answer is this and then the cubin. */
struct compile_reply {
    bool ok;
    double compile_ms;
    struct error error;
};

static void serve(int socket, const struct compiler *compiler) {
    struct strbuf source = {0}, folder = {0};
    while (socket_receive(socket, &source) && socket_receive(socket, &folder)) {
        struct binary binary = {0};
        struct compile_reply reply = {0};
        reply.ok = compiler_run(compiler, source.data, folder.length ? folder.data : NULL, &binary,
                                &reply.error);
        reply.compile_ms = binary.compile_ms;
        socket_send(socket, &reply, sizeof reply); /* a failure shows as the end of the requests */
        socket_send(socket, binary.cubin.data, binary.cubin.length);
        strbuf_free(&source);
        strbuf_free(&folder);
        strbuf_free(&binary.cubin);
    }
}

/* A server must not hold the terminal, the journal's lock or the GPU, nor run the parent's
 * handlers. */
static void leave_parent_behind(const int *keep, int count) {
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    prctl(PR_SET_NAME, "kernrank-nvrtc");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    DIR *listing = opendir("/proc/self/fd");
    int null = open("/dev/null", O_RDWR);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        bool wanted = entry->d_name[0] == '.' || fd == dirfd(listing) || fd == null;
        for (int i = 0; i < count; i++)
            wanted |= fd == keep[i];
        if (!wanted)
            dup2(null, fd);
    }
    if (listing)
        closedir(listing);
}

static _Noreturn void run_servers(const struct compiler *compiler, const int *sockets, int count) {
    leave_parent_behind(sockets, count);
    for (int i = 0; i < count; i++) {
        if (sockets[i] >= 0 && fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL); /* a long compilation would not notice otherwise */
            for (int other = i + 1; other < count; other++)
                close(sockets[other]);
            serve(sockets[i], compiler);
            _exit(0);
        }
        close(sockets[i]);
    }
    while (wait(NULL) > 0 || errno == EINTR)
        continue;
    _exit(0);
}

/* compute-sanitizer, ncu and nsys load such libraries into the process, and follow it through a
 * fork by means that a child which drops its descriptors would break. */
static int is_tool(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size;
    (void)unused;
    const char *name = strrchr(library->dlpi_name, '/');
    return name && (strcasestr(name, "injection") || strstr(name, "libsanitizer-"));
}

pid_t compile_servers_start(const struct compiler *compiler, int *sockets, int count) {
    for (int i = 0; i < count; i++)
        sockets[i] = -1;
    if (dl_iterate_phdr(is_tool, NULL))
        return -1;
    SCOPED_PTR int *far_ends = xcalloc((size_t)count, sizeof *far_ends);
    for (int i = 0; i < count; i++) {
        int pair[2] = {-1, -1};
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair);
        sockets[i] = pair[0];
        far_ends[i] = pair[1];
    }
    pid_t servers = fork();
    if (servers == 0)
        run_servers(compiler, far_ends, count);
    for (int i = 0; i < count; i++)
        close(far_ends[i]); /* so that, if the fork failed, nothing can be sent */
    return servers;
}

void compile_servers_join(pid_t servers) {
    while (servers > 0 && waitpid(servers, NULL, 0) < 0 && errno == EINTR)
        continue;
}

bool compile_server_run(int *socket, const struct compiler *compiler, const char *source,
                        const char *folder, struct binary *binary, struct error *error) {
    SCOPED(strbuf) answer = {0};
    bool sent = socket_send(*socket, source, strlen(source)) &&
                socket_send(*socket, folder, folder ? strlen(folder) : 0);
    if (sent && socket_receive(*socket, &answer) && socket_receive(*socket, &binary->cubin)) {
        struct compile_reply reply = *(struct compile_reply *)(void *)answer.data;
        binary->compile_ms = reply.compile_ms;
        *error = reply.error;
        return reply.ok;
    }
    if (*socket >= 0)
        close(*socket);
    *socket = -1;
    return sent ? error_set(error, "the compiler crashed or was killed")
                : compiler_run(compiler, source, folder, binary, error);
}
