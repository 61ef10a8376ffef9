#pragma once

#include "process/child.hpp"

namespace stampede::process {

/// The path of one of PostgreSQL's programs: the one in `STAMPEDE_PG_BIN`, else the newest in `PATH` and the usual
/// places of Debian, Red Hat and Homebrew. Throws `Error`, saying what to install, if there is none.
std::string postgres_program(const std::string& name);

/// The version of one of them, such as "18.6".
std::string postgres_version(const std::string& program);

/// Runs a client such as psql or pgbench against `dsn`, which it gets as the last argument, after `arguments`.
/// The password goes in the environment, since anyone can read a command line.
Command client_command(const std::string& program, const std::string& dsn, const std::vector<std::string>& arguments);

} // namespace stampede::process
