// Where the fields of an expression of shifted slices lie around a tile, and in shared memory. explain needs this too.
#pragma once

#include <plait/detail/core/packet.hpp>
#include <plait/detail/map/tuning.hpp>

#include <bit>
#include <span>
#include <utility>
#include <vector>

namespace plait::detail {

/// Rows and columns.
using plane_vec = vec<int, 2>;

/// A field, as something reads it: so many cells from its own.
struct field_use {
  int field;
  plane_vec shift;
};

/// An array or a part of the expression, of which a block keeps a tile and a halo.
struct tile_field {
  int cell_bytes;
  plane_vec varies;                     // 0 along an axis over which it is broadcast
  std::vector<field_use> operands;      // which come before it
  plane_vec low = splat<2>(INT32_MAX);  // the least and the greatest of the shifts at which it is needed
  plane_vec high = splat<2>(INT32_MIN);
  int first_byte = 0;

  [[nodiscard]] plane_vec halo() const { return high - low; }
};

struct shifted_layout {
  std::vector<tile_field> fields;  // the last is the whole expression, which is not kept
  int widest;                      // of the arrays' elements
  plane_vec tile{};
  int shared_bytes = 0;

  /// Whether there is a tile for planes of this shape.
  bool lay_out(const dims<2>& plane) {
    if (!find_halos()) return false;
    const auto columns = static_cast<unsigned>(lesser<index_t>(plane[1], tuning::shifted_columns(widest)));
    tile = {best_rows(plane[0]), static_cast<int>(std::bit_ceil(columns))};
    for (tile_field& next : kept())
      next.first_byte = std::exchange(shared_bytes, shared_bytes + bytes_of(next, tile[0]));
    return tile[0] > 0;
  }

  /// The byte that the first cell of field number `reader` finds its operand at.
  [[nodiscard]] int offset_of(int reader, const field_use& use) const {
    const tile_field& operand = fields[use.field];
    const plane_vec cell = fields[reader].low + use.shift - operand.low;
    return operand.first_byte + (cell[0] * tuning::shifted_pitch(widest) + cell[1]) * operand.cell_bytes;
  }

 private:
  std::span<tile_field> kept() { return std::span(fields).first(fields.size() - 1); }

  [[nodiscard]] int bytes_of(const tile_field& field, int rows) const {
    return round_up((rows + field.halo()[0]) * tuning::shifted_pitch(widest) * field.cell_bytes,
                    packet_bytes);
  }

  bool find_halos() {
    fields.back().low = fields.back().high = {};
    for (std::size_t k = fields.size(); k-- > 0;) {
      const tile_field& reader = fields[k];
      if (largest(reader.halo()) > tuning::shifted_halo) return false;
      for (const auto& [number, shift] : reader.operands) {
        for (const int axis : {0, 1}) {
          fields[number].low[axis] = lesser(fields[number].low[axis], reader.low[axis] + shift[axis]);
          fields[number].high[axis] = greater_of(fields[number].high[axis], reader.high[axis] + shift[axis]);
        }
      }
    }
    return true;
  }

  /// The height that fits, and takes the fewest packets in and out of shared memory for each row. The last tile must have a whole
  /// packet too.
  int best_rows(index_t all_rows) {
    constexpr int lanes = tuning::shifted_lanes;
    int best = 0;
    index_t least = 0;
    for (int rows = tuning::shifted_least_rows; rows <= lesser<index_t>(all_rows, tuning::shifted_most_rows);
         ++rows) {
      int bytes = 0;
      for (const tile_field& next : kept()) bytes += bytes_of(next, rows);
      index_t packets = 0;
      for (const tile_field& next : fields)
        packets += ceil_div(rows + next.halo()[0], lanes) * (std::ssize(next.operands) + 1);
      if (bytes > tuning::shifted_bytes || (all_rows - 1) % rows + 1 < lanes ||
          (best > 0 && packets * best > least * rows))
        continue;
      best = rows;
      least = packets;
    }
    return best;
  }
};

}  // namespace plait::detail
