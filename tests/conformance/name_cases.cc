// Name lookups, in the hosts file alone.
#include <arpa/inet.h>
#include <netdb.h>

#include <cstring>

#include "tests/conformance/harness.h"

namespace sylar::conformance {

static bool IsLoopbackEntry(const hostent* entry) {
    return entry && entry->h_addrtype == AF_INET && entry->h_addr_list[0][0] == 127 &&
           std::strlen(entry->h_name) > 0;
}

CASE_WITH_SETUP(name_to_address_and_back, UseHostsFileOnly) {
    addrinfo hints{};
    hints.ai_family = AF_INET;
    addrinfo* list = nullptr;
    CHECK(getaddrinfo("nothing.invalid", nullptr, &hints, &list) == EAI_NONAME);
    CHECK(getaddrinfo("localhost", "80", &hints, &list) == 0);
    char host[NI_MAXHOST], service[NI_MAXSERV];
    CHECK(getnameinfo(list->ai_addr, list->ai_addrlen, host, sizeof host, service, sizeof service,
                      NI_NAMEREQD | NI_NUMERICSERV) == 0);
    CHECK(IsLoopbackEntry(gethostbyname(host)) && std::strcmp(service, "80") == 0);
    CHECK(getnameinfo(list->ai_addr, list->ai_addrlen, host, 2, nullptr, 0, 0) == EAI_OVERFLOW);
    freeaddrinfo(list);
}

CASE_WITH_SETUP(name_with_the_older_calls, UseHostsFileOnly) {
    const in_addr loopback{htonl(INADDR_LOOPBACK)};
    CHECK(IsLoopbackEntry(gethostbyname2("localhost", AF_INET)));
    CHECK(IsLoopbackEntry(gethostbyaddr(&loopback, sizeof loopback, AF_INET)));
    CHECK(!gethostbyname("nothing.invalid") && h_errno == HOST_NOT_FOUND);

    hostent entry{};
    hostent* found = nullptr;
    alignas(char*) char storage[2048];
    int error = 0;
    CHECK(gethostbyname_r("localhost", &entry, storage, 8, &found, &error) == ERANGE && !found);
    CHECK(gethostbyname_r("localhost", &entry, storage + 1, 2000, &found, &error) == 0);
    CHECK(found == &entry && IsLoopbackEntry(found));
    CHECK(entry.h_name >= storage && entry.h_name < std::end(storage));
    CHECK(gethostbyname2_r("localhost", AF_INET, &entry, storage, 2000, &found, &error) == 0);
    CHECK(IsLoopbackEntry(found));
    CHECK(gethostbyaddr_r(&loopback, 4, AF_INET, &entry, storage, 2000, &found, &error) == 0);
    CHECK(IsLoopbackEntry(found));
    gethostbyname_r("nothing.invalid", &entry, storage, 2000, &found, &error);
    CHECK(!found && error == HOST_NOT_FOUND);
}

}  // namespace sylar::conformance
