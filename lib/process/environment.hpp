#pragma once

#include <string>
#include <vector>

namespace stampede::process {

/// The names of this process's environment variables.
std::vector<std::string> environment_names();
/// The value of one of them; empty if it is not set.
std::string environment_value(const std::string& name);

/// The folders of `PATH`.
std::vector<std::string> search_path();
/// Whether it is a file that this process may run.
bool is_program(const std::string& path);

} // namespace stampede::process
