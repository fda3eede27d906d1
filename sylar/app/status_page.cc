#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sylar/app/daemon.h"
#include "sylar/app/module.h"
#include "sylar/app/service_status.h"
#include "sylar/scheduler/inspection.h"

namespace sylar::detail {
namespace {

constexpr std::string_view kStatusPageHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>sylar status</title>
<link rel="icon" href="data:,">
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 60em; margin: 2em auto; padding: 0 1em }
h2 { font-size: 1.1em; margin: 1.8em 0 .3em }
nav a { margin-right: 1.2em }
div { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em 1.6em .25em 0; text-align: left; border-bottom: 1px solid #8884 }
.good { color: #1a7f37 }
.bad { color: #d1242f }
</style>
)";

constexpr std::string_view kStatusPageLinks = R"(<nav>
<a href="healthz">healthz</a> <a href="readyz">readyz</a> <a href="metrics">metrics</a>
<a href="fibers">fibers</a> <a href="config">config</a>
</nav>
)";

std::string EscapeHtml(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
        const bool special = std::string_view("<>&\"'").find(c) != std::string_view::npos;
        escaped += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
    }
    return escaped;
}

class HtmlTable {
public:
    template <class... Headings>
    explicit HtmlTable(std::string_view title, Headings... headings)
        : m_title(title), m_head(Row("th", headings...)) {}

    template <class... Cells>
    void add(const Cells&... cells) {
        m_rows += Row("td", cells...);
    }

    /// Nothing, if it has no rows.
    std::string html() const {
        if (m_rows.empty()) return {};
        return fmt::format("<h2>{}</h2>\n<div><table>\n{}{}</table></div>\n", m_title, m_head,
                           m_rows);
    }

private:
    template <class... Cells>
    static std::string Row(std::string_view tag, const Cells&... cells) {
        std::string row = "<tr>";
        ((row += fmt::format("<{0}>{1}</{0}>", tag, EscapeHtml(fmt::to_string(cells)))), ...);
        return row + "</tr>\n";
    }

    std::string_view m_title;
    std::string m_head;
    std::string m_rows;
};

std::string RenderTroubles(const ServiceStatus& status) {
    std::string html;
    const auto note = [&](const std::string& text) {
        html += fmt::format("<p class=\"bad\">{}</p>\n", EscapeHtml(text));
    };
    for (const std::string& error : status.reloadErrors) note("The last reload failed: " + error);
    for (const std::string& key : status.needRestart) {
        note(key + " has changed, and needs a restart");
    }
    return html;
}

std::string RenderServers(const std::vector<HostedServer>& servers) {
    HtmlTable table("Servers", "Id", "Type", "Listens on", "Open", "Accepted", "Refused",
                    "Requests");
    for (const HostedServer& hosted : servers) {
        const TcpServerStats stats = hosted.server->getStats();
        table.add(hosted.config.id, hosted.config.type,
                  fmt::to_string(fmt::join(hosted.urls, ", ")), stats.connections, stats.accepts,
                  stats.refusals,
                  hosted.requests ? std::to_string(hosted.requests->totals().requests) : "");
    }
    return table.html();
}

std::string RenderWorkers() {
    const auto milliseconds = [](Clock::duration span) {
        return fmt::format("{:.1f} ms", std::chrono::duration<double, std::milli>(span).count());
    };
    HtmlTable table("Workers", "Pool", "Thread", "Fibers", "Queued", "Loop lag", "Longest lag");
    for (const SchedulerStats& pool : AllSchedulerStats()) {
        for (const WorkerStats& worker : pool.workers) {
            table.add(pool.name, worker.threadId, worker.fibers, worker.queueDepth,
                      milliseconds(worker.loopLag), milliseconds(worker.maxLoopLag));
        }
    }
    return table.html();
}

std::string RenderModules() {
    HtmlTable table("Modules", "Name", "Version", "File");
    for (const Module::ptr& module : ModuleMgr::GetInstance()->all()) {
        table.add(module->getName(), module->getVersion(), module->getFilename());
    }
    return table.html();
}

}  // namespace

std::string RenderStatusPage(const ServiceStatus& status) {
    std::string html(kStatusPageHead);
    html += fmt::format("<h1>sylar {} is <span class=\"{}\">{}</span></h1>\n", SYLAR_VERSION,
                        status.ready ? "good" : "bad", status.ready ? "ready" : "draining");
    html += kStatusPageLinks;
    html += fmt::format("<p>{}; reloads: {}</p>\n", ProcessInfoMgr::GetInstance()->toString(),
                        status.reloads);
    html += RenderTroubles(status);
    if (status.servers) html += RenderServers(*status.servers);
    return html + RenderWorkers() + RenderModules() + "</html>\n";
}

}  // namespace sylar::detail
