#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <typeinfo>
#include <vector>

#include "sylar/base/spinlock.h"
#include "sylar/config/rules.h"

namespace sylar {

namespace detail {
class ConfigRegistry;
}

/// A setting of any type. Any fiber or thread may call its methods. Reading never parks. Changes,
/// of all settings, take turns: one parks while the listeners of another are running.
class ConfigVarBase {
public:
    using ptr = std::shared_ptr<ConfigVarBase>;

    virtual ~ConfigVarBase();

    const std::string& getName() const noexcept { return m_name; }
    const std::string& getDescription() const noexcept { return m_description; }
    std::string getTypeName() const;
    bool isSecret() const noexcept { return m_secret; }
    bool needsRestart() const noexcept { return m_needsRestart; }

    /// The value as YAML, which `fromString` reads back.
    std::string toString() const;

    /// The value and the default as YAML for people to see, with "<secret>" for each secret.
    std::string toDisplayString() const { return toNode().toString(true); }
    std::string defaultToDisplayString() const { return defaultToNode().toString(true); }

    /// The same as trees, in which the secrets are marked.
    ConfigNode toNode() const { return nodeOf(load()); }
    ConfigNode defaultToNode() const { return nodeOf(m_default); }

    bool isDefault() const { return equal(load().get(), m_default.get()); }

    /// Sets the value from YAML. If that is refused, it logs why and returns false.
    bool fromString(const std::string& yaml);

    /// A change that is under way may still call the listener once.
    void delListener(uint64_t id);
    void clearListener();

protected:
    using Value = std::shared_ptr<const void>;
    using ErasedListener = std::function<void(const void* old, const void* now)>;

    ConfigVarBase(std::string name, std::string description, const std::type_info& type,
                  Value initial, bool secret, bool needsRestart);

    Value load() const;
    bool trySet(const Value& value);
    uint64_t listen(ErasedListener listener);

private:
    friend class detail::ConfigRegistry;

    virtual Value decode(const ConfigReader& reader) const = 0;
    virtual void check(const void* value, const ConfigReader& reader) const = 0;
    virtual ConfigNode encode(const void* value) const = 0;
    virtual bool equal(const void* a, const void* b) const = 0;
    virtual void publish(const void* value) noexcept = 0;

    Value read(const ConfigNode& node, std::vector<std::string>* warnings) const;
    void vet(const Value& value, const ConfigReader& reader) const;
    bool change(const Value& value);
    ConfigNode nodeOf(const Value& value) const;

    const std::string m_name;
    const std::string m_description;
    const std::type_info& m_type;
    const Value m_default;
    const bool m_secret;
    const bool m_needsRestart;

    mutable Spinlock m_lock;
    Value m_value;  // Guarded by m_lock, as are the next two.
    std::map<uint64_t, std::shared_ptr<ErasedListener>> m_listeners;
    uint64_t m_lastListener = 0;
};

/// A setting of type `T`, which needs `==` and a conversion (see codec.h). `Config::Lookup`
/// makes one.
template <class T>
class ConfigVar final : public ConfigVarBase {
public:
    using ptr = std::shared_ptr<ConfigVar>;
    using Listener = std::function<void(const T& old, const T& now)>;

    ConfigVar(std::string name, const T& initial, std::string description = "",
              ConfigRules<T> rules = {});

    /// For a number, bool, enum or duration this is one load from memory. Others are copied.
    T getValue() const {
        if constexpr (kIsWord) {
            return m_word.load(std::memory_order_acquire);
        } else {
            return *getSnapshot();
        }
    }

    /// The value without a copy. It stays as it is, whatever is set later.
    std::shared_ptr<const T> getSnapshot() const;

    /// Calls the listeners and stores the value, if it differs. A value that breaks the rules is
    /// logged and refused with false.
    bool setValue(const T& value);

    /// `listener` runs before each new value is stored, on the fiber or thread that sets it. It
    /// may park and may set other values. An exception from it is logged. Returns an id.
    uint64_t addListener(Listener listener);

private:
    static constexpr bool kIsWord =
        (ConfigRules<T>::kHasRange || std::is_enum_v<T>)&&sizeof(T) <= sizeof(void*);

    static const T& Cast(const void* value) noexcept { return *static_cast<const T*>(value); }

    Value decode(const ConfigReader& reader) const override;
    void check(const void* value, const ConfigReader& reader) const override;
    ConfigNode encode(const void* value) const override;
    bool equal(const void* a, const void* b) const override { return Cast(a) == Cast(b); }
    void publish([[maybe_unused]] const void* value) noexcept override {
        if constexpr (kIsWord) m_word.store(Cast(value), std::memory_order_release);
    }

    std::atomic<std::conditional_t<kIsWord, T, bool>> m_word{};
    const ConfigRules<T> m_rules;
};

// Defined out of line, so that `extern template` spares their users the instantiation.

template <class T>
ConfigVar<T>::ConfigVar(std::string name, const T& initial, std::string description,
                        ConfigRules<T> rules)
    : ConfigVarBase(std::move(name), std::move(description), typeid(T),
                    std::make_shared<T>(initial), rules.secret, rules.needsRestart),
      m_rules(std::move(rules)) {
    publish(&initial);
}

template <class T>
std::shared_ptr<const T> ConfigVar<T>::getSnapshot() const {
    return std::static_pointer_cast<const T>(load());
}

template <class T>
bool ConfigVar<T>::setValue(const T& value) {
    return trySet(std::make_shared<T>(value));
}

template <class T>
uint64_t ConfigVar<T>::addListener(Listener listener) {
    return listen([listener = std::move(listener)](const void* old, const void* now) {
        listener(Cast(old), Cast(now));
    });
}

template <class T>
ConfigVarBase::Value ConfigVar<T>::decode(const ConfigReader& reader) const {
    return std::make_shared<T>(ConfigCodec<T>::Decode(reader));
}

template <class T>
void ConfigVar<T>::check(const void* value, const ConfigReader& reader) const {
    m_rules.check(Cast(value), reader);
}

template <class T>
ConfigNode ConfigVar<T>::encode(const void* value) const {
    return ConfigCodec<T>::Encode(Cast(value));
}

}  // namespace sylar
