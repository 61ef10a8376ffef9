#pragma once

#include <stampede/scenario.hpp>

// What pgbench's summary and log tell that a `Report` does not.
namespace stampede::script {

/// A transaction's end, in pgbench's terms.
enum class Result : std::uint8_t {
    processed, ///< The script ran to its end, whether it committed or chose to roll back.
    serialization,
    deadlock,
    lost,    ///< With its connection.
    aborted, ///< By any other error, and its client with it.
    skipped,
};

struct CommandTally {
    Duration time{};
    std::int64_t runs = 0;
    std::int64_t failures = 0;
    std::int64_t retries = 0;
};

/// Transactions by their `Result`.
class ResultCounts {
public:
    std::int64_t& operator[](Result result) { return counts_[static_cast<std::size_t>(result)]; }
    std::int64_t operator[](Result result) const { return counts_[static_cast<std::size_t>(result)]; }

    void operator+=(const ResultCounts& other) {
        for (std::size_t i = 0; i < counts_.size(); ++i) counts_[i] += other.counts_[i];
    }

private:
    std::array<std::int64_t, static_cast<std::size_t>(Result::skipped) + 1> counts_{};
};

struct ScriptTally {
    ResultCounts results;
    /// Only under `PgbenchOptions::per_command`.
    std::vector<CommandTally> commands;

    void operator+=(const ScriptTally& other) {
        results += other.results;
        for (std::size_t i = 0; i < commands.size(); ++i) {
            commands[i].time += other.commands[i].time;
            commands[i].runs += other.commands[i].runs;
            commands[i].failures += other.commands[i].failures;
            commands[i].retries += other.commands[i].retries;
        }
    }
};

/// One for each script.
using Tally = std::vector<ScriptTally>;

} // namespace stampede::script
