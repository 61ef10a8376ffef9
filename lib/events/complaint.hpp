#pragma once

#include "process/child.hpp"

#include <stampede/options.hpp>

namespace stampede::events {

/// Runs an event's program. Unless it succeeds, throws `Error` with the end of what it wrote to standard error, on one
/// line and without the passwords of the run's servers.
void run_to_success(const std::string& what, process::Command command, const Options& options);

} // namespace stampede::events
