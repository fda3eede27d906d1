// The command line, the environment and the paths of the running program.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sylar/base/spinlock.h"

namespace sylar {

/// Any thread may call any method, and none parks. Keys are written without their dashes.
class Env {
public:
    /// Reads options of the forms `-key`, `-key value` and `-key=value`, with one dash or two, in
    /// place of those of an earlier call. A negative number is a value. False if a word belongs to
    /// no option; `getStrayWords` has those.
    bool init(int argc, char** argv);
    std::vector<std::string> getStrayWords() const;

    bool has(const std::string& key) const;
    std::string get(const std::string& key, const std::string& otherwise = "") const;
    void add(const std::string& key, const std::string& value);
    void del(const std::string& key);

    /// Describes an option for `printHelp`, which lists them in the order of these calls. `key` may
    /// name its value after a space: "c DIR".
    void addHelp(const std::string& key, const std::string& description);
    /// Prints to stdout.
    void printHelp() const;
    /// The options that were given and that `addHelp` has not described, with their dashes.
    std::vector<std::string> getUndescribedOptions() const;

    /// Environment variables. `setEnv` is false for a bad name. As with libc's calls, setting one
    /// races with threads that read any.
    static std::string getEnv(const std::string& name, const std::string& otherwise = "");
    static bool setEnv(const std::string& name, const std::string& value);

    /// The path of the executable, and its directory with a slash at the end.
    const std::string& getExe() const noexcept { return m_exe; }
    const std::string& getCwd() const noexcept { return m_exeDirectory; }

    /// `path`, counted from the executable's directory if it is relative.
    std::string getAbsolutePath(const std::string& path) const;

    /// The absolute path of the configuration: "conf" beside the executable, unless `-c` names one.
    /// That counts from the working directory, or if it is only there, from the executable's.
    std::string getConfigPath() const;

    /// The absolute path of a file or directory that the configuration names. A relative `path` is
    /// looked for in the configuration's directory, the working directory and the executable's.
    std::string findFile(const std::string& path) const;

    Env();

private:
    struct Help {
        std::string key;
        std::string usage;
        std::string description;
    };

    const std::string m_exe;
    const std::string m_exeDirectory;

    mutable Spinlock m_lock;  // Guards all that follows.
    std::string m_program;
    std::map<std::string, std::string> m_options;
    std::vector<std::string> m_strayWords;
    std::vector<Help> m_help;
};

/// The one of the process, for every module too, whatever symbols that hides.
struct EnvMgr {
    static Env* GetInstance();
};

}  // namespace sylar
