#include "events/pooled_script.hpp"

#include "text/sql_lexer.hpp"

#include <stampede/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace stampede::events {
namespace {

using text::SqlToken;

/// One statement's tokens.
class Words {
public:
    explicit Words(std::string_view sql) {
        for (; !sql.empty(); sql.remove_prefix(all_.back().text.size())) {
            all_.push_back(text::first_token(sql));
            if (!all_.back().blank()) solid_.push_back(all_.size() - 1);
        }
    }

    [[nodiscard]] bool is(std::size_t place, std::initializer_list<std::string_view> keywords) const {
        return place < solid_.size() &&
               std::ranges::any_of(keywords, [&](auto keyword) { return all_[solid_[place]].is(keyword); });
    }

    [[nodiscard]] bool has(std::string_view word) const {
        return std::ranges::any_of(all_, [&](const SqlToken& token) { return token.is(word) || token.text == word; });
    }

    /// From the word at `place` on, in one line.
    [[nodiscard]] std::string from(std::size_t place) const {
        std::string line;
        for (std::size_t i = place < solid_.size() ? solid_[place] : all_.size(); i < all_.size(); ++i) {
            line += all_[i].blank() ? " " : all_[i].text;
        }
        return line;
    }

private:
    std::vector<SqlToken> all_;
    std::vector<std::size_t> solid_;
};

std::string_view need_for_session(const Words& words) {
    // \i, \gexec and \copy would send statements that the search path does not travel with.
    if (words.has("\\")) return "a backslash command";
    if (words.is(0, {"vacuum"}) || (words.has("concurrently") && !words.is(0, {"refresh"}))) {
        return "a statement that cannot run in a transaction";
    }
    const bool temporary = words.is(0, {"create"}) && words.is(1, {"temp", "temporary", "local", "global"});
    const bool kept = words.is(0, {"prepare", "listen", "load", "reset", "discard"}) || words.has("pg_advisory_lock");
    return temporary || kept ? "a statement whose effect outlasts its transaction" : "";
}

} // namespace

std::string pooled_script(const std::string& script, const std::string& origin, const std::string& schema) {
    // psql sends what `\;` joins as one query, which is one transaction.
    std::string settings = fmt::format("SET LOCAL search_path = {} \\; ", schema);
    std::string rewritten;
    std::size_t copied = 0;
    for (const std::string_view statement : text::split_statements(script)) {
        const auto start = static_cast<std::size_t>(statement.data() - script.data());
        rewritten.append(script, copied, start - copied);
        copied = start + statement.size();
        const Words words(statement);
        if (const auto need = need_for_session(words); !need.empty()) {
            throw Error(fmt::format("{}:{}: {} needs a session of its own, and the server is behind a pooler", origin,
                                    std::ranges::count(rewritten, '\n') + 1, need),
                        "give a --dsn that goes past the pooler, or add --session-pooler if its pool_mode is session");
        }
        if (words.is(0, {"set"}) && !words.is(1, {"local", "transaction", "constraints"})) {
            const bool says_session = words.is(1, {"session"}) && !words.is(2, {"authorization", "characteristics"});
            settings += "SET LOCAL " + words.from(says_session ? 2 : 1) + " \\; ";
            rewritten.append(settings).append(std::ranges::count(statement, '\n'), '\n');
        } else {
            rewritten.append(settings).append(statement);
        }
    }
    return rewritten;
}

} // namespace stampede::events
