#pragma once

#include <stampede/report.hpp>

namespace stampede::report {

/// Each setting of the load or the server in which two runs differ: `clients differs: 8, then 32`.
std::vector<std::string> differing_settings(const Report& before, const Report& after);

} // namespace stampede::report
