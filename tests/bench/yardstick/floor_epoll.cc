// The least that an epoll echo server can do: one recv and one send a request, and no fibers.
// Given a reply, it sends that for each read instead, and is the floor of a protocol such as HTTP.
#include <sys/epoll.h>
#include <unistd.h>

#include <string_view>

#include "tests/bench/yardstick/loopback.h"

namespace {

void Watch(int poller, int fd, unsigned events) {
    epoll_event event{events, {.fd = fd}};
    epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event);
}

void Echo(int fd, std::string_view reply) {
    static char buffer[4096];
    ssize_t size = 0;
    do {
        size = recv(fd, buffer, sizeof buffer, MSG_DONTWAIT);
        if (size > 0) {
            const std::string_view answer = reply.empty() ? std::string_view(buffer, size) : reply;
            send(fd, answer.data(), answer.size(), MSG_NOSIGNAL);
        }
    } while (size == sizeof buffer);
    if (size == 0) close(fd);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 2) errx(EXIT_FAILURE, "usage: floor_epoll PORT [REPLY]");
    const std::string_view reply = argc > 2 ? argv[2] : "";
    const int listener = yardstick::Listen(std::atoi(argv[1]));
    const int poller = epoll_create1(0);
    Watch(poller, listener, EPOLLIN);
    for (epoll_event ready[1024];;) {
        const int count = epoll_wait(poller, ready, 1024, -1);
        for (int i = 0; i < count; ++i) {
            if (ready[i].data.fd == listener) {
                Watch(poller, accept(listener, nullptr, nullptr), EPOLLIN | EPOLLET);
            } else {
                Echo(ready[i].data.fd, reply);
            }
        }
    }
}
