#pragma once

#include <string_view>
#include <vector>

namespace stampede::text {

struct EmbeddedFile {
    /// From the project's root, such as `sql/01-overflow.sql`.
    std::string_view path;
    std::string_view text;
};

/// Every file under sql/ and assets/, in order of path. The build generates the definition.
std::vector<EmbeddedFile> embedded_files();

/// The text of one of them. Throws `Error` if there is none.
std::string_view embedded(std::string_view path);

} // namespace stampede::text
