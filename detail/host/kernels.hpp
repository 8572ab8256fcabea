// The CPU's version of every kernel family.
#pragma once

#include <plait/detail/host/box_sum.hpp>
#include <plait/detail/host/correlate.hpp>
#include <plait/detail/host/map.hpp>
#include <plait/detail/host/reduce.hpp>
#include <plait/detail/host/stencil.hpp>
