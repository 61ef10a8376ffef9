#pragma once

#include <stampede/stop.hpp>

#include <map>
#include <memory>
#include <string>

namespace stampede {

struct LocalServerOptions {
    /// Lines for postgresql.conf, over the defaults.
    std::map<std::string, std::string> settings{};
    /// The folder with `initdb` and `postgres`. The default is `STAMPEDE_PG_BIN`, else the newest one installed.
    std::string bin_dir{};
    /// Ends a start-up early.
    Stop stop{};
};

/// A throwaway PostgreSQL in a temporary folder, on loopback, with a random password and room for 1,000 clients.
/// It is gone with the object, and with the process however that ends.
class LocalServer {
public:
    explicit LocalServer(const LocalServerOptions& options = {});
    LocalServer(LocalServer&&) noexcept;
    LocalServer& operator=(LocalServer&&) noexcept;
    ~LocalServer();

    /// A connection string over TCP, as a superuser. It holds the password.
    [[nodiscard]] std::string dsn() const;
    /// The same over the private Unix socket.
    [[nodiscard]] std::string socket_dsn() const;
    [[nodiscard]] int port() const;
    /// Where this server's `psql` and `pgbench` are.
    [[nodiscard]] std::string bin_dir() const;

    /// Ends the server and all its backends with SIGKILL.
    void kill();
    /// Starts it again after `kill`, and returns once it accepts connections.
    void start();
    /// `kill`, then `start`.
    void crash();

private:
    class Impl;
    std::unique_ptr<Impl> impl_;
};

} // namespace stampede
