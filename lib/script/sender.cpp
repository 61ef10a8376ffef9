#include "script/sender.hpp"

#include <algorithm>

namespace stampede::script {
namespace {

/// Whether pasting in its variables leaves the command one statement, as pipeline mode requires.
bool single_statement(const Command& command, Memory& memory) {
    return !command.compound && std::ranges::none_of(command.text.holes, [&](const Template::Hole& hole) {
        Variable& variable = memory.variables[hole.slot];
        return !hole.quoted && variable.is_set() && variable.text().find(';') != std::string::npos;
    });
}

} // namespace

void Sender::send(Tx& tx, const Command& command, Memory& memory, const Names& names, Flight& flight) {
    const bool simple =
        protocol_ == Protocol::simple && !flight.pipeline.open() && !(pipelined_ && single_statement(command, memory));
    if (simple) {
        if (flight.unsynced) tx.commit();
        tx.send_simple(fill(command.text, memory, names));
    } else if (protocol_ == Protocol::simple) {
        tx.send_unprepared(fill(command.text, memory, names));
    } else if (protocol_ == Protocol::extended) {
        tx.send_unprepared(command.parameterised.text(), parameters(command.text, memory));
    } else {
        tx.send_text(command.parameterised, parameters(command.text, memory));
    }
    if (command.store != Command::Store::nothing) tx.keep();

    if (command.block == Command::Block::begins) flight.in_block = true;
    if (command.block == Command::Block::may_end || simple) flight.in_block = false;
    // Within a block a Sync commits nothing, and only makes the server write its replies out sooner.
    flight.unsynced = !simple && (flight.pipeline.open() || (pipelined_ && flight.in_block));
    if (!simple && !flight.unsynced) tx.commit();
}

const std::string& Sender::fill(const Template& text, Memory& memory, const Names& names) {
    if (text.holes.empty()) return text.tail;
    filled_.clear();
    for (const Template::Hole& hole : text.holes) {
        Variable& variable = memory.variables[hole.slot];
        filled_ += hole.before;
        if (!variable.is_set()) filled_ += ':';
        filled_ += variable.is_set() ? variable.text() : names[hole.slot];
    }
    return filled_ += text.tail;
}

std::span<const std::optional<std::string_view>> Sender::parameters(const Template& text, Memory& memory) {
    parameters_.assign(text.holes.size(), std::nullopt);
    for (std::size_t i = 0; i < text.holes.size(); ++i) {
        Variable& variable = memory.variables[text.holes[i].slot];
        if (variable.is_set()) parameters_[i] = variable.text();
    }
    return parameters_;
}

} // namespace stampede::script
