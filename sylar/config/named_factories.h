// Internal. The types that a `type` key may name, whatever their letter case. Any thread may call
// it, and users' code never runs under its lock.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sylar/base/spinlock.h"
#include "sylar/base/text.h"

namespace sylar::detail {

template <class Factory>
class NamedFactories {
public:
    /// Replaces the one of that name, if there is one.
    void add(const std::string& type, Factory factory) {
        auto shared = std::make_shared<const Factory>(std::move(factory));
        const Spinlock::Lock lock(m_lock);
        m_factories[ToLower(type)].swap(shared);
    }

    /// Empty if there is no such type.
    Factory find(const std::string& type) const {
        Spinlock::Lock lock(m_lock);
        const auto known = m_factories.find(ToLower(type));
        if (known == m_factories.end()) return nullptr;
        const auto factory = known->second;
        lock.unlock();
        return *factory;
    }

    std::vector<std::string> names() const {
        std::vector<std::string> names;
        const Spinlock::Lock lock(m_lock);
        names.reserve(m_factories.size());
        for (const auto& [name, factory] : m_factories) names.push_back(name);
        return names;
    }

private:
    mutable Spinlock m_lock;
    std::map<std::string, std::shared_ptr<const Factory>> m_factories;  // Guarded by m_lock.
};

}  // namespace sylar::detail
