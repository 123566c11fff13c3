#include "base/socket.h"

#include <errno.h>
#include <sys/socket.h>

static bool transfer(int socket, char *data, size_t bytes, bool sending) {
    while (bytes) {
        ssize_t count =
            sending ? send(socket, data, bytes, MSG_NOSIGNAL) : recv(socket, data, bytes, 0);
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0)
            return false;
        data += count;
        bytes -= (size_t)count;
    }
    return true;
}

/* The length goes first, and in one piece with the rest so that the peer wakes once. */
bool socket_send(int socket, const void *data, size_t bytes) {
    SCOPED(strbuf) block = {0};
    strbuf_add_bytes(&block, &bytes, sizeof bytes);
    strbuf_add_bytes(&block, data, bytes);
    return transfer(socket, block.data, block.length, true);
}

bool socket_receive(int socket, struct strbuf *block) {
    size_t bytes;
    if (!transfer(socket, (char *)&bytes, sizeof bytes, false))
        return false;
    *block = (struct strbuf){xcalloc(bytes + 1, 1), bytes, bytes + 1};
    return transfer(socket, block->data, bytes, false);
}
