#pragma once

#include "script/result_store.hpp"
#include "script/sender.hpp"
#include "script/tally.hpp"

#include <boost/container/small_vector.hpp>

namespace stampede::script {

/// One transaction's way through its script.
struct Cursor {
    std::size_t script = 0;
    /// The command in hand; past the last one at the end.
    std::size_t at = 0;
    Memory* memory = nullptr;
    Flight flight;
    /// The command of each statement sent.
    boost::container::small_vector<std::uint32_t, 8> sent;
    /// The script's last `\gset` or `\aset`, if its result was not waited for.
    std::optional<std::size_t> unread;
    /// The script's own error, with its place; empty if there was none.
    std::string fault;
    /// Its commands go into the tally: the manner is `timed`, and the warm-up is over.
    bool tallied = false;

    /// While the command in hand waits: since when, and for how long after the replies.
    Instant began;
    Duration pause{};

    /// Goes back to the first command.
    void rewind();
};

struct Manner {
    Protocol protocol = Protocol::simple;
    bool pipelined = false;
    bool retrying = false;
    /// Even when pipelined, send nothing more of a script until each of its commits is answered.
    bool awaits_commits = false;
    bool timed = false;
    bool shell_to_stderr = false;
};

/// Runs scripts on one thread.
class Interpreter {
public:
    struct Listener {
        std::function<void(const std::string& line)> on_debug;
        /// `Cursor::fault` has been set, and the transaction is being rolled back.
        std::function<void(const Tx&, const Cursor&)> on_fault;
    };

    /// Adds each command's time to `tally`, where the cursor is `tallied`.
    Interpreter(const Program& program, const Manner& manner, Tally& tally, Listener listener);
    Interpreter(const Interpreter&) = delete;
    Interpreter& operator=(const Interpreter&) = delete;

    /// Runs the script from `cursor`. It is a coroutine only if the script has to wait.
    Task run(Tx& tx, Cursor& cursor);
    /// Once the transaction has been processed: takes in the result of `Cursor::unread`.
    void read_last_result(const Tx& tx, Cursor& cursor);

private:
    [[nodiscard]] const std::vector<Command>& commands(const Cursor& cursor) const {
        return program_.scripts[cursor.script].commands;
    }
    [[nodiscard]] bool finished(const Cursor& cursor) const { return cursor.at == commands(cursor).size(); }

    void run_until_wait(Tx& tx, Cursor& cursor);
    /// Returns false if the command has to wait.
    bool perform(Tx& tx, const Command& command, Cursor& cursor);
    bool must_await_reply(const Command& command, const Cursor& cursor);
    Task wait_and_go_on(Tx& tx, Cursor& cursor);
    void move_on(Cursor& cursor, std::size_t next);
    const std::string& filled(const Template& text, Memory& memory);
    Duration sleep_time(const Command& command, Memory& memory);
    void abort(Tx& tx, Cursor& cursor, const Error& error);
    void note_fault(const Tx& tx, Cursor& cursor, std::size_t command, const Error& error);
    void debug(Value value) const;

    const Program& program_;
    Manner manner_;
    Tally& tally_;
    Listener listener_;
    Evaluator evaluate_;
    Sender sender_;
    /// By script and command.
    std::vector<std::map<std::size_t, ResultStore>> stores_;
    const Cursor* running_ = nullptr;
};

} // namespace stampede::script
