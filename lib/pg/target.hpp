#pragma once

#include "pg/libpq.hpp"

#include <stampede/session.hpp>

#include <map>

namespace stampede::pg {

using Keywords = std::map<std::string, std::string>;

/// What a connection string sets; a bare word is a database's name, as in psql.
/// Throws `Error` if it is malformed, without quoting it, since it may hold a password.
Keywords parse_dsn(const std::string& dsn);
/// The reverse, as `keyword=value` pairs.
std::string dsn_of(const Keywords& keywords);
/// What libpq takes from its environment variables and its own defaults where a connection string is silent.
Keywords default_keywords();

/// Where and how to connect.
class Target {
public:
    Target(const std::string& dsn, const SessionOptions& options);

    /// Blocks, since only then does libpq look up names, walk a list of hosts and time each one out.
    /// Throws `SqlError`.
    [[nodiscard]] Socket dial() const;
    /// The connection string that leads to the host of this open connection, and to no other.
    [[nodiscard]] std::string dsn_of_host(PGconn* connection) const;

    /// Moves the host that `connection` reached to the front of the list.
    void prefer_host_of(PGconn* connection);

private:
    Keywords keywords_;
};

} // namespace stampede::pg
