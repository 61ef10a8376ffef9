#pragma once

#include <stampede/pgbench.hpp>

namespace stampede::script {

/// What the built-in scripts find in the database.
struct TableFacts {
    int scale = 1;
    /// `range` or `hash`; empty if `pgbench_accounts` is not partitioned.
    std::string partition_method{};
    int partitions = 0;
};

/// Throws `Error` if the tables have not been made.
TableFacts read_table_facts(Session& session);

/// The vacuum before a run. Only for a built-in script does it `empty_history`. Returns what the server refused.
std::vector<std::string> vacuum_tables(Session& session, bool accounts_too, bool empty_history);

} // namespace stampede::script
