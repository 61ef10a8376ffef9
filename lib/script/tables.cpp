#include "script/tables.hpp"

#include <stampede/error.hpp>

#include <fmt/core.h>

namespace stampede::script {

TableFacts read_table_facts(Session& session) {
    if (session.value<bool>(
            "SELECT to_regclass('pgbench_branches') IS NULL OR to_regclass('pgbench_accounts') IS NULL")) {
        throw Error(fmt::format("the built-in scripts need pgbench's tables, and {} has none", session.description()),
                    "make them with stampede pgbench -i, or give your own script with -f");
    }
    const Rows facts = session.query(R"(
        SELECT (SELECT count(*) FROM pgbench_branches),
               coalesce((SELECT CASE partstrat WHEN 'r' THEN 'range' WHEN 'h' THEN 'hash' ELSE 'list' END
                         FROM pg_partitioned_table WHERE partrelid = 'pgbench_accounts'::regclass), ''),
               (SELECT count(*) FROM pg_inherits WHERE inhparent = 'pgbench_accounts'::regclass))");
    if (facts.get<int>(0) == 0) throw Error("pgbench_branches is empty", "fill the tables with stampede pgbench -i");
    return {facts.get<int>(0), facts.get<std::string>(1), facts.get<int>(2)};
}

std::vector<std::string> vacuum_tables(Session& session, bool accounts_too, bool empty_history) {
    std::vector<std::string> statements{"VACUUM pgbench_branches", "VACUUM pgbench_tellers"};
    if (empty_history) statements.emplace_back("TRUNCATE pgbench_history");
    if (accounts_too) statements.emplace_back("VACUUM ANALYZE pgbench_accounts");
    std::vector<std::string> refusals;
    for (const std::string& statement : statements) {
        const std::string table = statement.substr(statement.rfind(' ') + 1);
        try {
            if (session.value<bool>("SELECT to_regclass($1) IS NOT NULL", table)) session.execute(statement);
        } catch (const SqlError& error) {
            if (!session.connected()) throw;
            refusals.push_back(fmt::format("going on without {}: {}", statement, error.what()));
        }
    }
    return refusals;
}

} // namespace stampede::script
