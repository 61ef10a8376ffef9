#pragma once

#include <string>
#include <string_view>

namespace stampede::text {

/// Throws `Error` if `replace_file` could not write there now. It changes nothing.
void check_replaceable(const std::string& path);

/// Gives the file all of `bytes`, or throws `Error` and leaves it as it was. A link is followed, permissions are
/// kept, and a pipe or a device is simply written to.
void replace_file(const std::string& path, std::string_view bytes);

/// Whether two paths, which need not exist, lead to one ordinary file.
bool same_file(const std::string& first, const std::string& second);

} // namespace stampede::text
