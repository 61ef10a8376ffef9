#pragma once

#include <stampede/time.hpp>

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

// Quantities as people write them. Each parser throws `Error`, naming `what`, such as "--clients".
namespace stampede::text {

/// `10s`, `500ms`, `1.5h` or `1m30s`, in ns, us, ms, s, m, h or d, up to a year. A bare number is seconds.
Duration parse_duration(std::string_view text, std::string_view what, Duration least = {});

/// A whole number such as `32`, `1_000`, `10k`, `2.5M` or `1e9`. The suffixes are k, M, G or B, and T, in either case.
std::int64_t parse_count(std::string_view text, std::string_view what, std::int64_t least = 0,
                         std::int64_t most = std::numeric_limits<std::int64_t>::max());

/// The same with fractions, such as `0.99`.
double parse_number(std::string_view text, std::string_view what, double least = 0, double most = 1e15);

/// Exactly, as `parse_duration` reads it: `10ms`, `1.5s`, `2m`.
std::string format_duration(Duration span);
/// Exactly, with commas: `2,147,483,647`.
std::string format_count(std::int64_t count);
/// To three figures: `950`, `12.3k`, `2.15G`.
std::string format_rounded(double number);

} // namespace stampede::text
