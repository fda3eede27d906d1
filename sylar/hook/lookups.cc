// Name lookups. libc makes their system calls out of our sight, so each runs whole on the offload
// pool. Its caller may give up meanwhile, so the job owns a copy of the question and its answer.
#include <arpa/inet.h>
#include <netdb.h>

#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "sylar/hook/gate.h"
#include "sylar/io/user_memory.h"
#include "sylar/scheduler/offload.h"
#include "sylar/sync/fiber_local.h"

using namespace sylar;
using namespace sylar::detail;

namespace {

using Bytes = std::vector<char>;

Bytes CopyBytes(const void* data, size_t size) {
    const auto* first = static_cast<const char*>(data);
    return data ? Bytes(first, first + size) : Bytes();
}

Bytes CopyText(const char* text) { return CopyBytes(text, text ? std::strlen(text) + 1 : 0); }

template <class Buffer>
auto DataOrNull(Buffer& bytes) noexcept {
    return bytes.empty() ? nullptr : bytes.data();
}

/// Runs the job that `prepare` returns. Without an answer, errno says why.
template <class Prepare>
auto AskPool(Prepare prepare) noexcept -> std::optional<decltype(prepare()())> {
    try {
        auto answer = Offload(prepare());
        if (answer) return std::move(*answer);
        errno = ToErrno(answer.error());
    } catch (const std::system_error& error) {
        errno = error.code().value();
    } catch (const std::bad_alloc&) {
        errno = ENOMEM;
    }
    return std::nullopt;
}

bool IsAddressLiteral(const char* host) noexcept {
    in6_addr parsed{};
    return inet_pton(AF_INET, host, &parsed) == 1 || inet_pton(AF_INET6, host, &parsed) == 1;
}

/// What one of the gethostby*_r calls gives. `entry` points into `storage`.
struct HostAnswer {
    hostent entry{};
    Bytes storage;
    bool found = false;
    int error = 0;
    int hostError = 0;
};

/// Which host a gethostby* call asks for: a name, or an address.
struct HostQuestion {
    const void* subject;
    std::optional<socklen_t> addressSize;
    std::optional<int> family;

    int askLibc(hostent* entry, char* storage, size_t size, hostent** found, int* error) const {
        const auto* name = static_cast<const char*>(subject);
        if (addressSize) {
            return SYLAR_LIBC(gethostbyaddr_r)(subject, *addressSize, *family, entry, storage, size,
                                               found, error);
        }
        if (!family) return SYLAR_LIBC(gethostbyname_r)(name, entry, storage, size, found, error);
        return SYLAR_LIBC(gethostbyname2_r)(name, *family, entry, storage, size, found, error);
    }

    /// With `grows`, the storage is made as large as the answer needs.
    HostAnswer askPool(size_t size, bool grows) const noexcept {
        auto answer = AskPool([&] {
            Bytes copy = addressSize ? CopyBytes(subject, *addressSize)
                                     : CopyText(static_cast<const char*>(subject));
            return [question = *this, copy = std::move(copy), size, grows]() mutable {
                question.subject = copy.data();
                for (HostAnswer attempt;; size *= 2) {
                    hostent* found = nullptr;
                    attempt.storage.resize(size);
                    attempt.error = question.askLibc(&attempt.entry, attempt.storage.data(), size,
                                                     &found, &attempt.hostError);
                    attempt.found = found != nullptr;
                    if (attempt.error != ERANGE || !grows) return attempt;
                }
            };
        });
        return answer ? std::move(*answer) : HostAnswer{{}, {}, false, errno, NETDB_INTERNAL};
    }
};

/// Copies an answer to `storage`, which is as large and as well aligned as its own.
hostent MoveHostEntry(const HostAnswer& answer, char* storage) noexcept {
    const auto moved = [&]<class T>(T* pointer) {
        const auto offset = reinterpret_cast<const char*>(pointer) - answer.storage.data();
        const bool inside = static_cast<size_t>(offset) < answer.storage.size();
        return inside ? reinterpret_cast<T*>(storage + offset) : pointer;
    };
    std::ranges::copy(answer.storage, storage);
    hostent entry = answer.entry;
    entry.h_name = moved(entry.h_name);
    for (char*** list : {&entry.h_aliases, &entry.h_addr_list}) {
        *list = moved(*list);
        for (char** item = *list; item && *item; ++item) *item = moved(*item);
    }
    return entry;
}

int FindHostInto(const HostQuestion& question, hostent* entry, char* storage, size_t size,
                 hostent** found, int* hostError) {
    if (!Parks()) return question.askLibc(entry, storage, size, found, hostError);
    const size_t padding = std::min(-reinterpret_cast<uintptr_t>(storage) % alignof(char*), size);
    const HostAnswer answer = question.askPool(size - padding, false);
    if (answer.found) *entry = MoveHostEntry(answer, storage + padding);
    *found = answer.found ? entry : nullptr;
    *hostError = answer.hostError;
    return answer.error;
}

/// libc keeps one answer for the whole process. Here each fiber has its own, until its next.
hostent* FindHostForFiber(const HostQuestion& question) {
    constexpr size_t kUsualSize = 1024;
    static const auto& answers = *new FiberLocal<HostAnswer>;
    HostAnswer& answer = *answers;
    answer = question.askPool(kUsualSize, true);
    if (answer.found) return &answer.entry;
    h_errno = answer.hostError;
    return nullptr;
}

}  // namespace

extern "C" {

int getaddrinfo(const char* host, const char* service, const addrinfo* hints, addrinfo** list) {
    const bool numeric =
        !host || (hints && hints->ai_flags & AI_NUMERICHOST) || IsAddressLiteral(host);
    if (numeric || !Parks()) return SYLAR_LIBC(getaddrinfo)(host, service, hints, list);
    auto answer = AskPool([&] {
        return [host = CopyText(host), service = CopyText(service),
                hints = hints ? std::optional(*hints) : std::nullopt] {
            addrinfo* first = nullptr;
            const int status = SYLAR_LIBC(getaddrinfo)(host.data(), DataOrNull(service),
                                                       hints ? &*hints : nullptr, &first);
            using Owner = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;
            return std::pair(status, Owner(status == 0 ? first : nullptr, freeaddrinfo));
        };
    });
    if (!answer) return EAI_SYSTEM;
    if (answer->first == 0) *list = answer->second.release();
    return answer->first;
}

int getnameinfo(const sockaddr* address, socklen_t size, char* host, socklen_t hostRoom,
                char* service, socklen_t serviceRoom, int flags) {
    if (!host || flags & NI_NUMERICHOST || !Parks()) {
        return SYLAR_LIBC(getnameinfo)(address, size, host, hostRoom, service, serviceRoom, flags);
    }
    const auto answer = AskPool([&] {
        return [address = CopyBytes(address, size), host = Bytes(hostRoom),
                service = Bytes(service ? serviceRoom : 0), flags]() mutable {
            const int status = SYLAR_LIBC(getnameinfo)(
                reinterpret_cast<const sockaddr*>(DataOrNull(address)), address.size(),
                DataOrNull(host), host.size(), DataOrNull(service), service.size(), flags);
            return std::tuple(status, std::move(host), std::move(service));
        };
    });
    if (!answer) return EAI_SYSTEM;
    const auto& [status, hostName, serviceName] = *answer;
    if (status != 0) return status;
    std::ranges::copy(hostName, host);
    std::ranges::copy(serviceName, service);
    return 0;
}

hostent* gethostbyname(const char* name) {
    return Parks() ? FindHostForFiber({name, {}, {}}) : SYLAR_LIBC(gethostbyname)(name);
}

hostent* gethostbyname2(const char* name, int family) {
    if (!Parks()) return SYLAR_LIBC(gethostbyname2)(name, family);
    return FindHostForFiber({name, {}, family});
}

hostent* gethostbyaddr(const void* address, socklen_t size, int family) {
    if (!Parks()) return SYLAR_LIBC(gethostbyaddr)(address, size, family);
    return FindHostForFiber({address, size, family});
}

int gethostbyname_r(const char* name, hostent* entry, char* storage, size_t size, hostent** found,
                    int* hostError) {
    return FindHostInto({name, {}, {}}, entry, storage, size, found, hostError);
}

int gethostbyname2_r(const char* name, int family, hostent* entry, char* storage, size_t size,
                     hostent** found, int* hostError) {
    return FindHostInto({name, {}, family}, entry, storage, size, found, hostError);
}

int gethostbyaddr_r(const void* address, socklen_t addressSize, int family, hostent* entry,
                    char* storage, size_t size, hostent** found, int* hostError) {
    return FindHostInto({address, addressSize, family}, entry, storage, size, found, hostError);
}

}  // extern "C"
