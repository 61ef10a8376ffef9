#include "text/embedded.hpp"

#include <stampede/error.hpp>

namespace stampede::text {

std::string_view embedded(std::string_view path) {
    for (const EmbeddedFile& file : embedded_files()) {
        if (file.path == path) return file.text;
    }
    throw Error("the library has no built-in file " + std::string(path));
}

} // namespace stampede::text
