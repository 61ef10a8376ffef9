#pragma once

#include <string>

namespace stampede::events {

/// A psql script, rewritten for a pooler that may give each transaction another backend: every statement travels with
/// `SET LOCAL`s for the search path and for the script's own `SET`s, so nothing stays behind. Lines keep their numbers.
/// Throws `Error`, naming `origin`, for what needs a session of its own.
std::string pooled_script(const std::string& script, const std::string& origin, const std::string& schema);

} // namespace stampede::events
