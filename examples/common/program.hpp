// What the examples that take options share: `--name value` pairs, Ctrl-C, and errors as exit statuses.
#pragma once

#include <stampede/database.hpp>
#include <stampede/error.hpp>
#include <stampede/units.hpp>

#include <csignal>
#include <iostream>
#include <map>

namespace example {

/// Triggered by Ctrl-C or SIGTERM.
inline const stampede::Stop stop;

class Arguments {
public:
    /// The options are those that `usage` shows as `[--name ` or, with no value, as `[--name]`.
    Arguments(const std::vector<std::string>& words, const std::string& usage) {
        for (std::size_t place = 0; place < words.size(); ++place) {
            const std::string& name = words[place];
            const bool has_value = place + 1 < words.size() && !words[place + 1].empty();
            if (usage.find("[" + name + "]") != std::string::npos) {
                values_[name].emplace_back();
            } else if (usage.find("[" + name + " ") != std::string::npos && has_value) {
                values_[name].push_back(words[++place]);
            } else {
                // The word is not quoted, since it may be a connection string with its password.
                throw stampede::Error("an option is unknown, or has no value", "usage: " + usage);
            }
        }
    }

    [[nodiscard]] std::vector<std::string> all(const std::string& name) const {
        return values_.contains(name) ? values_.at(name) : std::vector<std::string>{};
    }
    [[nodiscard]] std::string text(const std::string& name, const std::string& otherwise) const {
        return values_.contains(name) ? values_.at(name).back() : otherwise;
    }
    template <class T>
    [[nodiscard]] T count(const std::string& name, T otherwise, T least, T most) const {
        return static_cast<T>(stampede::text::parse_count(text(name, std::to_string(otherwise)), name, least, most));
    }

    /// The servers of `--dsn`, or else throwaway ones.
    [[nodiscard]] stampede::Database database(int servers, bool citus = false) const {
        const auto given = all("--dsn");
        stampede::Database chosen({.dsn = given,
                                   .server = {.stop = stop},
                                   .servers = given.empty() ? std::optional(servers) : std::nullopt,
                                   .citus = citus});
        std::cout << "Database: " << chosen.description() << '\n' << std::flush;
        return chosen;
    }

private:
    std::map<std::string, std::vector<std::string>> values_;
};

/// The whole of `main`.
inline int run(int argc, char** argv, const char* usage, int (*body)(const Arguments&)) try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words == std::vector<std::string>{"--help"}) {
        std::cout << "usage: " << usage << '\n';
        return 0;
    }
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { stop.trigger(); });
    return body(Arguments(words, usage));
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return stop.triggered() ? 130 : 1;
}

} // namespace example
