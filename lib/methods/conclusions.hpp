#pragma once

#include <stampede/results.hpp>

namespace stampede::methods {

bool was_measured(const Report& run);

/// Adds a sentence on the best exact, nearly fresh and approximate method for each question, at the largest size.
/// Throws `Error` instead if errors kept every method from being measured.
void conclude(Results& results);

} // namespace stampede::methods
