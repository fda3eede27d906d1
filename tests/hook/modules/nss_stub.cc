// A name service for libc. "host-N" is 127.0.1.N, with N aliases; "slow" waits until a byte can be
// read from the descriptor that NSS_STUB_GATE names.
#include <netdb.h>
#include <nss.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

extern "C" nss_status _nss_stub_gethostbyname2_r(const char* name, int family, hostent* entry,
                                                 char* storage, size_t size, int* error,
                                                 int* hostError) {
    struct Stored {
        char* addresses[2];
        char name[32];
        unsigned char address[4];
    };
    unsigned char number = 0;
    char byte = 0;
    const bool slow = std::strcmp(name, "slow") == 0;
    if (family != AF_INET || (slow ? read(std::atoi(std::getenv("NSS_STUB_GATE")), &byte, 1)
                                   : std::sscanf(name, "host-%hhu", &number)) != 1) {
        *hostError = HOST_NOT_FOUND;
        return NSS_STATUS_NOTFOUND;
    }
    if (size < sizeof(Stored) + (number + 1) * sizeof(char*)) {
        *error = ERANGE;
        *hostError = NETDB_INTERNAL;
        return NSS_STATUS_TRYAGAIN;
    }
    auto* stored = new (storage) Stored{{}, {}, {127, 0, 1, number}};
    std::snprintf(stored->name, sizeof stored->name, "%s", name);
    stored->addresses[0] = reinterpret_cast<char*>(stored->address);
    auto* aliases = reinterpret_cast<char**>(stored + 1);
    for (int i = 0; i <= number; ++i) aliases[i] = i < number ? stored->name : nullptr;
    *entry = {stored->name, aliases, AF_INET, sizeof stored->address, stored->addresses};
    return NSS_STATUS_SUCCESS;
}

extern "C" nss_status _nss_stub_gethostbyname_r(const char* name, hostent* entry, char* storage,
                                                size_t size, int* error, int* hostError) {
    return _nss_stub_gethostbyname2_r(name, AF_INET, entry, storage, size, error, hostError);
}
