#pragma once

#include <stampede/session.hpp>

namespace stampede::pg {

/// The room for more connections like a session's own, under the tightest limit that applies to them.
struct Slots {
    int free = 0;
    int limit = 0;
    /// Such as `max_connections`.
    std::string limit_name{};
};

/// Throws `SqlError`, with 42501 if the role may not look.
Slots free_slots(Session& session);

} // namespace stampede::pg
