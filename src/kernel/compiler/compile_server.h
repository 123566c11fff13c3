/* Processes that run the compiler. NVRTC holds one lock through most of a compilation, so threads
 * of one process take turns at it, while processes run side by side. */
#ifndef KERNRANK_KERNEL_COMPILER_COMPILE_SERVER_H
#define KERNRANK_KERNEL_COMPILER_COMPILE_SERVER_H

#include <sys/types.h>

#include "kernel/compiler/compiler.h"

/* Starts `count` servers and gives a socket to each, which is -1 or dead where that fails. Call it
 * before the CUDA context exists, while forking is cheap. A server ends when its socket is closed.
 */
pid_t compile_servers_start(const struct compiler *compiler, int *sockets, int count);
/* Waits for the servers, once all the sockets are closed. */
void compile_servers_join(pid_t servers);

/* As compiler_run, which it calls itself if there is no server. If the server dies, that is the
 * error, and the socket becomes -1. */
bool compile_server_run(int *socket, const struct compiler *compiler, const char *source,
                        const char *folder, struct binary *binary, struct error *error);

#endif
