#pragma once

#include <stampede/units.hpp>
