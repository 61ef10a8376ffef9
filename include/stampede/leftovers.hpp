#pragma once

#include <stampede/session.hpp>

namespace stampede {

/// A schema that a run made and marked, and that no live run holds: it was kept, or its run was killed.
struct Leftover {
    std::string schema{};
    std::string owner{};
    /// Objects elsewhere that depend on it, such as a user's view of one of its tables.
    std::vector<std::string> dependents{};
};

/// Those in the session's database, in order of name.
std::vector<Leftover> find_leftovers(Session& session);

/// The extensions that runs have created there, and not dropped.
std::vector<std::string> run_extensions(Session& session);

/// Drops one, with all that is in it. Throws `Error`, and drops nothing, if it is no leftover or has dependents.
/// With the last run's schema go the `run_extensions` on which nothing else depends.
void drop_leftover(Session& session, const std::string& schema);

} // namespace stampede
