#pragma once

#include <stampede/local_server.hpp>

#include <span>
#include <vector>

namespace stampede::server {

/// Throws `Error` unless this many throwaway servers may be started.
void require_server_count(int count);

/// Starts them side by side, since each spends most of its start-up in `initdb`.
std::vector<LocalServer> start_several(int count, const LocalServerOptions& options);

/// As `Database::local_servers(name)`, of a ring or of a Citus cluster. `what` names the choice in the message.
std::span<LocalServer> named(std::span<LocalServer> servers, bool citus, std::string_view name, std::string_view what);

} // namespace stampede::server
