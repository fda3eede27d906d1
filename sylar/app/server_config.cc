#include "sylar/app/server_config.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "sylar/app/env.h"
#include "sylar/app/listen_address.h"
#include "sylar/app/server_setting.h"
#include "sylar/app/server_types.h"
#include "sylar/base/singleton.h"
#include "sylar/base/text.h"
#include "sylar/config/config.h"
#include "sylar/http/file_servlet.h"

namespace sylar {
namespace {

struct AddressList {
    std::vector<std::string> texts;
};

struct ExpectedPools {
    Spinlock lock;
    std::optional<std::set<std::string>> names;  // Guarded by lock.
};

}  // namespace

// One address needs no brackets around it.
template <>
struct ConfigCodec<AddressList> {
    static AddressList Decode(const ConfigReader& reader) {
        if (reader.node().kind == ConfigNode::Kind::scalar) return {{DecodeOne(reader)}};
        AddressList list;
        for (const ConfigNode& item : reader.items()) {
            list.texts.push_back(DecodeOne({reader, item}));
        }
        if (list.texts.empty()) reader.fail("it needs at least one address");
        return list;
    }

    static ConfigNode Encode(const AddressList& list) {
        return ConfigCodec<std::vector<std::string>>::Encode(list.texts);
    }

    static std::string DecodeOne(const ConfigReader& reader) {
        std::string text(Trim(reader.text()));
        if (const auto why = detail::CheckListenAddress(text); !why.empty()) reader.fail(why);
        return text;
    }
};

namespace {

std::string CheckServerType(const std::string& type) {
    if (detail::FindServerType(type)) return {};
    return fmt::format("\"{}\" is not a server type; there are: {}", type,
                       fmt::join(detail::ServerTypeNames(), ", "));
}

std::string CheckPoolName(const std::string& name) {
    ExpectedPools& pools = *Singleton<ExpectedPools>::GetInstance();
    const Spinlock::Lock lock(pools.lock);
    if (name.empty() || !pools.names || pools.names->contains(name)) return {};
    return fmt::format("\"{}\" is not a pool under \"workers\"; there are: {}", name,
                       fmt::join(*pools.names, ", "));
}

std::string CheckStaticRoots(const std::map<std::string, std::string>& roots) try {
    const Env& env = *EnvMgr::GetInstance();
    http::ServletDispatch trial;
    for (const auto& [prefix, root] : roots) {
        if (root.empty()) return fmt::format("{} needs a directory", prefix);
        http::FileServlet::Mount(trial, prefix, env.findFile(root));
        if (std::error_code ignored;
            std::filesystem::equivalent(env.findFile(root), env.getConfigPath(), ignored)) {
            return fmt::format("serving \"{}\" would publish the configuration", root);
        }
    }
    return {};
} catch (const std::exception& error) {
    return error.what();
}

void CheckCertificate(const ServerConfig& server, const ConfigFields& fields) {
    if (server.certFile.empty()) fields.reject("ssl", "it needs a cert_file");
    try {
        server.loadTls();
    } catch (const TlsError& error) {
        fields.reject("cert_file", error.what());
    }
}

// Whether serving `root` gives `path` away. A name that starts with a dot is never served.
bool Publishes(const std::string& root, const std::string& path) {
    std::error_code unknown;
    const std::filesystem::path below = std::filesystem::relative(path, root, unknown);
    return !below.empty() && std::ranges::none_of(below, [](const std::filesystem::path& name) {
        return name.native().starts_with('.');
    });
}

void WarnOfPublishedSecrets(const ServerConfig& server, const ConfigFields& fields) {
    const Env& env = *EnvMgr::GetInstance();
    std::vector<std::string> secrets = {env.getConfigPath()};
    if (server.ssl) {
        secrets.push_back(env.findFile(server.keyFile.empty() ? server.certFile : server.keyFile));
    }
    for (const auto& [prefix, root] : server.staticRoots) {
        for (const std::string& secret : secrets) {
            if (!Publishes(env.findFile(root), secret)) continue;
            fields.warn("static", fmt::format("serving \"{}\" publishes {}", root, secret));
        }
    }
}

std::vector<ServerConfig> WithIds(std::vector<ServerConfig> servers) {
    for (size_t i = 0; i < servers.size(); ++i) {
        if (servers[i].id.empty()) servers[i].id = fmt::format("{}{}", servers[i].type, i);
    }
    return servers;
}

std::string CheckServersDiffer(const std::vector<ServerConfig>& servers) {
    std::set<std::string> ids = {"admin"};
    std::set<std::string> addresses;
    for (const ServerConfig& server : WithIds(servers)) {
        if (!ids.insert(server.id).second) return fmt::format("the id \"{}\" is taken", server.id);
        for (const std::string& address : server.addresses) {
            if (address.ends_with(":0") || addresses.insert(address).second) continue;
            return fmt::format("the address {} is listed twice", address);
        }
    }
    return {};
}

const ConfigVar<std::vector<ServerConfig>>& ServersSetting() {
    static const auto setting =
        Config::Lookup("servers", std::vector<ServerConfig>(),
                       "the servers to run; a reload applies their certificates only",
                       {.validate = CheckServersDiffer, .needsRestart = true});
    return *setting;
}

// The key is known before any file is loaded.
[[maybe_unused]] const auto& g_serversSetting = ServersSetting();

}  // namespace

TlsContext::ptr ServerConfig::loadTls(const TlsContext::ptr& current) const {
    const auto find = [](const std::string& file) {
        return file.empty() ? file : EnvMgr::GetInstance()->findFile(file);
    };
    TlsServerOptions options = TlsContext::Renewal(current, find(certFile), find(keyFile));
    if (!clientCaFile.empty()) options.clientCaFile = find(clientCaFile);
    return TlsContext::Server(options);
}

void ServerConfig::describe(ConfigFields& fields) {
    AddressList list{addresses};
    fields.required("address", list);
    addresses = std::move(list.texts);
    fields.optional("type", type, {.validate = CheckServerType});
    type = ToLower(type);
    fields.optional("name", name);
    fields.optional("id", id);
    fields.optional("keepalive", keepAlive);
    fields.optional("timeout", timeout);
    if (timeout && timeout->count() < 0) fields.reject("timeout", "it cannot be negative");
    fields.optional("max_connections", maxConnections);
    fields.optional("proxy_protocol", proxyProtocol);
    std::optional<bool> usesTls;
    if (!fields.isReading()) usesTls = ssl;
    fields.optional("ssl", usesTls);
    ssl = usesTls.value_or(false);
    fields.optional("cert_file", certFile);
    if (!usesTls && !certFile.empty()) {
        fields.reject("cert_file", "add \"ssl: true\" or \"ssl: false\"");
    }
    fields.optional("key_file", keyFile);
    if (!usesTls && !keyFile.empty()) fields.warn("key_file", "without \"ssl: true\" it is unused");
    fields.optional("client_ca_file", clientCaFile);
    if (ssl && fields.isReading()) CheckCertificate(*this, fields);
    if (!ssl && !clientCaFile.empty()) fields.reject("client_ca_file", "it needs \"ssl: true\"");
    fields.optional("accept_worker", acceptWorker, {.validate = CheckPoolName});
    fields.optional("io_worker", ioWorker, {.validate = CheckPoolName});
    fields.optional("process_worker", processWorker, {.validate = CheckPoolName});
    fields.optional("static", staticRoots, {.validate = CheckStaticRoots});
    if (type == "echo" && !staticRoots.empty()) fields.reject("static", "it needs an HTTP server");
    if (fields.isReading()) WarnOfPublishedSecrets(*this, fields);
    fields.optional("access_log", accessLog);
    if (type == "echo" && accessLog) fields.warn("access_log", "without HTTP it is unused");
    fields.optional("args", args, {.secret = true});
}

std::vector<ServerConfig> detail::ConfiguredServers() {
    return WithIds(ServersSetting().getValue());
}

void detail::ExpectWorkerPools(std::set<std::string> names) {
    names.insert(kMainPool);
    ExpectedPools& pools = *Singleton<ExpectedPools>::GetInstance();
    const Spinlock::Lock lock(pools.lock);
    pools.names = std::move(names);
}

}  // namespace sylar
