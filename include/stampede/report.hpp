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

/// What a way of counting rows promises.
enum class CountKind : std::uint8_t {
    exact,    ///< The truth, in the reader's snapshot.
    estimate, ///< Near the truth.
    lagging,  ///< The truth of a moment ago.
};

/// What one way of counting rows costs and gives, on one size of table. What was not measured is absent.
struct Count {
    std::string method{};
    /// What it answers, such as `all rows` or `distinct users`. Methods are shown together by question.
    std::string question{};
    CountKind kind = CountKind::exact;
    /// The size of the table.
    std::int64_t rows = 0;
    /// Its answer, and the true count at that moment.
    std::optional<std::int64_t> value{};
    std::optional<std::int64_t> truth{};
    /// How far it was from the truth, and half the 95% interval that it states for itself, as shares of the truth.
    std::optional<double> error{};
    std::optional<double> margin{};
    /// The reads that were timed. With none there are no times.
    std::int64_t reads = 0;
    double read_p50_ms = 0;
    double read_p99_ms = 0;
    /// Buffers that one read touched, and the rows that an index-only scan had to fetch from the heap.
    std::optional<std::int64_t> buffers{};
    std::optional<std::int64_t> heap_fetches{};
    /// How old its answer was.
    std::optional<double> staleness_ms{};
    /// The write rate with it installed, over that of the bare table.
    std::optional<double> write_share{};
    /// That of the bare table.
    std::optional<double> bare_per_second{};
    /// Storage beyond the bare table, and the time that it took to install.
    std::optional<std::int64_t> extra_bytes{};
    std::optional<double> set_up_ms{};
    /// Why it was not run, and what to install; empty if it ran.
    std::string skipped{};

    bool operator==(const Count&) const = default;
};

/// The `share`, from 0 to 1, of the backends' time that went on one wait event of `pg_stat_activity`.
/// A backend that was not waiting has the type `CPU`.
struct Wait {
    std::string type{};
    std::string event{};
    double share = 0;

    bool operator==(const Wait&) const = default;
};

/// What one server said of itself during the measured part of a run. What it would not tell is absent.
struct ServerActivity {
    /// Its name on the ring.
    std::string name{};
    std::string version{};
    /// Those that bear on speed and durability, such as `fsync`.
    std::map<std::string, std::string> settings{};
    /// Looks at `pg_stat_activity`, and the mean number of backends that were at work or in a transaction.
    std::int64_t samples = 0;
    double busy_backends = 0;
    /// The share of the time, from 0 to 1, in which the run's backends had nothing to do.
    std::optional<double> idle_share{};
    /// Of the rest of the time, largest first.
    std::vector<Wait> waits{};
    /// For each committed transaction. They count all of the server's work, not only this run's.
    std::optional<double> wal_bytes_per_transaction{};
    std::optional<double> wal_flushes_per_transaction{};
    /// Left in the tables at the end.
    std::optional<std::int64_t> dead_tuples{};
    /// The share of updates, from 0 to 1, that needed no new index entry.
    std::optional<double> hot_share{};
    std::optional<std::int64_t> deadlocks{};
    std::optional<std::int64_t> checkpoints{};

    bool operator==(const ServerActivity&) const = default;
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
    /// In a sweep: this run's value of each option that varies.
    std::map<std::string, double> point{};
    /// Which of several repeats of the same run it is, from 1; zero if there is only one.
    int repeat = 0;
    /// Of `stampede` and `libpq`.
    std::map<std::string, std::string> versions{};

    double elapsed_s = 0;
    double warm_up_s = 0;
    Transactions warm_up{};
    std::optional<Views> views{};
    /// Only for a way of counting rows. The run's own figures are then those of its writers.
    std::optional<Count> count{};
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
    /// One for each server that was sampled.
    std::vector<ServerActivity> activity{};
    /// What held the rate down, in a sentence with its figure; empty if that is not known.
    std::string limit{};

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

enum class Trend : std::uint8_t {
    unknown, ///< There is too little to tell a change from noise.
    same,    ///< The difference is within the noise, or the tolerance.
    better,
    worse,
};

/// One figure of one run, in two results.
struct Change {
    std::string run{};
    /// Such as `tx/s`, or `p99` in milliseconds.
    std::string figure{};
    double before = 0;
    double after = 0;
    /// The 95% interval of after / before - 1.
    std::optional<double> low{};
    std::optional<double> high{};
    Trend trend = Trend::unknown;

    bool operator==(const Change&) const = default;
};

/// One saved result held against an earlier one.
struct Comparison {
    /// The names of the two.
    std::string before{};
    std::string after{};
    /// The share by which a figure may move and still count as the same.
    double tolerance = 0;
    std::vector<Change> changes{};
    /// Runs that were sound, and now fail their check, are cut short or are missing.
    std::vector<std::string> broken{};
    /// Settings that differ, and other reasons for care.
    std::vector<std::string> warnings{};

    bool operator==(const Comparison&) const = default;
};

/// Runs that are shown, saved and compared together.
struct Results {
    std::vector<Report> runs{};
    /// What the runs show when taken together, in sentences.
    std::vector<std::string> conclusions{};
    /// Only from `compare`.
    std::vector<Comparison> comparisons{};

    bool operator==(const Results&) const = default;
};

std::string to_string(Verdict verdict);
std::string to_string(CountKind kind);
std::string to_string(Trend trend);

/// The first that applies: 130 interrupted, 3 `fail`, 2 cut short or inconclusive, 4 a threshold missed, else 0.
int exit_status(const Report& report);
int exit_status(const Results& results);

/// One run in full.
std::ostream& operator<<(std::ostream& out, const Report& report);
/// Several runs side by side.
std::ostream& operator<<(std::ostream& out, const Results& results);

} // namespace stampede
