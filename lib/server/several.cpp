#include "server/several.hpp"

#include <stampede/error.hpp>

#include <fmt/core.h>

#include <future>

namespace stampede::server {

void require_server_count(int count) {
    constexpr int most = 32;
    if (count < 1 || count > most) {
        throw Error(fmt::format("{} throwaway servers were asked for, and the range is 1 to {}", count, most));
    }
}

std::vector<LocalServer> start_several(int count, const LocalServerOptions& options) {
    require_server_count(count);
    std::vector<std::future<LocalServer>> others(count - 1);
    for (auto& other : others) other = std::async(std::launch::async, [&] { return LocalServer(options); });
    std::vector<LocalServer> servers;
    servers.emplace_back(options);
    for (auto& other : others) servers.push_back(other.get());
    return servers;
}

} // namespace stampede::server
