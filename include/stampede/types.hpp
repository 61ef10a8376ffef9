#pragma once

#include <array>
#include <chrono>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace stampede {

/// A `bytea`.
using Bytes = std::vector<std::byte>;

/// A `timestamptz`. A `timestamp` without a zone is read as UTC.
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

/// A `uuid`.
struct Uuid {
    std::array<std::uint8_t, 16> bytes{};

    auto operator<=>(const Uuid&) const = default;
};

/// The usual form: lower case, with hyphens.
std::string to_string(const Uuid& uuid);

} // namespace stampede
