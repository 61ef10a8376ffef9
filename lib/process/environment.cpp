#include "process/environment.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <sstream>

extern "C" char** environ; // macOS declares it nowhere

namespace stampede::process {

std::vector<std::string> search_path() {
    const auto path = environment_value("PATH");
    std::istringstream list(path.empty() ? "/usr/bin:/bin" : path);
    std::vector<std::string> folders;
    for (std::string folder; std::getline(list, folder, ':');) {
        if (!folder.empty()) folders.push_back(folder);
    }
    return folders;
}

bool is_program(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
}

std::vector<std::string> environment_names() {
    std::vector<std::string> names;
    for (char** line = environ; *line != nullptr; ++line) names.emplace_back(*line, std::strcspn(*line, "="));
    return names;
}

std::string environment_value(const std::string& name) {
    const char* value = std::getenv(name.c_str());
    return value != nullptr ? value : "";
}

} // namespace stampede::process
