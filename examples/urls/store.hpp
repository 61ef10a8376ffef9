// URLs on a ring of servers, for many threads at once.
#pragma once

#include "url_table.hpp"

#include <stampede/error.hpp>
#include <stampede/options.hpp>

#include <condition_variable>
#include <deque>
#include <mutex>

namespace urls {

/// A few connections to one server. A server that hangs holds up a caller for seconds at most.
class Pool {
public:
    explicit Pool(std::string dsn) : dsn_(std::move(dsn)) {}

    /// For a statement that is safe to send twice. Throws `SqlError`.
    template <class... Args>
    stampede::Rows query(const std::string& sql, const Args&... args) {
        Loan loan(*this);
        try {
            if (loan.session) return loan.session->query(sql, args...);
        } catch (const stampede::SqlError&) {
            // The server may only have restarted since this connection was last used.
            if (loan.session->connected()) throw;
        }
        return loan.session
            .emplace(dsn_, stampede::SessionOptions{.application_name = "url_shortener",
                                                    .connect_timeout = patience,
                                                    .timeout = patience})
            .query(sql, args...);
    }

private:
    static constexpr std::chrono::seconds patience{2};
    static constexpr std::size_t connections = 8;

    struct Loan {
        explicit Loan(Pool& from) : pool(from) {
            std::unique_lock lock(pool.mutex_);
            if (!pool.returned_.wait_for(lock, patience / 2, [&] { return !pool.idle_.empty(); })) {
                throw stampede::SqlError("53300", "all connections are busy");
            }
            session = std::move(pool.idle_.back());
            pool.idle_.pop_back();
        }
        Loan(const Loan&) = delete;
        Loan& operator=(const Loan&) = delete;
        ~Loan() {
            if (session && !session->connected()) session.reset();
            const std::scoped_lock lock(pool.mutex_);
            pool.idle_.push_back(std::move(session));
            pool.returned_.notify_one();
        }

        Pool& pool;
        std::optional<stampede::Session> session;
    };

    std::string dsn_;
    std::mutex mutex_;
    std::condition_variable returned_;
    std::vector<std::optional<stampede::Session>> idle_{connections};
};

struct Entry {
    std::string shard;
    std::string url_id;
    std::string url;
};

class Store {
public:
    explicit Store(const stampede::Servers& servers) : ring_(ring_of(servers.size())) {
        for (const stampede::Server& server : servers) {
            stampede::Session session(server.dsn);
            create_table(session);
            pools_.emplace_back(server.dsn);
        }
    }

    std::optional<Entry> find(const std::string& id) {
        const std::size_t owner = ring_.owner(id);
        const stampede::Rows rows = pools_[owner].query("SELECT url FROM url_table WHERE url_id = $1::char(10)", id);
        if (rows.empty()) return std::nullopt;
        return Entry{ring_.nodes()[owner].name, id, rows.get<std::string>(0)};
    }

    /// A URL whose id belongs to another takes the id of "URL 1", then of "URL 2"… No row is ever removed, so the
    /// same URL always ends at the same id.
    Entry add(const std::string& url) {
        for (int collisions = 0;; ++collisions) {
            const std::string id = id_of(collisions == 0 ? url : url + " " + std::to_string(collisions));
            pools_[ring_.owner(id)].query(insert, url, id);
            if (const auto stored = find(id); stored && stored->url == url) return *stored;
        }
    }

private:
    stampede::HashRing ring_;
    std::deque<Pool> pools_;
};

} // namespace urls
