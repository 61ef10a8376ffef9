#pragma once

#include "process/postgres_programs.hpp"
#include "support/support.hpp"

#include <stampede/stampede.hpp>

#include <sstream>

namespace stampede::test {

inline Arguments operator+(Arguments first, const Arguments& more) {
    first.insert(first.end(), more.begin(), more.end());
    return first;
}

inline std::vector<std::string> lines_of(const std::string& text, std::string_view start = {}) {
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) {
        if (line.starts_with(start)) lines.push_back(line);
    }
    return lines;
}

/// A database on which `stampede pgbench` and the installed pgbench take the same arguments.
class Lab {
public:
    /// The database is the test program's own, with a fresh schema `public`.
    explicit Lab(const std::string& set_up = {}) {
        session.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public;" + set_up);
    }

    [[nodiscard]] Exit ours(const Arguments& arguments, const std::string& input = {}) const {
        auto command = process::client_command("pgbench", dsn(), arguments);
        command.argv.insert(command.argv.begin(), cli_command({}).argv.front());
        command.input = input;
        return run_program(command);
    }

    [[nodiscard]] Exit theirs(const Arguments& arguments) const {
        return run_program(process::client_command(server().bin_dir() + "/pgbench", dsn(), arguments));
    }

    /// The arguments that run `text`.
    [[nodiscard]] Arguments script(const std::string& text, const std::string& name = "script.sql") const {
        return {"-n", "-f", folder.write(name, text)};
    }

    /// Every row of a query's one text column, a line each.
    std::string rows(const std::string& query) {
        std::string text;
        for (const Rows found = session.query(query); const Row& row : found) text += row.get<std::string>(0) + '\n';
        return text;
    }

    std::int64_t number(const std::string& query) { return session.value<std::int64_t>(query); }
    [[nodiscard]] int major_version() const { return session.server_version() / 10000; }

    static const std::string& dsn() {
        static const std::string shared = new_database();
        return shared;
    }

    Session session{dsn()};
    TempFolder folder;
};

/// A table `trace`, and a view `story` of its rows in order, each with the number of the transaction that wrote it.
inline const std::string trace_table = R"(
    CREATE TABLE trace (id serial, xid bigint DEFAULT txid_current(), note text);
    CREATE VIEW story AS
        SELECT dense_rank() OVER (ORDER BY xid) || ' ' || coalesce(note, '(null)') FROM trace ORDER BY id;)";

/// What one run writes to an empty `trace`.
inline std::string story_of(Lab& lab, bool ours, const Arguments& arguments) {
    lab.session.execute("DELETE FROM trace");
    const Exit exit = ours ? lab.ours(arguments) : lab.theirs(arguments);
    CHECK_MESSAGE(exit.status == 0, exit.err);
    return lab.rows("TABLE story");
}

} // namespace stampede::test
