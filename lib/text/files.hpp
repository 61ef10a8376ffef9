#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace stampede::text {

inline constexpr std::size_t largest_sql_file = std::size_t{16} << 20;

/// The bytes of a user's file. Throws `Error` if it cannot be read or is longer than `limit`.
std::string read_file(const std::string& path, std::size_t limit);

/// Text as editors save it, without its BOM and with each line end as LF. Among LFs, a lone CR is data.
/// Throws `Error`, naming `origin`, if it holds a NUL byte, as UTF-16 does.
std::string plain_text(std::string_view bytes, const std::string& origin);

} // namespace stampede::text
