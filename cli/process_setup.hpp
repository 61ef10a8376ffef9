#pragma once

#include <stampede/stop.hpp>

// What belongs to the program as a whole, and so is not the library's to touch.
namespace stampede::cli {

constexpr int interrupted_status = 130;

/// A `Stop` that Ctrl-C, SIGTERM and SIGHUP trigger. A second Ctrl-C or SIGTERM ends the program at once.
Stop stop_on_signals();

/// Each client takes a descriptor, and the usual soft limit is 1,024, or 256 on macOS.
void raise_descriptor_limit();

/// Throws `Error` if output was lost, as on a full disk.
void flush_standard_output();

} // namespace stampede::cli
