#pragma once

#include <stampede/run.hpp>

// Refusals that save opening connections only to fail part of the way.
namespace stampede::load {

/// Throws `Error` if this process may not open that many sockets.
void require_descriptors(std::int64_t connections, int threads);

/// Throws `Error` if the server has fewer free connection slots.
void require_slots(Session& session, int clients);

/// The same for a pooler. In session mode it lets in more clients than it has backends, and leaves the rest waiting.
void require_pool(const Run& run, std::size_t server, int clients);

} // namespace stampede::load
