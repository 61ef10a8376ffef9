#include <stampede/batch.hpp>

#include <algorithm>

namespace stampede {

Keys::Keys(std::int64_t count, double zipf) : count_(count), zipf_(count, zipf) {}

Keys::Keys(std::int64_t count, double zipf, const HashRing& ring) : Keys(count, zipf) {
    servers_ = ring.nodes().size();
    if (servers_ == 1) return;
    // An MD5 for each view would cost more than the rest of making it.
    owners_.reserve(static_cast<std::size_t>(count));
    for (std::int64_t key = 1; key <= count; ++key) {
        owners_.push_back(static_cast<std::uint16_t>(ring.owner(std::to_string(key))));
    }
}

void Keys::regroup(std::vector<std::uint16_t> homes) {
    homes_ = std::move(homes);
    firsts_.assign(*std::ranges::max_element(homes_) + 1, 0);
    for (std::int64_t key = count_; key >= 1; --key) firsts_[home(key)] = key;
}

void Batch::describe(Tx& tx) const {
    tx.route_to(server);
    for (std::size_t i = 0; i < keys.size(); ++i) tx.count(keys[i], counts[i]);
}

void Batcher::take(const Keys& keys, int client, Batch& batch) {
    if (taken_ == 0 && views_.size() > 1) {
        std::sort(views_.begin(), views_.end(), [&](const View& a, const View& b) {
            return std::pair{keys.home(a.key), a.key} < std::pair{keys.home(b.key), b.key};
        });
    }
    const std::size_t home = keys.home(views_[taken_].key);
    batch.server = keys.owner(views_[taken_].key);
    batch.keys.clear();
    batch.counts.clear();
    batch.views = 0;
    for (; taken_ < views_.size() && keys.home(views_[taken_].key) == home; ++taken_) {
        const View& view = views_[taken_];
        if (batch.keys.empty() || batch.keys.back() != view.key) {
            batch.keys.push_back(view.key);
            batch.counts.push_back(0);
        }
        batch.counts.back() += view.count;
        batch.views += view.count;
    }
    if (taken_ == views_.size()) {
        views_.clear();
        taken_ = 0;
    }

    streams_.resize(keys.homes());
    Stream& stream = streams_[home];
    batch.producer = static_cast<int>(client * keys.homes() + home);
    batch.number = ++stream.batches;
    batch.first_view = stream.views + 1;
    stream.views += batch.views;
}

} // namespace stampede
