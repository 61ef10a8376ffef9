#include "script/worker.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace stampede::script {
namespace {

Result result_of(const Ending& ending, const Cursor& cursor) {
    const std::string_view state = ending.sqlstate;
    if (!cursor.fault.empty()) return Result::aborted;
    if (ending.message.empty() && state.empty()) return Result::processed;
    if (state == "40001") return Result::serialization;
    if (state == "40P01") return Result::deadlock;
    const bool lost = (state.starts_with("08") && state != "08P01") || state.starts_with("57P");
    // The connection also closes on COPY, which would fail each time.
    return lost || (ending.outcome == Outcome::unknown && state != "0A000") ? Result::lost : Result::aborted;
}

/// The command whose statement failed. After the last statement, only its commit can have.
std::size_t failed_command(const Cursor& cursor, const Ending& ending) {
    if (cursor.sent.empty()) return 0;
    return cursor.sent[std::min(static_cast<std::size_t>(ending.statements_done), cursor.sent.size() - 1)];
}

} // namespace

ScriptWorker::ScriptWorker(const Program& program, const Manner& manner, Shift& shift, WorkerContext& context,
                           Outlets outlets)
    : program_(program), manner_(manner), shift_(shift), context_(context), threads_(context.count()),
      outlets_(std::move(outlets)),
      interpreter_(program, manner, shift.tally,
                   {outlets_.say, [this](const Tx& tx, const Cursor& at) { abort_client(tx.client(), at.fault); }}),
      clients_(shift.memories.size()) {}

Task ScriptWorker::next(Tx& tx) {
    auto& passage = tx.state<Passage>();
    if (tx.repeated()) {
        begin_again(tx, passage);
    } else {
        begin(tx, passage);
    }
    passage.cursor.rewind();
    tx.as_written();
    tx.part(passage.cursor.script);
    return interpreter_.run(tx, passage.cursor);
}

void ScriptWorker::begin(const Tx& tx, Passage& passage) {
    const std::size_t place = place_of(tx.client());
    Client& client = clients_[place];
    Memory& memory = shift_.memories[place];
    const std::size_t script = client.next_script ? *client.next_script : program_.choose(shift_.chooser);
    client.next_script.reset();
    client.latest = tx.sequence();
    passage.cursor.script = script;
    passage.cursor.memory = &memory;
    passage.cursor.tallied = manner_.timed && tx.due() >= context_.measured_from();
    passage.start.prng = memory.prng;
    if (manner_.pipelined && (program_.scripts[script].may_wait || manner_.awaits_commits)) {
        passage.start.variables = memory.variables;
    }
}

void ScriptWorker::begin_again(const Tx& tx, Passage& passage) {
    Cursor& cursor = passage.cursor;
    const std::size_t place = place_of(tx.client());
    if (manner_.pipelined) {
        cursor.memory = clients_[place].latest == tx.sequence() ? &shift_.memories[place] : &passage.aside;
        *cursor.memory = passage.start;
        return;
    }
    // pgbench takes back the draws, and leaves the variables as the failed try left them.
    cursor.memory->prng = passage.start.prng;
    if (!cursor.tallied) return;
    std::vector<CommandTally>& commands = shift_.tally[cursor.script].commands;
    ++commands[std::min(cursor.at, commands.size() - 1)].retries;
}

void ScriptWorker::settled(const Tx& tx, const Ending& ending) {
    Cursor& cursor = tx.state<Passage>().cursor;
    if (result_of(ending, cursor) == Result::processed) interpreter_.read_last_result(tx, cursor);
    const Result result = result_of(ending, cursor);
    if (result == Result::aborted && cursor.fault.empty()) {
        abort_client(tx.client(), describe(cursor, failed_command(cursor, ending), ending));
    }
    if (cursor.tallied) {
        CommandTally& command = shift_.tally[cursor.script].commands[failed_command(cursor, ending)];
        if (result == Result::serialization || result == Result::deadlock) ++command.failures;
        if (manner_.pipelined) command.retries += ending.tries - 1;
    }
    record({tx.client(), 0, cursor.script, result, tx.due(), ending.sent, ending.ended, ending.tries});
}

void ScriptWorker::skipped(int client, Instant due) {
    auto& script = clients_[place_of(client)].next_script;
    if (!script) script = program_.choose(shift_.chooser);
    record({client, 0, *script, Result::skipped, due, due, shift_.log ? Clock::now() : due});
}

void ScriptWorker::record(const LogEntry& entry) {
    if (entry.due < context_.measured_from()) return;
    ++shift_.tally[entry.script].results[entry.result];
    if (!shift_.log) return;
    LogEntry numbered = entry;
    numbered.number = ++clients_[place_of(entry.client)].ended;
    shift_.log->add(numbered, context_.measured_from());
}

void ScriptWorker::abort_client(int client, const std::string& cause) {
    if (std::exchange(clients_[place_of(client)].aborted, true)) return;
    const std::string reason = fmt::format("client {} aborted: {}", client, cause);
    outlets_.say("stampede: " + reason);
    context_.abort_client(client, reason);
    outlets_.on_abort();
}

std::string ScriptWorker::describe(const Cursor& cursor, std::size_t command, const Ending& ending) const {
    const ParsedScript& script = program_.scripts[cursor.script];
    const Command& culprit = script.commands[command];
    // A parameter that the server does not see, or cannot take where it stands.
    const bool about_parameters = manner_.protocol != Protocol::simple && !culprit.text.holes.empty() &&
                                  (ending.sqlstate == "08P01" || ending.sqlstate == "42P18" ||
                                   (ending.sqlstate == "42601" && ending.message.find('$') != std::string_view::npos));
    const Error error(
        ending.sqlstate.empty() ? std::string(ending.message) : fmt::format("{} ({})", ending.message, ending.sqlstate),
        about_parameters ? "each :name here is sent as a parameter, even within quotes; -M simple pastes it in" : "");
    return at_line(script.name, culprit.line, error).what();
}

} // namespace stampede::script
