#pragma once

#include <stampede/stop.hpp>

#include <string>
#include <vector>

namespace stampede::cli {

struct Invocation {
    /// What follows the subcommand's name.
    std::vector<std::string> arguments{};
    /// Triggered by Ctrl-C.
    Stop stop{};
};

// Each returns the exit status, or throws: `Interrupted` gives 130, and anything else its message and 1.
#define COMMAND(name, summary) int name##_command(const Invocation& invocation);
#include "commands.def"
#undef COMMAND

} // namespace stampede::cli
