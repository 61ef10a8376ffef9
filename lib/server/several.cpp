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

std::span<LocalServer> named(std::span<LocalServer> servers, bool citus, std::string_view name, std::string_view what) {
    if (name.empty()) return servers.subspan(citus ? 1 : 0);
    std::string names;
    for (std::size_t place = 0; place < servers.size(); ++place) {
        std::string own = fmt::format("pgshard{}", place + 1);
        if (citus) own = place == 0 ? "coordinator" : fmt::format("worker{}", place);
        if (own == name) return servers.subspan(place, 1);
        names += (names.empty() ? "choose from " : ", ") + own;
    }
    throw Error(fmt::format("{} matches none of the throwaway servers", what), names);
}

} // namespace stampede::server
