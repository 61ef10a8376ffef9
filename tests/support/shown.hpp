#pragma once

#include <sstream>
#include <string>

namespace stampede::test {

/// A report, or several, as a user reads it.
std::string shown(const auto& report) {
    std::ostringstream text;
    text << report;
    return text.str();
}

} // namespace stampede::test
