#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

// What a run found, as plain data. Text, JSON and HTML all read these values.
namespace stampede {

enum class Verdict : std::uint8_t {
    unchecked,    ///< No invariant was stated.
    pass,         ///< What is stored agrees with what was acknowledged.
    inconclusive, ///< Nothing committed, or the final read failed.
    fail,
};

/// attempted = committed + failed + unknown.
struct Transactions {
    std::int64_t attempted = 0;
    std::int64_t committed = 0;
    std::int64_t failed = 0;
    std::int64_t unknown = 0;
    /// Transactions that took more than one try, and the extra tries that they took.
    std::int64_t retried = 0;
    std::int64_t retries = 0;
    /// Times that an idempotent transaction was sent again because its outcome was unknown.
    std::int64_t resent = 0;
    /// Of the failed: those that rolled back by their own choice, and those in which an earlier commit stands.
    std::int64_t rolled_back = 0;
    std::int64_t partial = 0;
    /// Completed after the latency limit.
    std::int64_t late = 0;
    /// Never sent: already past the latency limit, or still in the backlog at the end.
    std::int64_t skipped = 0;
    std::int64_t unsent = 0;
    /// Rows that committed transactions inserted, updated or deleted, and their writes that touched no row.
    std::int64_t rows_affected = 0;
    std::int64_t empty_writes = 0;
    /// Commits a second.
    double per_second = 0;

    bool operator==(const Transactions&) const = default;
};

/// The time within which a `share`, from 0 to 1, of transactions completed.
struct Percentile {
    double share = 0;
    double ms = 0;

    bool operator==(const Percentile&) const = default;
};

/// Times in milliseconds, with percentiles within 1%. With no samples there are no times, whatever the fields hold.
struct Latency {
    std::int64_t samples = 0;
    double p50 = 0;
    double p90 = 0;
    double p99 = 0;
    double p999 = 0;
    double max = 0;
    double mean = 0;
    double deviation = 0;
    /// Only in a run's own figures.
    std::vector<Percentile> curve{};

    bool operator==(const Latency&) const = default;
};

/// The figures of one set of transactions: a run, a group, a part of a mix, or a server's share.
struct Figures {
    std::string name{};
    Transactions transactions{};
    /// From when a transaction was due until it committed or chose to roll back, retries included.
    Latency latency_ms{};
    /// Errors by SQLSTATE, retried ones included. A lost connection is 08006.
    std::map<std::string, std::int64_t> errors{};

    bool operator==(const Figures&) const = default;
};

/// Views, which transactions count with `Tx::count`. The totals include the warm-up, and the rate does not.
struct Views {
    std::int64_t acknowledged = 0;
    std::int64_t unknown = 0;
    /// What the check found stored.
    std::optional<std::int64_t> recorded{};
    double per_second = 0;

    bool operator==(const Views&) const = default;
};

/// A span of the timeline: a second, or several in a long run, where the percentiles are those of the worst second.
struct Sample {
    double start_s = 0;
    double length_s = 0;
    Transactions transactions{};
    std::int64_t views = 0;
    Latency latency_ms{};
    /// The mean wait between being due and being sent.
    double lag_ms = 0;
    /// Open at the end of the span.
    int connections = 0;

    bool operator==(const Sample&) const = default;
};

/// From the loss of a connection until the server next accepted one.
struct Outage {
    std::string server{};
    double start_s = 0;
    double length_ms = 0;
    int connections_lost = 0;
    bool recovered = false;
    std::string cause{};

    bool operator==(const Outage&) const = default;
};

/// A timed event, with the stall and errors from its start until a second after its end.
struct EventReport {
    std::string name{};
    double start_s = 0;
    double length_s = 0;
    bool fired = false;
    /// Why it failed; empty if it did not.
    std::string failure{};
    double longest_stall_ms = 0;
    std::map<std::string, std::int64_t> errors{};

    bool operator==(const EventReport&) const = default;
};

/// One of `Options::require`, with what was measured.
struct Requirement {
    std::string text{};
    std::optional<double> measured{};
    bool met = false;

    bool operator==(const Requirement&) const = default;
};

/// A figure particular to one scenario, such as a queue's lag.
struct Metric {
    std::string name{};
    double value = 0;
    std::string unit{};

    bool operator==(const Metric&) const = default;
};

/// What the load cost Stampede itself.
struct Generator {
    /// CPU time of the event loops.
    double cpu_s = 0;
    /// The share of the time, from 0 to 1, that the busiest loop was on a CPU.
    double busy = 0;
    /// The generator, not the server, set the rate.
    bool limited = false;
    /// Time to open all connections before the load, and the mean time to open one.
    double connect_ms = 0;
    double mean_connect_ms = 0;

    bool operator==(const Generator&) const = default;
};

/// One run. Its own `Figures` are those of the main group, without the warm-up.
struct Report : Figures {
    /// The run's own schema, if it made one.
    std::string schema{};
    /// Each server as `user@host:port/database`.
    std::vector<std::string> databases{};
    int clients = 0;
    int threads = 0;
    int depth = 0;
    /// The mean number in flight on a connection when a transaction was sent, itself included.
    double depth_achieved = 0;
    /// Of an empty query, before the load.
    double round_trip_ms = 0;
    /// The mean rate asked for; zero for a closed loop.
    double target_rate = 0;
    std::uint64_t seed = 0;
    /// Other choices that shape the run, such as `shards` and `hold`.
    std::map<std::string, std::string> parameters{};

    double elapsed_s = 0;
    double warm_up_s = 0;
    Transactions warm_up{};
    std::optional<Views> views{};
    /// Under a rate: from the first send until the end, and from being due until the first send.
    Latency service_ms{};
    Latency lag_ms{};
    /// The longest time in which work was waiting and nothing committed.
    double longest_stall_ms = 0;
    /// The first message seen for each SQLSTATE.
    std::map<std::string, std::string> error_messages{};

    std::vector<Figures> parts{};
    /// Only on a ring.
    std::vector<Figures> servers{};
    /// The groups that ran beside the main one.
    std::vector<Figures> groups{};
    std::vector<Sample> timeline{};
    std::vector<Outage> outages{};
    std::vector<EventReport> events{};
    std::vector<Metric> metrics{};
    Generator generator{};

    Verdict verdict = Verdict::unchecked;
    /// What the check found, in a sentence.
    std::string verdict_detail{};
    std::vector<Requirement> requirements{};
    bool interrupted = false;
    /// Why errors ended the run early or spoiled it; empty if none did.
    std::string cut_short{};
    /// Anything else that the reader should know.
    std::vector<std::string> notes{};

    bool operator==(const Report&) const = default;
};

/// Runs that are shown, saved and compared together.
struct Results {
    std::vector<Report> runs{};

    bool operator==(const Results&) const = default;
};

std::string to_string(Verdict verdict);

/// The first that applies: 130 interrupted, 3 `fail`, 2 cut short or inconclusive, 4 a threshold missed, else 0.
int exit_status(const Report& report);
int exit_status(const Results& results);

/// One run in full.
std::ostream& operator<<(std::ostream& out, const Report& report);
/// Several runs side by side.
std::ostream& operator<<(std::ostream& out, const Results& results);

} // namespace stampede
