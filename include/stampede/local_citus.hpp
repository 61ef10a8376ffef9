#pragma once

#include <stampede/local_server.hpp>
#include <stampede/session.hpp>

#include <span>
#include <vector>

namespace stampede {

/// The shape of a `LocalCitus`.
struct LocalCitusOptions {
    /// From 1 to 32.
    int workers = 2;
    /// For every node.
    LocalServerOptions server{};
};

/// A throwaway Citus cluster: a coordinator and its workers, each a `LocalServer` that can be crashed.
/// Citus and its columnar tables are set up in the database `postgres`, and in no other.
class LocalCitus {
public:
    /// Throws `Error`, saying what to install, where PostgreSQL has no Citus.
    explicit LocalCitus(const LocalCitusOptions& options = {});

    /// The coordinator's.
    [[nodiscard]] std::string dsn() const { return nodes_.front().dsn(); }
    /// The node that clients connect to.
    [[nodiscard]] LocalServer& coordinator() { return nodes_.front(); }
    /// The nodes that hold the shards.
    [[nodiscard]] std::span<LocalServer> workers() { return nodes().subspan(1); }
    /// The coordinator, and then the workers.
    [[nodiscard]] std::span<LocalServer> nodes() { return nodes_; }

private:
    std::vector<LocalServer> nodes_;
};

/// Throws `Error`, saying what to install or create, unless the session's database has Citus.
void require_citus(Session& session);

} // namespace stampede
