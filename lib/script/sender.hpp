#pragma once

#include "script/program.hpp"

namespace stampede::script {

/// Where one run of a script stands on the wire.
struct Flight {
    PipelineRules pipeline;
    /// The script is known to be within its own `BEGIN`.
    bool in_block = false;
    /// A statement has been sent since the last Sync.
    bool unsynced = false;
};

/// Puts a script's SQL into a `Tx`, with a Sync wherever pgbench's round trip would have committed.
class Sender {
public:
    Sender(Protocol protocol, bool pipelined) : protocol_(protocol), pipelined_(pipelined) {}

    void send(Tx& tx, const Command& command, Memory& memory, const Names& names, Flight& flight);

    /// `text` with its variables pasted in, valid until the next call. An unset one stays as it was written.
    const std::string& fill(const Template& text, Memory& memory, const Names& names);

private:
    std::span<const std::optional<std::string_view>> parameters(const Template& text, Memory& memory);

    Protocol protocol_;
    bool pipelined_;
    std::string filled_;
    std::vector<std::optional<std::string_view>> parameters_;
};

} // namespace stampede::script
