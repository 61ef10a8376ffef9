// Loads the URL shortener's tables on three servers, adds a fourth, and moves just the URLs that changed owner.
// With --dsn, the last server is the new one. Stop the shortener first; --urls 0 adds no made-up URLs.
//
// A row is deleted only once its copy has committed, so the move can be ended at any point and run again.
#include "../common/program.hpp"
#include "url_table.hpp"

#include <stampede/experiment.hpp>

#include <iomanip>
#include <set>

namespace {

using Sessions = std::vector<stampede::Session>;
using Strings = std::vector<std::string>;
/// Ids, each with its URL.
using Urls = std::set<std::pair<std::string, std::string>>;

constexpr std::size_t at_a_time = 1000;

Sessions connect(const stampede::Servers& servers) {
    Sessions sessions;
    for (const stampede::Server& server : servers) {
        auto& session = sessions.emplace_back(server.dsn, stampede::SessionOptions{.stop = example::stop});
        try {
            // If two of them were one database, a row would pass for its own copy, and be deleted.
            session.execute("SET LOCAL lock_timeout = '2s'; SELECT pg_advisory_lock(hashtext('url_reshard'))");
        } catch (const stampede::SqlError& error) {
            if (error.sqlstate() != "55P03") throw;
            throw stampede::Error(session.description() + " is given twice, or another move is at work on it");
        }
        // A copy must outlive a crash of its server.
        session.execute("SET synchronous_commit = on");
    }
    return sessions;
}

void load(const stampede::Servers& servers, std::int64_t count) {
    const stampede::Statement<std::string, std::string> insert{urls::insert};
    const auto report = stampede::run(
        [&](stampede::Tx& tx) {
            if (tx.number() >= count) return tx.no_more();
            const std::string url = "https://example.com/page/" + std::to_string(tx.number());
            const std::string id = urls::id_of(url);
            tx.route(id);
            tx.idempotent();
            tx.send(insert, url, id);
        },
        {.dsn = servers, .clients = 8, .depth = 32, .transactions = count, .stop = example::stop});
    if (report.interrupted) throw stampede::Interrupted();
    std::cout << '\n' << report << '\n';
    if (report.transactions.committed != count) throw stampede::Error("not every URL was loaded", "run this again");
}

void each_row(stampede::Session& session, const std::function<void(std::string id, std::string url)>& visit) {
    session.stream("SELECT url_id, url FROM url_table",
                   [&](const stampede::Row& row) { visit(row.get<std::string>(0), row.get<std::string>(1)); });
}

void move(const Strings& ids, const Strings& addresses, stampede::Session& from, stampede::Session& to) {
    to.query("INSERT INTO url_table (url_id, url) SELECT * FROM unnest($1, $2) ON CONFLICT (url_id) DO NOTHING", ids,
             addresses);
    const auto copied = to.value<std::int64_t>(
        "SELECT count(*) FROM url_table JOIN unnest($1::char(10)[], $2) AS sent (url_id, url) USING (url_id, url)", ids,
        addresses);
    if (copied != std::ssize(ids)) {
        throw stampede::Error(to.description() + " has other URLs under some ids of " + from.description(),
                              "both are still there: delete the one that should go, and run this again");
    }
    from.query("DELETE FROM url_table WHERE url_id = ANY ($1::char(10)[])", ids);
}

/// Moves what `ring` places elsewhere off one server, and returns how many URLs that was.
std::size_t move_strays(Sessions& sessions, std::size_t from, const stampede::HashRing& ring) {
    std::vector<Urls> strays(sessions.size());
    each_row(sessions[from], [&](std::string id, std::string url) {
        if (const std::size_t owner = ring.owner(id); owner != from)
            strays[owner].emplace(std::move(id), std::move(url));
    });
    std::size_t moved = 0;
    for (std::size_t to = 0; to < sessions.size(); ++to) {
        for (auto stray = strays[to].begin(); stray != strays[to].end();) {
            Strings ids;
            Strings addresses;
            for (; stray != strays[to].end() && ids.size() < at_a_time; ++stray) {
                ids.push_back(stray->first);
                addresses.push_back(stray->second);
            }
            move(ids, addresses, sessions[from], sessions[to]);
            moved += ids.size();
        }
    }
    return moved;
}

/// Those of `expected` that the owner of their id does not have.
Urls unresolved(Urls expected, Sessions& sessions, const stampede::HashRing& ring) {
    for (std::size_t server = 0; server < sessions.size(); ++server) {
        each_row(sessions[server], [&](std::string id, std::string url) {
            if (ring.owner(id) == server) expected.erase({std::move(id), std::move(url)});
        });
    }
    return expected;
}

int reshard(const example::Arguments& arguments) {
    const auto count = arguments.count<std::int64_t>("--urls", 20'000, 0, 10'000'000);
    const stampede::Database database = arguments.database(4);
    if (database.dsn().size() < 2) throw stampede::Error("there is one server", "repeat --dsn, with the new one last");
    Sessions sessions = connect(database.dsn());
    stampede::Servers before = database.dsn();
    before.pop_back();

    for (stampede::Session& session : sessions) urls::create_table(session);
    const bool begun = sessions.back().value<bool>("SELECT EXISTS (SELECT FROM url_table)");
    if (begun) std::cout << "The new server already has URLs, so this goes on with the move.\n";
    if (!begun && count > 0) load(before, count);

    Urls all;
    for (stampede::Session& session : sessions) {
        each_row(session, [&](std::string id, std::string url) { all.emplace(std::move(id), std::move(url)); });
    }
    const stampede::HashRing ring = urls::ring_of(sessions.size());
    std::size_t moved = 0;
    for (std::size_t from = 0; from < sessions.size(); ++from) moved += move_strays(sessions, from, ring);
    const double percent = all.empty() ? 0 : 100 * static_cast<double>(moved) / static_cast<double>(all.size());
    std::cout << "With " << ring.nodes().back().name << " added, " << moved << " of " << all.size()
              << " URLs moved: " << std::fixed << std::setprecision(1) << percent << "%.\n";

    const std::size_t lost = unresolved(all, sessions, ring).size();
    std::cout << all.size() - lost << " of " << all.size() << " URLs resolve on the new ring.\n";
    return lost == 0 ? 0 : 3;
}

} // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "url_reshard [--urls 20k] [--dsn DSN]...", reshard); }
