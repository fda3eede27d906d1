#include "sylar/app/module.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <stdexcept>
#include <utility>

#include "sylar/app/concerning.h"
#include "sylar/base/singleton.h"

namespace sylar {
namespace {

namespace fs = std::filesystem;

std::set<std::string> ListModuleFiles(const fs::path& path) {
    if (!fs::is_directory(path)) return {path.string()};
    std::set<std::string> files;
    for (fs::recursive_directory_iterator entry(path); entry != end(entry); ++entry) {
        if (entry->path().filename().string().starts_with('.')) {
            entry.disable_recursion_pending();
        } else if (entry->path().extension() == ".so") {
            files.insert(entry->path());
        }
    }
    return files;
}

template <class Function>
Function* RequireExport(void* library, const char* name) {
    if (void* address = dlsym(library, name)) return reinterpret_cast<Function*>(address);
    throw std::runtime_error(fmt::format("it does not export {}; use SYLAR_MODULE(Class)", name));
}

}  // namespace

Module::Module(std::string name, std::string version, std::string filename)
    : m_name(std::move(name)), m_version(std::move(version)), m_filename(std::move(filename)) {}

Module::~Module() = default;

ModuleManager* ModuleMgr::GetInstance() { return Singleton<ModuleManager>::GetInstance(); }

void ModuleManager::add(Module::ptr module) {
    if (!module) throw std::invalid_argument("the module is null");
    const Spinlock::Lock lock(m_lock);
    for (const Module::ptr& other : m_modules) {
        if (other->getName() != module->getName()) continue;
        throw std::invalid_argument(
            fmt::format("there is a module named \"{}\" already", module->getName()));
    }
    m_modules.push_back(std::move(module));
}

void ModuleManager::load(const std::string& path) {
    for (const std::string& file : ListModuleFiles(fs::absolute(path))) {
        detail::Concerning("cannot load the module " + file, [&] { loadFile(file); });
    }
}

// There is no dlclose: settings, routes and log lines keep pointers into the code.
void ModuleManager::loadFile(const std::string& path) {
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        std::string_view why = dlerror();
        if (why.starts_with(path + ": ")) why.remove_prefix(path.size() + 2);
        throw std::runtime_error(std::string(why));
    }
    auto* create = RequireExport<Module*()>(library, "CreateModule");
    auto* destroy = RequireExport<void(Module*)>(library, "DestroyModule");
    Module* created = create();
    if (!created) throw std::runtime_error("CreateModule returned null");
    Module::ptr module(created, destroy);
    module->m_filename = path;
    add(std::move(module));
}

Module::ptr ModuleManager::get(const std::string& name) const {
    for (const Module::ptr& module : all()) {
        if (module->getName() == name) return module;
    }
    return nullptr;
}

std::vector<Module::ptr> ModuleManager::all() const {
    const Spinlock::Lock lock(m_lock);
    return m_modules;
}

void ModuleManager::clear() {
    Spinlock::Lock lock(m_lock);
    std::vector<Module::ptr> modules = std::exchange(m_modules, {});
    lock.unlock();
    while (!modules.empty()) modules.pop_back();
}

}  // namespace sylar
