#include <sys/resource.h>

#include "sylar/app/daemon.h"
#include "sylar/app/service_status.h"
#include "sylar/log/control.h"
#include "sylar/scheduler/inspection.h"
#include "sylar/scheduler/offload.h"

namespace sylar::detail {
namespace {

template <class Rep, class Period>
double InSeconds(std::chrono::duration<Rep, Period> span) {
    return std::chrono::duration<double>(span).count();
}

/// Writes samples that share their labels, and the prefix "sylar_".
struct SampleWriter {
    template <class Number>
    void counter(const std::string& name, std::string_view help, Number value) const {
        writer.counter("sylar_" + name + "_total", help, static_cast<double>(value), labels);
    }
    template <class Number>
    void gauge(const std::string& name, std::string_view help, Number value) const {
        writer.gauge("sylar_" + name, help, static_cast<double>(value), labels);
    }
    SampleWriter with(const std::string& name, const std::string& value) const {
        SampleWriter more = *this;
        more.labels[name] = value;
        return more;
    }

    MetricsWriter& writer;
    MetricLabels labels{};
};

void WriteProcessMetrics(const ServiceStatus& status, const SampleWriter& out) {
    const ProcessInfo& process = *ProcessInfoMgr::GetInstance();
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const auto seconds = [](timeval time) {
        return InSeconds(std::chrono::seconds(time.tv_sec) +
                         std::chrono::microseconds(time.tv_usec));
    };
    out.writer.counter("process_cpu_seconds_total", "User and system CPU time.",
                       seconds(usage.ru_utime) + seconds(usage.ru_stime));
    out.writer.gauge("process_start_time_seconds", "When the serving process started, since 1970.",
                     static_cast<double>(process.main_start_time));
    out.with("version", SYLAR_VERSION).gauge("build_info", "The library's version.", 1);
    out.gauge("ready", "Whether /readyz succeeds.", status.ready);
    out.counter("restarts", "Children started in place of one that failed.", process.restart_count);
    out.counter("reloads", "Reloads that were applied.", status.reloads);
    out.counter("failed_reloads", "Reloads that were refused.", status.failedReloads);
    out.gauge("settings_needing_restart", "Changed keys that a reload could not apply.",
              status.needRestart.size());
    out.counter("log_dropped_lines", "Lines lost to full buffers or failed writes.",
                DroppedLogLines());
    const OffloadLoad offload = GetOffloadLoad();
    out.gauge("offload_running_jobs", "Offloaded calls that have a thread.", offload.running);
    out.gauge("offload_queued_jobs", "Offloaded calls that wait for a thread.", offload.queued);
}

void WriteWorkerMetrics(const WorkerStats& worker, const SampleWriter& out) {
    out.gauge("fibers", "Fibers that have started and not ended.", worker.fibers);
    out.gauge("queue_depth", "Fibers and tasks that are ready to run.", worker.queueDepth);
    out.gauge("loop_lag_seconds", "How long the worker last went without looking at events.",
              InSeconds(worker.loopLag));
    out.gauge("max_loop_lag_seconds", "The longest loop lag so far.", InSeconds(worker.maxLoopLag));
    out.counter("switches", "Times that a fiber was given the worker.", worker.switches);
    out.counter("steals", "Tasks taken from other workers.", worker.steals);
}

void WriteServerMetrics(const TcpServer& server, const SampleWriter& out) {
    const TcpServerStats stats = server.getStats();
    out.gauge("connections", "Open connections.", stats.connections);
    out.gauge("idle_connections", "Connections that wait for a request.", stats.idleConnections);
    out.gauge("send_backlog_bytes", "Bytes that wait in send queues.", stats.sendBacklog);
    out.counter("accepts", "Connections accepted.", stats.accepts);
    out.counter("refusals", "Connections closed for the limit, or a bad PROXY header or handshake.",
                stats.refusals);
    out.counter("accept_pauses", "Times that accepting paused for lack of room.",
                stats.acceptPauses);
    out.counter("timeouts", "Expiries of idle, write and handshake timeouts.", stats.timeouts);
    out.counter("handler_errors", "Handlers that ended with an exception.", stats.handlerErrors);
    out.counter("slow_client_drops", "Clients dropped for being slow.", stats.slowClientDrops);
    out.counter("received_bytes", "Bytes received.", stats.bytesReceived);
    out.counter("sent_bytes", "Bytes sent.", stats.bytesSent);
    if (const TlsContext::ptr tls = server.getTlsContext()) {
        out.gauge("certificate_expiry_time_seconds", "When the certificate expires, since 1970.",
                  InSeconds(tls->expiresAt().time_since_epoch()));
    }
}

void WriteRequestMetrics(const http::HttpMetrics& requests, const SampleWriter& out) {
    const http::HttpMetrics::Totals totals = requests.totals();
    for (size_t digit = 1; digit <= 5; ++digit) {
        out.with("status", std::to_string(digit) + "xx")
            .counter("http_requests", "Requests answered.", totals.byClass[digit]);
    }
    std::array<double, http::HttpMetrics::kBucketBounds.size()> bounds{};
    std::ranges::transform(http::HttpMetrics::kBucketBounds, bounds.begin(), [](int64_t bound) {
        return InSeconds(std::chrono::microseconds(bound));
    });
    out.writer.histogram("sylar_http_request_duration_seconds",
                         "From the end of a request's head to its reply.", bounds, totals.byLatency,
                         InSeconds(totals.totalLatency), out.labels);
}

}  // namespace

void WriteServiceMetrics(const ServiceStatus& status, MetricsWriter& writer) {
    const SampleWriter out{writer};
    WriteProcessMetrics(status, out);

    // Schedulers may share a name, so the numbering of workers runs on among them.
    std::map<std::string, size_t> workersSeen;
    for (const SchedulerStats& pool : AllSchedulerStats()) {
        for (const WorkerStats& worker : pool.workers) {
            const std::string number = std::to_string(workersSeen[pool.name]++);
            WriteWorkerMetrics(worker, out.with("pool", pool.name).with("worker", number));
        }
    }
    if (!status.servers) return;
    for (const HostedServer& hosted : *status.servers) {
        const SampleWriter labelled = out.with("server", hosted.config.id);
        WriteServerMetrics(*hosted.server, labelled);
        if (hosted.requests) WriteRequestMetrics(*hosted.requests, labelled);
    }
}

}  // namespace sylar::detail
