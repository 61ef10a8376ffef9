#include "pg/target.hpp"

#include <stampede/error.hpp>

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/split.hpp>
#include <poll.h>

#include <algorithm>
#include <cstdlib>
#include <iomanip>
#include <sstream>

namespace stampede::pg {
namespace {

Keywords keywords_of(PQconninfoOption* list) {
    const std::unique_ptr<PQconninfoOption, Freer<PQconninfoFree>> owner(list);
    Keywords keywords;
    for (; list != nullptr && list->keyword != nullptr; ++list) {
        if (list->val != nullptr) keywords[list->keyword] = list->val;
    }
    return keywords;
}

std::vector<std::string> comma_list(const std::string& text) {
    std::vector<std::string> items;
    boost::split(items, text, [](char c) { return c == ','; });
    return items;
}

// An unescaped @ or / in a URL's password spills the rest of it into fields that libpq's messages quote.
bool password_spilled(const std::string& url, Keywords keywords) {
    const std::string& database = keywords["dbname"];
    return keywords["host"].find('@', 1) != std::string::npos ||
           keywords["port"].find_first_not_of("0123456789,") != std::string::npos ||
           (database.find('@') != std::string::npos && url.find(database) != std::string::npos);
}

const char* advice_for(PGconn* connection) {
    if (PQconnectionNeedsPassword(connection) != 0) return "give the password in the connection string or PGPASSWORD";
    const std::string_view message = PQerrorMessage(connection);
    const auto mentions = [message](std::string_view words) { return message.find(words) != std::string_view::npos; };
    // A connection error's SQLSTATE cannot be had, so the advice, and only that, goes by the English text.
    if (mentions("authentication failed")) return "check the user and the password";
    if (mentions("too many") || mentions("connection slots") || mentions("no more connections")) {
        return "lower --clients, or raise max_connections or the connection limit of the role, database or pooler";
    }
    if (mentions("Too many open files")) return "lower --clients, or raise `ulimit -n`";
    if (mentions("FATAL")) return "check the user and the database in the connection string";
    return "check that the server is running, and the host and port in the connection string";
}

// Takes a connection attempt to its end, good or bad. False if the server falls silent for a second on the way.
bool answers_promptly(PGconn* connection) {
    auto step = PQstatus(connection) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
    while (step == PGRES_POLLING_READING || step == PGRES_POLLING_WRITING) {
        pollfd socket{PQsocket(connection), static_cast<short>(step == PGRES_POLLING_READING ? POLLIN : POLLOUT), 0};
        if (!decrypted_input_waits(connection) && poll(&socket, 1, 1000) <= 0) return false;
        step = PQconnectPoll(connection);
    }
    return true;
}

/// Keywords as libpq takes them. They must outlive this.
struct KeywordArrays {
    explicit KeywordArrays(const Keywords& keywords) {
        for (const auto& [name, value] : keywords) {
            names.push_back(name.c_str());
            values.push_back(value.c_str());
        }
        names.push_back(nullptr);
        values.push_back(nullptr);
    }

    std::vector<const char*> names;
    std::vector<const char*> values;
};

} // namespace

Keywords parse_dsn(const std::string& dsn) {
    // A keyword's value may hold :// too.
    const bool url = dsn.find("://") < dsn.find('=');
    if (!url && dsn.find_first_of("=@") == std::string::npos)
        return dsn.empty() ? Keywords{} : Keywords{{"dbname", dsn}};
    PQconninfoOption* parsed = PQconninfoParse(dsn.c_str(), nullptr);
    const bool valid = parsed != nullptr;
    Keywords keywords = keywords_of(parsed);
    if (!valid || (url && password_spilled(dsn, keywords))) {
        throw Error("the connection string is malformed, or has a keyword that libpq does not know",
                    "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE with special characters percent-encoded, or "
                    "'host=HOST port=PORT user=USER dbname=DATABASE'");
    }
    return keywords;
}

std::string dsn_of(const Keywords& keywords) {
    std::ostringstream dsn;
    for (const auto& [keyword, value] : keywords) {
        dsn << (dsn.tellp() > 0 ? " " : "") << keyword << '=' << std::quoted(value, '\'');
    }
    return dsn.str();
}

Keywords default_keywords() { return keywords_of(PQconndefaults()); }

Target::Target(const std::string& dsn, const SessionOptions& options) : keywords_(parse_dsn(dsn)) {
    keywords_["application_name"] = options.application_name;
    if (options.primary) keywords_["target_session_attrs"] = "primary";
    if (std::getenv("PGCONNECT_TIMEOUT") == nullptr) {
        const auto seconds = std::chrono::ceil<std::chrono::seconds>(options.connect_timeout);
        keywords_.try_emplace("connect_timeout", std::to_string(seconds.count()));
    }
}

Socket Target::dial() const {
    const KeywordArrays arrays(keywords_);
    // Started without blocking, since libpq prints a warning at login unless it has a receiver by then.
    Socket socket(PQconnectStartParams(arrays.names.data(), arrays.values.data(), 0));
    PQsetNoticeReceiver(socket.get(), [](void*, const PGresult*) {}, nullptr);
    // Only libpq's blocking calls time a silent address out, and go on to the next.
    if (!answers_promptly(socket.get())) PQreset(socket.get());
    if (PQstatus(socket.get()) != CONNECTION_OK) {
        throw SqlError("08001", last_error(socket.get()), advice_for(socket.get()));
    }
    PQsetnonblocking(socket.get(), 1);
    return socket;
}

std::string Target::dsn_of_host(PGconn* connection) const {
    Keywords same_host = keywords_;
    same_host["host"] = PQhost(connection);
    same_host["hostaddr"] = PQhostaddr(connection);
    same_host["port"] = PQport(connection);
    same_host["target_session_attrs"] = "any";
    return dsn_of(same_host);
}

void Target::prefer_host_of(PGconn* connection) {
    Keywords used = keywords_of(PQconninfo(connection));
    const auto hosts = comma_list(used[used["host"].empty() ? "hostaddr" : "host"]);
    const auto ports = comma_list(used["port"]);
    for (std::size_t i = 0; i < hosts.size(); ++i) {
        const bool own_port = ports.size() == hosts.size() && !ports[i].empty();
        if (hosts[i] != PQhost(connection) || (own_port && ports[i] != PQport(connection))) continue;
        for (const char* keyword : {"host", "hostaddr", "port"}) {
            auto items = comma_list(used[keyword]);
            if (items.size() != hosts.size()) continue;
            std::rotate(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(i), items.end());
            keywords_[keyword] = boost::join(items, ",");
        }
        return;
    }
}

} // namespace stampede::pg
