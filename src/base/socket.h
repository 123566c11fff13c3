/* Whole blocks of bytes over a stream socket. A peer that has gone is a failure, not a signal. */
#ifndef KERNRANK_BASE_SOCKET_H
#define KERNRANK_BASE_SOCKET_H

#include "base/strbuf.h"

bool socket_send(int socket, const void *data, size_t bytes);
/* Into an empty buffer, which the caller frees whether or not this succeeds. */
bool socket_receive(int socket, struct strbuf *block);

#endif
