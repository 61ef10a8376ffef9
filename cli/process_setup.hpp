#pragma once

#include <stampede/stop.hpp>

#include <string>

// What belongs to the program as a whole, and so is not the library's to touch.
namespace stampede::cli {

constexpr int interrupted_status = 130;

/// A `Stop` that Ctrl-C, SIGTERM and SIGHUP trigger. A second Ctrl-C or SIGTERM ends the program at once.
Stop stop_on_signals();

/// Each client takes a descriptor, and the usual soft limit is 1,024, or 256 on macOS.
void raise_descriptor_limit();

/// Throws `Error` if output was lost, as on a full disk.
void flush_standard_output();

/// Asks a yes-or-no question. With no terminal to ask on, the answer is no. Throws `Interrupted` on `stop`.
bool confirmed(const std::string& question, const Stop& stop);

/// Whether standard input or error is a terminal, at which `ask_password` can ask.
bool at_terminal();
/// Reads a line there without showing it. Throws `Interrupted` on `stop`.
std::string ask_password(const Stop& stop);

} // namespace stampede::cli
