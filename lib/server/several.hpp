#pragma once

#include <stampede/local_server.hpp>

#include <vector>

namespace stampede::server {

/// Throws `Error` unless this many throwaway servers may be started.
void require_server_count(int count);

/// Starts them side by side, since each spends most of its start-up in `initdb`.
std::vector<LocalServer> start_several(int count, const LocalServerOptions& options);

} // namespace stampede::server
