#include "process/kill_family.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>
#include <vector>

#ifdef __APPLE__
#include <libproc.h>
#include <sys/proc.h>
#else
#include <fcntl.h>

#include <array>
#include <filesystem>
#include <sstream>

#include "process/descriptor.hpp"
#endif

namespace stampede::process {
namespace {

#ifdef __APPLE__
std::vector<pid_t> live_children(pid_t parent) {
    std::vector<pid_t> children(65536);
    proc_listchildpids(parent, children.data(), static_cast<int>(children.size() * sizeof(pid_t)));
    std::erase_if(children, [](pid_t child) {
        proc_bsdinfo info{};
        return child <= 0 || proc_pidinfo(child, PROC_PIDTBSDINFO, 0, &info, sizeof info) <= 0 ||
               info.pbi_status == SZOMB;
    });
    return children;
}
#else
std::vector<pid_t> live_children(pid_t parent) {
    std::vector<pid_t> children;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
        const auto name = entry.path().filename().string();
        if (name.find_first_not_of("0123456789") != std::string::npos) continue;
        const Descriptor file(open((entry.path() / "stat").c_str(), O_RDONLY | O_CLOEXEC));
        std::array<char, 256> line{};
        if (!file.open() || read(file.get(), line.data(), line.size() - 1) <= 0) continue;
        // "pid (name) state parent …", where the name may hold anything.
        const std::string text = line.data();
        std::istringstream fields(text.substr(text.rfind(')') + 1));
        char state = 0;
        pid_t its_parent = 0;
        if (fields >> state >> its_parent && its_parent == parent && state != 'Z') children.push_back(std::stoi(name));
    }
    return children;
}
#endif

} // namespace

void kill_family(pid_t parent) {
    kill(parent, SIGSTOP);
    for (auto children = live_children(parent); !children.empty(); children = live_children(parent)) {
        for (const pid_t child : children) kill(child, SIGKILL);
        std::this_thread::sleep_for(std::chrono::milliseconds{2});
    }
    kill(parent, SIGKILL);
}

} // namespace stampede::process
