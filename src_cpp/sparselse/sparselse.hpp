// Everything that a C++ user needs.
#pragma once

#include "sparselse/fitter.hpp"
#include "sparselse/narx.hpp"
#include "sparselse/path.hpp"
#include "sparselse/rules/calibrated.hpp"
#include "sparselse/rules/dai_pelckmans.hpp"
#include "sparselse/rules/largest.hpp"
#include "sparselse/rules/support.hpp"
#include "sparselse/rules/threshold.hpp"
#include "sparselse/sinusoids.hpp"
#include "sparselse/solver.hpp"
#include "sparselse/stream.hpp"
#include "sparselse/validation.hpp"
