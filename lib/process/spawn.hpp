#pragma once

#include "process/child.hpp"

#include <array>

namespace stampede::process {

/// A pipe that closes on exec. The flags are 0 or `UV_NONBLOCK_PIPE`.
Pipe make_pipe(int reader_flags, int writer_flags);

/// Starts a program on these three standard streams, where -1 leaves it ours. Throws `Error` if it cannot.
pid_t spawn(const Command& command, const std::array<int, 3>& streams);

/// The folders of `PATH`.
std::vector<std::string> search_path();
bool is_program(const std::string& path);

/// The names of this process's environment variables.
std::vector<std::string> environment_names();
/// The value of one of them; empty if it is not set.
std::string environment_value(const std::string& name);

} // namespace stampede::process
