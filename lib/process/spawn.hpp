#pragma once

#include "process/child.hpp"

#include <array>

namespace stampede::process {

/// A pipe that closes on exec. The flags are 0 or `UV_NONBLOCK_PIPE`.
Pipe make_pipe(int reader_flags, int writer_flags);

/// Starts a program on these three standard streams, where -1 leaves it ours. Throws `Error` if it cannot.
pid_t spawn(const Command& command, const std::array<int, 3>& streams);

} // namespace stampede::process
