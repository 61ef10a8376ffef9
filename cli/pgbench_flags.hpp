#pragma once

#include "parser.hpp"

#include <stampede/pgbench.hpp>

namespace stampede::cli {

/// Adds pgbench's own flags to a parser, and holds what they say.
class PgbenchFlags {
public:
    explicit PgbenchFlags(Parser& parser);
    PgbenchFlags(const PgbenchFlags&) = delete;
    PgbenchFlags& operator=(const PgbenchFlags&) = delete;

    /// After `Parser::parse`: refuses what pgbench refuses, and fills in what follows from several flags.
    void complete(const Parser& parser, const std::vector<std::string>& arguments);

    PgbenchConnection connection;
    bool initialize = false;
    PgbenchTables tables;
    PgbenchOptions scenario;
    Options options = Pgbench::defaults();
    /// Seconds between the lines of `-P`.
    std::optional<int> progress;
    bool progress_timestamp = false;

private:
    void add_connection(Parser& parser);
    void add_tables(Parser& parser);
    void add_scripts(Parser& parser);
    void add_load(Parser& parser);
    void add_reporting(Parser& parser);
    void check_mode(const Parser& parser) const;

    PgbenchLog log_;
    int aggregate_interval_ = 0;
};

} // namespace stampede::cli
