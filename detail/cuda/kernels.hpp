// Every kernel family.
#pragma once

#include <plait/detail/cuda/box_sum.hpp>
#include <plait/detail/cuda/correlate.hpp>
#include <plait/detail/cuda/iterate.hpp>
#include <plait/detail/cuda/map.hpp>
#include <plait/detail/cuda/rows.hpp>
#include <plait/detail/cuda/scan.hpp>
#include <plait/detail/cuda/stencil.hpp>
