#include "script/transaction_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace stampede {
namespace {

/// The seconds since the last line.
struct ProgressSpan {
    double length_s = 0;
    Transactions transactions;
    /// Sums over the transactions that were timed, in milliseconds.
    double timed = 0;
    double latency = 0;
    double latency_squares = 0;
    double lag = 0;

    void add(const Sample& sample) {
        const Transactions& more = sample.transactions;
        length_s += sample.length_s;
        transactions.committed += more.committed + more.rolled_back;
        transactions.failed += more.failed - more.rolled_back + more.unknown;
        transactions.skipped += more.skipped;
        transactions.retried += more.retried;
        transactions.retries += more.retries;
        const Latency& times = sample.latency_ms;
        if (times.samples == 0) return;
        const auto count = static_cast<double>(times.samples);
        timed += count;
        latency += count * times.mean;
        latency_squares += count * (times.mean * times.mean + times.deviation * times.deviation);
        lag += count * sample.lag_ms;
    }

    [[nodiscard]] double mean(double sum) const { return timed > 0 ? sum / timed : 0; }
    [[nodiscard]] double deviation() const {
        return std::sqrt(std::max(0.0, mean(latency_squares) - mean(latency) * mean(latency)));
    }
};

std::string progress_time(const Sample& sample, bool timestamp) {
    if (!timestamp) return fmt::format("{:.1f}", sample.start_s + sample.length_s);
    return fmt::format("{:.3f}", to_seconds(std::chrono::system_clock::now().time_since_epoch()));
}

} // namespace

std::function<void(const Progress&)> pgbench_progress(const Options& options, std::chrono::seconds interval,
                                                      bool timestamps, std::function<void(const std::string&)> print) {
    return [=, print = std::move(print), paced = script::paced(options), limited = options.latency_limit.has_value(),
            retrying = options.max_tries != 1, span = ProgressSpan{}](const Progress& progress) mutable {
        if (progress.sample.start_s == 0) span = {};
        span.add(progress.sample);
        if (span.length_s < to_seconds(interval) - 0.5) return;
        const Transactions& counts = span.transactions;
        std::string line = fmt::format("progress: {} s, {:.1f} tps, lat {:.3f} ms stddev {:.3f}, {} failed",
                                       progress_time(progress.sample, timestamps),
                                       static_cast<double>(counts.committed) / span.length_s, span.mean(span.latency),
                                       span.deviation(), counts.failed);
        if (paced) line += fmt::format(", lag {:.3f} ms", span.mean(span.lag));
        if (paced && limited) line += fmt::format(", {} skipped", counts.skipped);
        if (retrying) line += fmt::format(", {} retried, {} retries", counts.retried, counts.retries);
        print(line);
        span = {};
    };
}

} // namespace stampede
