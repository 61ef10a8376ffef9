#include "load/board.hpp"

#include <algorithm>

namespace stampede::load {
namespace {

constexpr std::size_t most_outages = 1000;

OpenOutage* latest_outage(std::vector<OpenOutage>& outages, std::size_t server) {
    const auto found = std::find_if(outages.rbegin(), outages.rend(),
                                    [server](const OpenOutage& outage) { return outage.server == server; });
    return found == outages.rend() ? nullptr : &*found;
}

} // namespace

bool Board::wait(Duration patience, const std::function<bool(const News&)>& condition) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, patience, [&] { return condition(news_); });
}

void Board::spoil(const std::string& reason) {
    update([&](News& news) {
        if (news.cut_short.empty()) news.cut_short = reason;
    });
}

void Board::end_load(const std::string& reason) {
    spoil(reason);
    update([](News& news) { news.must_end = true; });
}

void Board::connection_lost(std::size_t server, Instant opened, const std::string& cause) {
    const Instant now = Clock::now();
    update([&](News& news) {
        OpenOutage* outage = latest_outage(news.outages, server);
        // Connections that were killed together are not all noticed before the first is back.
        const bool same = outage != nullptr &&
                          (!outage->end || (opened < outage->start && now - *outage->end < std::chrono::seconds{1}));
        if (!same) {
            if (news.outages.size() == most_outages) news.outages.erase(news.outages.begin());
            outage = &news.outages.emplace_back(OpenOutage{server, now, {}, 0, cause});
        }
        outage->end.reset();
        ++outage->connections_lost;
    });
}

void Board::connection_regained(std::size_t server) {
    update([server](News& news) {
        OpenOutage* outage = latest_outage(news.outages, server);
        if (outage != nullptr && !outage->end) outage->end = Clock::now();
    });
}

} // namespace stampede::load
