#include "sylar/sync/fiber_local.h"

#include <vector>

#include "sylar/base/parker.h"
#include "sylar/base/singleton.h"
#include "sylar/base/spinlock.h"

namespace sylar::detail {
namespace {

struct LocalKeyRegistry {
    Spinlock lock;  // Guards the rest.
    std::vector<uint32_t> freeSlots;
    uint32_t slots = 0;
    uint64_t lastId = 0;
};

/// One task's values.
class LocalTable final : public TaskAttachment {
public:
    ~LocalTable() override {
        // Stay in place meanwhile, so that a value's destructor can use the older values.
        TaskAttachment*& installed = Parker::OfTask().locals();
        installed = this;
        while (const LocalValue* newest = m_newestFirst.front()) clear(newest->slot);
        installed = nullptr;
    }

    LocalValue* at(uint32_t slot) const noexcept {
        return slot < m_slots.size() ? m_slots[slot].get() : nullptr;
    }

    void clear(uint32_t slot) noexcept {
        // A destructor may fill the slot again.
        while (at(slot)) {
            const std::unique_ptr<LocalValue> value = std::move(m_slots[slot]);
            m_newestFirst.remove(*value);
        }
    }

    void add(std::unique_ptr<LocalValue> value) {
        const uint32_t slot = value->slot;
        if (slot >= m_slots.size()) m_slots.resize(slot + 1);
        m_newestFirst.pushFront(*value);
        m_slots[slot] = std::move(value);
    }

private:
    std::vector<std::unique_ptr<LocalValue>> m_slots;
    List<LocalValue> m_newestFirst;
};

}  // namespace

LocalKey::LocalKey() {
    LocalKeyRegistry& registry = *Singleton<LocalKeyRegistry>::GetInstance();
    const Spinlock::Lock lock(registry.lock);
    if (registry.freeSlots.empty()) registry.freeSlots.push_back(registry.slots++);
    m_slot = registry.freeSlots.back();
    registry.freeSlots.pop_back();
    m_id = ++registry.lastId;
}

LocalKey::~LocalKey() {
    set(nullptr);
    LocalKeyRegistry& registry = *Singleton<LocalKeyRegistry>::GetInstance();
    const Spinlock::Lock lock(registry.lock);
    registry.freeSlots.push_back(m_slot);
}

LocalValue* LocalKey::find() const noexcept {
    const auto* table = static_cast<LocalTable*>(Parker::OfTask().locals());
    LocalValue* value = table ? table->at(m_slot) : nullptr;
    return value && value->keyId == m_id ? value : nullptr;
}

void LocalKey::set(std::unique_ptr<LocalValue> value) const {
    TaskAttachment*& installed = Parker::OfTask().locals();
    if (installed) static_cast<LocalTable*>(installed)->clear(m_slot);
    if (!value) return;
    if (!installed) installed = new LocalTable;
    value->slot = m_slot;
    value->keyId = m_id;
    static_cast<LocalTable*>(installed)->add(std::move(value));
}

}  // namespace sylar::detail
