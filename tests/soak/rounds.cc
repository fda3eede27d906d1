#include "tests/soak/rounds.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <csignal>
#include <deque>
#include <thread>

#include "sylar/base/unique_fd.h"
#include "sylar/config.h"
#include "tests/soak/faults/faults.h"
#include "tests/soak/verdict.h"

namespace soak {
namespace {

using Stats = sylar::TcpServerStats;

constexpr const char* kDisturbanceNames[Rounds::kDisturbances] = {
    "nothing", "signals", "a reload", "new servers", "ENOMEM", "EMFILE"};

constexpr const char* kSettings = R"(
http:
  request: {{buffer_size: {}, header_timeout: 150ms}}
  transfer: {{stall_timeout: 150ms}}
tcp: {{connect: {{timeout: 0}}}}
logs:
  - name: system
    level: {}
    appenders: [{{type: FileLogAppender, file: "{}"}}]
)";

}  // namespace

Rounds::Rounds(uint32_t seed) : m_dice(seed) {
    m_files.write("block", kBlock);
    Require(reload(), "cannot load the settings");

    // Once each worker has got this far, it has opened its own listeners.
    for (const int thread : m_servers.threadIds()) {
        sylar::spawn(m_servers, [] {}, {.thread = thread}).join();
    }

    struct sigaction interrupt {};  // Without SA_RESTART.
    interrupt.sa_handler = [](int) {};
    sigaction(SIGUSR1, &interrupt, nullptr);
    InjectedFaults().dice = seed;
    InjectedFaults().interrupted.oneIn = 5;
    InjectedFaults().shortWrite.oneIn = 8;
}

// The log lets go of its file.
Rounds::~Rounds() { sylar::Config::LoadFromString("logs: []"); }

Session Rounds::plan(size_t index, bool mayStall) {
    const auto protocol = static_cast<Protocol>(m_dice.below(std::size(kProtocolNames)));
    auto manner = static_cast<Manner>(m_dice.below(std::size(kMannerNames)));
    if (manner == Manner::stall && !mayStall) manner = Manner::polite;
    const bool tls = protocol != Protocol::libc_echo && m_dice.oneIn(3);
    const Site& site = m_dice.oneIn(3) ? m_rough : m_steady;
    return {
        site,
        protocol,
        manner,
        tls ? m_clientTls : nullptr,
        m_dice.fork(),
        fmt::format("round {} (with {}), session {}: {}{}, {}, {} site", m_count,
                    kDisturbanceNames[m_count % kDisturbances], index,
                    kProtocolNames[static_cast<int>(protocol)], tls ? " over TLS" : "",
                    kMannerNames[static_cast<int>(manner)], site.isSteady() ? "steady" : "rough")};
}

void Rounds::run() {
    const auto disturbance = static_cast<Disturbance>(m_count % kDisturbances);
    const bool mayStall = m_dice.oneIn(4);
    std::deque<Session> sessions;
    std::vector<sylar::JoinHandle<>> fibers;
    for (size_t i = 0; i < kSessions; ++i) {
        Session& session = sessions.emplace_back(plan(i, mayStall));
        const auto delay = m_dice.upTo(5ms);
        const auto body = [&session, delay] {
            sylar::SleepFor(delay);
            session.run();
        };
        fibers.push_back(sylar::spawn(m_clients, body, {.name = session.name}));
    }
    std::vector<sylar::JoinHandle<>> cancellers;
    for (size_t i = 0; i < kSessions; ++i) {
        if (sessions[i].manner != Manner::cancelled) continue;
        cancellers.push_back(sylar::spawn(m_servers, [&fibers, i, delay = m_dice.upTo(30ms)] {
            sylar::SleepFor(delay);
            fibers[i].cancel();
        }));
    }

    std::this_thread::sleep_for(m_dice.upTo(5ms));
    disturb(disturbance);
    for (sylar::JoinHandle<>& canceller : cancellers) {
        if (!canceller.join(kHangLimit)) Hang("a sleep did not end");
    }
    const bool starved =
        disturbance == Disturbance::no_memory || disturbance == Disturbance::no_descriptors;
    for (size_t i = 0; i < kSessions; ++i) judge(sessions[i], fibers[i], starved);
    InjectedFaults().noMemory.oneIn = 0;
    ++m_count;
}

void Rounds::judge(const Session& session, sylar::JoinHandle<>& fiber, bool starved) {
    Tally& tally = m_tallies[static_cast<int>(session.protocol)][session.tls != nullptr];
    try {
        if (!fiber.join(kHangLimit)) Hang(session.name + " hangs");
        ++tally.whole;
    } catch (const Broken& broken) {
        const bool excused = starved || !session.site.isSteady() || session.manner >= Manner::reset;
        Require(excused, session.name + " broke: " + broken.what());
        ++tally.broken;
    } catch (const std::exception& error) {
        Fail(session.name + " threw: " + error.what());
    }
    m_bytesChecked += session.bytesChecked;
}

void Rounds::disturb(Disturbance disturbance) {
    switch (disturbance) {
        case Disturbance::none:
            return;
        case Disturbance::signals:
            return sendSignals();
        case Disturbance::reload:
            return Require(reload(), "a reload failed");
        case Disturbance::replace_servers:
            return m_rough.replaceServers(m_dice.upTo(30ms));
        case Disturbance::no_memory:
            InjectedFaults().noMemory.oneIn = 10 + m_dice.below(100);
            return;
        case Disturbance::no_descriptors:
            return exhaustDescriptors();
    }
}

void Rounds::sendSignals() {
    for (int i = 0; i < 100; ++i, std::this_thread::sleep_for(200us)) {
        for (const sylar::IOManager* workers : {&m_clients, &m_servers}) {
            for (const int thread : workers->threadIds()) {
                m_signals += tgkill(getpid(), thread, SIGUSR1) == 0;
            }
        }
    }
}

bool Rounds::reload() {
    const std::string settings =
        fmt::format(kSettings, 64 + m_dice.size(15), m_dice.oneIn(2) ? "info" : "warn",
                    m_files.path(m_dice.oneIn(2) ? "one.log" : "other.log"));
    const sylar::test::Certificate& certificate = m_certificates[m_dice.below(2)];
    return sylar::Config::LoadFromString(settings) && m_steady.reload(certificate) &&
           m_rough.reload(certificate);
}

// Takes all that there are, again and again, and now and then lets a few go.
void Rounds::exhaustDescriptors() {
    std::vector<sylar::UniqueFd> hoard;
    for (int i = 0; i < 20; ++i) {
        while (hoard.size() < kDescriptorLimit) {
            sylar::UniqueFd fd(open("/dev/null", O_RDONLY | O_CLOEXEC));
            if (!fd) break;
            hoard.push_back(std::move(fd));
        }
        hoard.resize(hoard.size() - std::min(hoard.size(), m_dice.below(4)));
        std::this_thread::sleep_for(1ms);
    }
}

bool Rounds::isQuiet() const {
    return total(&Stats::connections) == 0 && total(&Stats::idleConnections) == 0 &&
           total(&Stats::sendBacklog) == 0;
}

void Rounds::report() const {
    fmt::print("{} sessions in {} rounds; {} bytes checked\n", m_count * kSessions, m_count,
               m_bytesChecked);
    for (size_t protocol = 0; protocol < std::size(kProtocolNames); ++protocol) {
        const auto& [plain, tls] = m_tallies[protocol];
        fmt::print("  {}: {} whole and {} broken; over TLS, {} and {}\n", kProtocolNames[protocol],
                   plain.whole, plain.broken, tls.whole, tls.broken);
        Require(plain.whole > 0, "no session of a protocol came to its end");
    }
    const Faults& faults = InjectedFaults();
    fmt::print("Injected: {} EINTR, {} ENOMEM, {} short writes, {} signals\n",
               faults.interrupted.strikes.load(), faults.noMemory.strikes.load(),
               faults.shortWrite.strikes.load(), m_signals);
    fmt::print("Servers: {} timeouts, {} pauses in accepting, {} handlers threw\n",
               total(&Stats::timeouts), total(&Stats::acceptPauses), total(&Stats::handlerErrors));
    Require(faults.shortWrite.strikes > 0, "the faults do not reach the library");
    Require(m_steady.total(&Stats::handlerErrors) == 0, "a steady handler threw");
}

}  // namespace soak
