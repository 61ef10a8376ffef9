#pragma once

#include <doctest/doctest.h>

#include <string>

namespace stampede::test {
void mark_skipped(const std::string& reason);
} // namespace stampede::test

/// In a test case's own body: leaves it, to be counted as skipped and listed with its reason.
#define SKIP_UNLESS(condition, reason)                                                                                 \
    do {                                                                                                               \
        if (!(condition)) return stampede::test::mark_skipped(reason);                                                 \
    } while (false)
