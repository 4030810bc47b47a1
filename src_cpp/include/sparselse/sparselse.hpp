// Everything that a C++ user needs.
#pragma once

#include "sparselse/fit.hpp"
#include "sparselse/path.hpp"
#include "sparselse/solver.hpp"
#include "sparselse/spectral.hpp"
#include "sparselse/stream.hpp"
#include "sparselse/sysid.hpp"
#include "sparselse/tracker.hpp"
#include "sparselse/validation.hpp"
