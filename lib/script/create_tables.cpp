#include <stampede/error.hpp>
#include <stampede/pgbench.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace stampede {
namespace {

using Statements = std::vector<std::string>;

constexpr std::int64_t accounts_per_branch = 100'000;
constexpr std::int64_t tellers_per_branch = 10;
/// From here on, pgbench numbers its accounts with `bigint`.
constexpr int wide_scale = 20'000;
constexpr std::string_view all_tables = "pgbench_accounts, pgbench_branches, pgbench_history, pgbench_tellers";

std::string tablespace_clause(std::string_view keywords, const std::string& name) {
    return name.empty() ? "" : fmt::format(" {} {}", keywords, quote_identifier(name));
}

std::string partition_bounds(const PgbenchTables& tables, int index) {
    if (tables.partitioning == Partitioning::hash) {
        return fmt::format("WITH (MODULUS {}, REMAINDER {})", tables.partitions, index);
    }
    const std::int64_t size = (accounts_per_branch * tables.scale + tables.partitions - 1) / tables.partitions;
    return fmt::format("FROM ({}) TO ({})", index == 0 ? "MINVALUE" : std::to_string(index * size + 1),
                       index + 1 == tables.partitions ? "MAXVALUE" : std::to_string((index + 1) * size + 1));
}

Statements drop_tables(const PgbenchTables& /*tables*/) { return {fmt::format("DROP TABLE IF EXISTS {}", all_tables)}; }

Statements create_tables(const PgbenchTables& tables) {
    const bool partitioned = tables.partitions > 0;
    const std::string_view unlogged = tables.unlogged ? " UNLOGGED" : "";
    const std::string_view id = tables.scale >= wide_scale ? "bigint" : "int";
    const std::string fill = fmt::format(" WITH (fillfactor = {})", tables.fillfactor);
    const std::string_view method = tables.partitioning == Partitioning::hash ? "HASH" : "RANGE";
    const auto table = [&](std::string_view name, std::string_view columns, std::string_view storage) {
        // With partitions, pgbench leaves only them unlogged.
        return fmt::format("CREATE{} TABLE pgbench_{} ({}){}{}", partitioned ? "" : unlogged, name, columns, storage,
                           tablespace_clause("TABLESPACE", tables.tablespace));
    };
    Statements statements{
        table("history", fmt::format("tid int, bid int, aid {}, delta int, mtime timestamp, filler char(22)", id), ""),
        table("tellers", "tid int NOT NULL, bid int, tbalance int, filler char(84)", fill),
        table("accounts", fmt::format("aid {} NOT NULL, bid int, abalance int, filler char(84)", id),
              partitioned ? fmt::format(" PARTITION BY {} (aid)", method) : fill),
        table("branches", "bid int NOT NULL, bbalance int, filler char(88)", fill),
    };
    for (int index = 0; index < tables.partitions; ++index) {
        statements.push_back(fmt::format("CREATE{} TABLE pgbench_accounts_{} PARTITION OF pgbench_accounts "
                                         "FOR VALUES {}{}",
                                         unlogged, index + 1, partition_bounds(tables, index), fill));
    }
    return statements;
}

// A series in the select list streams, where one in FROM would first go to a temporary file.
std::string numbers_to(std::int64_t last) {
    return fmt::format("FROM (SELECT generate_series(1, {}) AS n) AS numbers", last);
}

std::string all_but_accounts(const PgbenchTables& tables) {
    return fmt::format("TRUNCATE {};"
                       "INSERT INTO pgbench_branches (bid, bbalance) SELECT n, 0 {};"
                       "INSERT INTO pgbench_tellers (tid, bid, tbalance) SELECT n, (n - 1) / {} + 1, 0 {};",
                       all_tables, numbers_to(tables.scale), tellers_per_branch,
                       numbers_to(tellers_per_branch * tables.scale));
}

Statements fill_on_server(const PgbenchTables& tables) {
    return {
        all_but_accounts(tables) +
        fmt::format("INSERT INTO pgbench_accounts (aid, bid, abalance, filler) SELECT n, (n - 1) / {} + 1, 0, '' {}",
                    accounts_per_branch, numbers_to(accounts_per_branch * tables.scale))};
}

void fill_from_client(Session& session, const PgbenchTables& tables) {
    // The tables may be from an earlier call, and a partitioned one cannot be loaded frozen.
    const bool frozen =
        session.value<bool>("SELECT relkind = 'r' FROM pg_class WHERE oid = 'pgbench_accounts'::regclass");
    const std::int64_t accounts = accounts_per_branch * tables.scale;
    std::int64_t made = 0;
    try {
        session.execute("BEGIN;" + all_but_accounts(tables));
        session.copy(fmt::format("COPY pgbench_accounts (aid, bid, abalance, filler) FROM STDIN (FREEZE {})", frozen),
                     [&](std::string& rows) {
                         for (; made < accounts && rows.size() < 65'536; ++made) {
                             fmt::format_to(std::back_inserter(rows), "{}\t{}\t0\t\n", made + 1,
                                            made / accounts_per_branch + 1);
                         }
                     });
        session.execute("COMMIT");
    } catch (const SqlError&) {
        if (session.in_transaction()) session.execute("ROLLBACK");
        throw;
    }
}

// So that no run pays for freezing the rows, however they were loaded.
Statements vacuum_new_tables(const PgbenchTables& /*tables*/) {
    return {fmt::format("VACUUM (FREEZE, ANALYZE) {}", all_tables)};
}

Statements add_primary_keys(const PgbenchTables& tables) {
    const auto key = [&](std::string_view table) {
        return fmt::format("ALTER TABLE pgbench_{} ADD PRIMARY KEY ({}id){}", table, table.front(),
                           tablespace_clause("USING INDEX TABLESPACE", tables.index_tablespace));
    };
    return {key("branches"), key("tellers"), key("accounts")};
}

Statements add_foreign_keys(const PgbenchTables& /*tables*/) {
    const auto key = [](std::string_view from, std::string_view to) {
        return fmt::format("ALTER TABLE pgbench_{0} ADD CONSTRAINT pgbench_{0}_{2}id_fkey FOREIGN KEY ({2}id) "
                           "REFERENCES pgbench_{1}",
                           from, to, to.front());
    };
    return {key("tellers", "branches"), key("accounts", "branches"), key("history", "branches"),
            key("history", "tellers"), key("history", "accounts")};
}

template <Statements (*Make)(const PgbenchTables&)>
void execute_all(Session& session, const PgbenchTables& tables) {
    for (const std::string& statement : Make(tables)) session.execute(statement);
}

struct InitStep {
    char letter;
    std::string_view announcement;
    std::string_view name;
    void (*perform)(Session&, const PgbenchTables&);
};

constexpr auto init_steps = std::to_array<InitStep>({
    {'d', "dropping old tables...", "drop tables", execute_all<drop_tables>},
    {'t', "creating tables...", "create tables", execute_all<create_tables>},
    {'g', "generating data (client-side)...", "client-side generate", fill_from_client},
    {'G', "generating data (server-side)...", "server-side generate", execute_all<fill_on_server>},
    {'v', "vacuuming...", "vacuum", execute_all<vacuum_new_tables>},
    {'p', "creating primary keys...", "primary keys", execute_all<add_primary_keys>},
    {'f', "creating foreign keys...", "foreign keys", execute_all<add_foreign_keys>},
});

/// Also checks the options, so that nothing is dropped on the way to a refusal.
std::vector<InitStep> chosen_steps(const PgbenchTables& tables) {
    if (tables.scale < 1) throw Error("the scale must be at least 1");
    if (tables.fillfactor < 10 || tables.fillfactor > 100) throw Error("the fillfactor must be from 10 to 100");
    if (tables.partitions < 0) throw Error("the number of partitions cannot be negative");
    if (tables.steps.empty()) throw Error("no initialization steps are given", "the default is dtgvp");
    const bool add_f = tables.foreign_keys && tables.steps.find('f') == std::string::npos;
    std::vector<InitStep> steps;
    for (const char letter : tables.steps + (add_f ? "f" : "")) {
        if (letter == ' ' || (letter == 'v' && !tables.vacuum)) continue;
        const auto* step = std::ranges::find(init_steps, letter, &InitStep::letter);
        if (step == init_steps.end()) {
            throw Error(fmt::format("there is no initialization step \"{}\"", letter), "the steps are dtgGvpf");
        }
        steps.push_back(*step);
    }
    return steps;
}

} // namespace

void create_pgbench_tables(Session& session, const PgbenchTables& tables) {
    const Instant start = Clock::now();
    std::string times;
    for (const InitStep& step : chosen_steps(tables)) {
        if (tables.on_message) tables.on_message(std::string(step.announcement));
        const Instant step_start = Clock::now();
        step.perform(session, tables);
        times +=
            fmt::format("{}{} {:.2f} s", times.empty() ? "" : ", ", step.name, to_seconds(Clock::now() - step_start));
    }
    if (tables.on_message)
        tables.on_message(fmt::format("done in {:.2f} s ({}).", to_seconds(Clock::now() - start), times));
}

} // namespace stampede
