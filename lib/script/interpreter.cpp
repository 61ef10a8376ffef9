#include "script/interpreter.hpp"

#include "script/shell.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

namespace stampede::script {

void Cursor::rewind() {
    at = 0;
    flight = {};
    sent.clear();
    unread.reset();
    fault.clear();
}

Interpreter::Interpreter(const Program& program, const Manner& manner, Tally& tally, Listener listener)
    : program_(program), manner_(manner), tally_(tally), listener_(std::move(listener)),
      evaluate_(program.names, [this](Value value) { debug(value); }), sender_(manner.protocol, manner.pipelined),
      stores_(program.scripts.size()) {}

Task Interpreter::run(Tx& tx, Cursor& cursor) {
    try {
        run_until_wait(tx, cursor);
    } catch (const Error& error) {
        abort(tx, cursor, error);
    }
    // The engine retries a plain record by sending it again, where pgbench evaluates the script again.
    const bool replayable = manner_.pipelined || !manner_.retrying;
    return finished(cursor) && replayable ? Task{} : wait_and_go_on(tx, cursor);
}

void Interpreter::run_until_wait(Tx& tx, Cursor& cursor) {
    running_ = &cursor;
    while (!finished(cursor)) {
        if (cursor.tallied) cursor.began = Clock::now();
        if (!perform(tx, commands(cursor)[cursor.at], cursor)) return;
    }
    cursor.flight.pipeline.admit_end();
}

bool Interpreter::perform(Tx& tx, const Command& command, Cursor& cursor) {
    Memory& memory = *cursor.memory;
    std::size_t next = command.next;
    cursor.pause = {};
    switch (command.kind) {
    case Command::Kind::set: memory.variables[command.target].set(evaluate_(command.expression, memory)); break;
    case Command::Kind::if_:
    case Command::Kind::elif:
        if (!evaluate_(command.expression, memory).holds()) next = command.otherwise;
        break;
    case Command::Kind::sql:
        cursor.flight.pipeline.admit(command);
        sender_.send(tx, command, memory, program_.names, cursor.flight);
        cursor.sent.push_back(static_cast<std::uint32_t>(cursor.at));
        if (must_await_reply(command, cursor)) return false;
        if (command.store != Command::Store::nothing) cursor.unread = cursor.at;
        break;
    case Command::Kind::start_pipeline:
        PipelineRules::require_support(manner_.protocol, manner_.pipelined);
        cursor.flight.pipeline.admit(command);
        break;
    case Command::Kind::sync_pipeline:
    case Command::Kind::end_pipeline:
        cursor.flight.pipeline.admit(command);
        tx.commit();
        cursor.flight.unsynced = false;
        if (must_await_reply(command, cursor)) return false;
        break;
    case Command::Kind::sleep: cursor.pause = sleep_time(command, memory); return false;
    default: return false;
    }
    move_on(cursor, next);
    return true;
}

bool Interpreter::must_await_reply(const Command& command, const Cursor& cursor) {
    if (cursor.flight.pipeline.open()) return false;
    const bool last = command.next == commands(cursor).size();
    if (command.store != Command::Store::nothing) {
        return !(manner_.pipelined && last && stores_[cursor.script][cursor.at].unused());
    }
    if (!manner_.pipelined) return !last || manner_.timed;
    return manner_.awaits_commits && !last && !cursor.flight.unsynced;
}

Task Interpreter::wait_and_go_on(Tx& tx, Cursor& cursor) {
    try {
        while (!finished(cursor)) {
            const Command& command = commands(cursor)[cursor.at];
            co_await tx.sleep(cursor.pause);
            if (command.store != Command::Store::nothing) {
                stores_[cursor.script][cursor.at].store(command, tx.results(), program_.names, *cursor.memory);
                tx.clear_results();
            } else if (command.kind == Command::Kind::shell || command.kind == Command::Kind::setshell) {
                Value number;
                Value* const wanted = command.kind == Command::Kind::setshell ? &number : nullptr;
                const Task shell = run_shell(tx, filled(command.text, *cursor.memory), manner_.shell_to_stderr, wanted);
                co_await shell;
                if (wanted != nullptr) cursor.memory->variables[command.target].set(number);
            }
            move_on(cursor, command.next);
            run_until_wait(tx, cursor);
        }
    } catch (const Error& error) {
        abort(tx, cursor, error);
    }
}

void Interpreter::read_last_result(const Tx& tx, Cursor& cursor) {
    if (!cursor.unread) return;
    const std::size_t at = *cursor.unread;
    try {
        stores_[cursor.script][at].store(commands(cursor)[at], tx.results(), program_.names, *cursor.memory);
    } catch (const Error& error) {
        note_fault(tx, cursor, at, error);
    }
}

void Interpreter::move_on(Cursor& cursor, std::size_t next) {
    if (cursor.tallied) {
        CommandTally& own = tally_[cursor.script].commands[cursor.at];
        own.time += Clock::now() - cursor.began;
        ++own.runs;
    }
    cursor.at = next;
}

const std::string& Interpreter::filled(const Template& text, Memory& memory) {
    for (const Template::Hole& hole : text.holes) {
        if (!memory.variables[hole.slot].is_set()) throw program_.names.not_set(hole.slot);
    }
    return sender_.fill(text, memory, program_.names);
}

// As in pgbench, a fraction is dropped and a negative time is none.
Duration Interpreter::sleep_time(const Command& command, Memory& memory) {
    constexpr Duration longest = std::chrono::hours{24 * 365};
    const std::string& text = filled(command.text, memory);
    char* end = nullptr;
    const std::int64_t units = std::strtoll(text.c_str(), &end, 10);
    if (end == text.c_str()) throw Error(fmt::format("invalid sleep time \"{:.80}\"", text), "give a whole number");
    return command.sleep_unit * std::clamp<std::int64_t>(units, 0, longest / command.sleep_unit);
}

void Interpreter::abort(Tx& tx, Cursor& cursor, const Error& error) {
    const std::size_t end = commands(cursor).size();
    note_fault(tx, cursor, std::min(cursor.at, end - 1), error);
    cursor.at = end;
    tx.fail();
}

void Interpreter::note_fault(const Tx& tx, Cursor& cursor, std::size_t command, const Error& error) {
    cursor.fault = at_line(program_.scripts[cursor.script].name, commands(cursor)[command].line, error).what();
    listener_.on_fault(tx, cursor);
}

void Interpreter::debug(Value value) const {
    std::string text;
    if (!value.is_null()) value.write(text);
    listener_.on_debug(fmt::format("debug(script={},command={}): {}{}{}", running_->script, running_->at + 1,
                                   value.type_name(), text.empty() ? "" : " ", text));
}

} // namespace stampede::script
