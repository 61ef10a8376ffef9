#pragma once

#include "support/support.hpp"

#include <stampede/local_citus.hpp>

namespace stampede::test {

inline bool citus_installed() {
    static const bool installed = has_extension("citus");
    return installed;
}

/// Two workers, for the whole test program. Nothing recovers a two-phase commit there by itself.
inline LocalCitus& cluster() {
    static LocalCitus shared({.server = {.settings = {{"citus.recover_2pc_interval", "-1"}}}});
    return shared;
}

} // namespace stampede::test

#define NEEDS_CITUS() SKIP_UNLESS(citus_installed(), "Citus is not installed")
