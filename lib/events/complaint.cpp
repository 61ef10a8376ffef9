#include "events/complaint.hpp"

#include "pg/target.hpp"
#include "process/environment.hpp"

#include <stampede/error.hpp>

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace stampede::events {
namespace {

std::string without_passwords(std::string text, const Servers& servers) {
    std::vector<std::string> passwords{process::environment_value("PGPASSWORD")};
    for (const Server& server : servers) passwords.push_back(pg::parse_dsn(server.dsn)["password"]);
    for (const std::string& password : passwords) {
        if (!password.empty()) boost::replace_all(text, password, "***");
    }
    return text;
}

// From the last error on, if one is marked as psql marks it; otherwise the last few lines.
std::string last_words(const std::string& text) {
    std::vector<std::string> lines;
    boost::split(lines, text, [](char letter) { return letter == '\n' || letter == '\r'; });
    // These quote the statement, which may set a password.
    std::erase_if(lines, [](const std::string& line) {
        return line.find_first_not_of(" \t^") == std::string::npos || line.starts_with("LINE ") ||
               line.starts_with("QUERY:") || line.starts_with("CONTEXT:");
    });
    constexpr std::ptrdiff_t most_lines = 3;
    const auto marked = std::find_if(lines.rbegin(), lines.rend(),
                                     [](const std::string& line) { return line.find("ERROR:") != std::string::npos; });
    lines.erase(lines.begin(),
                marked != lines.rend() ? marked.base() - 1 : lines.end() - std::min(most_lines, std::ssize(lines)));
    lines.resize(std::min(most_lines, std::ssize(lines)));
    std::string words = boost::join(lines, "; ");
    std::ranges::replace_if(words, [](unsigned char letter) { return letter < ' '; }, ' ');
    // Cut between characters, so that the rest is still UTF-8.
    std::size_t length = std::min<std::size_t>(words.size(), 600);
    while (length > 0 && (words[length] & 0xC0) == 0x80) --length;
    return words.substr(0, length);
}

} // namespace

void run_to_success(const std::string& what, process::Command command, const Options& options) {
    command.output_limit = std::size_t{64} << 10;
    const process::Exit exit = process::run(command, options.stop);
    if (exit.stopped) throw Interrupted();
    if (exit.status == 0) return;
    const std::string words = last_words(without_passwords(exit.err, options.dsn));
    throw Error(fmt::format("{} ended with status {}{}{}", what, exit.status, words.empty() ? "" : ": ", words));
}

} // namespace stampede::events
