// The soak goes in rounds: a burst of sessions, one disturbance while they run, and a wait for all
// of them. EINTR and short writes go on throughout, and are never a reason to fail.
#pragma once

#include "sylar/sync.h"
#include "tests/soak/session.h"

namespace soak {

class Rounds {
public:
    static constexpr size_t kSessions = 32;
    static constexpr size_t kDescriptorLimit = 256;

    enum class Disturbance { none, signals, reload, replace_servers, no_memory, no_descriptors };
    static constexpr size_t kDisturbances = 6;

    /// A keeper for each of four servers, and an acceptor for each of ten listeners.
    static constexpr uint64_t kRestingFibers = 14;

    explicit Rounds(uint32_t seed);
    ~Rounds();

    /// Runs the next round. The disturbances take turns.
    void run();
    size_t count() const { return m_count; }

    /// Whether the servers have let go of every connection.
    bool isQuiet() const;
    std::string_view pollerName() const { return m_servers.pollerName(); }

    /// Prints what has happened, and fails if that is too little to mean anything.
    void report() const;

private:
    struct Tally {
        uint64_t whole = 0;
        uint64_t broken = 0;
    };

    Session plan(size_t index, bool mayStall);
    void disturb(Disturbance disturbance);
    void sendSignals();
    bool reload();
    void exhaustDescriptors();
    void judge(const Session& session, sylar::JoinHandle<>& fiber, bool starved);
    uint64_t total(uint64_t sylar::TcpServerStats::*counter) const {
        return m_steady.total(counter) + m_rough.total(counter);
    }

    Dice m_dice;
    size_t m_count = 0;
    uint64_t m_bytesChecked = 0;
    uint64_t m_signals = 0;
    Tally m_tallies[std::size(kProtocolNames)][2];  // By protocol, and whether it had TLS.

    sylar::test::TempDir m_files;
    sylar::test::Authority m_authority;
    const sylar::test::Certificate m_certificates[2] = {m_authority.issue(), m_authority.issue()};
    const sylar::TlsContext::ptr m_clientTls =
        sylar::TlsContext::Client({.caFile = m_authority.certFile()});
    sylar::IOManager m_clients{2, false, "clients"};
    sylar::IOManager m_servers{2, false, "servers"};
    Site m_steady{m_servers, Site::Temper::steady, m_certificates[0], m_files.path()};
    Site m_rough{m_servers, Site::Temper::rough, m_certificates[0], m_files.path()};
};

}  // namespace soak
