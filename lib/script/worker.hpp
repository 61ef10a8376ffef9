#pragma once

#include "script/interpreter.hpp"
#include "script/transaction_log.hpp"

namespace stampede::script {

/// One thread's part of a run. It belongs to the scenario, which reads it afterwards.
struct Shift {
    /// The thread's clients, in order.
    std::vector<Memory> memories;
    Prng chooser;
    Tally tally;
    std::optional<TransactionLog> log;
};

/// How a worker reaches the rest of the run.
struct Outlets {
    std::function<void(const std::string&)> say;
    std::function<void()> on_abort;
};

class ScriptWorker final : public Worker {
public:
    ScriptWorker(const Program& program, const Manner& manner, Shift& shift, WorkerContext& context, Outlets outlets);

    Task next(Tx& tx) override;
    void settled(const Tx& tx, const Ending& ending) override;
    void skipped(int client, Instant due) override;

private:
    struct Client {
        /// Chosen already, for a transaction that was then skipped.
        std::optional<std::size_t> next_script;
        std::int64_t latest = 0;
        std::int64_t ended = 0;
        bool aborted = false;
    };

    /// What stays with a transaction through its tries.
    struct Passage {
        Cursor cursor;
        /// The client's memory when the transaction began. Its variables are kept only if the script is pipelined.
        Memory start;
        /// For running it again once the client has moved on to later transactions.
        Memory aside;
    };

    [[nodiscard]] std::size_t place_of(int client) const { return static_cast<std::size_t>(client / threads_); }
    void begin(const Tx& tx, Passage& passage);
    void begin_again(const Tx& tx, Passage& passage);
    void record(const LogEntry& entry);
    void abort_client(int client, const std::string& cause);
    [[nodiscard]] std::string describe(const Cursor& cursor, std::size_t command, const Ending& ending) const;

    const Program& program_;
    Manner manner_;
    Shift& shift_;
    WorkerContext& context_;
    int threads_;
    Outlets outlets_;
    Interpreter interpreter_;
    std::vector<Client> clients_;
};

} // namespace stampede::script
