#pragma once

#include <stampede/stop.hpp>

#include <string>

namespace stampede::cli {

/// Asks a yes-or-no question. With no terminal to ask on, the answer is no. Throws `Interrupted` on `stop`.
bool confirmed(const std::string& question, const Stop& stop);

/// Whether standard input or error is a terminal, at which `ask_password` can ask.
bool at_terminal();
/// Reads a line there without showing it. Throws `Interrupted` on `stop`.
std::string ask_password(const Stop& stop);

} // namespace stampede::cli
