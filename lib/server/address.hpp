#pragma once

#include <map>
#include <string>

namespace stampede::server {

/// Where a connection string leads, once libpq's environment variables fill its gaps. Nothing is looked up.
class Address {
public:
    /// Throws `Error` if the string is malformed.
    explicit Address(const std::string& dsn);

    /// `user@host:port/database`.
    [[nodiscard]] std::string description() const;
    /// Whether every host is a Unix socket, loopback or `trusted_host`.
    [[nodiscard]] bool local(const std::string& trusted_host) const;

private:
    [[nodiscard]] std::string value(const std::string& keyword, const std::string& otherwise = {}) const;

    std::map<std::string, std::string> values_;
};

} // namespace stampede::server
