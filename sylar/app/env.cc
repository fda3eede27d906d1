#include "sylar/app/env.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "sylar/base/executable.h"
#include "sylar/base/singleton.h"

namespace sylar {
namespace {

namespace fs = std::filesystem;

bool IsOption(std::string_view word) {
    const size_t dashes = word.find_first_not_of('-');
    return (dashes == 1 || dashes == 2) && (word[dashes] < '0' || word[dashes] > '9');
}

std::string WithDashes(const std::string& key) { return (key.size() > 1 ? "--" : "-") + key; }

// `path` under the first of `bases` that has it, or else under the working directory. Links are
// left unresolved: a deployment may point the same name at a new release.
std::string FindUnder(std::initializer_list<fs::path> bases, const std::string& path) {
    std::error_code ignored;
    const auto* base = std::ranges::find_if(
        bases, [&](const fs::path& candidate) { return fs::exists(candidate / path, ignored); });
    return fs::absolute(base == bases.end() ? fs::path(path) : *base / path, ignored).string();
}

}  // namespace

Env* EnvMgr::GetInstance() { return Singleton<Env>::GetInstance(); }

Env::Env() : m_exe(GetExecutablePath()), m_exeDirectory(m_exe.substr(0, m_exe.rfind('/') + 1)) {}

bool Env::init(int argc, char** argv) {
    const Spinlock::Lock lock(m_lock);
    m_program = fs::path(argc > 0 ? argv[0] : m_exe).filename();
    m_options.clear();
    m_strayWords.clear();
    std::string* awaitedValue = nullptr;
    for (int i = 1; i < argc; ++i) {
        std::string_view word = argv[i];
        if (IsOption(word)) {
            word.remove_prefix(word.find_first_not_of('-'));
            const size_t equals = word.find('=');
            std::string& value = m_options[std::string(word.substr(0, equals))];
            value = equals == word.npos ? "" : word.substr(equals + 1);
            awaitedValue = equals == word.npos ? &value : nullptr;
        } else if (awaitedValue) {
            *std::exchange(awaitedValue, nullptr) = word;
        } else {
            m_strayWords.emplace_back(word);
        }
    }
    return m_strayWords.empty();
}

std::vector<std::string> Env::getStrayWords() const {
    const Spinlock::Lock lock(m_lock);
    return m_strayWords;
}

bool Env::has(const std::string& key) const {
    const Spinlock::Lock lock(m_lock);
    return m_options.contains(key);
}

std::string Env::get(const std::string& key, const std::string& otherwise) const {
    const Spinlock::Lock lock(m_lock);
    const auto option = m_options.find(key);
    return option == m_options.end() ? otherwise : option->second;
}

void Env::add(const std::string& key, const std::string& value) {
    const Spinlock::Lock lock(m_lock);
    m_options[key] = value;
}

void Env::del(const std::string& key) {
    const Spinlock::Lock lock(m_lock);
    m_options.erase(key);
}

void Env::addHelp(const std::string& key, const std::string& description) {
    const std::string name = key.substr(0, key.find(' '));
    const Spinlock::Lock lock(m_lock);
    std::erase_if(m_help, [&](const Help& help) { return help.key == name; });
    m_help.push_back({name, WithDashes(name) + key.substr(name.size()), description});
}

void Env::printHelp() const {
    Spinlock::Lock lock(m_lock);
    std::string text = fmt::format("usage: {} [OPTION]...\n\n", m_program);
    size_t width = 0;
    for (const Help& help : m_help) width = std::max(width, help.usage.size());
    for (const Help& help : m_help) {
        text += fmt::format("  {:{}}  {}\n", help.usage, width, help.description);
    }
    lock.unlock();
    std::fputs(text.c_str(), stdout);
}

std::vector<std::string> Env::getUndescribedOptions() const {
    std::vector<std::string> options;
    const Spinlock::Lock lock(m_lock);
    for (const auto& option : m_options) {
        const auto describes = [&](const Help& help) { return help.key == option.first; };
        if (std::ranges::none_of(m_help, describes)) options.push_back(WithDashes(option.first));
    }
    return options;
}

std::string Env::getEnv(const std::string& name, const std::string& otherwise) {
    const char* value = std::getenv(name.c_str());
    return value ? value : otherwise;
}

bool Env::setEnv(const std::string& name, const std::string& value) {
    return setenv(name.c_str(), value.c_str(), 1) == 0;
}

std::string Env::getAbsolutePath(const std::string& path) const {
    return fs::path(m_exeDirectory) / path;
}

std::string Env::getConfigPath() const {
    return has("c") ? FindUnder({"", m_exeDirectory}, get("c")) : getAbsolutePath("conf");
}

std::string Env::findFile(const std::string& path) const {
    return FindUnder({getConfigPath(), "", m_exeDirectory}, path);
}

}  // namespace sylar
