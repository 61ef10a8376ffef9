#pragma once

#include <sys/types.h>

namespace stampede::process {

/// Ends a process and its children with SIGKILL, without letting it react to their end.
void kill_family(pid_t parent);

} // namespace stampede::process
