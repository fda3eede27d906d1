#include "sylar/app/command_line.h"

#include <fmt/format.h>

#include <optional>

#include "sylar/app/env.h"
#include "sylar/app/module.h"

namespace sylar::detail {
namespace {

struct CommandOption {
    const char* key;
    Command command;
    const char* description;
};

// The first that is given counts, so that -t or --help can be added to any command line.
constexpr CommandOption kCommandOptions[] = {
    {"help", Command::help, "print this help"},
    {"h", Command::help, "the same"},
    {"p", Command::help, "the same"},
    {"version", Command::version, "print the version"},
    {"t", Command::check, "check the configuration, and exit with 0 or 1"},
    {"settings", Command::settings, "print every key with its value, default and description"},
    {"d", Command::daemon, "run in the background, under a supervisor"},
    {"supervise", Command::supervise, "run in the foreground under a supervisor, as for systemd"},
    {"s", Command::foreground, "run in the foreground, as one process (the default)"},
};

[[noreturn]] void RefuseWord(const std::string& word) {
    throw UsageError(fmt::format("unexpected \"{}\"; a configuration directory follows -c", word));
}

}  // namespace

Command ReadCommandLine(int argc, char** argv) {
    Env& env = *EnvMgr::GetInstance();
    if (!env.init(argc, argv)) RefuseWord(env.getStrayWords().front());
    if (env.has("c") && env.get("c").empty()) throw UsageError("-c needs a directory");
    env.addHelp("c DIR", "the directory of YAML files; by default \"conf\" beside the executable");

    std::optional<Command> command;
    for (const CommandOption& option : kCommandOptions) {
        env.addHelp(option.key, option.description);
        if (!env.get(option.key).empty()) RefuseWord(env.get(option.key));
        if (!command && env.has(option.key)) command = option.command;
    }
    return command.value_or(Command::foreground);
}

std::vector<std::string> CheckForUnknownOptions() {
    std::vector<std::string> warnings;
    for (const std::string& option : EnvMgr::GetInstance()->getUndescribedOptions()) {
        if (ModuleMgr::GetInstance()->all().empty()) throw UsageError("unknown option " + option);
        warnings.push_back("no module describes the option " + option);
    }
    return warnings;
}

}  // namespace sylar::detail
