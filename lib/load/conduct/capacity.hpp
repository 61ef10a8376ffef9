#pragma once

#include <stampede/session.hpp>

// Refusals that save opening connections only to fail part of the way.
namespace stampede::load {

/// Throws `Error` if this process may not open that many sockets.
void require_descriptors(std::int64_t connections, int threads);

/// Throws `Error` if the server has fewer free connection slots.
void require_slots(Session& session, int clients);

} // namespace stampede::load
