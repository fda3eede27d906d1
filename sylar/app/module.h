// User code that an Application runs. In a shared object:
//
//   class Shop : public sylar::Module { ... };
//   SYLAR_MODULE(Shop)
//
// Linked in, before `Application::init`:
//
//   sylar::ModuleMgr::GetInstance()->add(std::make_shared<Shop>());
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sylar/base/spinlock.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
/// Defines the two functions through which a shared object gives and takes back its module.
#define SYLAR_MODULE(Type)                                                                         \
    extern "C" [[gnu::visibility("default")]] ::sylar::Module* CreateModule() { return new Type; } \
    extern "C" [[gnu::visibility("default")]] void DestroyModule(::sylar::Module* done) {          \
        delete done;                                                                               \
    }
// NOLINTEND(bugprone-macro-parentheses)

namespace sylar {

/// The steps come in the order below, each for all modules before the next. False or an exception
/// from any but the last fails the start.
///
/// The constructor runs before the configuration is read, so that is the place to register settings
/// and server types. It and the first two steps run on the main thread, in a supervisor too: they
/// should start nothing. The other steps run on a fiber of the pool "main", and may park.
class Module {
public:
    using ptr = std::shared_ptr<Module>;

    Module(std::string name, std::string version, std::string filename = "");
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;
    virtual ~Module();

    /// The place for `Env::addHelp`.
    virtual void onBeforeArgsParse(int /*argc*/, char** /*argv*/) {}
    virtual void onAfterArgsParse(int /*argc*/, char** /*argv*/) {}

    /// The worker pools are running.
    virtual bool onLoad() { return true; }
    /// The servers are bound and accept nothing yet: the place to add routes.
    virtual bool onServerReady() { return true; }
    /// The servers are accepting. The service counts as ready after this step.
    virtual bool onServerUp() { return true; }

    /// The servers have drained: the place to cancel timers and end fibers. It runs for each module
    /// whose `onLoad` succeeded, last first. False or an exception is logged.
    virtual bool onUnload() { return true; }

    const std::string& getName() const noexcept { return m_name; }
    const std::string& getVersion() const noexcept { return m_version; }
    /// The path of its shared object, if it came from one.
    const std::string& getFilename() const noexcept { return m_filename; }
    /// "name/version".
    std::string getId() const { return m_name + '/' + m_version; }

private:
    friend class ModuleManager;

    const std::string m_name;
    const std::string m_version;
    std::string m_filename;
};

/// Any thread may call any method, and none parks.
class ModuleManager {
public:
    /// Throws `std::invalid_argument` for null, or for a name that is taken.
    void add(Module::ptr module);

    /// Adds the module of the shared object at `path`, or those of all `.so` files below a
    /// directory in the order of their names, except under names that start with a dot. Their code
    /// stays loaded for good. It blocks the thread, and throws `std::runtime_error` naming the file
    /// that could not be used.
    void load(const std::string& path);

    /// The module with this name, or null.
    Module::ptr get(const std::string& name) const;

    /// All modules, in the order in which they were added.
    std::vector<Module::ptr> all() const;

    /// Lets go of all modules, last first.
    void clear();

private:
    void loadFile(const std::string& path);

    mutable Spinlock m_lock;
    std::vector<Module::ptr> m_modules;  // Guarded by m_lock.
};

/// The one of the process, for every module too, whatever symbols that hides.
struct ModuleMgr {
    static ModuleManager* GetInstance();
};

}  // namespace sylar
