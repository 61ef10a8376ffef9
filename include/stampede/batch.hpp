#pragma once

#include <stampede/generators.hpp>
#include <stampede/hash_ring.hpp>
#include <stampede/tx.hpp>

#include <vector>

namespace stampede {

/// The keys 1 to `count`: which to draw, and which server owns each. Threads can share one.
class Keys {
public:
    /// All on one server.
    explicit Keys(std::int64_t count = 1, double zipf = 0);
    /// On a ring, where a key is its number in decimal.
    Keys(std::int64_t count, double zipf, const HashRing& ring);

    std::int64_t draw(Random& random) const { return count_ == 1 ? 1 : zipf_(random); }
    [[nodiscard]] std::size_t owner(std::int64_t key) const { return owners_.empty() ? 0 : owners_[key - 1]; }
    [[nodiscard]] std::int64_t count() const { return count_; }
    [[nodiscard]] std::size_t servers() const { return servers_; }

    /// Keys of one home may share a transaction. A home is a server, or on Citus a shard. They count from 0.
    [[nodiscard]] std::size_t home(std::int64_t key) const { return homes_.empty() ? owner(key) : homes_[key - 1]; }
    [[nodiscard]] std::size_t homes() const { return homes_.empty() ? servers_ : firsts_.size(); }
    /// Gives each key a new home, which it shares only with keys of the same server.
    void regroup(std::vector<std::uint16_t> homes);
    /// After `regroup`: the lowest key that has the same home as `key`.
    [[nodiscard]] std::int64_t first_at_home(std::int64_t key) const { return firsts_.at(home(key)); }

private:
    std::int64_t count_;
    Zipf zipf_;
    std::size_t servers_ = 1;
    std::vector<std::uint16_t> owners_;
    std::vector<std::uint16_t> homes_;
    std::vector<std::int64_t> firsts_;
};

/// The views of one transaction, all of one home. They are merged and in key order, so that two batches lock
/// their rows in the same order and cannot deadlock.
struct Batch {
    std::size_t server = 0;
    std::vector<std::int64_t> keys{};
    /// The views of each of `keys`.
    std::vector<std::int64_t> counts{};
    /// Their sum.
    std::int64_t views = 0;
    /// One client's stream to one home, numbered from 0.
    int producer = 0;
    /// This batch's number in that stream, and the number of its first view. Both count from 1.
    std::int64_t number = 0;
    std::int64_t first_view = 0;

    /// Routes `tx` to the server, and has it count these views.
    void describe(Tx& tx) const;
};

/// Turns one client's views into batches, one for each home that they touch. It reuses its memory.
class Batcher {
public:
    /// Adds views, in any order. Call it only before the first `take`, or once `take` has left it empty.
    void add(View view) { views_.push_back(view); }
    [[nodiscard]] bool empty() const { return views_.empty(); }
    /// Moves the next home's views into `batch`. It must not be empty.
    void take(const Keys& keys, int client, Batch& batch);

private:
    struct Stream {
        std::int64_t batches = 0;
        std::int64_t views = 0;
    };

    std::vector<View> views_;
    std::size_t taken_ = 0;
    std::vector<Stream> streams_;
};

} // namespace stampede
