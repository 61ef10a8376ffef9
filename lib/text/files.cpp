#include "text/files.hpp"

#include <stampede/error.hpp>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

namespace stampede::text {

std::string read_file(const std::string& path, std::size_t limit) {
    std::ifstream file(path, std::ios::binary);
    std::string bytes;
    std::array<char, 65536> block{};
    while (file && bytes.size() <= limit) {
        file.read(block.data(), block.size());
        bytes.append(block.data(), static_cast<std::size_t>(file.gcount()));
    }
    if (bytes.size() > limit) throw Error(fmt::format("{} is larger than the limit of {} MB", path, limit >> 20));
    if (!file.eof()) {
        throw Error(fmt::format("cannot read {}: {}", path, std::generic_category().message(errno)), "check the path");
    }
    return bytes;
}

std::string plain_text(std::string_view bytes, const std::string& origin) {
    if (bytes.find('\0') != std::string_view::npos) {
        throw Error(origin + " holds NUL bytes, so it is UTF-16 or not text", "save it as UTF-8");
    }
    if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
    const char* line_end = bytes.find('\n') == std::string_view::npos ? "\r" : "\r\n";
    return boost::replace_all_copy(std::string(bytes), line_end, "\n");
}

} // namespace stampede::text
