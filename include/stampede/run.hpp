#pragma once

#include <stampede/hash_ring.hpp>
#include <stampede/options.hpp>
#include <stampede/session.hpp>

namespace stampede {

/// A run in progress, as its scenario and its timed events see it. A `server` is a place in `Options::dsn`.
class Run {
public:
    Run() = default;
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    virtual ~Run() = default;

    /// The options, with the seed and the servers' names filled in.
    [[nodiscard]] virtual const Options& options() const = 0;
    /// Which server owns a key.
    [[nodiscard]] virtual const HashRing& ring() const = 0;
    /// How many there are.
    [[nodiscard]] std::size_t servers() const { return options().dsn.size(); }
    /// Whether a pooler such as PgBouncer stands in front of it.
    [[nodiscard]] virtual bool behind_pooler(std::size_t server) const = 0;
    /// Whether the database has the Citus extension.
    [[nodiscard]] virtual bool citus(std::size_t server) const = 0;

    /// The run's own connection to a server, for a scenario's blocking steps. A timed event uses `connect`.
    virtual Session& session(std::size_t server) = 0;
    /// That of the first server.
    Session& session() { return session(0); }
    /// A new connection, from any thread.
    [[nodiscard]] virtual Session connect(std::size_t server) const = 0;

    /// In `set_up`: makes the run's own schema on every server, and returns its name, which needs no quotes.
    /// It is dropped at the end, unless `Options::keep`.
    virtual const std::string& create_schema() = 0;
    /// That name, or empty if the run has no schema.
    [[nodiscard]] virtual const std::string& schema() const = 0;

    /// From any thread: breaks this run's load connections. Behind a pooler it closes them and ends no backend.
    virtual void kill_connections() = 0;
    /// From any thread: ends the load as its duration would.
    virtual void end_load() = 0;

    /// The report so far, to which a scenario's blocking steps may add parameters, metrics and notes.
    virtual Report& report() = 0;
};

} // namespace stampede
