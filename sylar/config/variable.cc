#include "sylar/config/variable.h"

#include <boost/core/demangle.hpp>
#include <utility>

#include "sylar/base/exception_text.h"
#include "sylar/config/change_turn.h"
#include "sylar/config/config.h"
#include "sylar/log/logger.h"

namespace sylar {
namespace {

// Runs users' code, and turns what that throws into an error with file, line and key.
template <class Work>
auto Blaming(const ConfigReader& reader, Work work) try {
    return work();
} catch (const ConfigError&) {
    throw;
} catch (...) {
    reader.fail(reader.isSecret() ? "the value was refused" : detail::DescribeException());
}

template <class Work>
bool LoggingRefusal(const std::string& name, Work work) try {
    work();
    return true;
} catch (const ConfigError& error) {
    SYLAR_LOG_PRINT_ERROR(SystemLogger(), "cannot set {}: {}", name, error.what());
    return false;
}

}  // namespace

ConfigVarBase::ConfigVarBase(std::string name, std::string description, const std::type_info& type,
                             Value initial, bool secret, bool needsRestart)
    : m_name(std::move(name)),
      m_description(std::move(description)),
      m_type(type),
      m_default(std::move(initial)),
      m_secret(secret),
      m_needsRestart(needsRestart),
      m_value(m_default) {
    constexpr const char* kLetters = "abcdefghijklmnopqrstuvwxyz0123456789._";
    if (m_name.empty() || m_name.find_first_not_of(kLetters) != std::string::npos) {
        throw std::invalid_argument(
            fmt::format("bad config key \"{}\": use a-z, 0-9, dots and underscores", m_name));
    }
}

ConfigVarBase::~ConfigVarBase() = default;

std::string ConfigVarBase::getTypeName() const {
    return m_type == typeid(std::string) ? "std::string" : boost::core::demangle(m_type.name());
}

ConfigVarBase::Value ConfigVarBase::load() const {
    const Spinlock::Lock lock(m_lock);
    return m_value;
}

std::string ConfigVarBase::toString() const { return encode(load().get()).toString(); }

ConfigNode ConfigVarBase::nodeOf(const Value& value) const {
    ConfigNode node = encode(value.get());
    node.secret = m_secret;
    return node;
}

ConfigVarBase::Value ConfigVarBase::read(const ConfigNode& node,
                                         std::vector<std::string>* warnings) const {
    const ConfigReader reader(node, m_name, warnings, m_secret);
    Value value = Blaming(reader, [&] { return decode(reader); });
    vet(value, reader);
    return value;
}

void ConfigVarBase::vet(const Value& value, const ConfigReader& reader) const {
    Blaming(reader, [&] {
        if (!equal(value.get(), m_default.get())) check(value.get(), reader);
    });
}

bool ConfigVarBase::fromString(const std::string& yaml) {
    return LoggingRefusal(m_name, [&] {
        const bool isText = m_type == typeid(std::string);
        change(read(isText ? ConfigNode::Scalar(yaml) : ConfigNode::Parse(yaml), nullptr));
    });
}

bool ConfigVarBase::trySet(const Value& value) {
    return LoggingRefusal(m_name, [&] {
        vet(value, ConfigReader(encode(value.get()), {}, nullptr, m_secret));
        change(value);
    });
}

bool ConfigVarBase::change(const Value& value) {
    const detail::ConfigChangeTurn turn;
    Spinlock::Lock lock(m_lock);
    const Value old = m_value;
    const auto listeners = m_listeners;
    lock.unlock();
    if (equal(old.get(), value.get())) return false;
    for (const auto& [id, listener] : listeners) {
        try {
            (*listener)(old.get(), value.get());
        } catch (...) {
            SYLAR_LOG_PRINT_ERROR(SystemLogger(), "a listener of {} failed: {}", m_name,
                                  detail::DescribeException());
        }
    }
    lock.lock();
    const Value replaced = std::exchange(m_value, value);
    publish(value.get());
    lock.unlock();
    return true;
}

uint64_t ConfigVarBase::listen(ErasedListener listener) {
    auto shared = std::make_shared<ErasedListener>(std::move(listener));
    const Spinlock::Lock lock(m_lock);
    m_listeners.emplace(++m_lastListener, std::move(shared));
    return m_lastListener;
}

void ConfigVarBase::delListener(uint64_t id) {
    decltype(m_listeners)::node_type destroyedUnlocked;
    const Spinlock::Lock lock(m_lock);
    destroyedUnlocked = m_listeners.extract(id);
}

void ConfigVarBase::clearListener() {
    decltype(m_listeners) destroyedUnlocked;
    const Spinlock::Lock lock(m_lock);
    destroyedUnlocked.swap(m_listeners);
}

SYLAR_DETAIL_CONFIG_TYPES(template)

}  // namespace sylar
