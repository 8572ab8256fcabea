// All of plait that needs nothing beyond Thrust and CUB.
#pragma once

#include <plait/array.hpp>
#include <plait/boundary.hpp>
#include <plait/containers.hpp>
#include <plait/correlate.hpp>
#include <plait/elementwise.hpp>
#include <plait/error.hpp>
#include <plait/evaluate.hpp>
#include <plait/expression.hpp>
#include <plait/filters.hpp>
#include <plait/gather.hpp>
#include <plait/generators.hpp>
#include <plait/iterator.hpp>
#include <plait/kron.hpp>
#include <plait/math.hpp>
#include <plait/operators.hpp>
#include <plait/print.hpp>
#include <plait/record.hpp>
#include <plait/reductions.hpp>
#include <plait/scan.hpp>
#include <plait/shape.hpp>
#include <plait/stencil.hpp>
#include <plait/stream.hpp>
#include <plait/sweep.hpp>
#include <plait/version.hpp>
#include <plait/view.hpp>
