#include "text/replace_file.hpp"

#include <stampede/error.hpp>

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>

namespace stampede::text {
namespace {

namespace fs = std::filesystem;
using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void cannot_write(const std::string& path, int error) {
    throw Error(fmt::format("cannot write {}: {}", path, std::generic_category().message(error)),
                "choose a file in a folder that exists, has room, and may be written to");
}

// Renaming over one of these would replace the name, and not reach whoever holds it open.
bool is_stream(const std::string& path) {
    std::error_code ignored;
    return path.starts_with("/dev/fd/") || path.starts_with("/dev/std") || fs::is_other(path, ignored);
}

fs::path link_target(const std::string& path) {
    constexpr int most_links = 40;
    std::error_code ignored;
    fs::path target = path;
    for (int links = 0; fs::is_symlink(target, ignored); ++links) {
        if (links == most_links) cannot_write(path, ELOOP);
        target = target.parent_path() / fs::read_symlink(target, ignored);
    }
    return target;
}

bool put(std::FILE* file, std::string_view bytes) {
    return std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0;
}

// A new file beside its target, gone with the object unless it has taken the target's place.
class Draft {
public:
    explicit Draft(const std::string& path)
        : path_(path), target_(link_target(path)),
          own_(target_.parent_path() / fmt::format(".stampede-{:08x}.tmp", std::random_device{}())) {
        std::error_code ignored;
        if (path.empty()) cannot_write("a file with no name", ENOENT);
        if (fs::is_directory(target_, ignored)) cannot_write(path, EISDIR);
        if (access(target_.c_str(), W_OK) != 0 && errno != ENOENT) cannot_write(path, errno);
        file_ = OpenFile{std::fopen(own_.c_str(), "wbx"), std::fclose};
        if (!file_) cannot_write(path, errno);
    }
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft() { unlink(own_.c_str()); }

    void commit(std::string_view bytes) {
        std::error_code missing;
        const fs::perms permissions = fs::status(target_, missing).permissions();
        if (!missing) fs::permissions(own_, permissions, missing);
        const bool written = put(file_.get(), bytes) && fsync(fileno(file_.get())) == 0;
        if (!written || std::rename(own_.c_str(), target_.c_str()) != 0) cannot_write(path_, errno);
    }

private:
    std::string path_;
    fs::path target_;
    fs::path own_;
    OpenFile file_{nullptr, std::fclose};
};

} // namespace

void check_replaceable(const std::string& path) {
    if (!is_stream(path)) {
        const Draft trial{path};
    } else if (access(path.c_str(), W_OK) != 0) {
        cannot_write(path, errno);
    }
}

void replace_file(const std::string& path, std::string_view bytes) {
    if (!is_stream(path)) return Draft{path}.commit(bytes);
    const OpenFile stream{std::fopen(path.c_str(), "ab"), std::fclose};
    if (!stream || !put(stream.get(), bytes)) cannot_write(path, errno);
}

bool same_file(const std::string& first, const std::string& second) {
    if (first.empty() || second.empty() || is_stream(first)) return false;
    const auto resolved = [](const std::string& path) {
        std::error_code unresolved;
        const fs::path full = fs::weakly_canonical(fs::absolute(link_target(path)), unresolved);
        return unresolved ? fs::path{path} : full;
    };
    return resolved(first) == resolved(second);
}

} // namespace stampede::text
