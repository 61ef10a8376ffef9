#pragma once

#include "methods/on_trial.hpp"

namespace stampede::methods {

/// Holds an installed method against the truth, under writes and after them. It sets the verdict, and the count's
/// answer, error and buffers.
void audit(const OnTrial& trial);

} // namespace stampede::methods
