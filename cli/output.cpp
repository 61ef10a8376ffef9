#include "output.hpp"

#include "text/replace_file.hpp"

#include <stampede/formats.hpp>

#include <iostream>

namespace stampede::cli {

void require_file_name(const std::string& word) {
    const char* next_step = "give a path, or - for the standard stream";
    // Neither is quoted, since a misplaced connection string can hold a password.
    if (word.starts_with("--")) throw Error("an option stands where the name of a file should", next_step);
    if (word.find("://") != std::string::npos || word.find("password=") != std::string::npos) {
        throw Error("an address or a connection string stands where the name of a file should", next_step);
    }
}

Output::Output(Parser& parser) {
    parser.section("Output");
    parser.option("json", "FILE", "save the results as JSON; - writes only that to standard output",
                  [this](const std::string& value, const auto&) { choose(json_, html_, value); });
    parser.option("html", "FILE", "save them as one page with charts",
                  [this](const std::string& value, const auto&) { choose(html_, json_, value); });
    parser.flag("full", full_, "of several runs, also print each in full");
    parser.flag("no-progress", no_progress_, "show no progress");
}

void Output::choose(std::string& path, const std::string& other, const std::string& value) {
    require_file_name(value);
    path = value == "/dev/stdout" ? "-" : value;
    if (path != "-") text::check_replaceable(path);
    if (text::same_file(path, other)) throw Error("--json and --html both name " + path, "give each its own file");
}

void Output::protect(const std::string& input) const {
    for (const std::string& path : {json_, html_}) {
        if (text::same_file(path, input)) throw Error("saving would overwrite " + input, "save to another file");
    }
}

std::function<void(const Progress&)> Output::progress() {
    return [this](const Progress& now) {
        if (!no_progress_) display_.show(report::progress_line(now));
    };
}

void Output::step(const std::string& name, std::optional<double> done) {
    if (name != step_) step_began_ = Clock::now();
    step_ = name;
    if (!no_progress_) display_.show({.name = name, .elapsed_s = to_seconds(Clock::now() - step_began_), .done = done});
}

void Output::print(const Results& results) {
    text_ << results;
    if (full_ && results.runs.size() > 1) {
        for (const Report& run : results.runs) text_ << '\n' << run;
    }
    text_.flush();
}

int Output::save(const Results& results, int status) {
    display_.clear();
    const auto write = [&](const std::string& path, std::string (*format)(const Results&)) {
        try {
            if (path == "-") {
                std::cout << format(results) << std::flush;
            } else if (!path.empty()) {
                text::replace_file(path, format(results));
            }
        } catch (const Error& error) {
            // Status 1 would say that nothing ran, and the other file may still be written.
            std::cerr << "stampede: " << error.what() << '\n';
            if (status == 0 || status == 4) status = 2;
        }
    };
    write(json_, to_json);
    write(html_, to_html);
    return status;
}

int Output::finish(const Results& results) {
    text_ << '\n';
    print(results);
    return save(results, exit_status(results));
}

std::ostream& Output::console() const { return takes_standard_output() ? std::cerr : std::cout; }

Output::int_type Output::overflow(int_type byte) {
    const char letter = traits_type::to_char_type(byte);
    if (byte != traits_type::eof()) xsputn(&letter, 1);
    return traits_type::not_eof(byte);
}

std::streamsize Output::xsputn(const char* bytes, std::streamsize count) {
    display_.clear();
    console().write(bytes, count);
    return count;
}

int Output::sync() {
    console().flush();
    return 0;
}

} // namespace stampede::cli
